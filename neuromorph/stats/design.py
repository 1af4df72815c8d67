"""Randomisation that respects how items are nested in dendrites and individuals.

Items of one dendrite are alike, so they are not that many pieces of evidence. A factor's variation
is split into layers: between individuals, between an individual's dendrites, and within
dendrites. Each layer is relabelled at its own level, and counts by its precision.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from math import prod

import numpy as np
from scipy.optimize import brentq
from scipy.sparse import csr_array
from scipy.special import gammaln

from neuromorph.arrays import Floats, Ints
from neuromorph.stats.nesting import Nesting, codes_of

_MIN_FLIPPED_DENDRITES = 8  # With fewer, whole dendrites cannot give a small p.
_MAIN_SHARE = 0.05  # Of the variation. A layer with less cannot make a factor testable.
_CELLS_AT_ONCE = 2_000_000
_CELLS_IN_ALL = 400_000_000
_MIN_DRAWS = 199


class Design:
    """How a factor with these ``levels`` (codes, one an item) may be relabelled.

    ``excess`` is, for each level and column of the response, the sum over that level less what is
    expected. ``statistic`` is what is tested: the same, with units counted by their precision.
    """

    def __init__(self, levels: Ints, response: Floats, nesting: Nesting) -> None:
        layers = list(_layers(levels, response, nesting))[::-1]
        variation = sum(layer.variation for layer in layers)
        self._main = [layer for layer in layers if layer.variation >= _MAIN_SHARE * variation]
        # Two units differ by some amount, with nothing to hold it against.
        self._layers = [layer for layer in layers if layer.count > 2] or layers
        self._weights = _weights(self._layers, response.var(axis=0))
        self.excess = self._combined([layer.excess for layer in self._layers])
        self.statistic = self._combined([layer.statistic for layer in self._layers])
        is_used = np.any([layer.uses for layer in self._layers], axis=0)
        self.level_sizes = np.bincount(levels[is_used], minlength=levels.max() + 1)
        self.item_count = int(is_used.sum())
        self.replicated = any(layer.is_replicated for layer in self._main)
        lead = max(self._main, key=lambda layer: (layer.count > 2, layer.variation))
        self.unit_name = lead.unit_name
        self.unit_count = lead.count
        self.description = lead.description
        if len(self._layers) > 1:
            parts = (f"{layer.description} ({layer.count:,})" for layer in self._layers)
            self.description = "; ".join(parts)

    @property
    def smallest_p(self) -> float:
        """The least p that this design can give, however strong the effect."""
        return prod(layer.smallest_p for layer in self._main if layer in self._layers)

    def under_the_null(self, draws: int, rng: np.random.Generator) -> Iterator[Floats]:
        """Batches (b, levels, columns) of the statistic after random relabelling."""
        for batch in self._batches(draws):
            yield self._combined([layer.relabelled(batch, rng) for layer in self._layers])

    def bootstrapped(self, draws: int, rng: np.random.Generator) -> Iterator[Floats]:
        """Batches of the excess after resampling whole units."""
        for batch in self._batches(draws):
            yield self._combined([layer.resampled(batch, rng) for layer in self._layers])

    def _combined(self, excesses: list[Floats]) -> Floats:
        return np.sum([w * excess for w, excess in zip(self._weights, excesses, strict=True)], 0)

    def _batches(self, draws: int) -> list[int]:
        """Fewer draws on very many units, so that time stays linear in their number."""
        units = max(layer.count for layer in self._layers)
        draws = min(draws, max(_MIN_DRAWS, _CELLS_IN_ALL // (units * len(self.level_sizes))))
        size = max(1, _CELLS_AT_ONCE // max(units, self.excess.size))
        return [min(size, draws - done) for done in range(0, draws, size)]


class _Shuffled:
    """Units that trade their mix of levels, within their stratum."""

    def __init__(
        self, levels: Ints, response: Floats, units: Ints, strata: Ints, name: str, weights: Floats
    ) -> None:
        self.description = name
        self.unit_name = name.split()[0]
        sizes = np.bincount(units)
        level_count = levels.max() + 1
        counts = np.bincount(units * level_count + levels, minlength=len(sizes) * level_count)
        mixes = counts.reshape(-1, level_count) / sizes[:, None]
        stratum_of = strata[np.unique(units, return_index=True)[1]]
        spread = sizes * ((mixes - _means(stratum_of, mixes, sizes)) ** 2).sum(axis=1)
        is_mixed = np.bincount(stratum_of, spread) > 1e-9
        kept = np.flatnonzero(is_mixed[stratum_of])
        kept = kept[np.argsort(stratum_of[kept], kind="stable")]
        self.uses = is_mixed[strata]
        self.variation = float(spread[kept].sum())
        self.count = len(kept)
        self._strata = codes_of(stratum_of[kept])
        self._mixes = mixes[kept]
        self._sizes = sizes[kept]
        self._totals = _sums(units, response - _means(strata, response))[kept]
        evened, precisions = _evened(response, weights, units, stratum_of)
        self._evened = evened[kept]
        self.item_weights = (precisions / sizes)[units]
        self.statistic = self._mixes.T @ self._evened
        self.excess = self._mixes.T @ self._totals

    @property
    def stratum_count(self) -> int:
        return int(self._strata.max(initial=-1)) + 1

    @cached_property
    def _cells(self) -> Ints:
        """Units of one stratum that are mostly of one level share a cell."""
        return self._strata * self._mixes.shape[1] + self._mixes.argmax(axis=1)

    @property
    def is_replicated(self) -> bool:
        return self.count > len(np.unique(self._mixes.argmax(axis=1)))

    @property
    def smallest_p(self) -> float:
        # A stray label makes a unit's mix unique, but no more able to tell the levels apart.
        mixes = np.unique(self._mixes.round(1), axis=0, return_inverse=True)[1].ravel()
        alike = np.unique(self._strata * len(mixes) + mixes, return_counts=True)[1]
        log_ways = gammaln(np.bincount(self._strata) + 1).sum() - gammaln(alike + 1).sum()
        if self.stratum_count == 1 and len(alike) <= self._mixes.shape[1]:
            log_ways -= gammaln(np.bincount(alike) + 1).sum()  # Equal levels can trade names.
        return float(np.exp(-log_ways))

    @property
    def null_variance(self) -> Floats:
        """Of the statistic in each column, summed over the levels."""
        spread = _sums(self._strata, (self._mixes - _means(self._strata, self._mixes)) ** 2)
        return (spread.sum(axis=1) / (np.bincount(self._strata) - 1)) @ _sums(
            self._strata, self._evened**2
        )

    def relabelled(self, draws: int, rng: np.random.Generator) -> Floats:
        order = np.tile(np.arange(self.count), (draws, 1))
        for stratum in np.split(order, np.flatnonzero(np.diff(self._strata)) + 1, axis=1):
            rng.permuted(stratum, axis=1, out=stratum)
        return np.stack([shares[order] @ self._evened for shares in self._mixes.T], axis=1)

    def resampled(self, draws: int, rng: np.random.Generator) -> Floats:
        """Within cells, so that each level keeps its number of units."""
        order = np.argsort(self._cells, kind="stable")
        starts = np.searchsorted(self._cells[order], self._cells, "left")
        stops = np.searchsorted(self._cells[order], self._cells, "right")
        excesses = []
        for _ in range(draws):
            drawn = order[rng.integers(starts, stops)]
            totals, sizes = self._totals[drawn], self._sizes[drawn]
            expected = sizes[:, None] * _means(self._strata, totals / sizes[:, None], sizes)
            excesses.append(self._mixes[drawn].T @ (totals - expected))
        return np.array(excesses)

    def by_stratum(self) -> Floats:
        """Each stratum's part of the excess."""
        return np.stack([_sums(self._strata, m[:, None] * self._totals) for m in self._mixes.T], 1)


