"""A soma over its neuron: as a picture, and as a model small enough to ship by the thousand."""

import base64
import zlib
from typing import Any

import numpy as np
from PIL import Image
from scipy.spatial import KDTree
from trimesh import Trimesh

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.geometry.measures import volume_moments
from neuromorph.geometry.sampling import Faces
from neuromorph.geometry.star import direction_sphere
from neuromorph.geometry.topology import crop
from neuromorph.geometry.vectors import norms, unit
from neuromorph.report.palette import BLUE, ORANGE, rgb
from neuromorph.report.render import Layer, render

MODEL_SUBDIVISIONS = 3
_MODEL_POINTS = 1000
_SOMA_REACHES = 1.8


class CutPreview:
    """Measured surface is orange, made-up surface blue and the rest of the neuron grey."""

    def __init__(self, neuron: Trimesh, soma: Trimesh, made_up: Mask) -> None:
        self._centre, covariance = volume_moments(np.asarray(soma.vertices), np.asarray(soma.faces))
        thinnest, _, longest = np.linalg.eigh(covariance)[1].T
        self._view = np.array([np.cross(longest, thinnest), longest, thinnest])
        self._reach = _SOMA_REACHES * float(norms(soma.vertices - self._centre).max())
        near = norms(neuron.vertices - self._centre) < 1.5 * self._reach
        self._neuron = crop(neuron, near)
        self._soma, self._made_up = soma, made_up

    def picture(self, pixels: int = 240) -> Image.Image:
        """The broad side and the narrow side, with the long axis upright."""
        blue = self._made_up[self._soma.faces].min(axis=1, keepdims=True)
        layers = [
            Layer(self._neuron, (215, 215, 215)),
            Layer(self._soma, np.where(blue, rgb(BLUE), rgb(ORANGE)), opacity=0.9),
        ]
        sideways = self._view[[2, 1, 0]] * np.array([[-1], [1], [1]])
        return render(layers, self._centre, [self._view, sideways], self._reach, pixels)

    def model(self) -> dict[str, Any]:
        """Bytes for the report's viewer: the soma's coarse vertices, then points on the neuron."""
        points = Faces(self._neuron).sample(3 * _MODEL_POINTS).points
        points = points[norms(points - self._centre) < self._reach]
        points = points[:: 1 + len(points) // _MODEL_POINTS]
        coarse = self._coarse_vertices()
        both = np.vstack([self._soma.vertices[coarse], points])
        packed = self._as_bytes(both).T.tobytes() + self._made_up[coarse].tobytes()
        return {
            "reach": round(self._reach, 2),
            "points": len(both),
            "data": base64.b64encode(zlib.compress(packed)).decode(),
        }

    def _coarse_vertices(self) -> Ints:
        """Those that lie in the directions of a coarse icosphere."""
        directions = direction_sphere(MODEL_SUBDIVISIONS).directions
        if np.array_equal(self._soma.faces, direction_sphere().faces):
            return np.arange(len(directions))  # Our cuts list their coarser levels first.
        return KDTree(unit(self._soma.vertices - self._centre)).query(directions)[1]

    def _as_bytes(self, points: Floats) -> Ints:
        return np.rint((points - self._centre) @ self._view.T * 127 / self._reach).astype(np.int8)
