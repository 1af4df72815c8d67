"""A synthetic dataset with planted clusters and effects."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from neuromorph.dataset.layout import PARAMS, RAW, Dataset
from neuromorph.dataset.output_folder import OutputFolder
from neuromorph.errors import NeuromorphError
from neuromorph.io.listing import entries
from neuromorph.io.tables import write_csv
from neuromorph.parameters import Parameters
from neuromorph.pipeline.raw import SYNTHETIC
from neuromorph.progress import with_progress
from neuromorph.project import init_dataset
from neuromorph.verdict import Outcome
from neuromorph.workers.pool import Pool
from neuromorph.workers.task import Task

_LABEL = """\
These neurons and spines are synthetic, made by `neuromorph demo`. Planted in them:
- two types of soma, the larger more common in temporal cortex;
- one neuron damaged beyond repair, and a third of the rest repairably;
- three types of spine, whose shares differ between apical and basal dendrites;
- spines to be found on whole dendrites, more densely on the apical ones;
- no effect of distance to the soma, and one individual for each age.
The reference somas are the true ones. ../../planted.csv gives the type of each shape, and
each whole dendrite's density.
"""
_RUINED_NEURON = 7
_SPINES_ON_WHOLE = {"apical": 10, "basal": 7}


def make_demo(
    folder: str | Path,
    workers: int | None = None,
    *,
    neurons: int = 36,
    dendrites: int = 16,
    spines: int = 30,
    whole_dendrites: int = 4,
) -> Dataset:
    """Write the dataset, with ``spines`` cut from each of the ``dendrites``.

    The ``whole_dendrites`` still have theirs on. A dataset that is there already is kept.
    """
    root = Path(folder).resolve()
    if not ((root / "planted.csv").exists() and (root / RAW / SYNTHETIC).exists()):
        if entries(root):
            raise NeuromorphError(f"{root} is not empty, and is not a demo. Name a new folder")
        out = OutputFolder(root, "demo")
        with out.work() as work, Pool(work.scratch, workers) as pool:
            draft = work.folder("demo")
            _write_data(draft, pool, neurons, dendrites, spines, whole_dendrites)
            files = (path for path in draft.rglob("*") if path.is_file())
            out.publish({path.relative_to(draft).as_posix(): path for path in files})
    if not (root / PARAMS).exists():
        init_dataset(root, versioned=bool(shutil.which("git")))
    return Dataset(root)


def _write_data(
    root: Path, pool: Pool, neurons: int, dendrites: int, spines: int, whole: int
) -> None:
    raw = root / RAW
    raw.mkdir(parents=True)
    (raw / SYNTHETIC).write_text(_LABEL)
    tasks = {n: Task(_write_neuron, Parameters(), {"number": n}) for n in range(neurons)}
    neuron_rows = _generate(raw, pool, tasks, "synthetic neurons")
    write_csv(raw / "neurons.csv", neuron_rows, ("id", "cortical_area"))

    rows = [
        {
            "id": f"synthetic_dendrite_{number:02d}",
            "individual": "AB"[number % 2],
            "age": (40, 85)[number % 2],
            "compartment": ("apical", "basal")[number // 2 % 2],
        }
        for number in range(dendrites + whole)
    ]
    write_csv(raw / "dendrites.csv", rows, ("id", "individual", "age", "compartment"))
    tasks = {
        number: Task(_write_dendrite, Parameters(), {"row": row, "number": number, "count": spines})
        for number, row in enumerate(rows[:dendrites])
    }
    for number, row in enumerate(rows[dendrites:], dendrites):
        tasks[number] = Task(_write_whole_dendrite, Parameters(), {"row": row, "number": number})
    planted = _generate(raw, pool, tasks, "synthetic dendrites")
    spine_rows = [row for row in planted if "type" in row]
    write_csv(raw / "spines.csv", spine_rows, ("id", "distance_to_soma"))
    write_csv(root / "planted.csv", neuron_rows + planted, ("id", "type", "density"))


def _generate(raw: Path, pool: Pool, tasks: Mapping[int, Task], title: str) -> list[dict[str, Any]]:
    """Put the tasks' meshes in place, and return their rows of metadata in order."""
    rows = {}
    results = pool.run(tasks, Parameters().execution.item_timeout)
    for number, result in with_progress(results, len(tasks), title):
        if not result.folder:
            raise NeuromorphError(f"{title}: {result.outcome.verdict.reason}")
        shutil.copytree(result.folder, raw, copy_function=shutil.move, dirs_exist_ok=True)
        rows[number] = result.outcome.values["rows"]
    return [row for number in tasks for row in rows[number]]


def _write_neuron(out: Path, _: Parameters, *, number: int) -> Outcome:
    from neuromorph.io.ply import write_ply
    from neuromorph.synthetic.cohorts import planted_neuron
    from neuromorph.synthetic.neurons import pyramidal_neuron

    item = f"synthetic_{number:02d}"
    planted = planted_neuron(number)
    damage = 2.2 if number == _RUINED_NEURON else float(number % 3 == 0)
    neuron = pyramidal_neuron(number, planted.shape, damage=damage)
    for folder, mesh in (("neurons", neuron.mesh), ("reference_somas/truth", neuron.soma)):
        (out / folder).mkdir(parents=True)
        write_ply(out / folder / f"{item}.ply", mesh.vertices, mesh.faces)
    row = {"id": item, "cortical_area": planted.area, "type": planted.kind + 1}
    return Outcome(values={"rows": [row]})


def _write_dendrite(
    out: Path, _: Parameters, *, row: Mapping[str, str], number: int, count: int
) -> Outcome:
    from neuromorph.io.ply import write_ply
    from neuromorph.synthetic.cohorts import planted_spine
    from neuromorph.synthetic.spines import dendritic_spine

    rng = np.random.default_rng([2, number])
    (out / "spines" / row["id"]).mkdir(parents=True)
    rows = []
    for item in (f"{row['id']}/spine_{index}" for index in range(count)):
        kind, shape = planted_spine(row["compartment"], rng)
        mesh = dendritic_spine(int(rng.integers(2**31)), shape, roughness=0.03, meridians=18).mesh
        write_ply(out / "spines" / f"{item}.ply", mesh.vertices, mesh.faces)
        rows.append({"id": item, "distance_to_soma": round(rng.uniform(20, 200)), "type": kind + 1})
    return Outcome(values={"rows": rows})


def _write_whole_dendrite(
    out: Path, _: Parameters, *, row: Mapping[str, str], number: int
) -> Outcome:
    from neuromorph.io.ply import write_ply
    from neuromorph.synthetic.cohorts import planted_spine
    from neuromorph.synthetic.dendrites import spiny_dendrite

    rng, count = np.random.default_rng([2, number]), _SPINES_ON_WHOLE[row["compartment"]]
    kinds, shapes = zip(
        *(planted_spine(row["compartment"], rng) for _ in range(count)), strict=True
    )
    made = spiny_dendrite(number, shapes)
    write_ply(out / "dendrites" / f"{row['id']}.ply", made.mesh.vertices, made.mesh.faces)
    start = rng.uniform(20, 190)
    rows = [
        {"id": f"{row['id']}/spine_{n}", "distance_to_soma": round(start + n), "type": kind + 1}
        for n, kind in enumerate(kinds)
    ]
    return Outcome(values={"rows": [*rows, {"id": row["id"], "density": count / made.length}]})
