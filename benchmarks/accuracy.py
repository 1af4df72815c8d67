"""How near the results are to the public data's known answers."""

import numpy as np
import pandas as pd
import pymeshlab
from trimesh import Trimesh

import neuromorph as nm
from benchmarks.timing import public_data, show
from neuromorph.dendrite.search import search_dendrite
from neuromorph.spine.explain import mean_f1
from tests.dendrite.planted import as_mask, matched_gaps, planted
from tests.dendrite.scores import overlaps
from tests.spine.phantoms import KINDS, MESHINGS, phantom
from tests.spine.raters import class_agreement


def somas() -> None:
    """Cuts against the reference cuts."""
    human = public_data() / "human_neurons"
    for folder in ("neurons", "damaged"):
        found = pd.DataFrame(
            vars(
                nm.compare_somas(
                    nm.cut_soma(nm.read_mesh(path)).mesh,
                    nm.read_mesh(human / "reference_somas" / path.name),
                )
            )
            for path in (human / folder).iterdir()
        )
        ratios = f"{found.volume_ratio.min():.2f} to {found.volume_ratio.max():.2f}"
        show(
            f"{folder}: RMSE, mean and worst; volume ratio",
            f"{found.rmse.mean():.2f}, {found.rmse.max():.2f}; {ratios}",
        )


def remeshed(mesh: Trimesh) -> Trimesh:
    """With even edges of 0.06 µm, and no regard for creases."""
    meshes = pymeshlab.MeshSet()
    meshes.add_mesh(pymeshlab.Mesh(np.array(mesh.vertices), np.array(mesh.faces)))
    meshes.meshing_isotropic_explicit_remeshing(
        targetlen=pymeshlab.PureValue(0.06), featuredeg=180, checksurfdist=False
    )
    return Trimesh(
        meshes.current_mesh().vertex_matrix(), meshes.current_mesh().face_matrix(), process=False
    )


def spines() -> None:
    """From the mesh alone. A base half the length away across the blur is at the wrong end."""
    folder = public_data() / "confocal_spines"
    truth = pd.read_csv(folder / "truth.csv", index_col=0).dropna(subset="base_x")
    truth, axes = truth[truth.volume > 0.002], ["base_x", "base_y", "base_z"]
    meshes = [nm.read_mesh(folder / f"spines/{item}.off") for item in truth.index]
    lengths = None
    for name, change in (
        ("as cut", Trimesh.copy),
        ("subdivided", Trimesh.subdivide),
        ("remeshed", remeshed),
    ):
        measured = [nm.measure_spine(change(mesh)) for mesh in meshes]
        found = pd.DataFrame([spine.descriptors for spine in measured], truth.index)
        ok = np.array([spine.verdict.status == "ok" for spine in measured])
        lengths = found.length if lengths is None else lengths
        errors = np.linalg.norm(found[axes] - truth[axes], axis=1) / lengths
        across = np.linalg.norm(found[axes[:2]] - truth[axes[:2]], axis=1) / lengths
        figures = (
            f"{ok.mean():.0%}, {np.mean(errors <= 0.25):.0%}, "
            f"{np.sum(across[ok] > 0.5)}, {class_agreement(found, truth.consensus3):.0%}"
        )
        show(f"{name}: ok, base found, ok yet upside down, class", figures)


def phantoms() -> None:
    """Spines of known size. The seeds are not those of the tests."""
    rng = np.random.default_rng(90_000)
    for name, blurs, tolerances in (
        ("sharp", (0, 0), (0.07, 0.1, 0.2)),
        ("blurred", (0.25, 0.5), (0.15, 0.15, 0.3)),
    ):
        for kind in KINDS:
            right = wrong = 0
            for meshing in [*MESHINGS] * 10:
                blur = rng.uniform(*blurs)
                elevation = rng.uniform(-45, 45) if blur else None
                drawn = phantom(rng.integers(2**31), kind, meshing, blur, elevation)
                spine = nm.measure_spine(drawn.mesh, insertion_point=[0, 0, 0])
                errors = [spine.descriptors[key] / true - 1 for key, true in drawn.truth.items()]
                is_ok, is_near = spine.verdict.status == "ok", all(np.abs(errors[:3]) <= tolerances)
                right, wrong = right + (is_ok and is_near), wrong + (is_ok and not is_near)
            show(f"{name}, {kind}: ok and right, ok and wrong, of 30", f"{right}, {wrong}")


def dendrites() -> None:
    """Spines found, against published cuts and against real ones that were planted."""
    data = public_data()
    published, scores, count = np.load(data / "confocal_dendrites/spine_of_face.npz"), [], 0
    for path in data.glob("confocal_dendrites/surfaces/*"):
        found = search_dendrite(nm.read_mesh(path), nm.Parameters())
        scores += [*overlaps(found.surface.area_faces, published[path.stem], found.spine_of_face)]
        count += len(found.spines)
    figures = np.mean(np.array(scores) > 0.5), np.median(scores), count / len(scores)
    show("confocal: matched, median IoU, found for each", "{:.0%}, {:.2f}, {:.2f}".format(*figures))
    gaps, total, errors = [], 0, []
    for made in (planted(data, seed) for seed in range(90_000, 90_020)):
        for mesh in (made.mesh, as_mask(made)):
            found = search_dendrite(mesh, nm.Parameters())
            gaps += [*matched_gaps(made.roots, [spine.base for spine in found.spines])]
            total += len(made.roots) + len(found.spines)
            errors.append(abs(found.centreline.length / made.shaft.length - 1))
    figures = 2 * len(gaps) / total, np.mean(np.array(gaps) < 0.25), max(errors)
    show("planted: F1, bases near, worst length", "{:.3f}, {:.0%}, {:.1%}".format(*figures))


def models() -> None:
    """Rules for the published clusters, and simulated spines against their clusters."""
    folder = public_data() / "human_spine_table"
    table = pd.read_csv(folder / "descriptors.csv", index_col=0)
    labels, metadata = (
        pd.read_csv(folder / f"{name}.csv", index_col=0).loc[table.index]
        for name in ("published_assignments", "metadata")
    )
    rules = nm.explain_clusters(table, labels.cluster.to_numpy(), list(metadata.dendrite))
    show("rules; mean F1", f"{len(rules)}; {mean_f1(rules, 6):.2f}")
    clustering = nm.cluster_spines(table)
    for cluster, real in table.groupby(clustering.assignments()[0]):
        shapes = list(nm.simulate(clustering.model, 300, cluster=cluster))
        found = pd.DataFrame(
            nm.measure_spine(s.mesh, insertion_point=[0, 0, 0]).descriptors for s in shapes
        )
        length = found.length.median() / real.filter(regex="^h_").sum(axis=1).median()
        rejected = 1 - len(shapes) / sum(shape.rejected + 1 for shape in shapes)
        show(
            f"simulated cluster {cluster}: length and volume ratios, rejected",
            f"{length:.2f}, {found.volume.median() / real.V.median():.2f}, {rejected:.0%}",
        )


if __name__ == "__main__":
    somas()
    models()
    spines()
    phantoms()
    dendrites()
