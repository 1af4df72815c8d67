"""The results, in plain sentences."""

from collections.abc import Mapping, Sequence
from typing import Any

Values = Mapping[str, Mapping[str, Any]]
"""By asset, its headline values."""
Tests = Sequence[Mapping[str, Any]]

_SEPARATION = {
    "continuum": "They are regions of one continuum, not separate types: no gap divides them.",
    "separate": "They are separate: there is a gap between every two of them.",
    "mixed": "Only some are separate: they form {modes} groups with gaps between them.",
    "undetermined": "Whether they are separate cannot be told: some have too few spines to test.",
}


def soma_findings(values: Values, tests: Tests) -> list[str]:
    """What was found of the somas."""
    found = []
    if cut := values.get("soma_descriptors"):
        median = values["somas"].get("median_volume")
        size = f" The median volume is {median:,.0f} µm³." if median else ""
        found.append(
            f"Of {cut['items']:,} neurons, "
            f"{_statuses(cut['ok'], cut['review'], cut['failed'])}.{size}"
        )
    if "mean_rmse" in (agreement := values.get("soma_validation", {})):
        found.append(
            f"The cuts lie {agreement['mean_rmse']:.2f} µm from the reference cuts on average, "
            f"and {agreement['worst_rmse']:.2f} µm at worst (RMSE)."
        )
    if "k" in (clusters := values.get("soma_clusters", {})):
        share = clusters.get("same_k_share")
        again = "" if share is None else f" {share:.0%} of resamples give the same number."
        found.append(_clusters("somas", clusters) + again)
        found += _factor_findings(tests, "soma") if clusters["k"] > 1 else []
    return found


def spine_findings(values: Values, tests: Tests) -> list[str]:
    """What was found of the spines."""
    found = []
    if "spines" in (measured := values.get("spine_descriptors", {})):
        counts = _statuses(*(measured[f"spines_{status}"] for status in ("ok", "review", "failed")))
        found.append(
            f"Of {measured['spines']:,} spines on {measured['items']:,} dendrites, {counts}."
        )
    if "k" in (clusters := values.get("spine_clusters", {})):
        found.append(_clusters("spines", clusters))
        if clusters["k"] > 1:
            if "verdict" in (separation := values.get("spine_analyses", {})):
                found[-1] += " " + _SEPARATION[separation["verdict"]].format(**separation)
            if unstable := separation.get("unstable_clusters"):
                found[-1] += f" Resampling does not bring back {unstable} of them."
            found += _factor_findings(tests, "spine")
    return found


def _factor_findings(tests: Tests, kind: str) -> list[str]:
    found = []
    for test in tests:
        verdict, factor = test["verdict"], test["factor"]
        if verdict.startswith("not testable:"):
            found.append(
                f"Whether {kind} clusters depend on {factor} cannot be "
                f"tested:{verdict.partition(':')[2]}."
            )
        elif not verdict.startswith("not testable"):
            evidence = (
                f"corrected p = {test['p_adjusted']:.2g}, Cramér's V = {test['cramers_v']:.2f}"
            )
            claim = "depend" if verdict.startswith("significant") else "were not shown to depend"
            caveat = verdict.partition(";")[2]
            found.append(
                f"{kind.capitalize()} clusters {claim} on {factor} "
                f"({evidence}{caveat and ';' + caveat})."
            )
    return found


def _statuses(ok: int, review: int, failed: int) -> str:
    return f"{ok:,} ok, {review:,} for review and {failed:,} failed"


def _clusters(what: str, values: Mapping[str, Any]) -> str:
    k, count, caveat = values["k"], values["modelled"], values.get("k_caveat")
    clusters = "one cluster: the data support no division" if k == 1 else f"{k} clusters"
    told = f"The {values.get('frozen_on', count):,} {what} modelled form {clusters}."
    if caveat:
        told += f" That number is not settled: {caveat}."
    if "frozen_on" in values:
        told += (
            f" The model is frozen: {count:,} {what} are assigned to it, "
            f"and {values['poor_fits']:,} fit it poorly."
        )
    return told
