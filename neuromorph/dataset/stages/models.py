"""Models of the somas and of the spines. Each is one piece of work on the whole cohort."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neuromorph.dataset.raw import RawData
from neuromorph.dataset.stage import Inputs, Need, Stage, Work
from neuromorph.dataset.stages.somas import NEURONS
from neuromorph.dataset.stages.spines import SPINES
from neuromorph.io.metadata import decisions
from neuromorph.io.tables import Table
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task

Arguments = Callable[[Inputs, Path], dict[str, Any]]
"""From a stage's inputs and the table of descriptors, its job's arguments."""


@dataclass(frozen=True)
class _Subject:
    """Somas or spines: their descriptors are ours, or a table that takes their place."""

    kind: str
    meshes: Need
    metadata: Callable[[RawData], Table]

    def stage(
        self, job: str, arguments: Arguments, after: tuple[str, ...] = (), **details: Any
    ) -> Stage:
        """A stage that runs ``job`` once there is a table, and results of the assets it
        comes ``after``.
        """
        descriptors = f"{self.kind}_descriptors"

        def plan(inputs: Inputs, _: object) -> Work:
            table = inputs.raw.table(descriptors) or inputs.output(descriptors, "descriptors.csv")
            waiting = [name for name in after if not inputs.upstream[name].outputs]
            if waiting or not table:
                name = waiting[0] if waiting else descriptors
                return Outcome(
                    skipped=inputs.upstream[name].summary.skipped or f"{name} has no result"
                )
            return Task(job, arguments(inputs, table))

        return Stage(
            group=f"{self.kind}_models",
            needs=Need(
                lambda raw: raw.table(descriptors) or self.meshes.is_met(raw), self.meshes.reason
            ),
            upstream=(descriptors, *after),
            reads_raw=True,
            plan_cohort=plan,
            **details,
        )

    def cohort(self, inputs: Inputs, table: Path) -> dict[str, Any]:
        """The table and who is let in.

        No other column of the metadata, so editing one refits nothing.
        """
        return {"table": table, "decisions": decisions(self.metadata(inputs.raw))}

    def first_fit(self, inputs: Inputs, table: Path) -> dict[str, Any]:
        """The same, and a note if the table hides meshes."""
        both = table.is_relative_to(inputs.raw.root) and self.meshes.is_met(inputs.raw)
        note = (
            f"{table.name} is modelled; the {self.kind}s measured "
            "from meshes are not pooled with it"
        )
        return self.cohort(inputs, table) | {"notes": [note] if both else []}

    def assigned(self, inputs: Inputs, table: Path) -> dict[str, Any]:
        """The table, and the assignments at the chosen K and at each kept one, by folder."""
        asset = f"{self.kind}_clusters"
        kept = [
            name for name in inputs.upstream[asset].outputs if name[0] == "k" and name[1:].isdigit()
        ]
        folder = inputs.dataset.folder(asset)
        return {
            "table": table,
            "assignments": {name: folder / name / "assignments.csv" for name in ["", *kept]},
        }

    def model(self, inputs: Inputs, _: Path) -> dict[str, Any]:
        """The fitted model."""
        return {"model": inputs.output(f"{self.kind}_clusters", "model.npz")}


_SOMAS = _Subject("soma", NEURONS, lambda raw: raw.neuron_metadata)
_SPINES = _Subject("spine", SPINES, lambda raw: raw.spine_metadata)


def _spines_by_dendrite(inputs: Inputs, table: Path) -> dict[str, Any]:
    return _SPINES.assigned(inputs, table) | {
        "dendrites": inputs.raw.spine_metadata.by_id("dendrite")
    }


SOMA_NETWORK = _SOMAS.stage(
    "soma_models:learn_network",
    _SOMAS.first_fit,
    name="soma_network",
    description="The spatial Bayesian network over the somas' sections, with its arcs' strengths.",
    version=1,
    parameters=("soma_network", "soma_clusters"),
    table="arcs.csv",
)
SOMA_CLUSTERS = _SOMAS.stage(
    "soma_models:cluster",
    lambda i, table: _SOMAS.cohort(i, table) | {"arcs": i.output("soma_network", "arcs.csv")},
    after=("soma_network",),
    name="soma_clusters",
    description="A mixture of those networks: the choice of K, each soma's cluster, and the model.",
    version=1,
    parameters=("soma_clusters",),
    table="assignments.csv",
)
SOMA_TESTS = _SOMAS.stage(
    "factor_tests:test_somas",
    lambda i, table: _SOMAS.assigned(i, table) | {"metadata": i.raw.table("neurons")},
    after=("soma_clusters",),
    name="soma_tests",
    description="The somas' clusters and descriptors against each column of the metadata.",
    version=1,
    parameters=("tests",),
    table="tests.csv",
)
SIMULATED_SOMAS = _SOMAS.stage(
    "simulation:draw_each_cluster",
    _SOMAS.model,
    after=("soma_clusters",),
    name="simulated_somas",
    description="New somas drawn from each cluster, closed and free of self-intersection.",
    version=1,
    parameters=("simulation",),
    table="simulated.csv",
)
SPINE_CLUSTERS = _SPINES.stage(
    "spine_models:cluster",
    _SPINES.first_fit,
    name="spine_clusters",
    description=(
        "A Gaussian mixture of the spines: the choice of K, each spine's cluster, the model."
    ),
    version=1,
    parameters=("spine_clusters",),
    table="assignments.csv",
)
SPINE_RULES = _SPINES.stage(
    "spine_analyses:find_rules",
    _spines_by_dendrite,
    after=("spine_clusters",),
    name="spine_rules",
    description="A few rules that describe each cluster, scored on dendrites that they never saw.",
    version=1,
    parameters=("rules",),
    table="rules.csv",
)
SPINE_ANALYSES = _SPINES.stage(
    "spine_analyses:analyse",
    lambda inputs, table: _spines_by_dendrite(inputs, table) | _SPINES.model(inputs, table),
    after=("spine_clusters",),
    name="spine_analyses",
    description="Membership, overlap, scaling and stability: separate clusters, or a continuum?",
    version=1,
    parameters=("spine_clusters", "tests"),
    table="membership.csv",
)
SPINE_TESTS = _SPINES.stage(
    "factor_tests:test_spines",
    lambda i, table: (
        _SPINES.assigned(i, table)
        | {"metadata": i.raw.table("spines"), "dendrite_metadata": i.raw.table("dendrites")}
    ),
    after=("spine_clusters",),
    name="spine_tests",
    description="The spines' clusters against each factor, pooled and with respect for nesting.",
    version=1,
    parameters=("tests",),
    table="tests.csv",
)
SIMULATED_SPINES = _SPINES.stage(
    "simulation:draw_each_cluster",
    _SPINES.model,
    after=("spine_clusters",),
    name="simulated_spines",
    description="New spines drawn from each cluster, closed and free of self-intersection.",
    version=1,
    parameters=("simulation",),
    table="simulated.csv",
)
