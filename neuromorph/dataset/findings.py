"""What the manifests have to say to a person."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from neuromorph.dataset.manifest import Manifest
from neuromorph.verdict import WORST_FIRST


@dataclass
class Findings:
    """Reasons: by id for what ``failed`` or needs ``review``, by asset for what was ``skipped``."""

    failed: dict[str, str] = field(default_factory=dict)
    review: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def gather_findings(manifests: Mapping[str, Manifest]) -> Findings:
    """All that the manifests have to say to a person."""
    findings = Findings()
    for asset, manifest in manifests.items():
        for item, verdict in manifest.flagged(asset):
            if verdict.status == "failed":
                findings.failed.setdefault(item, verdict.reason)
            else:
                findings.review[item] = verdict.reason
        if manifest.summary.skipped:
            findings.skipped[asset] = manifest.summary.skipped
        outcomes = [manifest.summary, *(record.outcome for record in manifest.items.values())]
        findings.notes += [note for outcome in outcomes for note in outcome.notes]
    findings.review = {i: why for i, why in findings.review.items() if i not in findings.failed}
    findings.notes = list(dict.fromkeys(findings.notes))
    return findings


def headline(manifest: Manifest) -> dict[str, float]:
    """An asset's items by status, and the numbers that it gives for the whole cohort."""
    statuses = Counter(record.outcome.verdict.status for record in manifest.items.values())
    counts: dict[str, float] = {
        "items": len(manifest.items),
        **{str(s): statuses[s] for s in WORST_FIRST},
    }
    numbers = {
        name: float(f"{value:.6g}") if isinstance(value, float) else value
        for name, value in manifest.summary.values.items()
        if isinstance(value, int | float)
    }
    return {**(counts if manifest.items else {}), **numbers}
