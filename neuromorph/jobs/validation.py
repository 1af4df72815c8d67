"""Compare cuts with reference cuts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

from neuromorph.errors import some_of
from neuromorph.io.meshes import read_mesh
from neuromorph.io.tables import write_csv
from neuromorph.parameters import Parameters
from neuromorph.soma.agreement import compare_somas, paired_test
from neuromorph.verdict import Outcome

OURS = "(neuromorph)"
_COLUMNS = ("id", "first", "second", "rmse", "volume_ratio", "both_closed")


def compare(
    _: Path, _parameters: Parameters, file: Path, references: Mapping[str, Path]
) -> Outcome:
    """The agreement of each pair among our cut and the raters'."""
    cuts = [(rater, read_mesh(path)) for rater, path in [(OURS, file), *sorted(references.items())]]
    pairs = [
        {"first": first, "second": second, **asdict(compare_somas(one, other))}
        for (first, one), (second, other) in combinations(cuts, 2)
    ]
    return Outcome(values={"pairs": pairs})


def summarise(
    out: Path,
    _: Parameters,
    pairs: Mapping[str, Sequence[Mapping[str, Any]]],
    unused: Sequence[str],
) -> Outcome:
    """Write ``agreement.csv``, and test our RMSE to the raters against theirs to one another."""
    rows = [{"id": item, **pair} for item, listed in pairs.items() for pair in listed]
    write_csv(out / "agreement.csv", rows, _COLUMNS)
    ours, theirs = (
        {
            item: fmean(errors)
            for item, listed in pairs.items()
            if (errors := [p["rmse"] for p in listed if (p["first"] == OURS) == with_us])
        }
        for with_us in (True, False)
    )
    values = {"mean_rmse": fmean(ours.values()), "worst_rmse": max(ours.values())} if ours else {}
    if theirs:
        values["mean_rmse_between_raters"] = fmean(theirs.values())
        values["wilcoxon_p"] = paired_test([ours[item] for item in theirs], list(theirs.values()))
    notes = [f"not used, since no neuron has that id: {some_of(unused, 50)}"] if unused else []
    return Outcome(values=values, notes=notes)
