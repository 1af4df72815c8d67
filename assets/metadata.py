"""What the UI shows of an asset: counts, columns, a preview and plots."""

import csv
from itertools import islice
from pathlib import Path
from typing import Any

import dagster as dg

from neuromorph.dataset.findings import headline
from neuromorph.dataset.run import Run
from neuromorph.errors import some_of
from neuromorph.pipeline.stages import STAGES

from .markdown import markdown_picture, markdown_table

_PREVIEW_ROWS, _PREVIEW_COLUMNS, _TYPED_FROM_ROWS = 8, 10, 200


def asset_metadata(run: Run, asset: str) -> dict[str, Any]:
    """Metadata for an asset's materialization."""
    manifest, folder = run.manifests[asset], run.dataset.folder(asset)
    summary, table = manifest.summary, next(iter(STAGES[asset].files), "")
    metadata: dict[str, Any] = {
        "folder": dg.MetadataValue.path(folder),
        "recomputed": some_of(run.computed.get(asset, ())) or "nothing",
        **headline(manifest),
    }
    if summary.skipped:
        return metadata | {"skipped": summary.skipped, "dagster/row_count": 0}
    if summary.notes:
        metadata["notes"] = "; ".join(summary.notes)
    if table.endswith(".csv") and table in manifest.outputs:
        metadata |= _describe_table(folder / table)
    elif manifest.items:
        outcomes = [(item, record.outcome) for item, record in manifest.items.items()]
        rows = [(i, o.verdict.status, o.verdict.reason) for i, o in outcomes[:_PREVIEW_ROWS]]
        metadata["dagster/row_count"] = len(outcomes)
        metadata["preview"] = markdown_table(("id", "status", "reason"), rows)
    for name in manifest.cohort.outputs if manifest.cohort else ():
        if name.endswith(".png"):
            metadata[f"plot: {name.removesuffix('.png')}"] = markdown_picture(folder / name)
    return metadata


def _describe_table(path: Path) -> dict[str, Any]:
    with path.open(encoding="utf-8", newline="") as file:
        reader = csv.reader(file)
        header, *rows = islice(reader, _TYPED_FROM_ROWS)
        count = len(rows) + sum(1 for _ in reader)
    columns = [
        dg.TableColumn(name, _column_type(name, [row[index] for row in rows]))
        for index, name in enumerate(header)
    ]
    shown = [
        [
            float(cell) if cell and column.type == "float" else cell
            for cell, column in zip(row, columns[:_PREVIEW_COLUMNS], strict=False)
        ]
        for row in rows[:_PREVIEW_ROWS]
    ]
    return {
        "dagster/row_count": count,
        "dagster/column_schema": dg.TableSchema(columns),
        "preview": markdown_table(header[:_PREVIEW_COLUMNS], shown),
    }


def _column_type(name: str, cells: list[str]) -> str:
    try:
        numbers = [float(cell) for cell in cells if cell]
    except ValueError:
        return "string"
    if name == "id" or not numbers:
        return "string"
    return "integer" if all(number.is_integer() for number in numbers) else "float"
