"""Compare the groups of somas, or of spines and their dendrites."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.errors import NotEnoughDataError
from neuromorph.io.descriptor_store import STORE
from neuromorph.parameters import Parameters
from neuromorph.pipeline.cohort import Cohort
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task

if TYPE_CHECKING:
    from neuromorph.stats.groups import Items

FIGURES = range(1, 9)
"""The numbers of the factors that are drawn."""


class Study(TypedDict):
    """``densities`` is a table of dendrites. A dataset's parameters are ``shared`` by all kinds."""

    kind: str
    table: Path
    decisions: Mapping[str, str]
    metadata: Path | None
    dendrite_metadata: Path | None
    densities: Path | None
    shared: bool


def groups_of(cohort: Cohort, dendrites: Stage | None = None) -> Stage:
    """The stage that compares a cohort's groups, and those of its ``dendrites``."""

    def plan(inputs: Inputs) -> Task:
        table = cohort.table(inputs)
        metadata, by_dendrite = (
            inputs.file(cohort.listing, n) for n in ("metadata", "dendrite_metadata")
        )
        if not (metadata or by_dendrite):
            raise NotEnoughDataError(f"no table of metadata gives the {cohort.kind}s' groups")
        return inputs.task(
            _compare,
            kind=cohort.kind,
            table=table,
            decisions=cohort.decisions(inputs),
            metadata=metadata,
            dendrite_metadata=by_dendrite,
            densities=inputs.file(dendrites, STORE) if dendrites else None,
            shared=not inputs.standalone,
        )

    tables = (
        ("individual_means.csv", "dendrite_means.csv") if dendrites else ("individual_means.csv",)
    )
    return Stage(
        name=f"{cohort.kind}_groups",
        group=f"{cohort.kind}_models",
        description=f"The {cohort.kind}s' plain measures between groups of animals.",
        version=3,
        plan=plan,
        upstream=(*cohort.stages, *([dendrites] if dendrites else [])),
        parameters=("groups", "tests"),
        reads_curated=True,
        files=("comparisons.csv", *tables, "groups_{k}.svg", "groups_{k}.png"),
    )


def _compare(out: Path, parameters: Parameters, **study: Unpack[Study]) -> Outcome:
    from neuromorph.io.tables import write_csv, write_records
    from neuromorph.pipeline.group_tables import read_study
    from neuromorph.report.figures.groups import groups_figure
    from neuromorph.report.figures.style import save_figure
    from neuromorph.stats.groups import Comparison, compare_items
    from neuromorph.stats.study import summarise_units
    from neuromorph.stats.terms import find_terms

    tables, notes = read_study(study, parameters.groups)
    found = compare_items(tables, parameters.groups, parameters.tests.alpha, study["shared"])
    write_records(out / "comparisons.csv", Comparison, found.comparisons)
    for level in ("individual", "dendrite") if study["kind"] == "spine" else ("individual",):
        if rows := summarise_units(tables, level):
            write_csv(out / f"{level}_means.csv", rows, list({n: 0 for row in rows for n in row}))
    terms = [
        (items, t)
        for items in tables
        for t in find_terms(items.columns, parameters.groups)[0].values()
    ]
    factors = dict.fromkeys(row.factor for row in found.comparisons)
    drawn = [name for name in factors if any(term.name == name for _, term in terms)]
    for number, factor in zip(FIGURES, drawn, strict=False):
        by_measure: dict[str, list[Comparison]] = {}
        for row in (row for row in found.comparisons if row.factor == factor):
            by_measure.setdefault(row.measure, []).append(row)
        shown = [(items, term) for items, term in terms if term.name == factor]
        save_figure(groups_figure(shown, by_measure), out / f"groups_{number}")
    values = {
        "compared": len(tables[0].measures[0].values),
        "comparisons": len(found.comparisons),
        "significant": sum(row.verdict.startswith("significant") for row in found.comparisons),
        "nesting": {name: _count_named(tables[0], name) for name in tables[0].nesting},
        "figures": drawn[: len(FIGURES)],
    }
    return Outcome(values=values, notes=[*notes, *found.notes])


def _count_named(items: "Items", level: str) -> int:
    """Of the animals, cells or dendrites. Items that name none share a code, which is no unit."""
    named = zip(items.nesting[level].tolist(), items.labels[level], strict=True)
    return len({code for code, label in named if label})