class _Flipped:
    """Dendrites whose trends keep or flip their signs, since each may have a trend of its own."""

    description = "whole dendrites' trends, by sign flips"
    unit_name = "dendrites"
    is_replicated = True

    def __init__(self, items: _Shuffled) -> None:
        self._trends = items.by_stratum()
        self.uses = items.uses
        self.variation = items.variation
        self.count = len(self._trends)
        self.excess = self.statistic = items.excess
        self.smallest_p = 2.0 ** (1 - self.count)
        self.null_variance = (self._trends**2).sum(axis=(0, 1))

    def relabelled(self, draws: int, rng: np.random.Generator) -> Floats:
        return np.tensordot(rng.choice((-1.0, 1.0), (draws, self.count)), self._trends, 1)

    def resampled(self, draws: int, rng: np.random.Generator) -> Floats:
        times = rng.multinomial(self.count, [1 / self.count] * self.count, draws)
        return np.tensordot(times, self._trends, 1)


_Layer = _Shuffled | _Flipped


def _layers(levels: Ints, response: Floats, nesting: Nesting) -> Iterator[_Layer]:
    """Those in which the factor varies, from the bottom up."""
    groupings = {
        "": np.zeros(len(levels), int),
        "individuals": nesting.individuals,
        "dendrites": nesting.dendrites,
        "items": np.arange(len(levels)),
    }
    known = [(name, codes) for name, codes in groupings.items() if codes is not None]
    weights = np.ones(len(levels))
    for (outer, strata), (inner, units) in reversed(list(pairwise(known))):
        name = f"{inner} within {outer}" if outer else inner
        layer = _Shuffled(levels, response, units, strata, name, weights)
        weights = layer.item_weights
        if layer.count:
            can_flip = outer == "dendrites" and strata.max() + 1 >= _MIN_FLIPPED_DENDRITES
            yield _Flipped(layer) if can_flip else layer


