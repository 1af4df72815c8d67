"""Randomisation that respects how items are nested in dendrites and individuals.

Items of one dendrite are alike, so they are not that many pieces of evidence. A factor is
relabelled only at the level at which it varies.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from neuromorph.arrays import Floats, Ints, Mask

_MIN_FLIPPED_DENDRITES = 8  # With fewer, sign flips cannot give a small p.
_CELLS_AT_ONCE = 2_000_000
_CELLS_IN_ALL = 400_000_000
_MIN_DRAWS = 199
_MIN_GROUPS = 5


def codes_of(labels: Sequence[object] | np.ndarray) -> Ints:
    """Labels as numbers from 0, in sorted order."""
    return np.unique(np.asarray(labels), return_inverse=True)[1]


@dataclass(frozen=True)
class Nesting:
    """Each item's dendrite and individual, as codes, where they are known."""

    dendrites: Ints | None = None
    individuals: Ints | None = None

    @classmethod
    def of(cls, dendrites: Sequence[str] | None, individuals: Sequence[str] | None) -> "Nesting":
        """From labels. Dendrites of two individuals are different, whatever they are called."""
        owners = None if individuals is None else codes_of(individuals)
        if dendrites is None:
            return cls(None, owners)
        codes = codes_of(dendrites)
        return cls(
            codes if owners is None else codes_of(owners * (codes.max() + 1) + codes), owners
        )

    def __getitem__(self, kept: Mask) -> "Nesting":
        return Nesting(*(None if c is None else codes_of(c[kept]) for c in vars(self).values()))


