"""Write a descriptor asset's two forms."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from neuromorph.io.tables import write_csv
from neuromorph.io.zarr_store import write_zarr
from neuromorph.quantity import Quantity, flat_columns


def write_descriptors(
    out: Path, rows: Sequence[Mapping[str, Any]], quantities: Mapping[str, Quantity]
) -> None:
    """Write ``descriptors.csv`` and ``descriptors.zarr``. What a row lacks is left empty."""
    names = ["id", *flat_columns(quantities)]
    write_csv(out / "descriptors.csv", rows, names)
    columns = {name: [row.get(name) for row in rows] for name in names}
    write_zarr(out / "descriptors.zarr", columns, quantities)
