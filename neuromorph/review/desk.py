"""Make a decision: check it, bind it to its geometry, and add it to the file."""

import getpass
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neuromorph.dataset.digests import digest_of_bytes
from neuromorph.dataset.layout import Dataset
from neuromorph.decision import COLUMN, KINDS, Decision, Kind, Point
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.decisions import check_decision
from neuromorph.io.files import as_id, write_atomically
from neuromorph.pipeline.cohort_tables import read_descriptors
from neuromorph.pipeline.raw import raw_table
from neuromorph.review.catalogue import Catalogue, Key

if TYPE_CHECKING:
    from neuromorph.review.shapes import Shapes

CLEARED: Mapping[str, Any] = {
    "decision": "",
    "shape_class": "",
    "base": None,
    "tip": None,
    "cut": "",
}
"""The changes that take back all that was decided."""


class Desk:
    """Where one person, ``who``, decides on the results of one run."""

    def __init__(self, dataset: Dataset, who: str | None = None) -> None:
        self.catalogue = Catalogue(dataset)
        self.who = " ".join((who or _user_name(dataset.root)).split())
        if self.who == COLUMN:
            raise NeuromorphError(f"{COLUMN!r} is no person. Give your name")

    @cached_property
    def shapes(self) -> "Shapes":
        """The items' surfaces."""
        from neuromorph.review.shapes import Shapes  # Slow to import, and a word needs none.

        return Shapes(self.catalogue)

    def find(self, item: str, kind: str | None = None) -> Key:
        """The one item with this id, or of this kind."""
        item = as_id(item)
        kinds = [each for each in KINDS if kind in (None, each) and self._exists((each, item))]
        if len(kinds) > 1:
            raise NeuromorphError(f"{item} is both a {' and a '.join(kinds)}. Give its kind")
        if not kinds:
            like = some_of((key[1] for key in self.catalogue.search(item)), 3)
            remedy = f"Did you mean {like}?" if like else "Check it, or use `neuromorph run` first"
            raise NeuromorphError(f"no {kind or 'item'} has the id {item!r}. {remedy}")
        return kinds[0], item

    def held(self, key: Key) -> Decision:
        """The decision that holds for an item, which may be empty."""
        kind, item = key
        if item in self._table_rows[kind]:
            return self.catalogue.given(kind).get(item, Decision(item, kind))
        return self.catalogue.holding(kind).held.get(item, Decision(item, kind))

    def decide(
        self,
        key: Key,
        changes: Mapping[str, Any],
        why: str = "",
        seen: str | None = None,
        undone: Mapping[str, Any] | None = None,
    ) -> tuple[Decision, Decision]:
        """Change these fields of an item's decision. Returns it as it was, and as it is.

        ``seen`` is the geometry that the person had before them. To undo changes, give those
        as ``undone``: what someone else has made of them since is not taken back.
        """
        with self.catalogue.adding() as added:
            earlier = self.held(key)
            if seen is not None and seen != self.catalogue.geometry_of(earlier):
                raise NeuromorphError(f"{key[1]} has changed since it was shown. Look at it again")
            if replace(earlier, **(undone or {})) != earlier:
                raise NeuromorphError(f"{key[1]} has been decided on again since, so that stands")
            if earlier.who == COLUMN and key[1] in self._table_rows[key[0]]:
                added.append(earlier)  # With no surface to bind it to, no run has put it there.
            added.append(made := self._signed(replace(earlier, **changes), why))
            self._check(made, earlier)
        return earlier, made

    def mark_spine(self, dendrite: str, tip: Point, why: str = "") -> Decision:
        """Add the spine that the search missed at this point."""
        if not self.shapes.has_found_spines(dendrite):
            raise NeuromorphError(f"the spines of {dendrite} were supplied. Add this one's file")
        with self.catalogue.adding() as added:
            taken = self.catalogue.given("spine")
            item = next(i for n in count(1) if (i := f"{dendrite}/added_{n}") not in taken)
            added.append(made := self._signed(Decision(item, "spine", tip=tip), why))
            self._check(made, Decision(item, "spine"))
        return made

    def keep_cut(self, key: Key, file: Path) -> str:
        """Copy a neuron's soma, as it was cut by hand, into the dataset. Returns its name there."""
        from neuromorph.io.meshes import read_mesh
        from neuromorph.io.ply import write_ply

        if key[0] != "soma" or not self.catalogue.has_surface(key):
            raise NeuromorphError(f"{key[1]} is no repaired neuron, so it takes no cut")
        self.shapes.hand_cut(key[1], file)
        cut = read_mesh(file)
        with tempfile.TemporaryDirectory() as folder:
            write_ply(copy := Path(folder, "cut.ply"), cut.vertices, cut.faces)
            content = copy.read_bytes()
        name = f"{digest_of_bytes(content)}.ply"
        write_atomically(self.catalogue.dataset.cuts / name, content)
        return name

    def _signed(self, made: Decision, why: str) -> Decision:
        return replace(
            made,
            who=self.who,
            when=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            why=" ".join(why.split()),
            geometry=self.catalogue.geometry_of(made),
        )

    def _check(self, made: Decision, earlier: Decision) -> None:
        check_decision(made)
        if made.is_empty:
            return
        if made.id in self._table_rows[made.kind]:
            if made.edits:
                raise NeuromorphError(f"{made.id} is a row of a table. Change it there")
            return
        verdict = self.catalogue.verdicts.get((made.kind, made.id))
        if not made.geometry:
            why = f" ({verdict.reason})" if verdict and verdict.reason else ""
            raise NeuromorphError(f"{made.id} has no surface to decide on{why}")
        if (made.base or made.tip) and (made.base, made.tip) != (earlier.base, earlier.tip):
            self.shapes.spine(made, self.catalogue.holding("spine").held)
        if made.cut != earlier.cut:
            self.shapes.soma(made)
        is_remade = verdict and verdict.status == "failed" and (made.cut or made.base)
        if made.decision == "accept" and verdict and not (verdict.can_be_accepted or is_remade):
            raise NeuromorphError(f"{made.id} cannot be accepted: {verdict.reason}")

    def _exists(self, key: Key) -> bool:
        kind, item = key
        is_known = key in self.catalogue.verdicts or item in self.catalogue.given(kind)
        return is_known or item in self._table_rows[kind]

    @cached_property
    def _table_rows(self) -> dict[Kind, set[str]]:
        """The ids of the descriptors that were made elsewhere, and have no surface here."""
        rows: dict[Kind, set[str]] = {kind: set() for kind in KINDS}
        for kind in KINDS:
            if path := raw_table(self.catalogue.dataset.raw, f"{kind}_descriptors"):
                ids = read_descriptors(path, kind).ids
                rows[kind] = {item for item in ids if (kind, item) not in self.catalogue.verdicts}
        return rows


