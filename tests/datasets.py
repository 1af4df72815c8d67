"""Small synthetic datasets."""

import hashlib
import re
from functools import cache

from neuromorph import NeuronShape, dendritic_spine, init_dataset, pyramidal_neuron
from tests.commands import REPOSITORY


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


SABOTAGE = """
import os, signal, sys, time

def sabotage(event, arguments):
    if event == "open" and "loky" in " ".join(sys.orig_argv) and "{file}" in str(arguments[0]):
        with open("{log}", "a") as log:
            log.write("x")
        {fault}

sys.addaudithook(sabotage)
"""


def sabotaged(folder, file, fault):
    """An environment in which workers meet this fault whenever they open this file."""
    (folder / "site").mkdir()
    text = SABOTAGE.format(file=file, fault=fault, log=folder / "tries")
    (folder / "site/sitecustomize.py").write_text(text)
    return {"PYTHONPATH": str(folder / "site")}


def manual_example():
    """The ``definitions.py`` that the manual shows."""
    text = (REPOSITORY / "docs/dagster.md").read_text("utf-8")
    return re.search(r"```python\n(.*?)```", text, re.S)[1]
