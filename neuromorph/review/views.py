"""All that the page shows of one item: its scene, its measures, and how it stands."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from trimesh import Trimesh
from trimesh.creation import icosphere
from trimesh.remesh import subdivide_to_size

from neuromorph.arrays import Floats, Mask
from neuromorph.decision import Decision
from neuromorph.dendrite.columns import DENDRITE_MEASURES
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.copies import copy_doubt
from neuromorph.geometry.sampling import vertex_shares
from neuromorph.geometry.vectors import norms, unit
from neuromorph.pipeline.dendrite.found_spines import FOUND_SPINES
from neuromorph.pipeline.soma.repaired_meshes import REPAIRED_MESHES
from neuromorph.pipeline.soma.soma_descriptors import SOMA_DESCRIPTORS
from neuromorph.pipeline.soma.somas import SOMAS
from neuromorph.pipeline.surface_files import copies_among
from neuromorph.quantity import Quantity
from neuromorph.report.gallery import upright_view
from neuromorph.report.palette import BLUE, BY_STANDING, GREEN, GREY, ORANGE, VERMILION
from neuromorph.report.wording import heading, plain_number
from neuromorph.review.catalogue import Key
from neuromorph.review.desk import Desk
from neuromorph.review.scene import Scene
from neuromorph.review.surroundings import Surroundings, surroundings_of
from neuromorph.soma.columns import GLOBAL_DESCRIPTORS
from neuromorph.soma.descriptors import global_descriptors
from neuromorph.spine.columns import MEASURES
from neuromorph.spine.measure import Spine
from neuromorph.verdict import Verdict

_MADE_UP = {"made_up_share": MEASURES["made_up_share"]}
_OF_SOMAS = ("volume", "area", "feret_diameter", "min_diameter", "sphericity")
_OF_SPINES = (
    "length",
    "head_diameter",
    "neck_diameter",
    "neck_length",
    "volume",
    "head_volume",
    "area",
    "shape_class",
    "base_source",
    "repair",
    "made_up_share",
)
_OF_DENDRITES = ("length", "spines", "density", "shaft_diameter", "branches", "stretch")
_MARGIN = 1.7  # The scene's reach over the item's.
_CLICK_STEPS = 30  # A click lands on a vertex, so a spine gets this many to its reach.
_ALONG_THE_SHAFT = 0.2  # The sine of a spine's angle with it.

Values = Mapping[str, Any]


class Views:
    """Of the items on one desk."""

    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self._catalogue = desk.catalogue
        self._shapes = desk.shapes
        self._as_stored = lru_cache(4)(partial(surroundings_of, shapes=desk.shapes))

    def of(self, key: Key) -> dict[str, Any]:
        """As JSON."""
        kind, item = key
        made, words = self.desk.held(key), self._catalogue.words(kind)
        verdict = self._catalogue.verdicts.get(key, Verdict())
        geometry = self._catalogue.geometry_of(made)
        scene: Scene | None = None
        measures: list[dict[str, str]] = []
        has_lapsed = item in self._catalogue.holding(kind).lapsed
        lapsed = self._catalogue.given(kind)[item] if has_lapsed else None
        if lapsed and lapsed.tip:  # The spine went with its mark.
            scene = self._dendrite(Decision(_dendrite_of(made), "dendrite"), verdict)[0]
            if scene:
                scene.add_point("the old mark", np.array(lapsed.tip), VERMILION)
        elif geometry:
            show = {"soma": self._soma, "spine": self._spine, "dendrite": self._dendrite}[kind]
            scene, measures, verdict = show(made, verdict)
        return {
            "kind": kind,
            "id": item,
            "geometry": geometry,
            "status": verdict.after(words.get(item)).status,
            "reason": verdict.reason,
            "lapsed": lapsed and asdict(lapsed),
            "decision": asdict(made),
            "dendrite": None if kind == "soma" else item.partition("/")[0],
            "can_mark": kind != "soma" and self._shapes.has_found_spines(item.partition("/")[0]),
            "measures": measures,
            "scene": scene and scene.to_json(),
        }

    def surroundings(self, dendrite: str) -> Surroundings | None:
        """With the spines that are marked by now."""
        stored = self._as_stored(dendrite)
        held = self._catalogue.holding("spine").held
        return stored and stored.with_marked(self._shapes.marked(dendrite, held))

    def _soma(self, made: Decision, verdict: Verdict) -> tuple[Scene, list[Any], Verdict]:
        neuron = self._shapes.neuron(made.id)
        cut = self._shapes.soma(made)
        centre, axes, reach = upright_view(cut[0] if cut else neuron, None)
        scene = Scene(centre, axes, reach * (_MARGIN if cut else 1))
        near = norms(neuron.triangles_center - centre) < 2 * scene.reach
        scene.add_surface("neuron", neuron, near, GREY, 0.25 if cut else 1, "around")
        if not cut:
            return scene, [], verdict
        soma, made_up = cut
        _add_item(scene, soma, made_up[soma.faces].min(axis=1), 1)
        stored = self._catalogue.records(SOMA_DESCRIPTORS)[made.id].outcome.values
        values = dict(global_descriptors(soma) if made.cut else stored)
        values["made_up_share"] = vertex_shares(soma.vertices, soma.faces)[made_up].sum()
        is_ours = "made_up_share" in self._catalogue.records(SOMAS)[made.id].outcome.values
        if made.cut and (is_ours or verdict.status == "failed"):
            verdict = self._verdict_on_neuron(made.id)  # The stored one was on our cut.
        quantities = {name: GLOBAL_DESCRIPTORS[name] for name in _OF_SOMAS} | _MADE_UP
        return scene, _measures(quantities, values, stored if made.cut else {}), verdict

    def _verdict_on_neuron(self, item: str) -> Verdict:
        repairs = self._catalogue.records(REPAIRED_MESHES)
        original = copies_among(repairs).get(item, "")
        return Verdict.from_doubts([copy_doubt(original), repairs[item].outcome.values["doubt"]])

    def _spine(self, made: Decision, verdict: Verdict) -> tuple[Scene | None, list[Any], Verdict]:
        held, around = self._catalogue.holding("spine").held, self.surroundings(_dendrite_of(made))
        try:
            spine = self._shapes.spine(made, held)
        except NeuromorphError as error:
            return self._failed_spine(made, around), [], Verdict("failed", str(error))
        own = spine
        if made.base and verdict.status != "failed":
            own = self._shapes.spine(replace(made, base=None), held)
        centre, axes, reach = upright_view(own.mesh, own.repaired.base.point)
        if around and not own.landmarks.is_blurred:
            axes = _from_the_side(axes, around.view[0])
        scene = Scene(centre, axes, _MARGIN * max(reach, 0.5))
        _add_spine(scene, spine)
        if around:
            self._add_surroundings(scene, around, around.within(centre, 2 * scene.reach), made.id)
        if (made.base or made.tip) and not verdict.is_copy:
            verdict = self._catalogue.remeasured[made.id, made.base, made.tip] = spine.verdict
        values = spine.descriptors | ({"shape_class": made.shape_class} if made.shape_class else {})
        quantities = {name: MEASURES[name] for name in _OF_SPINES}
        return scene, _measures(quantities, values, own.descriptors), verdict

    def _failed_spine(self, made: Decision, around: Surroundings | None) -> Scene | None:
        if not around or made.id not in around.ids:
            return None
        own = around.owners == around.ids.index(made.id)
        if not own.any():
            return None
        scene = _scene_about(around.mesh.vertices[around.mesh.faces[own].ravel()], around.view, 3)
        scene.add_surface("failed", around.mesh, own, VERMILION, 1, "item")
        self._add_surroundings(scene, around, around.within(scene.centre, 2 * scene.reach), made.id)
        return scene

    def _dendrite(
        self, made: Decision, verdict: Verdict
    ) -> tuple[Scene | None, list[Any], Verdict]:
        if not (around := self.surroundings(made.id)):
            return None, [], verdict
        scene = _scene_about(np.asarray(around.mesh.vertices), around.view, 1.1)
        self._add_surroundings(scene, around, np.ones(len(around.owners), bool), None)
        searched = self._catalogue.records(FOUND_SPINES).get(made.id)
        values = dict(searched.outcome.values if searched else {})
        if self._shapes.has_found_spines(made.id):
            values["spines"] = self._count(around.ids)
            line = self._shapes.searched(made.id).centreline
            starts = np.flatnonzero(np.diff(line.branches)) + 1
            scene.add_line("centreline", np.insert(line.points, starts, np.nan, axis=0), VERMILION)
            if "density" in values:
                values["density"] = values["spines"] / values["length"]
        elif "spines_found" in values:  # Those give the density, though others were supplied.
            values["spines"] = values["spines_found"]
        else:
            values["spines"] = self._count(self._shapes.stored_spines(made.id))
        quantities = {name: DENDRITE_MEASURES[name] for name in _OF_DENDRITES}
        return scene, _measures(quantities, values, {}), verdict

    def _count(self, spines: Iterable[str]) -> int:
        words = self._catalogue.words("spine")
        return sum(words.get(item) != "strike" for item in spines)

    def _add_surroundings(
        self, scene: Scene, around: Surroundings, shown: Mask, but: str | None
    ) -> None:
        """Beside an item they are faint and grey. Alone, spines have their standings' colours."""
        if but:
            if but in around.ids:
                shown = shown & (around.owners != around.ids.index(but))
            # With no shaft, supplied spines may each be in a frame of their own, and hide the item.
            has_shaft = bool((around.owners < 0).any())
            name = "dendrite" if has_shaft else "other spines"
            scene.add_surface(name, around.mesh, shown, GREY, 0.3, "around", is_shown=has_shaft)
            return
        scene.add_surface("shaft", around.mesh, around.owners < 0, "#C8C8C8", 0.7, "around")
        words, by_standing = self._catalogue.words("spine"), defaultdict(list)
        for number, item in enumerate(around.ids):
            verdict = self._catalogue.verdicts.get(("spine", item), Verdict())
            by_standing[verdict.after(words.get(item)).status].append(number)
        for status, numbers in by_standing.items():
            chosen = np.isin(around.owners, numbers)
            scene.add_surface(status, around.mesh, chosen, BY_STANDING[status], 1, "around")


