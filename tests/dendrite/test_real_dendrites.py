import numpy as np
import pytest
import tifffile
import trimesh
from scipy.spatial.transform import Rotation

import neuromorph as nm
from neuromorph.dendrite.search import search_dendrite
from tests.dendrite.planted import as_mask, matched_gaps, planted
from tests.dendrite.scores import overlaps


def search(mesh):
    return search_dendrite(mesh, nm.Parameters())


def test_published_confocal_cuts_are_found(data):
    published, scores, count = np.load(data / "confocal_dendrites/spine_of_face.npz"), [], 0
    for path in data.glob("confocal_dendrites/surfaces/*"):
        found = search(nm.read_mesh(path))
        scores += [*overlaps(found.surface.area_faces, published[path.stem], found.spine_of_face)]
        count += len(found.spines)
    assert len(scores) == 220 and count <= 2.5 * len(scores)
    assert np.mean(np.array(scores) > 0.5) >= 0.9 and np.median(scores) >= 0.82


def test_serial_sections(data):
    harris, *d001 = (
        search(nm.read_mesh(data / f"em_dendrites/surfaces/{name}.ply"))
        for name in ("harris", "d001", "d001_second_meshing")
    )
    theirs, areas = (
        np.load(data / "em_dendrites/neurd_on_harris.npz")["spine"],
        harris.surface.area_faces,
    )
    assert (overlaps(areas, theirs, harris.spine_of_face) > 0.5).sum() >= 28
    missed = np.bincount(harris.spine_of_face[theirs < 0] + 1, areas[theirs < 0])[1:]
    assert missed.max() > 2  # µm²: the large spine that NEURD leaves as shaft.
    assert abs(len(d001[0].spines) - len(d001[1].spines)) <= 1


def test_real_spines_planted_on_a_shaft(data):
    gaps, planted_count, found_count = [], 0, 0
    for seed, diameter in (
        (500, 1.1),
        (501, 0.5),
    ):  # On the second, heads are wider than the shaft.
        made, pose = planted(data, seed, diameter), Rotation.random(rng=seed)
        moved = trimesh.Trimesh(
            pose.apply(np.array(made.mesh.vertices)), made.mesh.faces, process=False
        )
        for mesh, roots in ((moved, pose.apply(made.roots)), (as_mask(made), made.roots)):
            found = search(mesh)
            assert found.centreline.length == pytest.approx(made.shaft.length, rel=0.05)
            gaps += [*matched_gaps(roots, [spine.base for spine in found.spines])]
            planted_count, found_count = planted_count + len(roots), found_count + len(found.spines)
    assert 2 * len(gaps) / (planted_count + found_count) >= 0.97
    assert np.mean(np.array(gaps) < 0.25) >= 0.9


@pytest.mark.slow
def test_glia_and_part_of_a_soma_are_no_sound_dendrite(data, tmp_path):
    path = data / "em_labels/labels.ome.tif"
    with pytest.raises(nm.NeuromorphError, match="no dendrite"):
        search(nm.read_volume(path, 25024949))
    tifffile.imwrite(tmp_path / "part.tif", tifffile.imread(path, key=range(400, 460))[:, ::2, ::2])
    glia = nm.read_volume(tmp_path / "part.tif", 28336523, scale=(0.032, 0.032, 0.04))
    assert "no dendrite" in search(glia).verdict.reason


def test_a_smoothed_neuron_shows_no_density(data):
    found = search(nm.read_mesh(min(data.glob("human_neurons/neurons/*"))))
    assert "too coarse" in found.verdict.reason and "density" not in found.measures
