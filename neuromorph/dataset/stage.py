"""What a stage is: a rule for making one asset from raw files and other assets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from neuromorph.dataset.digests import Digests, digest_of
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import Manifest, Record
from neuromorph.dataset.raw import RawData
from neuromorph.parameters import Parameters
from neuromorph.verdict import Outcome, as_rows
from neuromorph.workers.task import Task

Work = Task | Outcome
"""Something to compute, or an outcome that is known already."""
Records = Mapping[str, Record]
Unit = Literal["neuron", "dendrite"]


@dataclass(frozen=True)
class Inputs:
    """All that a stage may look at when it plans."""

    dataset: Dataset
    raw: RawData
    parameters: Parameters
    """The stage's own sections. The rest are defaults, so that they cannot leak in."""
    upstream: Mapping[str, Manifest]
    digests: Digests

    def output(self, asset: str, name: str) -> Path | None:
        """A file of an upstream asset, if that asset made it."""
        return self.dataset.folder(asset) / name if name in self.upstream[asset].outputs else None


@dataclass(frozen=True)
class Need:
    """Raw data without which a stage is skipped, for this ``reason``."""

    is_met: Callable[[RawData], object]
    reason: str


@dataclass(frozen=True, kw_only=True)
class Stage:
    """Dagster's assets, ``dvc.yaml`` and ``neuromorph status`` are all made from these."""

    name: str
    group: str
    description: str
    version: int
    """Raise it with any change to the stage's results."""
    needs: Need
    upstream: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    """The sections of ``params.yaml`` that it uses."""
    reads_raw: bool = False
    unit: Unit | None = None
    """What its items are."""
    table: str = ""
    """The CSV file that stands for it in a preview."""
    plan_items: Callable[[Inputs], Mapping[str, Work]] = field(default=lambda _: {})
    plan_cohort: Callable[[Inputs, Records], Work] = field(default=lambda *_: Outcome())
    """The work on everything together, planned once the items are done."""

    def own_parameters(self, parameters: Parameters) -> Parameters:
        """The stage's sections of these parameters, and defaults for the rest."""
        return Parameters(**{name: getattr(parameters, name) for name in self.parameters})

    def parameters_digest(self, parameters: Parameters) -> str:
        """The hash of the stage's sections."""
        return digest_of(parameters.model_dump(mode="json", include=set(self.parameters)))


def for_each(records: Records, plan: Callable[[str, Record], Work]) -> dict[str, Work]:
    """Plan work on each upstream item. One that failed there fails here, for the same reason."""
    return {
        item: Outcome(record.outcome.verdict)
        if record.outcome.verdict.status == "failed"
        else plan(item, record)
        for item, record in records.items()
    }


def rows_of(records: Records) -> list[dict[str, object]]:
    """A table row for each item."""
    return as_rows({item: record.outcome for item, record in records.items()})
