"""Compare our cuts with the reference cuts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

from neuromorph.dataset.manifest import Record
from neuromorph.dataset.stage import Inputs, Plan, Records, Stage, Work
from neuromorph.errors import NotEnoughDataError, some_of
from neuromorph.io.files import printable
from neuromorph.io.tables import write_csv
from neuromorph.parameters import Parameters
from neuromorph.pipeline.soma.raw_meshes import RAW_MESHES
from neuromorph.pipeline.soma.somas import SOMA_INPUTS, SOMAS, decisions_on_somas
from neuromorph.verdict import Outcome, Verdict
from neuromorph.workers.parts import isolated

OURS = "(neuromorph)"
_COLUMNS = ("id", "first", "second", "rmse", "volume_ratio", "both_closed")


def _plan(inputs: Inputs) -> Plan:
    listing = inputs.manifest(RAW_MESHES)
    raters = listing.summary.values["references"]
    if not raters or not listing.items:
        raise NotEnoughDataError(
            "there are no cuts in data/raw/reference_somas to compare ours with"
        )

    decisions = decisions_on_somas(inputs, inputs.upstream[SOMAS.name].items)
    left_out = {i for i, made in decisions.held.items() if made.cut or made.decision == "exclude"}

    def plan_soma(item: str, record: Record) -> Work:
        if record.outcome.values["copy_of"] or item in left_out:
            return Outcome()
        return inputs.task(
            _compare,
            item=item,
            file=inputs.path(SOMAS, f"{item}.ply"),
            references={
                rater: cuts["unusable"].get(item) or inputs.dataset.raw / cuts["files"][item][0]
                for rater, cuts in raters.items()
                if item in cuts["files"] or item in cuts["unusable"]
            },
        )

    def plan_summary(records: Records) -> Work:
        unused = [place for cuts in raters.values() for place in cuts["unknown"]]
        for cuts in raters.values():
            unused += [place for item, (place, _) in cuts["files"].items() if item not in records]
        pairs = {item: record.outcome.values.get("pairs", []) for item, record in records.items()}
        return inputs.task(
            _summarise,
            pairs=pairs,
            unused=list(map(printable, unused)),
            excluded=sorted(
                i for i, word in decisions.words.items() if word == "exclude" and i in records
            ),
        )

    rated = {item for cuts in raters.values() for item in (*cuts["files"], *cuts["unusable"])}
    somas = inputs.each(SOMAS, plan_soma)
    return Plan({item: work for item, work in somas.items() if item in rated}, plan_summary)


def _compare(
    _: Path, _parameters: Parameters, *, item: str, file: Path, references: Mapping[str, Path | str]
) -> Outcome:
    """The agreement of each pair among our cut and the raters'. A bad one of theirs fails alone."""
    from neuromorph.io.meshes import read_mesh
    from neuromorph.soma.agreement import compare_somas, other_cell_doubt

    cuts = {OURS: read_mesh(file)}
    pairs: list[dict[str, Any]] = []
    flagged = {}

    def add_cut(rater: str, path: Path) -> None:
        cut = read_mesh(path)
        if doubt := other_cell_doubt(cuts[OURS], cut):
            flagged[f"reference_somas/{rater}/{item}"] = Verdict("review", doubt)
            return
        found = {other: asdict(compare_somas(earlier, cut)) for other, earlier in cuts.items()}
        pairs.extend({"first": other, "second": rater, **found[other]} for other in cuts)
        cuts[rater] = cut

    for rater, path in sorted(references.items()):
        if reason := path if isinstance(path, str) else isolated(rater, add_cut, rater, path):
            flagged[f"reference_somas/{rater}/{item}"] = Verdict("failed", reason)
    pairs.sort(key=lambda pair: list(cuts).index(pair["first"]))
    return Outcome(values={"pairs": pairs}, flagged=flagged)


def _summarise(
    out: Path,
    _: Parameters,
    *,
    pairs: Mapping[str, Sequence[Mapping[str, Any]]],
    unused: Sequence[str],
    excluded: Sequence[str],
) -> Outcome:
    """Test our RMSE to the raters against theirs to one another."""
    from neuromorph.soma.agreement import paired_test

    def mean_errors(with_us: bool) -> dict[str, float]:
        return {
            item: fmean(errors)
            for item, listed in pairs.items()
            if (errors := [p["rmse"] for p in listed if (p["first"] == OURS) == with_us])
        }

    rows = [{"id": item, **pair} for item, listed in pairs.items() for pair in listed]
    write_csv(out / "agreement.csv", rows, _COLUMNS)
    ours = mean_errors(with_us=True)
    values = {"mean_rmse": fmean(ours.values()), "worst_rmse": max(ours.values())} if ours else {}
    if theirs := mean_errors(with_us=False):
        values["mean_rmse_between_raters"] = fmean(theirs.values())
        values["wilcoxon_p"] = paired_test([ours[item] for item in theirs], list(theirs.values()))
    notes = [f"not used, since no neuron has that id: {some_of(unused, 50)}"] if unused else []
    return Outcome(values=values, notes=notes, decided=dict.fromkeys(excluded, "exclude"))


SOMA_VALIDATION = Stage(
    name="soma_validation",
    group="neurons",
    description="How far each cut lies from the reference cuts, and those from one another.",
    version=4,
    plan=_plan,
    upstream=(*SOMA_INPUTS, SOMAS),
    reads_curated=True,
    unit="neuron",
    files=("agreement.csv",),
)
