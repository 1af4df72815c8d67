"""What a stage is: a rule for making one asset, from raw files or from other assets."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Concatenate, Literal, ParamSpec

from neuromorph.dataset.digests import Digests, digest_of
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import Manifest, Record
from neuromorph.errors import NotEnoughDataError
from neuromorph.io.files import place_in
from neuromorph.parameters import Parameters
from neuromorph.verdict import Outcome, as_rows
from neuromorph.workers.task import Task

P = ParamSpec("P")

PENDING = Record(None, Outcome())
"""Stands for work that is not done yet, when a run is only foreseen."""


class PendingError(Exception):
    """Work cannot be planned, since the asset that this names has work pending."""


Work = Task | Outcome | PendingError
"""Something to compute, an outcome that is known already, or neither as yet."""
Records = Mapping[str, Record]
Unit = Literal["neuron", "dendrite"]


@dataclass(frozen=True)
class Plan:
    """The work on each of the ``items``, and then, given their records, on the whole ``cohort``."""

    items: Mapping[str, Work] = field(default_factory=dict)
    cohort: Callable[[Records], Work] = field(default=lambda _: Outcome())


@dataclass(frozen=True, kw_only=True, eq=False)
class Stage:
    """Dagster's assets, ``dvc.yaml`` and ``neuromorph status`` are all made from these."""

    name: str
    group: str
    description: str
    version: int
    """Raise it with any change to the stage's results."""
    plan: Callable[["Inputs"], Plan | Task | Outcome]
    """A stage with no items may give the cohort's work. ``NotEnoughDataError`` skips the stage."""
    upstream: tuple["Stage", ...] = ()
    parameters: tuple[str, ...] = ()
    """The sections of ``params.yaml`` that it uses."""
    reads_raw: bool = False
    reads_curated: bool = False
    unit: Unit | None = None
    """What its items are."""
    files: tuple[str, ...] = ()
    """All that it may write, ``{id}`` being an item and ``{k}`` a kept K. The main table first."""

    def own_parameters(self, parameters: Parameters) -> Parameters:
        """The stage's sections of these parameters, and defaults for the rest."""
        sections = (*self.parameters, "execution")
        return Parameters(**{name: getattr(parameters, name) for name in sections})

    def parameters_digest(self, parameters: Parameters) -> str:
        """The hash of the stage's sections."""
        return digest_of(parameters.model_dump(mode="json", include=set(self.parameters)))

    def recipe(self, parameters: Parameters) -> str:
        """All but its inputs that its results depend on, for DVC and Dagster to compare."""
        return f"version {self.version}, parameters {self.parameters_digest(parameters)[:12]}"


Stages = Mapping[str, Stage]
"""By name, each after all that it is made from."""


@dataclass(frozen=True)
class Inputs:
    """All that a stage may look at when it plans."""

    dataset: Dataset
    parameters: Parameters
    """The stage's own sections. The rest are defaults, so that they cannot leak in."""
    upstream: Mapping[str, Manifest]
    digests: Digests
    standalone: bool = False
    """No later stage and no report will need more than the command's own files."""

    def task(
        self,
        job: Callable[Concatenate[Path, Parameters, P], Outcome],
        /,
        *_: P.args,
        **arguments: P.kwargs,
    ) -> Task:
        """A call of a job. Its arguments are keyword-only, since they are hashed by name."""
        return Task(job, self.parameters, arguments)

    def each(self, stage: Stage, plan: Callable[[str, Record], Work | None]) -> dict[str, Work]:
        """Work on each item of an upstream stage. One that failed there fails here too."""
        manifest = self.upstream[stage.name]
        if not manifest.items:
            raise NotEnoughDataError(manifest.summary.skipped or f"{stage.name} has no result")
        planned: dict[str, Work] = {}
        for item, record in manifest.items.items():
            if record is PENDING:
                planned[item] = PendingError(stage.name)
            elif record.outcome.verdict.status == "failed":
                planned[item] = Outcome(record.outcome.verdict)
            elif work := plan(item, record):
                planned[item] = work
        return planned

    def manifest(self, stage: Stage) -> Manifest:
        """All that an upstream stage has on record."""
        if self.upstream[stage.name].cohort is PENDING:
            raise PendingError(stage.name)
        return self.upstream[stage.name]

    def path(self, stage: Stage, name: str) -> Path:
        """Where an upstream stage keeps a file."""
        return self.dataset.folder(stage.name) / name

    def file(self, stage: Stage, name: str) -> Path | None:
        """A file that an upstream stage made or, if it is an input stage, listed."""
        manifest = self.manifest(stage)
        if listed := manifest.summary.values.get("files", {}).get(name):
            return self.dataset.raw / listed[0]
        return self.path(stage, name) if name.partition("/")[0] in manifest.outputs else None

    def require(self, stage: Stage, name: str) -> Path:
        """The same, for a file without which this stage is skipped."""
        if path := self.file(stage, name):
            return path
        skipped = self.manifest(stage).summary.skipped
        raise NotEnoughDataError(skipped or f"{stage.name} has no result")

    def place(self, path: Path) -> str:
        """How an input stage names a raw file."""
        return place_in(self.dataset.raw, path)

    def listed(self, files: Mapping[str, Path | None]) -> dict[str, list[str]]:
        """An input stage's value ``files``: for each name, the place and hash of a raw file."""
        return {name: [self.place(f), self.digests.of(f)] for name, f in files.items() if f}


def with_ancestors(stages: Stages, assets: Iterable[str]) -> list[Stage]:
    """These assets' stages and all that they are made from, in the order to run them."""
    wanted = set(assets)
    for stage in reversed(list(stages.values())):
        if stage.name in wanted:
            wanted.update(earlier.name for earlier in stage.upstream)
    return [stage for name, stage in stages.items() if name in wanted]


def rows_of(records: Records) -> list[dict[str, object]]:
    """A table row for each item."""
    return as_rows({item: record.outcome for item, record in records.items()})
