"""Asset checks that name what failed or needs review."""

from collections.abc import Iterable
from typing import Any

import dagster as dg

from neuromorph.dataset.manifest import Manifest
from neuromorph.errors import some_of
from neuromorph.verdict import STANDING_AFTER, STANDINGS, WORST_FIRST, Verdict

from .display import table_metadata

CHECK = "all_ok"
CHECK_DESCRIPTION = "Passes only if each item is ok, or has been decided. Names the others."
_MOST_ROWS = 500


def check_verdicts(asset: str, manifest: Manifest) -> dict[str, Any]:
    """The fields of a check's result: an error for a failure, a warning for a review."""
    flagged = list(manifest.flagged(asset))
    ids = {s: [item for item, verdict in flagged if verdict.status == s] for s in WORST_FIRST[:2]}
    metadata: dict[str, Any] = {s: some_of(named, 50) or "none" for s, named in ids.items()}
    if flagged:
        metadata["reasons"] = verdict_table(flagged)
    for word, standing in STANDING_AFTER.items():
        if named := [item for item, said in manifest.summary.decided.items() if said == word]:
            metadata[standing] = some_of(named, 50)
    if manifest.summary.lapsed:
        metadata["lapsed"] = some_of(manifest.summary.lapsed, 50)
    skipped = manifest.summary.skipped
    counts = f"{len(ids['failed']):,} failed, and {len(ids['review']):,} for review."
    return {
        "asset_key": dg.AssetKey(asset),
        "check_name": CHECK,
        "passed": not flagged,
        "severity": dg.AssetCheckSeverity.ERROR if ids["failed"] else dg.AssetCheckSeverity.WARN,
        "description": f"Nothing to check: {skipped}." if skipped else counts,
        "metadata": metadata,
    }


def verdict_table(verdicts: Iterable[tuple[str, Verdict]]) -> dg.MetadataValue:
    """Ids with their verdicts, worst first."""
    worst_first = sorted(verdicts, key=lambda pair: STANDINGS.index(pair[1].status))
    rows = [(item, verdict.status, verdict.reason) for item, verdict in worst_first[:_MOST_ROWS]]
    return table_metadata(("id", "status", "reason"), rows)
