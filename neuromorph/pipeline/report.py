"""The report, which is made from every other asset."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict, Unpack

import neuromorph
from neuromorph.dataset.manifest import MANIFEST
from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.decision import KINDS, Decision
from neuromorph.errors import NotEnoughDataError
from neuromorph.io.listing import natural
from neuromorph.parameters import Parameters
from neuromorph.pipeline.raw import SYNTHETIC, raw_table
from neuromorph.pipeline.reviewed import Reviewed
from neuromorph.pipeline.soma.soma_descriptors import SOMA_COHORT
from neuromorph.pipeline.spine.spine_descriptors import SPINE_COHORT
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task

_SAID = ("id", "kind", "decision", "shape_class", "who", "when", "why")


class ReportInput(TypedDict):
    """The ``manifests`` vouch for the files beside them."""

    manifests: Sequence[Path]
    decisions: Sequence[Mapping[str, str]]
    lapsed: Sequence[Mapping[str, str]]
    outside_tables: Mapping[str, Path | None]
    synthetic: bool
    release: str
    data_hash: str


def report_on(stages: tuple[Stage, ...]) -> Stage:
    """The stage of the report on these."""
    return Stage(
        name="report",
        group="report",
        description="One HTML page that opens offline: findings, pictures, decisions and methods.",
        version=3,
        plan=lambda inputs: _plan(inputs, stages),
        upstream=stages,
        parameters=tuple(name for name in Parameters.model_fields if name != "execution"),
        reads_raw=True,  # Only to state its hash, and whether it is synthetic.
        reads_curated=True,
        files=("index.html", "figures"),
    )


def _plan(inputs: Inputs, stages: Sequence[Stage]) -> Task:
    manifests = {stage.name: inputs.manifest(stage) for stage in stages}
    tables = {
        str(c.kind): inputs.file(c.listing, "descriptors") for c in (SOMA_COHORT, SPINE_COHORT)
    }
    if not any(tables.values()) and not any(manifest.items for manifest in manifests.values()):
        raise NotEnoughDataError("there is nothing in data/raw to report on")
    held, lapsed = _decisions(inputs)
    return inputs.task(
        _write,
        manifests=[inputs.path(stage, MANIFEST) for stage in stages],
        decisions=_as_rows(held),
        lapsed=_as_rows(lapsed),
        outside_tables=tables,
        synthetic=(inputs.dataset.raw / SYNTHETIC).exists(),
        release=neuromorph.__version__,
        data_hash=inputs.digests.of(inputs.dataset.raw),
    )


def _decisions(inputs: Inputs) -> tuple[list[Decision], list[Decision]]:
    """Those that hold, and those that have lapsed."""
    reviewed = Reviewed(inputs.dataset, inputs.upstream.__getitem__)
    held: list[Decision] = []
    lapsed: list[Decision] = []
    for kind in KINDS:
        given, holding = reviewed.given(kind), reviewed.holding(kind)
        if kind != "dendrite" and raw_table(inputs.dataset.raw, f"{kind}_descriptors"):
            held += [made for made in given.values() if made.decision]
        else:
            held += holding.held.values()
            lapsed += [given[item] for item in holding.lapsed]
    return held, lapsed


def _as_rows(decisions: list[Decision]) -> list[dict[str, str]]:
    """Without their geometry, which a run may fill in."""
    return [
        {name: getattr(made, name) for name in _SAID} | {"by_hand": ", ".join(made.edits)}
        for made in sorted(decisions, key=lambda made: (KINDS.index(made.kind), natural(made.id)))
    ]


def _write(out: Path, parameters: Parameters, **given: Unpack[ReportInput]) -> Outcome:
    from neuromorph.pipeline.report_page import write_report

    write_report(out, parameters, given)
    return Outcome()
