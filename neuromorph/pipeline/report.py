"""The report, which is made from every other asset."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack

import neuromorph
from neuromorph.dataset.findings import gather_findings, headline
from neuromorph.dataset.manifest import MANIFEST
from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.errors import NotEnoughDataError
from neuromorph.parameters import Parameters
from neuromorph.pipeline.raw import SYNTHETIC
from neuromorph.pipeline.soma.repaired_meshes import REPAIRED_MESHES
from neuromorph.pipeline.soma.soma_descriptors import SOMA_COHORT
from neuromorph.pipeline.soma.somas import SOMAS
from neuromorph.pipeline.spine.spine_descriptors import SPINE_COHORT
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task


class ReportInput(TypedDict):
    """The ``manifests`` vouch for the files beside them."""

    manifests: Sequence[Path]
    values: Mapping[str, Mapping[str, Any]]
    cuts: Sequence[Mapping[str, Any]]
    flagged: Sequence[Mapping[str, str]]
    notes: Sequence[str]
    outside_tables: Mapping[str, Path | None]
    synthetic: bool
    release: str
    data_hash: str


def report_on(stages: tuple[Stage, ...]) -> Stage:
    """The stage of the report on these."""
    return Stage(
        name="report",
        group="report",
        description="One HTML page that opens offline: findings, what needs review, and methods.",
        version=1,
        plan=lambda inputs: _plan(inputs, stages),
        upstream=stages,
        parameters=tuple(name for name in Parameters.model_fields if name != "execution"),
        reads_raw=True,  # Only to state its hash, and whether it is synthetic.
        files=("index.html", "figures"),
    )


def _plan(inputs: Inputs, stages: Sequence[Stage]) -> Task:
    manifests = {stage.name: inputs.manifest(stage) for stage in stages}
    tables = {
        str(c.kind): inputs.file(c.listing, "descriptors") for c in (SOMA_COHORT, SPINE_COHORT)
    }
    if not any(tables.values()) and not any(manifest.items for manifest in manifests.values()):
        raise NotEnoughDataError("there is nothing in data/raw to report on")
    findings = gather_findings(manifests)
    repairs = manifests[REPAIRED_MESHES.name].items
    return inputs.task(
        _write,
        manifests=[inputs.path(stage, MANIFEST) for stage in stages],
        values={name: {**m.summary.values, **headline(m)} for name, m in manifests.items()},
        cuts=[
            {**repairs[item].outcome.values, **record.outcome.values}
            for item, record in manifests[SOMAS.name].items.items()
            if record.outcome.values
        ],
        flagged=[
            {"id": item, "status": status, "reason": reason}
            for status, reasons in (("failed", findings.failed), ("review", findings.review))
            for item, reason in reasons.items()
        ],
        notes=[*findings.notes, *dict.fromkeys(f"skipped: {w}" for w in findings.skipped.values())],
        outside_tables=tables,
        synthetic=(inputs.dataset.raw / SYNTHETIC).exists(),
        release=neuromorph.__version__,
        data_hash=inputs.digests.of(inputs.dataset.raw),
    )


def _write(out: Path, parameters: Parameters, **given: Unpack[ReportInput]) -> Outcome:
    from neuromorph.pipeline.report_page import write_report

    write_report(out, parameters, given)
    return Outcome()
