"""Draw new shapes from a clustering, rejecting the impossible ones (S9, P7)."""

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
_MAX_DRAWS = 2000  # For one shape.
_DRAWS_AT_ONCE = 8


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
    for number in range(count):
        rng = np.random.default_rng([seed, cluster or 0, number])
        # The cluster is drawn once, so that one with many rejections keeps its share.
        source = cluster or 1 + int(rng.choice(len(weights), p=weights))
        for rejected, descriptors in enumerate(_draws(model, source, rng, k)):
            if mesh := _possible_shape(model.kind, descriptors):
                yield SimulatedShape(mesh, source, descriptors, rejected)
                break
        else:
            raise NeuromorphError(
                f"{_MAX_DRAWS} draws from cluster {source} were all impossible shapes. "
                "Check that the table holds the published descriptors, and fit without --linear"
            )


def _draws(
    model: ClusterModel, cluster: int, rng: np.random.Generator, k: int | None
) -> Iterator[Descriptors]:
    for _ in range(_MAX_DRAWS // _DRAWS_AT_ONCE):
        for row in model.draw(np.full(_DRAWS_AT_ONCE, cluster), rng, k).tolist():
            yield dict(zip(model.columns, row, strict=True))


def _possible_shape(kind: str, descriptors: Descriptors) -> Trimesh | None:
    """The surface, unless a length is not positive or the surface folds over."""
    is_soma = kind == "soma"
    heights = (value for name, value in descriptors.items() if name.startswith(("height", "h_")))
    stack = soma_stack(descriptors) if is_soma else spine_stack(descriptors)
    if min(heights) < 0 or stack.semi_axes.min() <= 0:
        return None
    vertices, faces = loft(stack)
    faces = faces.copy()
    if not signed_volume(vertices, faces) > 0 or (is_soma and not _is_star_shaped(vertices, faces)):
        return None
    if find_self_intersections(vertices, faces, True)[0]:
        return None
    return Trimesh(vertices, faces, process=False)


def _is_star_shaped(vertices: Floats, faces: Ints) -> bool:
    """Every soma that has these descriptors is, since they come from rays out of its centroid."""
    centred = vertices - volume_moments(vertices, faces)[0]
    return bool(cone_volumes(centred[faces.T]).min() > 0)
