"""Tables and pictures as Markdown metadata, in which users' text stays text."""

import base64
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import dagster as dg

_MARKUP = re.compile(r"[!-,/:-@\[-`{-~]|(?<=www)\.")


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> dg.MetadataValue:
    """A table, with numbers cut to four digits."""
    lines = [" | ".join(map(_cell, row)) for row in (header, *rows)]
    lines.insert(1, " | ".join(["---"] * len(header)))
    return dg.MetadataValue.md("\n".join(f"| {line} |" for line in lines))


def markdown_picture(png: Path, key: str = "") -> dg.MetadataValue:
    """A picture and its ``key``, held in the event so that history shows what was true then."""
    data = base64.b64encode(png.read_bytes()).decode()
    return dg.MetadataValue.md(f"![picture](data:image/png;base64,{data})\n\n{key}")


def rounded(value: float) -> float:
    """To four digits, or to a whole number if it has more than that."""
    return float(f"{value:.4g}") if abs(value) < 1e4 else float(round(value, 0))


def _cell(value: object) -> str:
    text = (
        f"{rounded(value):,.10g}"
        if isinstance(value, float)
        else ""
        if value is None
        else str(value)
    )
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
