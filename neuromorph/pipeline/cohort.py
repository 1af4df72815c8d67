"""What the stages that model somas or spines are given: a table, decisions and clusters."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.decision import Kind
from neuromorph.io.descriptor_store import STORE
from neuromorph.io.tables import EMPTY_TABLE, Table, read_table
from neuromorph.pipeline.decisions import given_to

ASSIGNMENTS = "assignments.csv"
CLUSTERS = "clusters.csv"
LEARNED_ARCS = "learned_arcs.csv"
CLUSTERING_FILES = (
    *(f"{folder}{name}" for folder in ("", "k{k}/") for name in (ASSIGNMENTS, CLUSTERS)),
    *("selection.csv", LEARNED_ARCS, "model.npz"),
)


@dataclass(frozen=True)
class Cohort:
    """Somas or spines, with the input stage that lists them and the one that measures them."""

    kind: Kind
    listing: Stage
    descriptors: Stage

    @property
    def stages(self) -> tuple[Stage, Stage]:
        """What a stage that uses the cohort has upstream."""
        return self.listing, self.descriptors

    def table(self, inputs: Inputs) -> Path:
        """The descriptors that were made elsewhere, or else ours."""
        outside = inputs.file(self.listing, "descriptors")
        return outside or inputs.require(self.descriptors, STORE)

    def notes(self, inputs: Inputs) -> list[str]:
        """A note if a table made elsewhere hides measured meshes."""
        outside = inputs.file(self.listing, "descriptors")
        if not outside or not inputs.manifest(self.listing).items:
            return []
        hidden = f"the {self.kind}s measured from meshes are not pooled with it"
        return [f"{outside.name} is modelled; {hidden}"]

    def decisions(self, inputs: Inputs) -> dict[str, str]:
        """Those on the rows of a table made elsewhere. Ours has them in it."""
        if not inputs.file(self.listing, "descriptors"):
            return {}
        given = given_to(inputs, self.listing, self.kind)
        return {item: made.decision for item, made in given.items() if made.decision}

    def dendrites(self, inputs: Inputs) -> dict[str, str]:
        """The dendrite of each spine whose metadata name one."""
        return self._metadata(inputs).by_id("dendrite")

    def _metadata(self, inputs: Inputs) -> Table:
        path = inputs.file(self.listing, "metadata")
        return _read_metadata(path, inputs.digests.of(path)) if path else EMPTY_TABLE


def assignments_of(inputs: Inputs, clusters: Stage) -> dict[str, Path]:
    """The assignments at the chosen K, and by folder those at each kept one."""
    kept = (name for name in inputs.manifest(clusters).outputs if re.fullmatch(r"k\d+", name))
    return {
        "": inputs.require(clusters, ASSIGNMENTS),
        **{name: inputs.path(clusters, f"{name}/{ASSIGNMENTS}") for name in kept},
    }


def each_clustering(out: Path, assignments: Mapping[str, Path]) -> Iterator[tuple[Path, Path]]:
    """The folder to write in for each kept K, and its assignments. The chosen K comes last."""
    for name in sorted(assignments, reverse=True):
        (out / name).mkdir(exist_ok=True)
        yield out / name, assignments[name]


def for_each_k(*files: str) -> tuple[str, ...]:
    """These files, and the same in the folder of each kept K."""
    return (*files, *(f"k{{k}}/{name}" for name in files))


@lru_cache(maxsize=2)
def _read_metadata(path: Path, _digest: str) -> Table:
    return read_table(path, text=["dendrite"])
