"""Turn the columns of a metadata table into factors, and into the nesting."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Any

import numpy as np

from neuromorph.arrays import Floats, Ints
from neuromorph.errors import some_of
from neuromorph.parameters import StatisticsParameters
from neuromorph.quantity import NOT_DESCRIBING, column_key, one_spelling
from neuromorph.stats.nesting import Nesting

DISTANCE = "distance_to_soma"
_ANIMALS = ("individual", "animal", "mouse", "rat", "subject", "donor", "patient")
_NESTING = {
    level: [name + ending for name in names for ending in ("", "_id")]
    for level, names in {
        "individual": _ANIMALS,
        "cell": ("cell", "neuron"),
        "dendrite": ("dendrite",),
    }.items()
}
NOT_FACTORS = (*(name for names in _NESTING.values() for name in names), *NOT_DESCRIBING)
_FREE_TEXT = re.compile(
    r"(comment|note|remark|description|observation|reason|path|file_?(name)?)s?"
)
_MOST_WORDS = 5  # In a level's name.
_MAX_NUMERIC_LEVELS = 8
MAX_LEVELS = 50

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
        if is_free_text(name, column):
            notes.append(f"{name} is taken for free text, and not compared")
            continue
        numeric = is_numeric(column)
        factor = (
            _from_numbers(name, np.asarray(column, float), parameters)
            if numeric
            else Factor.of(name, column)
        )
        if len(factor.levels) > MAX_LEVELS:
            notes.append(f"{name} is not tested: it has over {MAX_LEVELS} different values")
            continue
        factors.append(factor)
        is_far = np.zeros(len(factor.codes), bool)
        if numeric and name == DISTANCE and parameters.max_distance:
            is_far = np.asarray(column, float) > parameters.max_distance
        reasons = {
            f"lie past max_distance, {parameters.max_distance or 0:g} µm": is_far,
            f"have no value{' in range' if numeric else ''}": (factor.codes < 0) & ~is_far,
        }
        for why, left_out in reasons.items():
            if count := np.count_nonzero(left_out):
                note = f"{name}: {count:,} items are left out, since they {why}"
                notes.append(f"{note}: {some_of(compress(ids, left_out))}" if ids else note)
    return factors, notes


def as_columns(table: Mapping[str, Any]) -> dict[str, Column]:
    """From a DataFrame or a dict, less the ids."""
    columns: dict[str, Column] = {}
    for name in (name for name in table if name != "id"):
        values = np.asarray(table[name])
        cells = (str(cell) for cell in (() if is_numeric(values) else values.tolist()))
        text = ["" if cell in ("None", "nan", "<NA>") else cell for cell in cells]
        columns[str(name)] = values if is_numeric(values) else text
    return columns


def is_numeric(column: Column) -> bool:
    """Whether it is numbers, and not text."""
    return isinstance(column, np.ndarray) and column.dtype.kind in "fiu"


def is_free_text(name: str, column: Column) -> bool:
    """By its heading, or by a cell that is a sentence."""
    cells = set() if is_numeric(column) else set(column)
    is_wordy = any(len(str(cell).split()) > _MOST_WORDS for cell in cells)
    return bool(is_wordy or (_FREE_TEXT.fullmatch(name) and any(cells)))


def nesting_labels(columns: Mapping[str, Column]) -> dict[str, list[str]]:
    """Each item's individual, cell and dendrite, as far as they are given. A gap is empty."""
    by_key, found = {column_key(name): column for name, column in columns.items()}, {}
    for level, names in _NESTING.items():
        column = next((by_key[name] for name in names if name in by_key), ())
        factor = Factor.of(level, column)
        if factor.levels:
            found[level] = np.array([*factor.levels, ""], object)[factor.codes].tolist()
    return found


def find_nesting(columns: Mapping[str, Column]) -> tuple[Nesting, list[str]]:
    """Of dendrites in individuals, or else in cells. Items with a gap are taken to share one."""
    labels = nesting_labels(columns)
    notes = [
        f"{gaps:,} items have no {name}, so the tests take them to share one"
        for name, column in labels.items()
        if (gaps := column.count(""))
    ]
    return Nesting.of(labels.get("dendrite"), labels.get("individual") or labels.get("cell")), notes


def _from_numbers(name: str, values: Floats, parameters: StatisticsParameters) -> Factor:
    known = values[np.isfinite(values)]
    if name == DISTANCE and len(known):
        width, limit = parameters.distance_bin, parameters.max_distance or known.max()
        edges = np.arange(np.clip(np.ceil(limit / width), 1, MAX_LEVELS + 1) + 1) * width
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
