"""Descriptor tables as Zarr stores that plain ``xarray.open_zarr`` opens."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from neuromorph.quantity import Quantity


def write_zarr(
    path: Path, columns: Mapping[str, Sequence[Any]], quantities: Mapping[str, Quantity]
) -> None:
    """Store flat ``columns``, gathering each series of them into one two-dimensional variable."""
    coordinates = {"id": _variable("id", np.array(columns["id"], object), Quantity("1", "id"))}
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
            variables[name] = _variable("id", _typed(columns[name]), quantity)
    dataset = xr.Dataset(variables, coordinates)
    # One chunk for each variable: DVC is slow on many small files.
    encoding = {name: {"chunks": variable.shape} for name, variable in dataset.variables.items()}
    # Format 2 opens in every Zarr release, and without warnings.
    dataset.to_zarr(path, encoding=encoding, consolidated=True, zarr_format=2)


def _typed(values: Sequence[Any]) -> np.ndarray:
    if any(isinstance(value, str) for value in values):
        return np.array([value or "" for value in values], object)
    return np.array(values, float)


def _variable(dims: str | tuple[str, ...], values: np.ndarray, quantity: Quantity) -> xr.Variable:
    return xr.Variable(dims, values, {"units": quantity.units, "long_name": quantity.long_name})
