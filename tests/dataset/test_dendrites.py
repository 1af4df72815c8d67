"""Whole dendrites, in a dataset and by command."""

import numpy as np
import pandas as pd
import pytest
import tifffile

import neuromorph as nm
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.run import open_run
from neuromorph.geometry.topology import keep_faces
from neuromorph.io.formats.ply import read_elements
from neuromorph.pipeline.stages import STAGES
from neuromorph.synthetic.solids import Grid

pytestmark = pytest.mark.usefixtures("without_dagster")

SHAPES = [nm.SpineShape(1.3, 0.6, 0.25)] * 4


def test_spine_find(run, tmp_path):
    made = nm.spiny_dendrite(1, SHAPES, span=6)
    made.mesh.export(tmp_path / "a.ply")
    nm.spiny_dendrite(2, [], span=6).mesh.export(tmp_path / "bare.obj")
    tifffile.imwrite(tmp_path / "sizeless.tif", np.ones((9, 9, 9), np.uint8))
    assert "voxel size" in run("spine", "find", ".", "-o", "out", code=1)
    table = pd.read_csv(tmp_path / "out/dendrites.csv", index_col="id")
    assert table.status.to_dict() == {"a": "ok", "bare": "ok", "sizeless": "failed"}
    assert table.density[["a", "bare"]].tolist() == pytest.approx([4 / made.length, 0], rel=0.03)
    assert table.filter(like="spines_").sum(axis=1).tolist() == [4, 0, 0]

    spines = pd.read_csv(tmp_path / "out/spines.csv", index_col="id").drop("sizeless")
    assert list(spines.index) == [f"a/spine_{number}" for number in range(4)]
    assert spines[["base_x", "base_y", "base_z"]].to_numpy() == pytest.approx(made.bases, abs=0.1)
    labels = read_elements((tmp_path / "out/a.ply").read_bytes())["face"]["spine"]
    for number, base in enumerate(made.bases):
        assert (
            np.linalg.norm(made.mesh.triangles_center[labels == number] - base, axis=1).max() < 1.4
        )
    swc = np.loadtxt(tmp_path / "out/a.swc")
    steps = swc[1:, 2:5] - swc[swc[1:, 6].astype(int) - 1, 2:5]
    assert np.linalg.norm(steps, axis=1).sum() == pytest.approx(made.length, rel=0.03)


def test_supplied_and_found_spines_count_once(tmp_path):
    raw = nm.init_dataset(tmp_path, versioned=False).raw
    for seed, (name, supplied_as) in enumerate({"same": "same", "whole": "picked"}.items()):
        made = nm.spiny_dendrite(seed, SHAPES, span=6)
        made.mesh.export(raw / f"dendrites/{name}.ply")
        found = nm.find_spines(made.mesh)
        is_high = np.linalg.norm(made.mesh.triangles_center - made.bases[1], axis=1) > 0.3
        (raw / "spines" / supplied_as).mkdir()
        by_hand = keep_faces(made.mesh, (found.spine_of_face == 1) & is_high)[0]
        by_hand.vertices += np.random.default_rng(0).normal(0, 0.005, by_hand.vertices.shape)
        by_hand.export(raw / f"spines/{supplied_as}/mine.obj")
    (raw / "dendrites.csv").write_text("id,genotype\nsame,wt\nwhole,ko\npicked,ko\n")
    with open_run(Dataset(tmp_path), STAGES) as run:
        run.finish()
    results = nm.open_dataset(tmp_path)
    spines, dendrites = results.spines, results.dendrites.to_dataframe()
    assert set(spines.id.values[spines.included]) == {
        *("same/mine", "picked/mine"),
        *(f"whole/spine_{number}" for number in (0, 2, 3)),
    }
    assert (dendrites.density * dendrites.length)[["same", "whole"]].tolist() == pytest.approx(
        [4, 4]
    )
    assert np.isnan(dendrites.density["picked"]) and dendrites.genotype["whole"] == "ko"
    assert not [note for note in nm.dataset_status(tmp_path).notes if "row" in note]


def test_a_soma_is_cut_from_a_label(run, tmp_path):
    grid = Grid(9, 0.3)
    grid.add_rod(np.zeros(3), np.zeros(3), 5)
    grid.add_rod(np.zeros(3), np.array([8.0, 0, 0]), 0.7)
    tifffile.imwrite(tmp_path / "cell.tif", np.where(grid.mask, 1, 2).astype(np.uint8))
    run("soma", "cut", "cell.tif", "--label", 1, "--scale", 0.3, "-o", "out")
    [volume] = pd.read_csv(tmp_path / "out/somas.csv").volume
    assert volume == pytest.approx(4 / 3 * np.pi * 5**3, rel=0.03)