class Design:
    """How a factor with these ``levels`` (codes, one an item) may be relabelled.

    ``units`` move whole, and only within their stratum. ``excess`` and its random versions are,
    for each level and column of the response, the sum over that level less what is expected.
    """

    def __init__(self, levels: Ints, response: Floats, nesting: Nesting) -> None:
        self.level_count = int(levels.max()) + 1
        units, strata, self.description = _randomisation(levels, nesting)
        self.unit_name = self.description.split()[0]
        stratum_means = _sums(strata, response) / np.bincount(strata)[:, None]
        residuals = response - stratum_means[strata]
        first = np.unique(units, return_index=True)[1]
        in_stratum = np.bincount(
            strata * self.level_count + levels, minlength=(strata.max() + 1) * self.level_count
        )
        informative = np.count_nonzero(in_stratum.reshape(-1, self.level_count), axis=1) > 1
        first = first[informative[strata[first]]]
        first = first[np.argsort(strata[first], kind="stable")]
        self._levels, self._strata = levels[first], codes_of(strata[first])
        self._totals = _sums(units, residuals)[units[first]]
        self._sizes = np.bincount(units)[units[first]]
        self.item_count = int(self._sizes.sum())
        self._flips = self.description == _WITHIN and informative.sum() >= _MIN_FLIPPED_DENDRITES
        if self._flips:
            self.description = "whole dendrites' trends, by sign flips"
        self.unit_count = int(informative.sum()) if self._flips else len(first)
        self.level_sizes = np.bincount(self._levels, self._sizes, self.level_count)
        self.replicated = len(first) > len(np.unique(self._levels))
        self.excess = _sums(self._levels, self._totals, self.level_count)

    @property
    def smallest_p(self) -> float:
        """The least p that this design can give, however strong the effect."""
        if self._flips:
            return 2.0 ** (1 - self.unit_count)
        cells = np.bincount(self._strata * self.level_count + self._levels)
        log_ways = gammaln(np.bincount(self._strata) + 1).sum() - gammaln(cells + 1).sum()
        if self._strata.max() == 0:  # Levels of equal size can trade names and change nothing.
            log_ways -= gammaln(np.bincount(cells[cells > 0]) + 1).sum()
        return float(np.exp(-log_ways))

    def under_the_null(self, draws: int, rng: np.random.Generator) -> Iterator[Floats]:
        """Batches (b, levels, columns) of the excess after random relabelling."""
        by_stratum = self._by_stratum() if self._flips else None
        for batch in self._batches(draws):
            if by_stratum is not None:
                yield np.tensordot(rng.choice((-1.0, 1.0), (batch, len(by_stratum))), by_stratum, 1)
                continue
            shuffled = np.tile(self._levels, (batch, 1))
            for stratum in np.split(shuffled, np.flatnonzero(np.diff(self._strata)) + 1, axis=1):
                rng.permuted(stratum, axis=1, out=stratum)
            at_level = ((shuffled == level).astype(float) for level in range(self.level_count))
            yield np.stack([members @ self._totals for members in at_level], axis=1)

    def bootstrapped(self, draws: int, rng: np.random.Generator) -> Iterator[Floats]:
        """Batches of the excess after resampling whole units within each level and stratum."""
        if self._flips:
            by_stratum, count = self._by_stratum(), self.unit_count
            yield np.tensordot(rng.multinomial(count, [1 / count] * count, draws), by_stratum, 1)
            return
        cell_of = self._strata * self.level_count + self._levels
        order = np.argsort(cell_of, kind="stable")
        starts, stops = (
            np.searchsorted(cell_of[order], cell_of, side) for side in ("left", "right")
        )
        for _ in range(sum(self._batches(draws))):
            drawn = order[rng.integers(starts, stops)]
            totals, sizes = self._totals[drawn], self._sizes[drawn]
            means = _sums(self._strata, totals) / np.bincount(self._strata, sizes)[:, None]
            totals = totals - sizes[:, None] * means[self._strata]
            yield _sums(self._levels, totals, self.level_count)[None]

    def _by_stratum(self) -> Floats:
        cells, count = self._strata * self.level_count + self._levels, self._strata.max() + 1
        return _sums(cells, self._totals, count * self.level_count).reshape(
            count, *self.excess.shape
        )

    def _batches(self, draws: int) -> list[int]:
        """Fewer draws on very many units, so that time stays linear in their number."""
        draws = min(draws, max(_MIN_DRAWS, _CELLS_IN_ALL // (self.unit_count * self.level_count)))
        size = max(1, _CELLS_AT_ONCE // max(self.unit_count, self.excess.size))
        return [min(size, draws - done) for done in range(0, draws, size)]


_WITHIN = "items within dendrites"


def _randomisation(levels: Ints, nesting: Nesting) -> tuple[Ints, Ints, str]:
    """Each item's unit and stratum, and the scheme in words."""
    items, everyone = np.arange(len(levels)), np.zeros(len(levels), int)
    dendrites, individuals = nesting.dendrites, nesting.individuals

    def varies_within(groups: Ints) -> bool:
        return len(np.unique(groups * (levels.max() + 1) + levels)) > groups.max() + 1

    if dendrites is not None and varies_within(dendrites):
        return items, dendrites, _WITHIN
    units, name = (items, "items") if dendrites is None else (dendrites, "dendrites")
    if individuals is None:
        return units, everyone, name
    if varies_within(individuals):
        return units, individuals, f"{name} within individuals"
    return individuals, everyone, "individuals"


def _sums(groups: Ints, values: Floats, count: int | None = None) -> Floats:
    shape = (count or groups.max() + 1, len(groups))
    return csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))), shape) @ values


def groups_of(dendrites: Sequence[str] | None, count: int) -> Ints:
    """The groups to resample: dendrites, or single items where there are too few of those."""
    groups = np.arange(count) if dendrites is None else codes_of(dendrites)
    return groups if groups.max() + 1 >= _MIN_GROUPS else np.arange(count)


def hold_out(groups: Ints, share: float, seed: int) -> Mask:
    """The items of a random ``share`` of the groups."""
    count = groups.max() + 1
    return np.random.default_rng(seed).permutation(count)[groups] < np.clip(
        round(share * count), 1, count - 1
    )
