"""Small synthetic datasets."""

import hashlib
from functools import cache

from neuromorph import NeuronShape, dendritic_spine, init_dataset, pyramidal_neuron


@cache
def neuron_bytes(seed):
    shape = NeuronShape((4.5, 4.0, 5.5), apical_radius=1.2, dendrite_length=7)
    return pyramidal_neuron(seed, shape).mesh.export(file_type="ply")


def add_neuron(root, name, seed):
    (root / "data/raw/neurons" / f"{name}.ply").write_bytes(neuron_bytes(seed))


def add_dendrite(root, name, seed):
    (folder := root / "data/raw/spines" / name).mkdir(exist_ok=True)
    for number in range(3):
        dendritic_spine(10 * seed + number).mesh.export(folder / f"s{number}.ply")


def small_dataset(root, names="ab", versioned=False):
    init_dataset(root, versioned=versioned)
    for seed, name in enumerate(names):
        add_neuron(root, name, seed)
    return root


def set_parameter(root, old, new):
    text = (root / "params.yaml").read_text("utf-8")
    assert old in text
    (root / "params.yaml").write_text(text.replace(old, new), "utf-8")


def results(root):
    files = [*(root / "data/derived").rglob("*"), root / "metrics.json"]
    return {
        str(path.relative_to(root)): hashlib.md5(path.read_bytes()).hexdigest()
        for path in files
        if path.is_file()
    }


def snapshot(folder):
    """Every entry under a folder, with a file's bytes."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
