"""Asset checks that name what failed or needs review."""

import dagster as dg

from neuromorph.dataset.manifest import Manifest
from neuromorph.errors import some_of
from neuromorph.pipeline.stages import STAGES
from neuromorph.verdict import WORST_FIRST

from .markdown import markdown_table

_NAME = "all_ok"
_MOST_ROWS = 500

CHECK_SPECS = [
    dg.AssetCheckSpec(_NAME, asset=name, description="Nothing failed and nothing needs review.")
    for name in STAGES
]


def check_verdicts(asset: str, manifest: Manifest) -> dg.AssetCheckResult:
    """An error if anything failed, a warning if anything needs review. Neither stops the run."""
    flagged = sorted(manifest.flagged(asset), key=lambda pair: WORST_FIRST.index(pair[1].status))
    ids = {s: [item for item, verdict in flagged if verdict.status == s] for s in WORST_FIRST[:2]}
    rows = [(item, verdict.status, verdict.reason) for item, verdict in flagged[:_MOST_ROWS]]
    reasons = {"reasons": markdown_table(("id", "status", "reason"), rows)} if rows else {}
    return dg.AssetCheckResult(
        passed=not flagged,
        asset_key=asset,
        check_name=_NAME,
        severity=dg.AssetCheckSeverity.ERROR if ids["failed"] else dg.AssetCheckSeverity.WARN,
        metadata={status: some_of(named, 50) or "none" for status, named in ids.items()} | reasons,
    )
