"""What the UI shows of an asset: counts, columns, a preview and plots."""

from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import dagster as dg

from neuromorph.dataset.manifest import Manifest
from neuromorph.dataset.stage import Stage
from neuromorph.io.tables import own_rows
from neuromorph.quantity import TEXT
from neuromorph.verdict import counted

from .checks import verdict_table
from .display import markdown_picture, rounded, table_metadata
from .glossary import kind_of, meaning_of, with_unit

_PREVIEW_ROWS = 8
_PREVIEW_COLUMNS = 10
_STATUS_WORDS = {"review": "for review", "struck": "struck out"}


def asset_metadata(stage: Stage, folder: Path, manifest: Manifest) -> dict[str, Any]:
    """Metadata for an asset's materialization."""
    summary, kind = manifest.summary, kind_of(stage)
    metadata: dict[str, Any] = {"notes": "; ".join(summary.notes)} if summary.notes else {}
    if summary.skipped:
        return {"skipped": summary.skipped, **metadata, "dagster/row_count": 0}
    metadata["folder"] = dg.MetadataValue.path(folder)
    if "index.html" in manifest.outputs:
        metadata["page"] = dg.MetadataValue.path(folder / "index.html")
    metadata |= _counts(stage, manifest)
    for name, value in summary.values.items():
        if isinstance(value, int | float | str) and not name.startswith("spines"):
            shown = rounded(value) if isinstance(value, float) else value
            metadata[with_unit(name, kind)] = shown
    table = next(iter(stage.files), "")
    if table.endswith(".csv") and (folder / table).is_file():
        metadata |= _describe_table(folder / table, kind)
    elif manifest.items:
        metadata["dagster/row_count"] = len(manifest.items)
        first = islice(manifest.standings.items(), _PREVIEW_ROWS)
        metadata["preview"] = verdict_table((i, o.overall("spines")) for i, o in first)
    for path in (folder / name for name in (manifest.cohort.outputs if manifest.cohort else ())):
        if path.suffix == ".png" and path.is_file():
            metadata[f"plot: {path.stem}"] = markdown_picture(path)
    return metadata


def _counts(stage: Stage, manifest: Manifest) -> dict[str, int]:
    """Each under the name of what it counts. A dendrite has the worst status of its spines."""
    outcomes = manifest.standings.values()
    has_spines = any("spines" in outcome.values for outcome in outcomes)
    verdicts = (o.overall("spines") if has_spines else o.verdict for o in outcomes)
    tallies = {f"{stage.unit}s": Counter(v.status for v in verdicts)} if outcomes else {}
    if has_spines:
        spines = Counter(v.status for outcome in outcomes for v in outcome.flagged.values())
        rows = sum(record.outcome.values.get("spines", 0) for record in manifest.items.values())
        spines["ok"] = rows - spines.total()
        tallies["spines"] = spines
    counts = {}
    for what, tally in tallies.items():
        counts[what] = tally.total() - tally["struck"]
        counts |= {f"{what} {_STATUS_WORDS.get(s, s)}": n for s, n in counted(tally).items()}
    return counts


def _describe_table(path: Path, kind: str) -> dict[str, Any]:
    reader = own_rows(path)
    header, *rows = map(list, islice(reader, 1 + _PREVIEW_ROWS))
    count = len(rows) + sum(1 for _ in reader)
    columns = [_column(name, kind) for name in header]
    shown = [list(map(_typed, row, columns[:_PREVIEW_COLUMNS])) for row in rows]
    headings = [with_unit(name, kind) for name in header[:_PREVIEW_COLUMNS]]
    return {
        "dagster/row_count": count,
        "dagster/column_schema": dg.TableSchema(columns),
        "preview": table_metadata(headings, shown),
    }


def _column(name: str, kind: str) -> dg.TableColumn:
    if not (meaning := meaning_of(name, kind)):
        return dg.TableColumn(name)
    unit = "" if meaning.units in (TEXT, "1") else f" ({meaning.units})"
    dtype = "string" if meaning.units == TEXT else "number"
    return dg.TableColumn(name, dtype, meaning.long_name + unit)


def _typed(cell: str, column: dg.TableColumn) -> object:
    with suppress(ValueError):
        return float(cell) if column.type == "number" else cell
    return cell
