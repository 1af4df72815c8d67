"""A fitted clustering: enough to assign new shapes and to draw them, and nothing but arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.errors import NeuromorphError
from neuromorph.models.cohort import Columns, complete_columns
from neuromorph.models.em import Gaussians
from neuromorph.models.scaling import Scaling

FORMAT = 1


@dataclass(frozen=True)
class ClusterModel:
    """``mixtures`` by K, on the ``scaling`` of these ``columns``; BIC chose ``k``."""

    kind: str
    """Either soma or spine."""
    columns: list[str]
    scaling: Scaling
    covariance: str | Mask
    """A family's name, or the network's arcs."""
    mixtures: Mapping[int, Gaussians]
    k: int
    draw_covariances: Mapping[int, Floats]
    """By K, those that shapes are drawn with."""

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
        if "height1" in table and ("depth_01" in table) != ("depth_01" in self.columns):
            raise NeuromorphError(
                "of the model and the table, one has our depth terms and one the published b "
                "terms. Use a model of descriptors that were made alike"
            )
        return self.assign_values(complete_columns(table, self.columns, ids)[1], k)

    def assign_values(self, values: Floats, k: int | None = None) -> tuple[Ints, Floats]:
        """The same for rows (n, d) of the model's columns."""
        memberships = self.mixture(k).expect(self.scaling.forward(values))[0]
        return memberships.argmax(axis=0) + 1, memberships.max(axis=0)

    def draws(
        self,
        cluster: int,
        sizes: Mask,
        quantile: float,
        count: int,
        rng: np.random.Generator,
        k: int | None = None,
    ) -> Floats:
        """Random descriptors (count, d) from a cluster, which all share one draw of the ``sizes``.

        That draw lies at this ``quantile`` of the cluster's volume, or else of the sizes' sum.
        """
        mixture = replace(self.mixture(k), covariances=self.draw_covariances[k or self.k])
        mean, covariance = mixture.means[cluster - 1], mixture.covariances[cluster - 1]
        scores = mixture.sample(np.full(count, cluster - 1), rng)
        # Matheron's rule turns free draws into draws conditional on given values.
        bulk = (np.array(self.columns) == "V" if "V" in self.columns else sizes).astype(float)
        variance = bulk @ covariance @ bulk
        shortfall = bulk @ (mean - scores[0]) + ndtri(quantile) * np.sqrt(variance)
        first = scores[0] + covariance @ bulk * shortfall / variance
        slopes = np.linalg.solve(covariance[np.ix_(sizes, sizes)], covariance[sizes])
        return self.scaling.backward(scores + (first[sizes] - scores[:, sizes]) @ slopes)

    def to_arrays(self) -> dict[str, Any]:
        """The model as named arrays, none of them of objects."""
        plain = {name: getattr(self, name) for name in ("kind", "columns", "covariance", "k")}
        parts: dict[str, Any] = {
            "scaling": self.scaling,
            **{f"k{k}": g for k, g in self.mixtures.items()},
        }
        nested = {f"{n}_{f.name}": getattr(p, f.name) for n, p in parts.items() for f in fields(p)}
        draws = {f"k{k}_draw_covariances": value for k, value in self.draw_covariances.items()}
        return {"format": FORMAT, "ks": list(self.mixtures), **plain, **nested, **draws}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "ClusterModel":
        """The inverse of ``to_arrays``."""
        if arrays["format"] > FORMAT:
            raise NeuromorphError("the model is from a later neuromorph. Upgrade this one")

        def part(name: str, kind: type) -> Any:
            return kind(**{field.name: arrays[f"{name}_{field.name}"] for field in fields(kind)})

        covariance = arrays["covariance"]
        return cls(
            str(arrays["kind"]),
            arrays["columns"].tolist(),
            part("scaling", Scaling),
            covariance if covariance.ndim else str(covariance),
            {k: part(f"k{k}", Gaussians) for k in arrays["ks"].tolist()},
            int(arrays["k"]),
            {k: arrays[f"k{k}_draw_covariances"] for k in arrays["ks"].tolist()},
        )
