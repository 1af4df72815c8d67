import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import neuromorph as nm
from neuromorph.geometry.topology import is_closed


def assert_one_closed_outward_piece(mesh):
    assert is_closed(mesh.faces) and mesh.body_count == 1 and mesh.volume > 0


@pytest.mark.parametrize("damage", [0, 1])
@pytest.mark.parametrize("seed", range(2))
def test_the_known_soma_is_found(seed, damage):
    neuron = nm.pyramidal_neuron(seed, damage=damage)
    soma = nm.cut_soma(neuron.mesh)
    agreement = nm.compare_somas(soma.mesh, neuron.soma)
    assert soma.verdict == nm.Verdict("ok")
    assert agreement.rmse < 0.15 and agreement.volume_ratio == pytest.approx(1, abs=0.02)
    assert soma.apical_direction @ neuron.apical_direction > 0.9
    assert (soma.evidence.removed_share > 0.03) == bool(damage)
    assert_one_closed_outward_piece(soma.mesh)


@pytest.mark.parametrize("basal", [0, 5])
def test_a_soma_with_no_apical_dendrite_is_not_halved(basal):
    neuron = nm.pyramidal_neuron(3, nm.NeuronShape(apical_radius=0, basal_dendrites=basal))
    assert nm.cut_soma(neuron.mesh).mesh.volume == pytest.approx(neuron.soma.volume, rel=0.02)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"damage": 2.5}, "too damaged"),
        ({"damage": 3}, "too damaged"),
        ({"shape": nm.NeuronShape(apical_radius=5)}, "dendrite"),
        ({"shape": nm.NeuronShape(apical_radius=6)}, "dendrite"),
    ],
)
def test_a_wrong_cut_is_never_ok(options, reason):
    verdict = nm.cut_soma(nm.pyramidal_neuron(1, **options).mesh).verdict
    assert verdict.status == "review" and reason in verdict.reason


def test_repair_leaves_a_sound_neuron_and_fills_a_damaged_one():
    sound, damaged = (nm.pyramidal_neuron(0, damage=damage).mesh for damage in (0, 1))
    assert np.array_equal(nm.repair_neuron(sound).mesh.vertices, sound.vertices)
    repaired = nm.repair_neuron(damaged).mesh
    assert damaged.body_count > 2
    assert_one_closed_outward_piece(repaired)
    assert repaired.volume == pytest.approx(sound.volume, rel=0.02)


def test_the_winding_of_each_face_is_not_trusted():
    neuron = nm.pyramidal_neuron(0, damage=1)
    faces = np.array(neuron.mesh.faces)
    flipped = np.random.default_rng(0).random(len(faces)) < 0.5
    faces[flipped] = faces[flipped, ::-1]
    soma = nm.cut_soma(trimesh.Trimesh(neuron.mesh.vertices, faces, process=False))
    assert nm.compare_somas(soma.mesh, neuron.soma).rmse < 0.15


@pytest.mark.parametrize(("factor", "unit"), [(1e3, "nm"), (1e-3, "mm"), (1e-6, "m")])
def test_a_wrong_unit_is_named_and_the_right_one_works(factor, unit):
    neuron = nm.pyramidal_neuron(0)
    mesh = neuron.mesh.apply_scale(factor)
    with pytest.raises(nm.NeuromorphError, match=f"probably in {unit}:"):
        nm.cut_soma(mesh)
    assert nm.compare_somas(nm.cut_soma(mesh, scale=1 / factor).mesh, neuron.soma).rmse < 0.15


def test_agreement_of_concentric_spheres():
    inner, outer = (trimesh.creation.icosphere(4, radius) for radius in (5, 6))
    outer.invert()
    agreement = nm.compare_somas(inner, outer)
    assert agreement.rmse == pytest.approx(1, rel=0.005)
    assert agreement.volume_ratio == pytest.approx((5 / 6) ** 3)


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize("folder", ["neurons", "damaged"])
def test_human_neurons_match_their_references(data, folder, moved):
    errors = []
    for seed, path in enumerate(sorted((data / "human_neurons" / folder).iterdir())):
        mesh = nm.read_mesh(path)
        reference = nm.read_mesh(data / "human_neurons/reference_somas" / path.name)
        for each in (mesh, reference) if moved else ():
            each.vertices = Rotation.random(rng=seed).apply(each.vertices) + 3e6
            each.invert()
        repaired = nm.repair_neuron(mesh)
        soma = nm.segment_soma(repaired)
        agreement = nm.compare_somas(soma.mesh, reference)
        assert soma.verdict.status == "ok"
        assert agreement.volume_ratio == pytest.approx(1, abs=0.1)
        if not moved:
            assert_one_closed_outward_piece(soma.mesh)
            sound = nm.read_mesh(data / "human_neurons/neurons" / path.name)
            tolerance = 0.03 if folder == "neurons" else 0.05
            assert repaired.mesh.volume == pytest.approx(sound.volume, rel=tolerance)
        errors.append(agreement.rmse)
    assert np.mean(errors) <= 0.35 and max(errors) <= 0.75


def test_whole_cells(data):
    import igl
    import pandas as pd

    for cell in pd.read_csv(data / "em_neurons/truth.csv").itertuples():
        mesh = nm.read_mesh(next((data / "em_neurons").glob(f"{cell.id}.*")))
        if cell.somas == 0:
            with pytest.raises(nm.NeuromorphError, match=r"^no soma"):
                nm.cut_soma(mesh, scale=cell.scale)
            continue
        soma = nm.cut_soma(mesh, scale=cell.scale)
        point = np.array([cell.soma_x, cell.soma_y, cell.soma_z])
        assert (
            igl.winding_number(np.array(soma.mesh.vertices), np.array(soma.mesh.faces), point) > 0.5
        )
        assert (
            ("two somas" in soma.verdict.reason) if cell.somas == 2 else soma.verdict.status == "ok"
        )
        assert_one_closed_outward_piece(soma.mesh)
        if (reference := data / f"em_neurons/reference_somas/{cell.id}.ply").exists():
            assert nm.compare_somas(soma.mesh, nm.read_mesh(reference)).rmse <= 0.5


def test_a_dendrite_has_no_soma(data):
    for path in (data / "confocal_spines/dendrite_surfaces").iterdir():
        with pytest.raises(nm.NeuromorphError, match=r"^no soma"):
            nm.cut_soma(nm.read_mesh(path))
