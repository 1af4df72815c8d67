"""From tables of spines, dendrites or somas to the comparisons of their groups."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from neuromorph.arrays import Floats, Ints
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.parameters import Parameters
from neuromorph.quantity import TEXT, Quantity
from neuromorph.stats.factors import Column, Factor, as_columns, is_numeric
from neuromorph.stats.groups import GroupComparisons, Items, Measure, compare_items
from neuromorph.stats.nesting import codes_of

_CLASS = "shape_class"
_SIZES = re.compile(r"(.*_)?(length|area|volume|diameter)|density.*")


def compare_groups(
    measures: Mapping[str, Any], metadata: Mapping[str, Any], parameters: Parameters | None = None
) -> GroupComparisons:
    """Each column of ``measures`` against each factor in ``metadata``. Both have a row an item.

    ``individual``, ``cell`` and ``dendrite`` give the nesting. DataFrames will do.
    """
    parameters = parameters or Parameters()
    values, columns = as_columns(measures), as_columns(metadata)
    if len({len(column) for column in (*values.values(), *columns.values())}) > 1:
        raise NeuromorphError("the metadata must have one row for each item, in the same order")
    items = Items("item", measures_of(values, list(values), {}), columns)
    return compare_items([items], parameters.groups, parameters.tests.alpha)


def measures_of(
    table: Mapping[str, Column], names: Sequence[str], quantities: Mapping[str, Quantity]
) -> list[Measure]:
    """The class gives a share for each of its levels, and a density is weighted by its length."""
    if missing := [name for name in names if name not in table]:
        raise NeuromorphError(
            f"there is no measure {some_of(missing)}. Use one of {some_of(table, 12)}"
        )
    measures = []
    for name in names:
        if is_numeric(table[name]):
            values = np.asarray(table[name], float)
            units = quantities[name].units if name in quantities else ""
            if _SIZES.fullmatch(name) and (negatives := np.count_nonzero(values < 0)):
                raise NeuromorphError(
                    f"{name} is negative in {negatives:,} of the rows. Correct or empty those cells"
                )
            exposure = _lengths(table, values) if name.startswith("density") else None
            if np.isfinite(values).any():
                measures.append(
                    Measure(name, values, "" if units in (TEXT, "1") else units, exposure=exposure)
                )
        elif name == _CLASS:
            classes = Factor.of(name, table[name])
            for code, level in enumerate(classes.levels):
                shares = np.where(classes.codes < 0, np.nan, classes.codes == code)
                measures.append(Measure(f"share_{level.lower()}", shares, is_share=True))
        else:
            raise NeuromorphError(f"the measure {name} is not numbers. Correct it, or name others")
    return measures


def _lengths(table: Mapping[str, Column], densities: Floats) -> Floats:
    lengths = np.asarray(table["length"], float) if "length" in table else np.ones(len(densities))
    return lengths if (lengths[np.isfinite(densities)] > 0).all() else np.ones(len(densities))


def summarise_units(tables: Sequence[Items], level: str) -> list[dict[str, object]]:
    """A row for each dendrite or individual: what holds for all of it, and its plain means."""
    rows: dict[tuple[str, ...], dict[str, object]] = {}
    for items in (items for items in tables if level in items.nesting):
        codes = items.nesting[level]
        firsts = np.unique(codes, return_index=True)[1]
        names = list(items.labels)[: list(items.labels).index(level) + 1]
        columns: dict[str, Any] = {"id": np.array(items.labels[level])[firsts]}
        for name, column in items.columns.items():
            if (shared := shared_within(column, codes)) is not None and name != level:
                columns[name] = shared
        columns[f"{items.noun}s"] = np.bincount(codes)
        columns |= {measure.name: group_means(measure, codes) for measure in items.measures}
        cells = {name: np.asarray(column).tolist() for name, column in columns.items()}
        for number, first in enumerate(firsts):
            key = tuple(items.labels[name][first] for name in names)
            rows.setdefault(key, {}).update({name: own[number] for name, own in cells.items()})
    return list(rows.values())


def shared_within(column: Column, groups: Ints) -> Column | None:
    """Each group's one value, or None if some group has several."""
    firsts, codes = np.unique(groups, return_index=True)[1], codes_of(column)
    if (codes[firsts][groups] != codes).any():
        return None
    return np.asarray(column)[firsts] if is_numeric(column) else [column[row] for row in firsts]


def group_means(measure: Measure, groups: Ints) -> Floats:
    """Of the values that there are. A rate's is its total count over its total exposure."""
    known = np.isfinite(measure.values)
    weights = np.where(known, 1.0 if measure.exposure is None else measure.exposure, 0)
    totals = np.bincount(groups, weights)
    sums = np.bincount(groups, weights * np.nan_to_num(measure.values))
    return np.divide(sums, totals, np.full(len(totals), np.nan), where=totals > 0)
