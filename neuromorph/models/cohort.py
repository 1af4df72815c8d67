"""A table of descriptors that is fit to be modelled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError, NotEnoughDataError, some_of
from neuromorph.models.scaling import Scaling, fits_domain
from neuromorph.quantity import Domain, Quantity, check_sections

Columns = Any
"""Columns of numbers by name: a dict of arrays, or a pandas DataFrame."""


@dataclass(frozen=True)
class Cohort:
    """``values`` (items, columns), with no gap and no constant column."""

    ids: Sequence[str]
    quantities: Mapping[str, Quantity]
    values: Floats

    @classmethod
    def gather(
        cls,
        table: Columns,
        quantities: Mapping[str, Quantity],
        ids: Sequence[str] | None,
        at_least: int,
        what: str,
    ) -> "Cohort":
        """Take these columns from a table of ``what``, or say what is wrong with it."""
        ids, values = complete_columns(table, list(quantities), ids)
        if len(ids) < at_least:
            raise NotEnoughDataError(
                f"too few {what}: the model needs {at_least} or more, and there are {len(ids)}"
            )
        varies = np.ptp(values, axis=0) > 1e-12 * np.abs(values[0])
        if constant := [name for name, ok in zip(quantities, varies, strict=True) if not ok]:
            raise NeuromorphError(
                f"constant columns cannot be modelled: {some_of(constant)}. "
                "Check how they were made"
            )
        return cls(ids, quantities, values)

    def column(self, name: str) -> Floats:
        """One column."""
        return self.values[:, list(self.quantities).index(name)]

    def scaling(self, linear: bool) -> Scaling:
        """The scale to model on; only z-scores if ``linear``."""
        domains = [Domain() if linear else quantity.domain for quantity in self.quantities.values()]
        return Scaling.fit(self.values, domains)

    def out_of_range(self) -> list[str]:
        """Columns that hold values which their descriptor cannot take."""
        columns = zip(self.quantities.items(), self.values.T, strict=True)
        return [name for (name, kind), column in columns if not fits_domain(column, kind.domain)]


def complete_columns(
    table: Columns, names: Sequence[str], ids: Sequence[str] | None = None
) -> tuple[list[str], Floats]:
    """The ids, and the named columns as (n, d). Refuses a missing column or value."""
    check_sections(table, names)
    if missing := [name for name in names if name not in table]:
        raise NeuromorphError(
            f"the table has no column {some_of(missing)}. Use the published descriptors' names"
        )
    values = np.column_stack([np.asarray(table[name], float) for name in names])
    ids = list(map(str, getattr(table, "index", range(len(values))) if ids is None else ids))
    if len(gaps := np.argwhere(~np.isfinite(values))):
        places = some_of([f"{names[column]} of {ids[row]}" for row, column in gaps[:1000]], 5)
        raise NeuromorphError(f"missing values: {places}. Fill them in, or take those rows out")
    return ids, values
