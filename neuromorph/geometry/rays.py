"""Ray casting, and evenly spread directions to cast in."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from trimesh import Trimesh

from neuromorph.arrays import Floats, Ints
from neuromorph.geometry.vectors import perpendiculars, unit

if TYPE_CHECKING:  # It imports numba, which somas do not need.
    from neuromorph.geometry.halfedges import HalfEdgeMesh

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_RAYS_PER_BATCH = 200_000


@dataclass(frozen=True)
class Hits:
    """Per ray: ``distances`` (infinite for a miss), the ``faces`` hit and their ``normals``."""

    distances: Floats
    faces: Ints
    normals: Floats


class RayCaster:
    """Finds where rays first meet a mesh, from either side of its faces."""

    def __init__(self, mesh: "Trimesh | HalfEdgeMesh") -> None:
        vertices = np.asarray(mesh.vertices)
        # Embree works in float32, which is too coarse far from the origin.
        self._origin = np.median(vertices[:: 1 + len(vertices) // 1000], axis=0)
        local = (vertices - self._origin).astype(np.float32)
        self._scene = EmbreeScene(robust=True)
        TriangleMesh(self._scene, local, np.asarray(mesh.faces, dtype=np.int32))
        self.clearance = max(1e-6 * float(np.abs(local).max()), 1e-9) * 4
        """How far off the surface a ray must start so as not to hit its own face."""

    def hits(self, origins: Floats, directions: Floats) -> Hits:
        """First hits of (n, 3) rays; one origin or one direction may serve them all."""
        starts, directions = np.broadcast_arrays(origins - self._origin, directions)
        found = self._scene.run(_as_float32(starts), _as_float32(directions), output=1)
        missed = found["primID"] < 0
        normals = np.where(missed[:, None], 0.0, found["Ng"].astype(float))
        distances = np.where(missed, np.inf, found["tfar"].astype(float))
        return Hits(distances, found["primID"], unit(normals))

    def lengths(self, origins: Floats, directions: Floats) -> Floats:
        """Ray lengths (n, k) from n origins, in k shared directions or (n, k, 3) of their own."""
        lengths = self._cast(origins, directions, "DISTANCE")
        lengths[lengths > 1e30] = np.inf
        return lengths

    def chord_middles(self, points: Floats, normals: Floats) -> Floats:
        """Of the chords along surface points' normals, both ways: the winding is not trusted."""
        directions = np.vstack([normals, -normals])
        starts = np.tile(points, (2, 1)) + self.clearance * directions
        lengths = self.lengths(starts, directions[:, None])
        met = np.isfinite(lengths[:, 0])
        return starts[met] + directions[met] * lengths[met] / 2

    def cone_lengths(self, points: Floats, axes: Floats, rays: int, degrees: float) -> Floats:
        """Lengths (n, rays) of rays leaving surface points within ``degrees`` of their axes."""
        fans = _turned_to(axes, spread_directions(rays, degrees))
        return self.lengths(points + self.clearance * axes, fans)

    def blocked(self, points: Floats, axes: Floats, fan: Floats) -> Ints:
        """How many rays meet the mesh, of a ``fan`` about +Z turned to each point's axis."""
        found = self._cast(points + self.clearance * axes, _turned_to(axes, fan), "OCCLUDED")
        return np.count_nonzero(found >= 0, axis=1)

    def _cast(self, origins: Floats, directions: Floats, query: str) -> Floats:
        fans = np.broadcast_to(directions, (len(origins), *directions.shape[-2:]))
        rays = fans.shape[1]
        found = np.empty((len(origins), rays), np.float32)
        step = max(1, _RAYS_PER_BATCH // rays)
        for first in range(0, len(origins), step):
            batch = slice(first, first + step)
            starts = np.repeat(_as_float32(origins[batch] - self._origin), rays, axis=0)
            answers = self._scene.run(starts, _as_float32(fans[batch]), query=query)
            found[batch] = answers.reshape(-1, rays)
        return found


def spread_directions(count: int, degrees: float = 180.0) -> Floats:
    """Unit vectors spread evenly within ``degrees`` of +Z, on a Fibonacci spiral."""
    steps = np.arange(count)
    z = 1 - (1 - np.cos(np.radians(degrees))) * (steps + 0.5) / count
    azimuths, radii = steps * _GOLDEN_ANGLE, np.sqrt(1 - z**2)
    return np.column_stack([radii * np.cos(azimuths), radii * np.sin(azimuths), z])


def _turned_to(axes: Floats, fan: Floats) -> Floats:
    frames = np.stack([*perpendiculars(axes), axes], axis=1).astype(np.float32)
    return fan.astype(np.float32) @ frames


def _as_float32(vectors: Floats) -> Floats:
    return np.ascontiguousarray(vectors, dtype=np.float32).reshape(-1, 3)
