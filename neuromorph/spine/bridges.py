"""Join a spine's pieces to one another and to its insertion point.

Each gap is spanned by a convex solid, and the union is rebuilt as one surface.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import ConvexHull, KDTree
from trimesh import Trimesh

from neuromorph.arrays import Floats, Mask
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.measures import cone_volumes
from neuromorph.geometry.poisson import reconstruct
from neuromorph.geometry.rays import spread_directions
from neuromorph.geometry.sampling import Faces, SurfacePoints
from neuromorph.geometry.topology import face_pieces, keep_faces
from neuromorph.geometry.vectors import norms, unit

MAX_PIECES = 50
_VERTICES = 3000  # About as many as the rebuilt surface gets.
_VOXELS = (0.008, 0.03)  # µm
_PORT_DEPTH = 0.04  # µm. Surface this much farther from the gap than the nearest still borders it.


@dataclass(frozen=True)
class Joined:
    """One closed ``mesh``, the faces of its base if a neck was grown, and those made up."""

    mesh: HalfEdgeMesh
    base_faces: Mask | None
    made_up: Mask


def join_pieces(pieces: list[HalfEdgeMesh], neck_to: Floats | None, max_gap: float) -> Joined:
    """Bridge closed, outward-facing pieces by their shortest gaps, and grow a neck to a point."""
    area = sum(piece.areas.sum() for piece in pieces)
    voxel = max(float(np.clip(np.sqrt(area / _VERTICES), *_VOXELS)), np.sqrt(area) / 300)
    surfaces = [_points_on(piece, voxel) for piece in pieces]
    trees = [KDTree(surface.points) for surface in surfaces]
    solids = [_bridge(surfaces, trees, *pair, voxel) for pair in _shortest_links(trees, max_gap)]
    if neck_to is not None:
        nearest = surfaces[int(np.argmin([tree.query(neck_to)[0] for tree in trees]))]
        neck, foot = _neck(nearest, neck_to, voxel)
        solids.append(neck)

    parts = [*surfaces, *(_points_on(_hull(points), voxel) for points in solids)]
    union = SurfacePoints(
        *(np.concatenate(arrays) for arrays in zip(*(vars(p).values() for p in parts), strict=True))
    )
    mesh = _largest_piece(reconstruct(union, voxel)[0])
    measured = np.min([tree.query(mesh.centroids)[0] for tree in trees], axis=0) < 1.5 * voxel
    base = None if neck_to is None else KDTree(foot).query(mesh.centroids)[0] < 1.5 * voxel
    return Joined(mesh, base if base is not None and base.any() else None, ~measured)


def _shortest_links(trees: list[KDTree], max_gap: float) -> list[tuple[int, int]]:
    gaps = np.zeros((len(trees), len(trees)))
    for i, j in zip(*np.triu_indices(len(trees), 1), strict=True):
        gaps[i, j] = trees[i].query(trees[j].data[::4])[0].min() + 1e-9
    links = minimum_spanning_tree(gaps)
    if links.max() > max_gap:
        raise NeuromorphError(
            f"its pieces lie {links.max():.2g} µm apart, too far to be one spine. "
            "Give each spine its own file or object"
        )
    return list(zip(*links.nonzero(), strict=True))


def _bridge(
    surfaces: list[SurfacePoints], trees: list[KDTree], i: int, j: int, voxel: float
) -> Floats:
    """Points whose hull spans the gap between two pieces, from where they face each other."""
    ports = []
    for here, there in ((surfaces[i], trees[j]), (surfaces[j], trees[i])):
        gaps = there.query(here.points)[0]
        ports.append(_rooted(here[gaps <= gaps.min() + _PORT_DEPTH / 2], voxel))
    return np.vstack(ports)


def _neck(surface: SurfacePoints, point: Floats, voxel: float) -> tuple[Floats, Floats]:
    """The spine's end, drawn out to the point: all of the neck's points, and those of its foot."""
    gaps = norms(surface.points - point)
    nearest = surface[gaps <= gaps.min() + _PORT_DEPTH / 2]
    facing = unit(nearest.areas @ nearest.normals)
    heights = (surface.points - nearest.points.mean(axis=0)) @ facing
    port = surface[
        (np.abs(heights) <= _PORT_DEPTH) & (surface.normals @ facing > 0.5) | (gaps == gaps.min())
    ]
    foot = port.points - np.outer(port.points @ facing, facing)
    foot += point - np.average(foot, axis=0, weights=port.areas + 1e-300)
    return np.vstack([_rooted(port, voxel), foot, _ball(point - 2 * voxel * facing, voxel)]), foot


def _rooted(port: SurfacePoints, voxel: float) -> Floats:
    """A port's points, and a ball under its middle, so that even a point of contact has a girth."""
    middle = port[np.array([norms(port.points - port.points.mean(axis=0)).argmin()])]
    return np.vstack([port.points, _ball(middle.points[0] - voxel * middle.normals[0], voxel)])


def _ball(centre: Floats, voxel: float) -> Floats:
    return centre + 2 * voxel * spread_directions(24)


def _hull(points: Floats) -> HalfEdgeMesh:
    faces = ConvexHull(points).simplices
    outward = cone_volumes((points - points.mean(axis=0))[faces.T])[:, None] > 0
    return HalfEdgeMesh.of(points, np.where(outward, faces, faces[:, ::-1]))


def _points_on(mesh: HalfEdgeMesh, voxel: float) -> SurfacePoints:
    return Faces(Trimesh(mesh.vertices, mesh.faces, process=False)).cover(voxel / 2)


def _largest_piece(mesh: Trimesh) -> HalfEdgeMesh:
    """Flanges thinner than the grid come off as crumbs."""
    pieces = face_pieces(np.asarray(mesh.faces))
    areas = np.bincount(pieces, Faces(mesh).areas)
    if areas.max() < 0.9 * areas.sum():
        raise NeuromorphError("its pieces are too thin to be joined. Segment it again")
    largest, _ = keep_faces(mesh, pieces == areas.argmax())
    return HalfEdgeMesh.of(largest.vertices, largest.faces)
