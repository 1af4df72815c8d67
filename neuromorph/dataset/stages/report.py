"""The report, which is made from every other asset."""

from collections.abc import Sequence
from typing import Any

import neuromorph
from neuromorph.dataset.findings import gather_findings, headline
from neuromorph.dataset.manifest import manifest_path
from neuromorph.dataset.raw import SYNTHETIC
from neuromorph.dataset.stage import Inputs, Need, Stage, Work
from neuromorph.parameters import Parameters
from neuromorph.workers.task import Task


def report_on(stages: Sequence[Stage]) -> Stage:
    """The stage of the report on these."""
    made_from_data = [stage.needs for stage in stages if stage.upstream]
    return Stage(
        name="report",
        group="report",
        description="One HTML page that opens offline: findings, what needs review, and methods.",
        version=1,
        needs=Need(
            lambda raw: any(need.is_met(raw) for need in made_from_data),
            "there is nothing in data/raw to report on",
        ),
        upstream=tuple(stage.name for stage in stages),
        parameters=tuple(name for name in Parameters.model_fields if name != "execution"),
        reads_raw=True,
        plan_cohort=_plan,
    )


def _plan(inputs: Inputs, _: object) -> Work:
    upstream, raw = inputs.upstream, inputs.raw
    findings = gather_findings(upstream)
    flagged = [
        {"id": item, "status": status, "reason": reason}
        for status, reasons in (("failed", findings.failed), ("review", findings.review))
        for item, reason in reasons.items()
    ]
    arguments = {
        "manifests": [manifest_path(inputs.dataset, name) for name in upstream],
        "values": {name: {**m.summary.values, **headline(m)} for name, m in upstream.items()},
        "cuts": _cuts(inputs),
        "flagged": flagged,
        "notes": [
            *findings.notes,
            *dict.fromkeys(f"skipped: {why}" for why in findings.skipped.values()),
        ],
        "outside_tables": {kind: raw.table(f"{kind}_descriptors") for kind in ("soma", "spine")},
        "synthetic": (raw.root / SYNTHETIC).exists(),
        "release": neuromorph.__version__,
        "data_hash": inputs.digests.of(raw.root),
    }
    return Task("report:write_report", arguments)


def _cuts(inputs: Inputs) -> list[dict[str, Any]]:
    repairs = inputs.upstream["repaired_meshes"].items
    return [
        {**repairs[item].outcome.values, **record.outcome.values}
        for item, record in inputs.upstream["somas"].items.items()
        if record.outcome.values and item in repairs
    ]
