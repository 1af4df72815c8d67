"""Put each column on a scale where a Gaussian makes sense, and take it back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from neuromorph.arrays import Floats, Mask
from neuromorph.quantity import Domain

# Tables hold exact zeros and values on their bounds, which log and logit would send to infinity.
_SIZE_MARGIN = 0.02  # Of the column's median.
_BOUND_MARGIN = 0.002  # Of the column's range.
_ROUNDING = 1e-3


@dataclass(frozen=True)
class Scaling:
    """Sizes by log, bounded values by logit, angles about their circular mean; then z-scores.

    Each field has a value for each column.
    """

    low: Floats
    high: Floats
    periodic: Mask
    shift: Floats
    """An angle's circular mean, or the margin by which other bounds are widened."""
    mean: Floats
    deviation: Floats

    @classmethod
    def fit(cls, values: Floats, domains: Sequence[Domain]) -> "Scaling":
        """A column with values outside its domain is only standardised."""
        kept = [
            domain if fits_domain(column, domain) else Domain()
            for column, domain in zip(values.T, domains, strict=True)
        ]
        low, high, periodic = (
            np.array([getattr(d, name) for d in kept]) for name in vars(Domain())
        )
        shift = np.array([_shift(*pair) for pair in zip(values.T, kept, strict=True)])
        plain = cls(low, high, periodic, shift, np.zeros(len(kept)), np.ones(len(kept)))
        unbounded = plain.forward(values)
        deviations = np.array([column.std(ddof=1) for column in unbounded.T])
        return replace(plain, mean=unbounded.mean(axis=0), deviation=deviations)

    def forward(self, values: Floats) -> Floats:
        """Rows (n, d) in their own units, as z-scores."""
        scores = np.array(values, float, order="C")
        for column, low, high, periodic, shift in self._transformed(scores):
            if periodic:
                column[:] = _wrapped(column - shift, high - low)
            elif np.isinf(high):
                column[:] = np.log(np.maximum(column - low, 0) + shift)
            else:
                column[:] = logit((column.clip(low, high) - low + shift) / (high - low + 2 * shift))
        scores -= self.mean
        scores /= self.deviation
        return scores

    def backward(self, scores: Floats) -> Floats:
        """The inverse. A value that falls in the margin beyond a bound is put on the bound."""
        values = scores * self.deviation + self.mean
        for column, low, high, periodic, shift in self._transformed(values):
            if periodic:
                column[:] = _wrapped(column + shift, high - low)
            elif np.isinf(high):
                column[:] = np.maximum(np.exp(column) - shift, 0) + low
            else:
                column[:] = (expit(column) * (high - low + 2 * shift) + low - shift).clip(low, high)
        return values

    def _transformed(self, values: Floats) -> list[tuple[Floats, float, float, bool, float]]:
        columns = zip(values.T, self.low, self.high, self.periodic, self.shift, strict=True)
        return [column for column in columns if np.isfinite(column[1])]


def fits_domain(values: Floats, domain: Domain) -> bool:
    """Whether all values lie in the domain, give or take a table's rounding."""
    slack = _ROUNDING if np.isfinite(domain.high) else 0.0
    return bool(values.min() >= domain.low - slack and values.max() <= domain.high + slack)


def _shift(column: Floats, domain: Domain) -> float:
    from scipy.stats import circmean  # Slow to import, and a stored model needs none.

    if domain.periodic:
        return float(circmean(column, domain.high, domain.low))
    if np.isfinite(domain.high):
        return _BOUND_MARGIN * (domain.high - domain.low)
    if np.isfinite(domain.low):
        return _SIZE_MARGIN * float(np.median(column[column > domain.low]) - domain.low)
    return 0.0


def _wrapped(angles: Floats, period: float) -> Floats:
    return (angles + period / 2) % period - period / 2
