"""A fitted clustering: enough to assign new shapes and to draw them, and nothing but arrays."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.errors import NeuromorphError
from neuromorph.models.cohort import Columns, complete_columns
from neuromorph.models.covariances import NETWORK
from neuromorph.models.em import Gaussians
from neuromorph.models.scaling import Scaling

FORMAT = 1
_BY_K = ("draw_covariances", "arcs", "bulk_quantiles")


@dataclass(frozen=True)
class ClusterModel:
    """``mixtures`` by K, on the ``scaling`` of these ``columns``; BIC chose ``k``."""

    kind: str
    """Either soma or spine."""
    columns: list[str]
    scaling: Scaling
    covariance: str | Mask
    """A family's name, "network", or the arcs that were given."""
    mixtures: Mapping[int, Gaussians]
    k: int
    draw_covariances: Mapping[int, Floats]
    """By K, those that shapes are drawn with."""
    arcs: Mapping[int, Mask] = field(default_factory=dict)
    """By K, those that were learned: ``[i, j]`` runs from column i to column j."""
    bulk_quantiles: Mapping[int, Floats] = field(default_factory=dict)
    """By K, (k, m, q): each cluster's ``bulk`` at evenly spaced quantiles."""
    poor_fit: float = -np.inf
    """The log density, at the chosen K, below which a new item is unlike the fitted ones."""

    @property
    def family(self) -> str:
        """The name of its kind of covariance."""
        return self.covariance if isinstance(self.covariance, str) else NETWORK

    def mixture(self, k: int | None = None) -> Gaussians:
        """The mixture with this many clusters, or else the chosen one."""
        if (k or self.k) not in self.mixtures:
            fitted = ", ".join(map(str, self.mixtures))
            raise NeuromorphError(f"the model has no fit with K = {k}. Use one of {fitted}")
        return self.mixtures[k or self.k]

    def assign(
        self, table: Columns, k: int | None = None, ids: Sequence[str] | None = None
    ) -> tuple[Ints, Floats]:
        """Each row's most probable cluster, numbered from 1, and that probability.

        Refuses descriptors that were not made as the model's were.
        """
        return self.assign_values(self._values_of(table, ids), k)

    def fits_poorly(self, table: Columns, ids: Sequence[str] | None = None) -> Mask:
        """Whether each row is less likely than all but 1% of new items like the fitted ones."""
        if np.isinf(self.poor_fit):
            raise NeuromorphError("the model has no threshold for a poor fit. Fit it again")
        densities = self.mixture().expect(self.scaling.forward(self._values_of(table, ids)))[1]
        return densities < self.poor_fit

    def _values_of(self, table: Columns, ids: Sequence[str] | None) -> Floats:
        if "height1" in table and ("depth_01" in table) != ("depth_01" in self.columns):
            raise NeuromorphError(
                "of the model and the table, one has our depth terms and one the published b "
                "terms. Use a model of descriptors that were made alike"
            )
        return complete_columns(table, self.columns, ids)[1]

    def assign_values(self, values: Floats, k: int | None = None) -> tuple[Ints, Floats]:
        """The same for rows (n, d) of the model's columns."""
        memberships = self.mixture(k).expect(self.scaling.forward(values))[0]
        return memberships.argmax(axis=0) + 1, memberships.max(axis=0)

    @property
    def bulk(self) -> Floats:
        """Weights (m, d) that sum scores into sizes: for a spine, its volume and its length."""

        def named(pattern: str) -> Floats:
            return np.array([bool(re.fullmatch(pattern, name)) for name in self.columns], float)

        if "V" not in self.columns:
            return named(r"height\d+|r_h\d+")[None]
        less, more = self.scaling.backward(np.outer([-1, 1], np.ones(len(self.columns))))
        return np.array([named("V"), named(r"h_\d") * (more - less)])

    def draws(
        self,
        cluster: int,
        sizes: Mask,
        quantiles: Floats,
        spreads: Floats,
        rng: np.random.Generator,
        k: int | None = None,
    ) -> Floats:
        """Random descriptors (n, d) from a cluster, which all share one draw of the ``sizes``.

        That draw lies at these ``quantiles`` of each ``bulk``, given those before it.
        The rest stray from what those sizes predict by ``spreads`` (n,) times the usual.
        """
        k, bulk = k or self.k, self.bulk
        mixture = replace(self.mixture(k), covariances=self.draw_covariances[k])
        mean, covariance = mixture.means[cluster - 1], mixture.covariances[cluster - 1]
        scores = mixture.sample(np.full(len(spreads), cluster - 1), rng)
        among = bulk @ covariance @ bulk.T
        offsets = np.linalg.cholesky(among) @ ndtri(quantiles)
        wanted = bulk @ mean + offsets
        if k in self.bulk_quantiles:  # Sizes are skewed, even as logarithms.
            seen = self.bulk_quantiles[k][cluster - 1]
            ranks = ndtr(offsets / np.sqrt(among.diagonal()))
            wanted = np.array(list(map(np.quantile, seen, ranks)))
        # Matheron's rule turns a free draw into one that is conditional on given values.
        first = scores[0] + covariance @ bulk.T @ np.linalg.solve(among, wanted - bulk @ scores[0])
        slopes = _slopes(covariance, sizes)
        predicted = mean + (first - mean)[sizes] @ slopes
        strays = scores - mean - (scores - mean)[:, sizes] @ slopes
        return self.scaling.backward(predicted + spreads[:, None] * strays)

    def given(
        self, row: Floats, column: str, value: float, cluster: int, sizes: Mask, k: int | None
    ) -> Floats:
        """The draw that this one would have been, had one of its ``sizes`` had another value."""
        before, after = self.scaling.forward(
            np.array([row, np.where(np.array(self.columns) == column, value, row)])
        )
        slopes = _slopes(self.draw_covariances[k or self.k][cluster - 1], sizes)
        return np.asarray(
            self.scaling.backward((before + (after - before)[sizes] @ slopes)[None])[0]
        )

    def to_arrays(self) -> dict[str, Any]:
        """The model as named arrays, none of them of objects."""
        names = ("kind", "columns", "covariance", "k", "poor_fit")
        plain = {name: getattr(self, name) for name in names}
        parts: dict[str, Any] = {
            "scaling": self.scaling,
            **{f"k{k}": g for k, g in self.mixtures.items()},
        }
        nested = {f"{n}_{f.name}": getattr(p, f.name) for n, p in parts.items() for f in fields(p)}
        by_k = {f"k{k}_{name}": value for name in _BY_K for k, value in getattr(self, name).items()}
        return {"format": FORMAT, "ks": list(self.mixtures), **plain, **nested, **by_k}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "ClusterModel":
        """The inverse of ``to_arrays``."""
        if arrays["format"] > FORMAT:
            raise NeuromorphError("the model is from a later neuromorph. Upgrade this one")

        def part(name: str, kind: type) -> Any:
            return kind(**{f.name: arrays[f"{name}_{f.name}"] for f in fields(kind)})

        covariance, ks = arrays["covariance"], arrays["ks"].tolist()
        return cls(
            str(arrays["kind"]),
            arrays["columns"].tolist(),
            part("scaling", Scaling),
            covariance if covariance.ndim else str(covariance),
            {k: part(f"k{k}", Gaussians) for k in ks},
            int(arrays["k"]),
            **{
                name: {k: arrays[f"k{k}_{name}"] for k in ks if f"k{k}_{name}" in arrays}
                for name in _BY_K
            },
            poor_fit=float(arrays.get("poor_fit", -np.inf)),
        )


def _slopes(covariance: Floats, given: Mask) -> Floats:
    """Of the regression of every column on the ``given`` ones."""
    return np.linalg.solve(covariance[np.ix_(given, given)], covariance[given])
