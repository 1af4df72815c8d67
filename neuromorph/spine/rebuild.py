"""A spine from its published descriptors."""

from collections.abc import Mapping

import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.geometry.loft import loft
from neuromorph.geometry.rings import RingStack, from_angles
from neuromorph.geometry.vectors import perpendiculars
from neuromorph.spine.columns import SECTIONS, columns_of


def rebuild_spine(descriptors: Mapping[str, float]) -> Trimesh:
    """A spine with its base at the origin."""
    vertices, faces = loft(spine_stack(descriptors))
    return Trimesh(vertices, faces.copy(), process=False)


def spine_stack(descriptors: Mapping[str, float]) -> RingStack:
    """The posed ring stack. The descriptors hold no twist or depth, so the rings have none."""

    def series(name: str) -> Floats:
        return np.array([descriptors[column] for column in columns_of(name)])

    headings = [np.array([0.0, 0.0, 1.0])]
    for theta, cosine in zip(series("theta"), series("cos_phi").clip(-1, 1), strict=True):
        x, y = perpendiculars(headings[-1])
        aside = np.sin(theta) * x + np.cos(theta) * y
        headings.append(-cosine * headings[-1] + np.sqrt(1 - cosine**2) * aside)
    return RingStack.assemble(
        series("h")[:, None] * headings,
        from_angles(series("inst_Phi"), series("inst_Theta")),
        np.zeros(SECTIONS - 1),
        np.column_stack([series("B_r"), series("B_R_minor")]),
        np.zeros((SECTIONS - 1, 3)),
    )
