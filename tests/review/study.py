"""A small dataset with something of each kind to review, run once for each test process."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import trimesh

import neuromorph as nm
from neuromorph.dataset.layout import Dataset
from neuromorph.project import open_pipeline
from neuromorph.synthetic.cohorts import planted_neuron
from neuromorph.synthetic.solids import Grid
from tests.datasets import add_dendrite, small_dataset

STUB = SimpleNamespace(tip=[0.0, 0.75, 0.0], length=0.3)
"""It is too short for the search, with the ``min_length`` below."""


def update(root):
    """A run without Dagster, which is quicker. Returns what was computed."""
    with open_pipeline(Dataset(root), workers=1) as run:
        run.finish()
    return run.computed


def copy_of_study(folder):
    return Path(shutil.copytree(_study(), folder / "study"))


def _dendrite():
    grid = Grid((4.2, 2.2, 1.0), 0.05)
    grid.add_rod(np.array([-5.0, 0, 0]), np.array([5.0, 0, 0]), 0.45)
    grid.add_rod(np.zeros(3), np.array([0, 0.55, 0]), 0.2)
    for number, x in enumerate((-2.6, -1.3, 1.3, 2.6)):
        head = np.array([x, (-1) ** number * (1.3 + 0.1 * number), 0])
        grid.add_rod(head * (1, 0, 0), head, 0.11)
        grid.add_rod(head, head, 0.3)
    grid.keep_between(-4, 4)
    return grid.surface()


@cache
def _study():
    root = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, root)
    nm.init_dataset(root, nm.Parameters(spine_search={"min_length": 0.6}), versioned=False)
    raw = small_dataset(root) / "data/raw"
    ruined = nm.pyramidal_neuron(7, planted_neuron(7).shape, damage=2.2)
    ruined.mesh.export(raw / "neurons/ruined.ply")
    _dendrite().export(raw / "dendrites/d.ply")
    add_dendrite(root, "cut", 1)
    trimesh.creation.icosphere(2, 0.3).export(raw / "spines/cut/sphere.ply")
    update(root)
    return root
