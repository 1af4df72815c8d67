"""A table of descriptors on disk: a Zarr store, which plain ``xarray.open_zarr`` opens too.

The CSV beside it is its export. xarray is imported late, since most workers never need it.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from neuromorph.io.tables import Table, as_written, write_columns
from neuromorph.quantity import TEXT, Quantity, flat_columns

if TYPE_CHECKING:
    import xarray as xr

STORE = "descriptors.zarr"
EXPORT = "descriptors.csv"

Quantities = Mapping[str, Quantity]


def table_of(rows: Sequence[Mapping[str, Any]], quantities: Quantities) -> Table:
    """Rows as columns. Numbers keep the digits that the export shows, so that both agree."""
    table = Table([row["id"] for row in rows], {}, {})
    for name, quantity in flat_columns(quantities).items():
        cells = [row.get(name) for row in rows]
        if quantity.units == TEXT:
            table.text[name] = [cell or "" for cell in cells]
        else:
            table.numbers[name] = np.array([as_written(cell) for cell in cells], float)
    return table


def save_rows(path: Path, table: Table) -> None:
    """Keep part of a table, as ``.npz``, until it is joined with the rest."""
    text = np.array([table.ids, *table.text.values()], str)
    np.savez(path, text=np.char.encode(text), numbers=np.array(list(table.numbers.values())))


def joined(first: Table, parts: Iterable[Path]) -> Table:
    """A table, and under it the saved rows of others with the same columns."""
    text = [list(cells) for cells in (first.ids, *first.text.values())]
    numbers = [np.array(list(first.numbers.values()))]
    for path in parts:
        with np.load(path) as part:
            numbers.append(part["numbers"])
            for cells, more in zip(text, np.char.decode(part["text"]).tolist(), strict=True):
                cells += more
    return Table(
        text[0],
        dict(zip(first.text, text[1:], strict=True)),
        dict(zip(first.numbers, np.hstack(numbers), strict=True)),
    )


def write_export(folder: Path, table: Table, quantities: Quantities) -> None:
    """Write the CSV."""
    cells: dict[str, Any] = table.text | table.numbers
    write_columns(
        folder / EXPORT, {"id": table.ids} | {n: cells[n] for n in flat_columns(quantities)}
    )


def write_store(folder: Path, table: Table, quantities: Quantities) -> None:
    """Write the Zarr store."""
    from zarr.storage import LocalStore

    dataset = as_dataset(table, quantities)
    # One chunk for each variable: DVC is slow on many small files.
    encoding = {name: {"chunks": variable.shape} for name, variable in dataset.variables.items()}
    # A bare path could be taken for a URL. Format 2 opens in every Zarr release.
    dataset.to_zarr(LocalStore(folder / STORE), encoding=encoding, consolidated=True, zarr_format=2)


def open_store(path: Path) -> "xr.Dataset":
    """A store, read whole, since a later run may replace it."""
    import xarray as xr
    from zarr.storage import LocalStore

    store = LocalStore(path, read_only=True)
    return xr.open_zarr(store, chunks=None, consolidated=True, zarr_format=2).load().drop_encoding()


def as_dataset(table: Table, quantities: Quantities) -> "xr.Dataset":
    """Those of the quantities that a table has, with each series as one variable."""
    import xarray as xr

    columns = {name: np.array(cells, object) for name, cells in table.text.items()} | table.numbers
    coordinates = {"id": described("id", np.array(table.ids, object), Quantity(TEXT, "id"))}
    variables = {}
    for name, quantity in quantities.items():
        if not flat_columns({name: quantity}).keys() <= columns.keys():
            continue
        if series := quantity.series:
            before = [np.full(len(table.ids), np.nan)] * (series.first - 1)
            values = np.array([*before, *(columns[column] for column in series.columns)], float).T
            variables[name] = described(("id", series.dimension), values, quantity)
            numbering = Quantity("1", f"number of the {series.dimension}, from the first pole")
            numbers = np.arange(values.shape[1]) + 1
            coordinates[series.dimension] = described(series.dimension, numbers, numbering)
        else:
            variables[name] = described("id", columns[name], quantity)
    return xr.Dataset(variables, coordinates)


def as_table(dataset: "xr.Dataset", quantities: Quantities) -> Table:
    """The inverse of ``as_dataset``. A variable that is none of the quantities is one column."""
    table = Table(dataset["id"].values.tolist(), {}, {})
    for name, variable in dataset.data_vars.items():
        values = variable.values
        if values.ndim == 2 and (series := quantities[str(name)].series):
            table.numbers.update(zip(series.columns, values.T[series.first - 1 :], strict=True))
        elif values.dtype.kind == "f":
            table.numbers[str(name)] = values
        else:
            table.text[str(name)] = values.tolist()
    return table


def described(dims: str | tuple[str, ...], values: Any, quantity: Quantity) -> tuple[Any, ...]:
    """A variable with its ``units`` and ``long_name``."""
    return dims, values, {"units": quantity.units, "long_name": quantity.long_name}
