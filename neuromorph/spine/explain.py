"""Describe each cluster of spines by a few rules."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuromorph.arrays import Ints, Mask
from neuromorph.errors import NotEnoughDataError
from neuromorph.models.cohort import Columns, complete_columns
from neuromorph.models.rules import Ripper, any_holds, in_words
from neuromorph.parameters import RuleParameters
from neuromorph.spine.columns import PUBLISHED_COLUMNS
from neuromorph.stats.factors import Factor
from neuromorph.stats.nesting import groups_of, hold_out


@dataclass(frozen=True)
class ScoredRule:
    """One rule, then all of its cluster's together, on spines that they were not learned from."""

    cluster: str
    rule: str
    precision: float
    recall: float
    spines: int
    cluster_precision: float
    cluster_recall: float
    cluster_f1: float


def explain_clusters(
    table: Columns,
    clusters: Sequence[object] | Ints,
    dendrites: Sequence[str] | None = None,
    parameters: RuleParameters | None = None,
) -> list[ScoredRule]:
    """RIPPER rules in the descriptors' own units, for each cluster against the rest."""
    parameters, names = parameters or RuleParameters(), list(PUBLISHED_COLUMNS)
    labels, (_, values) = Factor.of("cluster", clusters), complete_columns(table, names)
    if len(labels.levels) < 2:
        raise NotEnoughDataError(
            "there is one cluster, so there is nothing for rules to tell apart"
        )
    unseen = hold_out(groups_of(dendrites, len(values)), parameters.held_out_share, parameters.seed)
    scored = []
    for code, cluster in enumerate(labels.levels):
        wanted = labels.codes == code
        ripper = Ripper(parameters.max_rules, parameters.max_conditions, parameters.seed)
        rules = ripper.fit(values[~unseen], wanted[~unseen]).rules_ if wanted[~unseen].any() else []
        together = _scores(any_holds(rules, values[unseen]), wanted[unseen])
        for rule in rules:
            found = any_holds([rule], values[unseen])
            if not found.any():
                continue
            alone = _scores(found, wanted[unseen])[:2]
            scored.append(
                ScoredRule(cluster, in_words(rule, names), *alone, int(found.sum()), *together)
            )
    return scored


def mean_f1(rules: Sequence[ScoredRule], cluster_count: int) -> float:
    """Over all clusters; one that no rule describes counts as zero."""
    return float(
        np.nansum(list({rule.cluster: rule.cluster_f1 for rule in rules}.values())) / cluster_count
    )


def _scores(found: Mask, wanted: Mask) -> tuple[float, float, float]:
    hits = np.count_nonzero(found & wanted)
    totals = (found.sum(), wanted.sum(), (found.sum() + wanted.sum()) / 2)
    precision, recall, f1 = (float(hits / total) if total else float("nan") for total in totals)
    return precision, recall, f1
