"""What a run would recompute and why, and what failed or needs review."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from neuromorph.dataset.digests import Digests
from neuromorph.dataset.findings import Findings, gather_findings
from neuromorph.dataset.layout import PARAMS, Dataset
from neuromorph.dataset.manifest import COHORT, MANIFEST, Manifest, Record, read_manifest
from neuromorph.dataset.params_file import read_parameters
from neuromorph.dataset.raw import RawData
from neuromorph.dataset.stages import STAGES
from neuromorph.dataset.staleness import StagePlan, Stale
from neuromorph.parameters import Parameters
from neuromorph.verdict import Outcome


@dataclass
class DatasetStatus(Findings):
    """The last run's findings, and for each ``stale`` asset the reason by id."""

    stale: dict[str, dict[str, str]] = field(default_factory=dict)


def dataset_status(folder: str | Path = ".") -> DatasetStatus:
    """Look at a dataset, changing none of its results."""
    dataset = Dataset.open(folder)
    parameters = read_parameters(dataset.root / PARAMS)
    stale = stale_work(dataset, RawData(dataset.raw), parameters, Digests(dataset))
    stored = {name: read_manifest(dataset, name) for name in STAGES}
    return DatasetStatus(**vars(gather_findings(stored)), stale=stale)


def stale_work(
    dataset: Dataset, raw: RawData, parameters: Parameters, digests: Digests
) -> dict[str, dict[str, str]]:
    """For each asset that a run might change, the reason by id."""
    foreseen: dict[str, Manifest] = {}
    stale: dict[str, dict[str, str]] = {}
    for name, stage in STAGES.items():
        plan = StagePlan(stage, dataset, raw, parameters, foreseen, digests)
        foreseen[name], reasons = _foresee(plan, stale)
        if reasons:
            stale[name] = reasons
    return stale


def _foresee(
    plan: StagePlan, stale: Mapping[str, Mapping[str, str]]
) -> tuple[Manifest, dict[str, str]]:
    """The stage's manifest, as far as it can be known without computing, and what is stale."""
    states = plan.items()
    reasons = {item: state.why for item, state in states.items() if isinstance(state, Stale)}
    reasons |= {item: "removed" for item in plan.stored.items if item not in states}
    known = {item: _known(state, plan.stored.items.get(item)) for item, state in states.items()}
    records = {item: record for item, record in known.items() if record}
    for name in plan.stage.upstream if plan.has_input else ():
        for item, why in stale.get(name, {}).items():
            if item == COHORT and STAGES[name].unit and not _has_files(plan, name):
                continue  # Only its notes changed.
            if plan.stage.unit is None:
                reasons.setdefault(COHORT, f"follows {name}")
            elif item != COHORT and why != "removed":
                reasons.setdefault(item, f"follows {name}")

    cohort = plan.cohort(records)
    if isinstance(cohort, Stale) and not reasons and (plan.has_input or plan.stored.outputs):
        reasons[COHORT] = cohort.why if plan.has_input else "removed"
    manifest = Manifest(records, _known(cohort, plan.stored.cohort))
    present = {entry.name for entry in plan.folder.iterdir()} if plan.folder.is_dir() else set()
    if not reasons and present and present - {MANIFEST} != manifest.outputs.keys():
        reasons[COHORT] = "its folder holds files that are not its own"
    if not reasons and plan.has_input and manifest != plan.stored:
        reasons[COHORT] = "the last run was interrupted"
    return manifest, reasons


def _has_files(plan: StagePlan, upstream: str) -> bool:
    cohort = plan.inputs.upstream[upstream].cohort
    return bool(cohort and cohort.outputs)


def _known(state: Record | Stale, stored: Record | None) -> Record | None:
    if isinstance(state, Record):
        return state
    return Record(state.fingerprint, state.work) if isinstance(state.work, Outcome) else stored
