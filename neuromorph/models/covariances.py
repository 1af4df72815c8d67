"""The covariances that a mixture's components may have."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Protocol, get_args

import numpy as np

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.errors import NeuromorphError
from neuromorph.models.structure import descendants, shared_arcs

FamilyName = Literal["spherical", "diagonal", "tied", "full"]
FAMILIES: tuple[FamilyName, ...] = get_args(FamilyName)
NETWORK = "network"
_ROWS_FOR_A_PARENT = 3  # In the smallest component. With fewer, its regressions fit noise.


class Structure(Protocol):
    """A set of allowed covariances."""

    @property
    def min_rows(self) -> int:
        """The fewest rows from which a component's covariance is not singular."""

    def parameter_count(self, components: int) -> int:
        """The free numbers in that many components' covariances."""

    def project(self, covariances: Floats, sizes: Floats) -> Floats:
        """The allowed covariances (k, d, d) of greatest likelihood."""


@dataclass(frozen=True)
class Family:
    """One of the classical ``FAMILIES``."""

    name: FamilyName
    dimension: int

    def __post_init__(self) -> None:
        if self.name not in FAMILIES:
            known = ", ".join((*FAMILIES, NETWORK))
            raise NeuromorphError(f"unknown covariance {self.name!r}; use {known}")

    @property
    def min_rows(self) -> int:
        """See ``Structure``."""
        return self.dimension + 1 if self.name == "full" else 2

    def parameter_count(self, components: int) -> int:
        """See ``Structure``."""
        triangle = self.dimension * (self.dimension + 1) // 2
        each = {"spherical": 1, "diagonal": self.dimension, "full": triangle}
        return triangle if self.name == "tied" else components * each[self.name]

    def project(self, covariances: Floats, sizes: Floats) -> Floats:
        """See ``Structure``."""
        if self.name == "full":
            return covariances
        if self.name == "tied":
            return np.broadcast_to(np.average(covariances, 0, sizes), covariances.shape)
        variances = np.diagonal(covariances, axis1=1, axis2=2)
        if self.name == "spherical":
            variances = variances.mean(axis=1, keepdims=True)
        return variances[:, :, None] * np.eye(self.dimension)


@dataclass(frozen=True)
class Graph:
    """The covariances of linear Gaussian networks in which ``arcs[i, j]`` runs from i to j."""

    arcs: Mask

    def __post_init__(self) -> None:
        if descendants(self.arcs).diagonal().any():
            raise NeuromorphError("the network has a cycle. Remove or reverse one of its arcs")

    @property
    def min_rows(self) -> int:
        """See ``Structure``."""
        return int(self.arcs.sum(axis=0).max()) + 2

    def parameter_count(self, components: int) -> int:
        """See ``Structure``."""
        return components * (len(self.arcs) + int(self.arcs.sum()))

    def project(self, covariances: Floats, sizes: Floats) -> Floats:
        """Regress each node on its parents, and give the covariance that those regressions
        imply.
        """
        slopes = np.zeros_like(covariances)
        for nodes, parents in self._families:
            among = covariances[:, parents[:, :, None], parents[:, None, :]]
            with_node = covariances[:, nodes[:, None], parents]
            slopes[:, nodes[:, None], parents] = np.linalg.solve(among, with_node[..., None])[
                ..., 0
            ]
        residuals = np.diagonal(covariances, axis1=1, axis2=2) - (slopes * covariances).sum(axis=2)
        mixing = np.linalg.inv(np.eye(len(self.arcs)) - slopes)
        return (mixing * residuals[:, None]) @ mixing.mT

    @cached_property
    def _families(self) -> list[tuple[Ints, Ints]]:
        """Nodes (n,) and their parents (n, p), grouped by p so that each group is one solve."""
        counts = self.arcs.sum(axis=0)
        groups = [np.flatnonzero(counts == count) for count in np.unique(counts[counts > 0])]
        return [
            (nodes, np.nonzero(self.arcs.T[nodes])[1].reshape(len(nodes), -1)) for nodes in groups
        ]


@dataclass(frozen=True)
class LearnedGraph(Graph):
    """A graph that structural EM (Friedman 1997) revises as it goes."""

    def revised(self, covariances: Floats, sizes: Floats) -> "LearnedGraph":
        """The graph that hill climbing from this one finds best for these components."""
        most = int(sizes.min() / _ROWS_FOR_A_PARENT)
        return LearnedGraph(shared_arcs(covariances, sizes, self.arcs, most))


def shrunk(covariances: Floats, sizes: Floats, prior: Floats, prior_rows: float) -> Floats:
    """Covariances (k, d, d) from ``sizes`` rows, as if ``prior_rows`` more had the ``prior``."""
    trust = (sizes / (sizes + prior_rows))[:, None, None]
    return trust * covariances + (1 - trust) * prior
