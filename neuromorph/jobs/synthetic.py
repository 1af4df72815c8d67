"""Write the demo's meshes."""

from pathlib import Path

import numpy as np

from neuromorph.io.ply import write_ply
from neuromorph.parameters import Parameters
from neuromorph.synthetic.cohorts import planted_neuron, planted_spine
from neuromorph.synthetic.neurons import pyramidal_neuron
from neuromorph.synthetic.spines import dendritic_spine
from neuromorph.verdict import Outcome


def write_neuron(out: Path, _: Parameters, item: str, number: int, damage: float) -> Outcome:
    """Write ``<item>.ply`` and its true soma. Returns its row of metadata, and its planted type."""
    planted = planted_neuron(number)
    neuron = pyramidal_neuron(number, planted.shape, damage=damage)
    for name, mesh in ((item, neuron.mesh), (f"{item}.soma", neuron.soma)):
        write_ply(out / f"{name}.ply", mesh.vertices, mesh.faces)
    return Outcome(values={"cortical_area": planted.area, "type": planted.kind + 1})


def write_dendrite(
    out: Path, _: Parameters, item: str, number: int, compartment: str, count: int
) -> Outcome:
    """Write ``<item>/spine_<i>.ply``.

    Returns each spine's distance to the soma and planted type.
    """
    rng, rows = np.random.default_rng([2, number]), []
    (out / item).mkdir()
    for index in range(count):
        kind, shape = planted_spine(compartment, rng)
        mesh = dendritic_spine(int(rng.integers(2**31)), shape, roughness=0.03, meridians=18).mesh
        write_ply(out / item / f"spine_{index}.ply", mesh.vertices, mesh.faces)
        distance = round(rng.uniform(20, 200))
        rows.append({"id": f"{item}/spine_{index}", "distance_to_soma": distance, "type": kind + 1})
    return Outcome(values={"spines": rows})
