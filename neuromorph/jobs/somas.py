"""Repair neurons and cut out their somas."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from statistics import median
from typing import Any

from neuromorph.io.meshes import read_with_doubts
from neuromorph.io.ply import read_labelled_ply, write_ply
from neuromorph.io.tables import write_csv
from neuromorph.parameters import Parameters
from neuromorph.soma.cut import Soma, cut_soma, segment_soma
from neuromorph.soma.evidence import CutEvidence
from neuromorph.soma.repair import RepairedNeuron, repair_neuron
from neuromorph.verdict import Outcome, Verdict

_APICAL = ("apical_x", "apical_y", "apical_z")


def repair(out: Path, parameters: Parameters, item: str, file: Path, scale: float) -> Outcome:
    """Write ``<item>.ply``: the repaired neuron."""
    raw, doubt, notes = read_with_doubts(file)
    neuron = repair_neuron(raw, parameters, scale=scale)
    mesh = neuron.mesh
    write_ply(out / f"{item}.ply", mesh.vertices, mesh.faces, {"patched": neuron.patched})
    return Outcome(
        Verdict.from_doubts([doubt]),
        notes=notes,
        values={
            "removed_share": neuron.removed_share,
            "cropped": neuron.cropped,
            "scale": scale,
            "occlusion_histogram": _packed(neuron.occlusion_histogram),
        },
    )


def cut(
    out: Path,
    parameters: Parameters,
    item: str,
    file: Path,
    removed_share: float,
    scale: float,
    doubt: str,
) -> Outcome:
    """Write ``<item>.ply``: the soma of a repaired neuron."""
    mesh, labels = read_labelled_ply(file)
    neuron = RepairedNeuron(mesh, labels["patched"] > 0, removed_share)
    return _save(out, item, segment_soma(neuron, parameters, scale=scale), doubt)


def repair_and_cut(
    out: Path, parameters: Parameters, item: str, file: Path, scale: float
) -> Outcome:
    """Both at once, without writing the repaired neuron."""
    raw, doubt, notes = read_with_doubts(file)
    return replace(_save(out, item, cut_soma(raw, parameters, scale=scale), doubt), notes=notes)


def tabulate(out: Path, _: Parameters, rows: Sequence[Mapping[str, Any]]) -> Outcome:
    """Write ``somas.csv``: each verdict and its evidence."""
    evidence = [field.name for field in fields(CutEvidence)]
    write_csv(out / "somas.csv", rows, ["id", "status", "reason", *evidence, *_APICAL])
    volumes = [row["volume"] for row in rows if row["status"] == "ok"]
    return Outcome(values={"median_volume": median(volumes)} if volumes else {})


def _save(out: Path, item: str, soma: Soma, doubt: str) -> Outcome:
    write_ply(out / f"{item}.ply", soma.mesh.vertices, soma.mesh.faces, {"made_up": soma.made_up})
    apical = [None] * 3 if soma.apical_direction is None else soma.apical_direction.tolist()
    values = asdict(soma.evidence) | dict(zip(_APICAL, apical, strict=True))
    verdict = Verdict.from_doubts([doubt, soma.verdict.reason])
    return Outcome(verdict, values | {"diameter_histogram": _packed(soma.diameter_histogram)})


def _packed(histogram: Sequence[float]) -> str:
    """On one line, to keep the manifest readable."""
    return " ".join(f"{share:.4f}" for share in histogram)
