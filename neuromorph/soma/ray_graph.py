"""The ray-tracer graph: a soma as a ring stack, and its descriptors."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.loft import loft
from neuromorph.geometry.measures import volume_moments
from neuromorph.geometry.rays import RayCaster
from neuromorph.geometry.rings import RingStack, fit_rings, from_angles, to_angles
from neuromorph.geometry.sampling import Faces
from neuromorph.geometry.vectors import dot, norms
from neuromorph.parameters import RayGraphParameters
from neuromorph.soma.columns import DEPTH_TERMS, columns_of, count_sections
from neuromorph.soma.descriptors import require_closed
from neuromorph.verdict import Verdict


@dataclass(frozen=True)
class RayGraph:
    """A soma's ring ``stack``, in the soma's own frame."""

    stack: RingStack
    hidden_share: float
    """Share of the surface that faces the centroid, and so cannot be seen from it."""
    axis_sign: str
    """What told the axis's two ends apart: "apical dendrite" or "skew"."""
    verdict: Verdict

    @property
    def descriptors(self) -> dict[str, float]:
        """67 values for 7 sections, by the published names except for the depth terms."""
        stack = self.stack.posed()
        heights = norms(stack.sections)
        major, minor = stack.semi_axes.T
        series = {
            "height": heights,
            **dict(zip(("phi", "theta"), to_angles(stack.sections[1:]), strict=True)),
            "r_h": major / (heights[:-1] + heights[1:]),
            "e": minor / major,
            **dict(zip(("PCA_phi", "PCA_theta"), to_angles(stack.normals), strict=True)),
            "w": stack.twists,
            **dict(zip(DEPTH_TERMS, stack.depths.T, strict=True)),
        }
        return {
            column: float(value)
            for name, values in series.items()
            for column, value in zip(columns_of(name, len(heights)), values, strict=True)
        }


def trace_ray_graph(
    soma: Trimesh,
    apical_direction: Floats | None = None,
    parameters: RayGraphParameters | None = None,
) -> RayGraph:
    """Cast rings of rays from the centroid, about the long axis, and fit the ring stack."""
    parameters = parameters or RayGraphParameters()
    require_closed(soma)
    centroid, covariance = volume_moments(np.asarray(soma.vertices), np.asarray(soma.faces))
    faces = Faces(soma)
    surface = faces.cover(np.sqrt(faces.area / 5000))
    offsets = surface.points - centroid
    axes = np.linalg.eigh(covariance)[1].T
    axes[2], axis_sign = _towards_apex(axes[2], apical_direction, offsets, surface.areas)

    elevations = np.linspace(-np.pi / 2, np.pi / 2, parameters.sections + 1)
    # An even count is the same set of rays whichever way the two short axes point.
    azimuths = np.linspace(0, 2 * np.pi, 2 * (parameters.rays_per_ring // 2), endpoint=False)
    directions = from_angles(*np.meshgrid(azimuths, elevations)) @ axes
    lengths = RayCaster(soma).lengths(centroid[None], directions.reshape(-1, 3))
    if not np.isfinite(lengths).all():
        raise NeuromorphError("the soma is not star-shaped: its centroid lies outside it")
    points = centroid + lengths.reshape(len(elevations), -1, 1) * directions
    stack = fit_rings(points[[0, -1], 0], points[1:-1], np.ones(points[1:-1].shape[:2]))

    facing_in = np.average(dot(offsets, surface.normals) < 0, weights=surface.areas)
    hidden = float(min(facing_in, 1 - facing_in))
    doubt = f"the soma is not star-shaped: {hidden:.0%} of its surface faces its centre"
    doubts = [doubt] if hidden > parameters.max_hidden_share else []
    return RayGraph(stack, hidden, axis_sign, Verdict.from_doubts(doubts))


def rebuild_soma(descriptors: Mapping[str, float]) -> Trimesh:
    """A soma from its ray-graph descriptors alone. Without our depth terms its rings are flat."""
    vertices, faces = loft(soma_stack(descriptors))
    return Trimesh(vertices, faces.copy(), process=False)


def soma_stack(descriptors: Mapping[str, float]) -> RingStack:
    """The posed ring stack that these descriptors describe."""
    sections = count_sections(descriptors)

    def series(name: str) -> Floats:
        return np.array([descriptors[column] for column in columns_of(name, sections)])

    heights = series("height")
    headings = np.vstack([(0, 0, 1), from_angles(series("phi"), series("theta"))])
    major = series("r_h") * (heights[:-1] + heights[1:])
    has_depth = f"{DEPTH_TERMS[0]}1" in descriptors
    return RingStack.assemble(
        heights[:, None] * headings,
        from_angles(series("PCA_phi"), series("PCA_theta")),
        series("w"),
        np.column_stack([major, major * series("e")]),
        np.column_stack([series(n) if has_depth else np.zeros(len(major)) for n in DEPTH_TERMS]),
    )


def _towards_apex(
    axis: Floats, apical: Floats | None, offsets: Floats, areas: Floats
) -> tuple[Floats, str]:
    """Point the axis at the apical dendrite if that lies along it, else at the tapering end."""
    if apical is not None and abs(axis @ apical) > 0.5 * norms(np.asarray(apical)):
        return axis * np.sign(axis @ apical), "apical dendrite"
    return (axis if areas @ (offsets @ axis) ** 3 >= 0 else -axis), "skew"
