"""A synthetic dataset with planted clusters and effects."""

import shutil
from pathlib import Path

from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.raw import SYNTHETIC
from neuromorph.dataset.scaffold import init_dataset
from neuromorph.errors import NeuromorphError
from neuromorph.io.listing import entries
from neuromorph.io.tables import write_csv
from neuromorph.loose.batch import open_batch
from neuromorph.parameters import ExecutionParameters, Parameters
from neuromorph.verdict import as_rows
from neuromorph.workers.task import Task

_LABEL = """\
These neurons and spines are synthetic, made by `neuromorph demo`. Planted in them:
- two types of soma, the larger more common in temporal cortex;
- one neuron damaged beyond repair, and a third of the rest repairably;
- three types of spine, whose shares differ between apical and basal dendrites;
- no effect of distance to the soma, and one individual for each age.
The reference somas are the true ones. ../../planted.csv gives the type of each shape.
"""


def make_demo(
    folder: str | Path,
    workers: int | None = None,
    *,
    neurons: int = 36,
    dendrites: int = 16,
    spines: int = 30,
) -> Dataset:
    """Write the dataset, with ``spines`` on each dendrite. One that is there already is kept."""
    root, raw = Path(folder).resolve(), Dataset(Path(folder).resolve()).raw
    if (root / "planted.csv").exists() and (raw / SYNTHETIC).exists():
        return Dataset.open(root)
    if entries(root) and not (raw / SYNTHETIC).exists():
        raise NeuromorphError(f"{root} is not empty, and is not a demo. Name a new folder")
    raw.mkdir(parents=True, exist_ok=True)
    (raw / SYNTHETIC).write_text(_LABEL)
    dataset = init_dataset(root, versioned=bool(shutil.which("git")))
    parameters = Parameters(execution=ExecutionParameters(workers=workers))
    planted = _write_neurons(raw, parameters, neurons) + _write_spines(
        raw, parameters, dendrites, spines
    )
    write_csv(root / "planted.csv", planted, ("id", "type"))
    return dataset


def _write_neurons(raw: Path, parameters: Parameters, count: int) -> list[dict[str, object]]:
    arguments = [
        {"item": f"synthetic_{n:02d}", "number": n, "damage": 2.2 if n == 7 else float(n % 3 == 0)}
        for n in range(count)
    ]
    with open_batch(raw / "neurons", parameters, []) as batch:
        tasks = {str(given["item"]): Task("synthetic:write_neuron", given) for given in arguments}
        rows = as_rows(batch.each(tasks, "synthetic neurons"))
    (truth := raw / "reference_somas" / "truth").mkdir(parents=True, exist_ok=True)
    for item in tasks:
        (raw / "neurons" / f"{item}.soma.ply").replace(truth / f"{item}.ply")
    write_csv(raw / "neurons.csv", rows, ("id", "cortical_area"))
    return rows


def _write_spines(
    raw: Path, parameters: Parameters, count: int, each: int
) -> list[dict[str, object]]:
    dendrites = [
        {
            "id": f"synthetic_dendrite_{number:02d}",
            "individual": "AB"[number % 2],
            "age": (40, 85)[number % 2],
            "compartment": ("apical", "basal")[number // 2 % 2],
        }
        for number in range(count)
    ]
    tasks = {
        str(row["id"]): Task(
            "synthetic:write_dendrite",
            {"item": row["id"], "number": number, "compartment": row["compartment"], "count": each},
        )
        for number, row in enumerate(dendrites)
    }
    with open_batch(raw / "spines", parameters, []) as batch:
        written = batch.each(tasks, "synthetic spines").values()
    rows = [row for outcome in written for row in outcome.values["spines"]]
    write_csv(raw / "dendrites.csv", dendrites, ("id", "individual", "age", "compartment"))
    write_csv(raw / "spines.csv", rows, ("id", "distance_to_soma"))
    return rows
