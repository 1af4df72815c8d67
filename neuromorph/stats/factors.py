"""Turn the columns of a metadata table into factors, and into the nesting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np

from neuromorph.arrays import Floats, Ints
from neuromorph.errors import some_of
from neuromorph.parameters import StatisticsParameters
from neuromorph.quantity import NOT_DESCRIBING, one_spelling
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
        """From labels, of which an empty one is missing. Case and spacing do not part them."""
        if (given := np.asarray(labels)).dtype.kind in "UO":
            given = np.array(one_spelling(list(map(str, given.tolist()))))
        typed, codes = np.unique(given, return_inverse=True)
        names = [
            f"{label:.15g}" if isinstance(label, float) else str(label) for label in typed.tolist()
        ]
        levels = list(dict.fromkeys(name for name in names if name not in ("", "nan")))
        if all(level.isdecimal() for level in levels):
            levels.sort(key=int)
        place = {level: number for number, level in enumerate(levels)}
        return cls(name, np.array([place.get(name, -1) for name in names], int)[codes], levels)

    def crossed_with(self, other: "Factor") -> "Factor":
        """The factor whose levels are the pairs of both factors' levels."""
        known = (self.codes >= 0) & (other.codes >= 0)
        codes = np.where(known, self.codes * len(other.levels) + other.codes, -1)
        levels = [f"{first}, {second}" for first in self.levels for second in other.levels]
        return Factor(f"{self.name}:{other.name}", codes, levels)


def find_factors(
    columns: Mapping[str, Column], parameters: StatisticsParameters, ids: Sequence[str] = ()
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
        is_far = np.zeros(len(factor.codes), bool)
        if numeric and name == DISTANCE and parameters.max_distance:
            is_far = np.asarray(column, float) > parameters.max_distance
        reasons = {
            f"lie past max_distance, {parameters.max_distance or 0:g} µm": is_far,
            "have no value in range": (factor.codes < 0) & ~is_far,
        }
        for why, left_out in reasons.items():
            if count := np.count_nonzero(left_out):
                note = f"{name}: {count:,} items are left out, since they {why}"
                notes.append(f"{note}: {some_of(compress(ids, left_out))}" if ids else note)
    return factors, notes


def find_nesting(columns: Mapping[str, Column]) -> tuple[Nesting, list[str]]:
    """From ``dendrite`` and ``individual``. Items with a gap there are taken to share one."""
    labels: list[list[str] | None] = []
    notes = []
    for name in ("dendrite", "individual"):
        column = one_spelling([str(cell) if cell == cell else "" for cell in columns.get(name, ())])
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
