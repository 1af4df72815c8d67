"""Descriptor tables as Zarr stores that plain ``xarray.open_zarr`` opens."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from neuromorph.io.tables import Table, read_table
from neuromorph.quantity import TEXT, Quantity, numeric_columns


def add_zarr(folder: Path, quantities: Mapping[str, Quantity]) -> Table:
    """Write ``descriptors.zarr`` from ``descriptors.csv``, with each series as one variable."""
    import xarray as xr  # Slow to import, and a worker that only measures never needs it.
    from zarr.storage import LocalStore

    table = read_table(folder / "descriptors.csv", numeric_columns(quantities))
    text = {
        name: np.array(cells, object) for name, cells in {"id": table.ids, **table.text}.items()
    }
    columns: dict[str, np.ndarray] = text | table.numbers
    coordinates = {"id": _variable("id", columns["id"], Quantity(TEXT, "id"))}
    variables = {}
    for name, quantity in quantities.items():
        if series := quantity.series:
            before = [np.full(len(columns["id"]), np.nan)] * (series.first - 1)
            values = np.array([*before, *(columns[column] for column in series.columns)], float).T
            variables[name] = _variable(("id", series.dimension), values, quantity)
            numbering = Quantity("1", f"number of the {series.dimension}, from the first pole")
            numbers = np.arange(values.shape[1]) + 1
            coordinates[series.dimension] = _variable(series.dimension, numbers, numbering)
        else:
            variables[name] = _variable("id", columns[name], quantity)
    dataset = xr.Dataset(variables, coordinates)
    # One chunk for each variable: DVC is slow on many small files.
    encoding = {name: {"chunks": variable.shape} for name, variable in dataset.variables.items()}
    # Format 2 opens in every Zarr release, and without warnings.
    store = LocalStore(folder / "descriptors.zarr")  # A bare path could be taken for a URL.
    dataset.to_zarr(store, encoding=encoding, consolidated=True, zarr_format=2)
    return table


def _variable(
    dims: str | tuple[str, ...], values: np.ndarray, quantity: Quantity
) -> tuple[Any, ...]:
    return dims, values, {"units": quantity.units, "long_name": quantity.long_name}