def _evened(response: Floats, weights: Floats, units: Ints, strata: Ints) -> tuple[Floats, Floats]:
    """The units' totals, scaled to vary alike so that they can trade places, and their precisions.

    The layer above ``weights`` its items by those, which keeps the layers uncorrelated.
    """
    sizes = np.bincount(units)
    means = _sums(units, weights[:, None] * response) / np.bincount(units, weights)[:, None]
    scatter = ((response - means[units]) ** 2).sum() / max(len(units) - len(sizes), 1)
    noise = (scatter + 1e-12) / sizes

    def residuals(between: float) -> Floats:
        precisions = 1 / (between + noise)
        return (means - _means(strata, means, precisions)) * np.sqrt(precisions)[:, None]

    def surplus(between: float) -> float:
        return (residuals(between) ** 2).sum() - max(len(sizes) - strata.max() - 1, 1)

    # Paule and Mandel's estimate of the variance between units.
    is_needed = np.ptp(sizes) and surplus(0) > 0
    between = brentq(surplus, 0, 2 * (means**2).sum()) if is_needed else 0
    evened = residuals(between) * sizes.mean() / np.mean((between + noise) ** -0.5)
    return evened - _means(strata, evened), 1 / (between + noise)


def _weights(layers: list[_Layer], item_variances: Floats) -> list[Floats]:
    """Each layer's precision in each column, scaled so that an effect in all keeps its size."""
    precisions = [
        # No layer is taken for more precise than independent items would be.
        1 / np.maximum(layer.null_variance / layer.variation, item_variances + 1e-300)
        for layer in layers
    ]
    mean = np.average(precisions, axis=0, weights=[layer.variation for layer in layers])
    return [precision / mean for precision in precisions]


def _sums(groups: Ints, values: Floats) -> Floats:
    return csr_array((np.ones(len(groups)), (groups, np.arange(len(groups))))) @ values


def _means(groups: Ints, values: Floats, weights: Ints | Floats | None = None) -> Floats:
    """For each row, the mean of its group."""
    weighted = values if weights is None else weights[:, None] * values
    return (_sums(groups, weighted) / np.bincount(groups, weights)[:, None])[groups]
