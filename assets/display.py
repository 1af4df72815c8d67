"""Tables and pictures, as an asset's metadata."""

import base64
from collections.abc import Iterable, Sequence
from pathlib import Path

import dagster as dg


def table_metadata(header: Sequence[str], rows: Iterable[Sequence[object]]) -> dg.MetadataValue:
    """A table, with numbers cut to four digits."""
    records = [dg.TableRecord(dict(zip(header, map(_cell, row), strict=True))) for row in rows]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(n) for n in header]))


def markdown_picture(png: Path, key: str = "") -> dg.MetadataValue:
    """A picture and its ``key``, held in the event so that history shows what was true then."""
    data = base64.b64encode(png.read_bytes()).decode()
    return dg.MetadataValue.md(f"![picture](data:image/png;base64,{data})\n\n{key}")


def rounded(value: float) -> float:
    """To four digits, or to a whole number if it has more than that."""
    return float(f"{value:.4g}") if abs(value) < 1e4 else float(round(value, 0))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{rounded(value):,.10g}"
    return "" if value is None else str(value)