def decide(
    folder: str | Path,
    item: str,
    decision: str | None = None,
    *,
    note: str = "",
    shape_class: str | None = None,
    base: Sequence[float] | None = None,
    cut: str | Path | None = None,
    kind: str | None = None,
    who: str | None = None,
) -> Decision:
    """Record "accept", "exclude", "strike" or "clear", and any class, base in µm or soma's file.

    What is not given stays as it was. The next run applies it.
    """
    desk = Desk(Dataset.open(folder), who)
    key = desk.find(item, kind)
    changes: dict[str, Any] = {}
    if decision is not None:
        changes |= CLEARED if decision.lower() == "clear" else {"decision": decision.lower()}
    if shape_class is not None:
        changes["shape_class"] = shape_class.lower()
    if base is not None:
        changes["base"] = _point(base)
    if cut is not None:
        changes["cut"] = desk.keep_cut(key, Path(cut))
    if not changes:
        raise NeuromorphError("there is nothing to record. Give accept, exclude, strike or clear")
    return desk.decide(key, changes, note)[1]


def mark_spine(
    folder: str | Path,
    dendrite: str,
    tip: Sequence[float],
    *,
    note: str = "",
    who: str | None = None,
) -> Decision:
    """Record a spine that the search missed, by a point on it in µm. Its id is the result's."""
    desk = Desk(Dataset.open(folder), who)
    return desk.mark_spine(desk.find(dendrite, "dendrite")[1], _point(tip), note)


def _point(numbers: Sequence[float]) -> Point:
    if len(numbers) != 3 or not all(abs(number) < 1e9 for number in numbers):
        raise NeuromorphError("a point is three finite numbers. Give X, Y and Z in µm")
    x, y, z = map(float, numbers)
    return x, y, z


def _user_name(root: Path) -> str:
    """Git's, or else the system's."""
    with suppress(OSError):
        done = subprocess.run(["git", "config", "user.name"], cwd=root, capture_output=True)
        if name := done.stdout.decode(errors="replace").strip():
            return name
    with suppress(OSError, KeyError):
        return getpass.getuser()
    return "unknown"
