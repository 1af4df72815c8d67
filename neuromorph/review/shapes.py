"""An item's surface and measures under a decision, as the next run will make them."""

from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

from trimesh import Trimesh

from neuromorph.arrays import Ints, Mask
from neuromorph.dataset.layout import PARAMS
from neuromorph.dataset.params_file import read_parameters
from neuromorph.decision import Decision, Point
from neuromorph.dendrite.missed import SearchedDendrite, repair_missed
from neuromorph.errors import NeuromorphError
from neuromorph.io.files import naming
from neuromorph.io.found_store import read_searched
from neuromorph.io.meshes import read_mesh
from neuromorph.io.ply import read_labelled_ply
from neuromorph.io.spine_store import StoredSpines
from neuromorph.pipeline.decisions import tips_of
from neuromorph.pipeline.dendrite.found_spines import FOUND_SPINES, searched_files
from neuromorph.pipeline.soma.repaired_meshes import REPAIRED_MESHES
from neuromorph.pipeline.soma.somas import SOMAS
from neuromorph.pipeline.spine.repaired_spines import REPAIRED_SPINES
from neuromorph.review.catalogue import Catalogue
from neuromorph.soma.by_hand import closed_cut
from neuromorph.spine.measure import Spine, describe_on_base
from neuromorph.spine.repair import RepairedSpine

Marked = Mapping[str, tuple[RepairedSpine, Ints] | str]
"""By id, a spine that was marked by hand and its faces of the dendrite, or why there is none."""
_KEPT = 4  # Dendrites. The queue goes back and forth among few.


class Shapes:
    """Of one catalogue. The last few dendrites are kept in memory."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.parameters = read_parameters(catalogue.dataset.root / PARAMS)
        self.stored_spines = lru_cache(_KEPT)(self._stored_spines)
        self.searched = lru_cache(_KEPT)(self._searched)
        self._cut_marked = cache(self._cut_at_tips)

    def neuron(self, item: str) -> Trimesh:
        """As it was repaired."""
        return read_labelled_ply(self._folder(REPAIRED_MESHES.name) / f"{item}.ply")[0]

    def soma(self, made: Decision) -> tuple[Trimesh, Mask] | None:
        """The cut by hand, or else the stored one if there is one; and its made-up vertices."""
        if made.cut:
            return self.hand_cut(made.id, self.catalogue.dataset.cuts / made.cut)
        if not (path := self._folder(SOMAS.name) / f"{made.id}.ply").exists():
            return None
        mesh, labels = read_labelled_ply(path)
        return mesh, labels["made_up"] > 0

    def hand_cut(self, item: str, file: Path) -> tuple[Trimesh, Mask]:
        """A file's surface, as this neuron's soma."""
        cut = read_mesh(file)
        with naming(file):
            return closed_cut(cut, self.neuron(item))

    def spine(self, made: Decision, held: Mapping[str, Decision]) -> Spine:
        """Measured, given the decisions that are ``held`` on other spines."""
        dendrite = made.id.partition("/")[0]
        if made.tip:
            marked = self.marked(dendrite, {**held, made.id: made})[made.id]
            repaired = marked if isinstance(marked, str) else marked[0]
        else:
            repaired = self.stored_spines(dendrite).get(made.id, "its mark was taken back")
        if isinstance(repaired, str):
            raise NeuromorphError(repaired)
        return describe_on_base(repaired, made.base, self.parameters)

    def marked(self, dendrite: str, held: Mapping[str, Decision]) -> Marked:
        """Those that the search missed on a dendrite."""
        tips = tips_of(held)[dendrite]
        in_order = tuple((f"{dendrite}/{name}", tip) for name, tip in tips.items())
        return self._cut_marked(dendrite, in_order) if tips else {}

    def has_found_spines(self, dendrite: str) -> bool:
        """Whether the spines that are measured on it are those of the search."""
        record = self.catalogue.records(REPAIRED_SPINES).get(dendrite)
        return bool(record and "found" in record.outcome.values)

    def _cut_at_tips(self, dendrite: str, tips: tuple[tuple[str, Point], ...]) -> Marked:
        return repair_missed(self.searched(dendrite), dict(tips), self.parameters)

    def _stored_spines(self, dendrite: str) -> StoredSpines:
        return StoredSpines.of(self._folder(REPAIRED_SPINES.name), dendrite)

    def _searched(self, dendrite: str) -> SearchedDendrite:
        return read_searched(*searched_files(self._folder(FOUND_SPINES.name), dendrite))

    def _folder(self, asset: str) -> Path:
        return self.catalogue.dataset.folder(asset)
