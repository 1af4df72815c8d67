"""What a person has decided about a soma, a spine or a dendrite."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

Kind = Literal["soma", "spine", "dendrite"]
KINDS: tuple[Kind, ...] = ("soma", "spine", "dendrite")
Point = tuple[float, float, float]
COLUMN = "the decision column"
"""Stands for ``who``, if a decision was typed in a table of metadata."""


@dataclass(frozen=True)
class Decision:
    """All that is decided about one item. It takes the place of any earlier one."""

    id: str
    kind: Kind
    decision: str = ""
    """Accept, exclude, strike, or nothing."""
    shape_class: str = ""
    base: Point | None = None
    """In µm."""
    tip: Point | None = None
    """A point on a spine that the search missed, in µm."""
    cut: str = ""
    """The file of a soma that was cut by hand, in ``data/curated/cuts``."""
    who: str = ""
    when: str = ""
    why: str = ""
    geometry: str = ""
    """The signature of the surface that it was made on. If empty, the next run fills it in."""

    @property
    def edits(self) -> list[str]:
        """What was set by hand."""
        made = {"spine": self.tip, "base": self.base, "class": self.shape_class, "cut": self.cut}
        return [name for name, value in made.items() if value]

    @property
    def is_empty(self) -> bool:
        """Whether it only takes earlier ones back."""
        return not (self.decision or self.edits)


def latest_decisions(
    log: Iterable[Decision], kind: Kind, typed: Mapping[str, str]
) -> dict[str, Decision]:
    """Each item's last in the ``log``, unless its cell in the ``typed`` column is newer.

    A cell is newer if it differs from what the log last took from that column.
    """
    latest: dict[str, Decision] = {}
    logged: dict[str, str] = {}
    for row in (row for row in log if row.kind == kind):
        latest[row.id] = row
        if row.who == COLUMN:
            logged[row.id] = row.decision
    for item in {**logged, **typed}:
        word, earlier = typed.get(item, ""), latest.get(item, Decision(item, kind))
        if word != logged.get(item, "") and (word or earlier.who == COLUMN):
            geometry = earlier.geometry if earlier.edits else ""
            latest[item] = replace(
                earlier, decision=word, who=COLUMN, when="", why="", geometry=geometry
            )
    return latest
