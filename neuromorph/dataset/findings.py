"""What the manifests have to say to a person."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from neuromorph.dataset.manifest import Manifest
from neuromorph.errors import some_of
from neuromorph.verdict import counted


@dataclass
class Findings:
    """Reasons: by id for what ``failed`` or needs ``review``, by asset for what was ``skipped``."""

    failed: dict[str, str] = field(default_factory=dict)
    review: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    decisions: dict[str, str] = field(default_factory=dict)
    """By id: accept, exclude or strike. These are neither in ``failed`` nor in ``review``."""
    lapsed: list[str] = field(default_factory=list)
    """The items whose decisions were made on another surface."""


def gather_findings(manifests: Mapping[str, Manifest]) -> Findings:
    """All that the manifests have to say to a person."""
    findings = Findings()
    decided: dict[str, str] = {}
    for asset, manifest in manifests.items():
        for item, verdict in manifest.flagged(asset):
            if verdict.status == "failed":
                findings.failed.setdefault(item, verdict.reason)
            else:
                findings.review[item] = verdict.reason
        decided |= manifest.summary.decided
        findings.lapsed += manifest.summary.lapsed
        if manifest.summary.skipped:
            findings.skipped[asset] = manifest.summary.skipped
        outcomes = [manifest.summary, *(record.outcome for record in manifest.items.values())]
        findings.notes += [note for outcome in outcomes for note in outcome.notes]
    findings.review = {i: why for i, why in findings.review.items() if i not in findings.failed}
    is_open = {*findings.failed, *findings.review}
    findings.decisions = {item: word for item, word in decided.items() if item not in is_open}
    findings.lapsed = list(dict.fromkeys(findings.lapsed))
    if findings.lapsed:
        findings.notes.append(
            f"the decision on {some_of(findings.lapsed, 3)} has lapsed, and has no effect. "
            "Renew it, or decide again"
        )
    findings.notes = list(dict.fromkeys(findings.notes))
    return findings


def headline(manifest: Manifest) -> dict[str, float]:
    """An asset's items by status, and the numbers that it gives for the whole cohort."""
    statuses = Counter(outcome.verdict.status for outcome in manifest.standings.values())
    counts = {"items": len(manifest.items), **counted(statuses)}
    numbers = {
        name: float(f"{value:.6g}") if isinstance(value, float) else value
        for name, value in manifest.summary.values.items()
        if isinstance(value, int | float)
    }
    return {**(counts if manifest.items else {}), **numbers}
