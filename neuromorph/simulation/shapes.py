"""Draw new shapes from a clustering, rejecting the impossible ones (S9, P7)."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from igl.predicates import find_self_intersections
from trimesh import Trimesh

from neuromorph.arrays import Floats, Ints
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.loft import loft
from neuromorph.geometry.measures import cone_volumes, signed_volume, volume_moments
from neuromorph.models.cluster_model import ClusterModel
from neuromorph.soma.ray_graph import soma_stack
from neuromorph.spine.rebuild import spine_stack

Descriptors = Mapping[str, float]
_SIZES = re.compile(r"height\d+|r_h\d+|h_\d|V")
_MAX_SIZES, _DRAWS_FOR_A_SIZE = 40, 48
_VOLUME_TOLERANCE = 0.06
_GOLDEN_STEP = 0.6180339887498949


@dataclass(frozen=True)
class SimulatedShape:
    """A closed ``mesh`` that does not cross itself, and the draws ``rejected`` before it."""

    mesh: Trimesh
    cluster: int
    descriptors: Descriptors
    rejected: int


def simulate(
    model: ClusterModel,
    count: int,
    *,
    cluster: int | None = None,
    seed: int = 0,
    k: int | None = None,
) -> Iterator[SimulatedShape]:
    """Somas or spines from one ``cluster``, or from all in their shares. None is ever rescaled."""
    weights = model.mixture(k).weights
    if cluster is not None and not 1 <= cluster <= len(weights):
        raise NeuromorphError(f"there is no cluster {cluster}. Choose from 1 to {len(weights)}")
    quantiles = np.random.default_rng(seed).random(len(weights))
    for number in range(count):
        rng = np.random.default_rng([seed, cluster or 0, number])
        # The cluster is drawn once, so that one with many rejections keeps its share.
        source = cluster or 1 + int(rng.choice(len(weights), p=weights))
        # Sizes step evenly through their range, so that even a few shapes have the right median.
        quantiles[source - 1] = (quantiles[source - 1] + _GOLDEN_STEP) % 1
        yield _one_shape(model, source, quantiles[source - 1], rng, k)


def _one_shape(
    model: ClusterModel, cluster: int, quantile: float, rng: np.random.Generator, k: int | None
) -> SimulatedShape:
    """Squat shapes fold over more often, so a rejected draw keeps its size and redraws the rest."""
    held, drawn = np.array([bool(_SIZES.fullmatch(name)) for name in model.columns]), 0
    for _ in range(_MAX_SIZES):
        near_misses = []
        for row in model.draws(cluster, held, quantile, _DRAWS_FOR_A_SIZE, rng, k).tolist():
            descriptors, drawn = dict(zip(model.columns, row, strict=True)), drawn + 1
            if surface := _lofted(model.kind, descriptors):
                # A spine's descriptors state its volume, and rings that give another contradict it.
                volume = signed_volume(*surface)
                mismatch = abs(volume - descriptors.get("V", volume)) / volume
                if mismatch > _VOLUME_TOLERANCE:
                    near_misses.append((mismatch, drawn, descriptors, surface))
                elif not _crosses_itself(surface):
                    return SimulatedShape(
                        Trimesh(*surface, process=False), cluster, descriptors, drawn - 1
                    )
        for _, _, descriptors, surface in sorted(near_misses):
            if not _crosses_itself(surface):
                return SimulatedShape(
                    Trimesh(*surface, process=False), cluster, descriptors, drawn - 1
                )
        quantile = (
            (quantile + rng.random()) / 2
            if drawn > _MAX_SIZES * _DRAWS_FOR_A_SIZE / 4
            else quantile
        )
    raise NeuromorphError(
        f"{drawn:,} draws from cluster {cluster} were all impossible shapes. "
        "Check that the table holds the published descriptors, and fit without --linear"
    )


def _lofted(kind: str, descriptors: Descriptors) -> tuple[Floats, Ints] | None:
    """The surface, unless a size is negative or it is inside out."""
    stack = soma_stack(descriptors) if kind == "soma" else spine_stack(descriptors)
    if (
        min(v for name, v in descriptors.items() if _SIZES.fullmatch(name)) < 0
        or stack.semi_axes.min() <= 0
    ):
        return None
    vertices, faces = loft(stack)
    if not signed_volume(vertices, faces) > 0 or (
        kind == "soma" and not _is_star_shaped(vertices, faces)
    ):
        return None
    return vertices, faces.copy()


def _crosses_itself(surface: tuple[Floats, Ints]) -> bool:
    return bool(find_self_intersections(*surface, True)[0])


def _is_star_shaped(vertices: Floats, faces: Ints) -> bool:
    """Every soma that has these descriptors is, since they come from rays out of its centroid."""
    centred = vertices - volume_moments(vertices, faces)[0]
    return bool(cone_volumes(centred[faces.T]).min() > 0)
