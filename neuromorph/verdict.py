"""How far a result can be trusted, and why."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from neuromorph.errors import some_of

Status = Literal["ok", "review", "failed", "accepted", "excluded", "struck"]
WORST_FIRST: tuple[Status, ...] = ("failed", "review", "ok")
"""What a job can conclude. The other three come of a person's decision."""
STANDING_AFTER: Mapping[str, Status] = {
    "accept": "accepted",
    "exclude": "excluded",
    "strike": "struck",
}
STANDINGS: tuple[Status, ...] = ("failed", "review", "struck", "excluded", "accepted", "ok")
A_COPY = "it is a copy of"
DENDRITE_IN_DOUBT = "its dendrite was flagged"


@dataclass(frozen=True)
class Verdict:
    """``ok``, or ``review`` or ``failed`` with the reason."""

    status: Status = "ok"
    reason: str = ""

    @classmethod
    def from_doubts(cls, doubts: Iterable[str]) -> "Verdict":
        """``review`` with each doubt once as its reason, or ``ok`` if there is none."""
        reason = "; ".join(dict.fromkeys(p for doubt in doubts if doubt for p in doubt.split("; ")))
        return cls("review", reason) if reason else cls()

    @property
    def is_open(self) -> bool:
        """Whether it waits for a person."""
        return self.status in ("failed", "review")

    @property
    def is_included(self) -> bool:
        """Whether its item enters the results."""
        return self.status in ("ok", "accepted")

    @property
    def is_copy(self) -> bool:
        """Whether its item is another one over again."""
        return self.reason.startswith(A_COPY)

    @property
    def can_be_accepted(self) -> bool:
        """A failed item has no numbers, and a copy would count twice."""
        return self.status != "failed" and not self.is_copy

    def after(self, decision: str | None) -> "Verdict":
        """How its item stands once a person has decided so."""
        if decision == "accept" and not self.can_be_accepted:
            return self
        return Verdict(STANDING_AFTER.get(decision or "", self.status), self.reason)


@dataclass(frozen=True)
class Outcome:
    """What a job has to say beside the files that it writes."""

    verdict: Verdict = Verdict()
    values: Mapping[str, Any] = field(default_factory=dict)
    """Measures and evidence, as plain JSON values."""
    flagged: Mapping[str, Verdict] = field(default_factory=dict)
    """Parts of the item that are not ``ok``, such as a dendrite's spines, by id."""
    notes: Sequence[str] = ()
    skipped: str = ""
    """Why there was nothing to compute."""
    decided: Mapping[str, str] = field(default_factory=dict)
    """Of a cohort: the decision on each item or part that has one in force."""
    lapsed: Sequence[str] = ()
    """Of a cohort: the items or parts whose own decisions were made on another surface."""

    def overall(self, parts: str) -> Verdict:
        """The worst of its own verdict and those on its ``parts``, such as "spines"."""
        for status in WORST_FIRST[:2]:
            if self.verdict.status == status:
                break
            if named := [item for item, part in self.flagged.items() if part.status == status]:
                what = "failed" if status == "failed" else "for review"
                return Verdict(status, f"{parts} {what}: {some_of(named)}")
        return self.verdict


def as_rows(outcomes: Mapping[str, Outcome]) -> list[dict[str, Any]]:
    """A table row for each item: its id, verdict and values."""
    return [{"id": item, **vars(o.verdict), **o.values} for item, o in outcomes.items()]


def standing_of(row: Mapping[str, Any]) -> Verdict:
    """Of a table's row, after its ``decision``."""
    return Verdict(row["status"], row["reason"]).after(row.get("decision"))


def counted(statuses: Mapping[Status, int]) -> dict[str, int]:
    """How many stand each way, worst first. A decision's standing is left out if none has it."""
    return {s: statuses.get(s, 0) for s in STANDINGS if s in WORST_FIRST or statuses.get(s)}
