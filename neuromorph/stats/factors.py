"""Turn the columns of a metadata table into factors, and into the nesting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from neuromorph.arrays import Floats, Ints
from neuromorph.parameters import StatisticsParameters
from neuromorph.quantity import NOT_DESCRIBING
from neuromorph.stats.nesting import Nesting

DISTANCE = "distance_to_soma"
NOT_FACTORS = ("dendrite", "individual", *NOT_DESCRIBING)
_MAX_NUMERIC_LEVELS = 8
_MAX_LEVELS = 50

Column = Sequence[str] | Floats
"""Text, empty where it is missing, or numbers, NaN where they are."""


@dataclass(frozen=True)
class Factor:
    """Each item's place in ``levels``, or −1 if it has none."""

    name: str
    codes: Ints
    levels: list[str]
    binned: bool = False

    @classmethod
    def of(cls, name: str, labels: Sequence[object] | np.ndarray) -> "Factor":
        """From labels, of which an empty one is missing. Letter case does not part them."""
        typed, codes = np.unique(np.asarray(labels), return_inverse=True)
        names = [
            f"{label:.15g}" if isinstance(label, float) else str(label) for label in typed.tolist()
        ]
        spelling = {n.casefold(): n for n in names if n and n != "nan"}
        if all(folded.isdecimal() for folded in spelling):
            spelling = dict(sorted(spelling.items(), key=lambda pair: int(pair[0])))
        place = {folded: number for number, folded in enumerate(spelling)}
        recoded = np.array([place.get(name.casefold(), -1) for name in names])
        return cls(name, recoded[codes], list(spelling.values()))

    def crossed_with(self, other: "Factor") -> "Factor":
        """The factor whose levels are the pairs of both factors' levels."""
        known = (self.codes >= 0) & (other.codes >= 0)
        codes = np.where(known, self.codes * len(other.levels) + other.codes, -1)
        levels = [f"{first}, {second}" for first in self.levels for second in other.levels]
        return Factor(f"{self.name}:{other.name}", codes, levels)


def find_factors(
    columns: Mapping[str, Column], parameters: StatisticsParameters
) -> tuple[list[Factor], list[str]]:
    """A factor for each column that can be one, and notes on what is left out."""
    factors, notes = [], []
    for name, column in columns.items():
        if name in NOT_FACTORS:
            continue
        numeric = isinstance(column, np.ndarray) and column.dtype.kind in "fiu"
        factor = (
            _from_numbers(name, np.asarray(column, float), parameters)
            if numeric
            else Factor.of(name, column)
        )
        if len(factor.levels) > _MAX_LEVELS:
            notes.append(f"{name} is not tested: it has over {_MAX_LEVELS} different values")
            continue
        factors.append(factor)
        if missing := np.count_nonzero(factor.codes < 0):
            notes.append(f"{name} is tested without {missing:,} items that have no value in range")
    return factors, notes


def find_nesting(columns: Mapping[str, Column]) -> tuple[Nesting, list[str]]:
    """From ``dendrite`` and ``individual``. Items with a gap there are taken to share one."""
    labels: list[list[str] | None] = []
    notes = []
    for name in ("dendrite", "individual"):
        column = [str(cell).casefold() if cell == cell else "" for cell in columns.get(name, ())]
        labels.append(column if any(column) else None)
        if any(column) and (gaps := column.count("")):
            notes.append(f"{gaps:,} items have no {name}, so the tests take them to share one")
    return Nesting.of(*labels), notes


def _from_numbers(name: str, values: Floats, parameters: StatisticsParameters) -> Factor:
    known = values[np.isfinite(values)]
    if name == DISTANCE and len(known):
        width, limit = parameters.distance_bin, parameters.max_distance or known.max()
        edges = np.arange(np.clip(np.ceil(limit / width), 1, _MAX_LEVELS + 1) + 1) * width
        edges = np.minimum(edges, parameters.max_distance or np.inf)
    elif len(np.unique(known)) > _MAX_NUMERIC_LEVELS:
        edges = np.unique(np.quantile(known, [0, 0.25, 0.5, 0.75, 1]))
    else:
        return Factor.of(name, values)
    inside = (values >= edges[0]) & (values <= edges[-1])
    codes = np.where(inside, np.maximum(np.searchsorted(edges, values) - 1, 0), -1)
    return Factor(
        name, codes, [f"{low:g} to {high:g}" for low, high in pairwise(edges)], binned=True
    )
