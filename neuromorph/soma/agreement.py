"""Agreement between two cuts of one soma."""

from collections.abc import Sequence
from dataclasses import dataclass

import igl
import numpy as np
from trimesh import Trimesh

from neuromorph.geometry.measures import enclosed_volume
from neuromorph.geometry.topology import compact, rim_edges


@dataclass(frozen=True)
class Agreement:
    """``rmse`` in µm, and the first cut's volume over the second's."""

    rmse: float
    volume_ratio: float
    both_closed: bool
    """If not, the volumes take each hole as closed by a flat lid."""


def compare_somas(first: Trimesh, second: Trimesh) -> Agreement:
    """The RMS distance from one mesh's vertices to the other's surface, in the worse direction."""
    volume = enclosed_volume(second)
    return Agreement(
        max(rms_distance(first, second), rms_distance(second, first)),
        enclosed_volume(first) / volume if volume else float("nan"),
        not (rim_edges(first.faces).any() or rim_edges(second.faces).any()),
    )


def other_cell_doubt(ours: Trimesh, reference: Trimesh) -> str:
    """Why a reference cannot be a cut of our soma, if it cannot.

    A cut that merely disagrees must stay in the mean, so this asks only that its centre is in our
    soma, and its surface within a diameter of it.
    """
    vertices, faces = np.asarray(ours.vertices), np.asarray(ours.faces)
    is_centred = abs(igl.winding_number(vertices, faces, np.array(reference.centroid))) > 0.5
    rmse = rms_distance(reference, ours)
    if is_centred and rmse < np.cbrt(6 * enclosed_volume(ours) / np.pi):
        return ""
    return (
        f"it lies {rmse:.3g} µm (RMSE) from our cut, so one of the two is of another cell, or in "
        "another frame or unit. It is left out of the agreement"
    )


def rms_distance(source: Trimesh, target: Trimesh) -> float:
    """Root mean square distance from the vertices of ``source`` to the surface of ``target``."""
    used, _ = compact(np.asarray(source.faces), len(source.vertices))
    squares, _, _ = igl.point_mesh_squared_distance(
        np.asarray(source.vertices)[used], np.asarray(target.vertices), np.asarray(target.faces)
    )
    return float(np.sqrt(squares.mean()))


def paired_test(algorithm_rmse: Sequence[float], expert_rmse: Sequence[float]) -> float:
    """Wilcoxon's p that, soma by soma, the algorithm is as far from experts as they are apart."""
    from scipy.stats import wilcoxon  # Slow to import, and comparing two files does not need it.

    differences = np.subtract(algorithm_rmse, expert_rmse)
    return float(wilcoxon(differences).pvalue) if differences.any() else 1.0