def _dendrite_of(made: Decision) -> str:
    return made.id.partition("/")[0]


def _from_the_side(axes: Floats, shaft: Floats) -> Floats:
    """The same view, turned about its upright so that it does not look down the shaft."""
    up = axes[1]
    towards = np.cross(shaft, up)
    if norms(towards) < _ALONG_THE_SHAFT:
        return axes
    return np.array([np.cross(up, unit(towards)), up, unit(towards)])


def _scene_about(points: Floats, view: Floats, margin: float) -> Scene:
    seen = points @ view.T
    low, high = seen.min(axis=0), seen.max(axis=0)
    return Scene((low + high) / 2 @ view, view, margin * float((high - low).max()) / 2)


def _add_item(scene: Scene, mesh: Trimesh, made_up: Mask, opacity: float) -> None:
    scene.add_surface("measured", mesh, ~made_up, ORANGE, opacity, "item")
    scene.add_surface("lid or made up", mesh, made_up, BLUE, opacity, "item")


def _add_spine(scene: Scene, spine: Spine) -> None:
    repaired, marks = spine.repaired, spine.landmarks
    mesh = repaired.mesh
    vertices, faces, sources = subdivide_to_size(
        mesh.vertices, mesh.faces, scene.reach * _MARGIN / _CLICK_STEPS, return_index=True
    )
    made_up = np.zeros(len(mesh.faces), bool) if repaired.made_up is None else repaired.made_up
    _add_item(scene, Trimesh(vertices, faces, process=False), made_up[sources], 0.55)
    ball = icosphere(2, float(spine.descriptors["head_diameter"]) / 2).apply_translation(marks.head)
    scene.add_surface("head's ball", ball, slice(None), GREEN, 0.35, "drawn")
    scene.add_line("length", marks.line, "#000000")
    scene.add_point("base", repaired.base.point, VERMILION)
    scene.add_point("head", marks.head, GREEN)
    if marks.neck is not None:
        scene.add_point("neck", marks.neck, "#000000")


def _measures(quantities: Mapping[str, Quantity], now: Values, before: Values) -> list[Any]:
    """Each with what it ``was`` before a person's change, if that differs."""
    rows = []
    for name, quantity in quantities.items():
        if shown := plain_number(now.get(name)):
            was = plain_number(before.get(name))
            label = {"name": heading(name, quantity.units), "meaning": quantity.long_name}
            rows.append(label | {"value": shown, "was": "" if was == shown else was})
    return rows
