"""How far a result can be trusted, and why."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from neuromorph.errors import some_of

Status = Literal["ok", "review", "failed"]
WORST_FIRST: tuple[Status, ...] = ("failed", "review", "ok")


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
