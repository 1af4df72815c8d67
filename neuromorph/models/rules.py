"""RIPPER (Cohen 1995): a few if-then rules that pick one class out from the rest.

Rules are grown by FOIL gain, pruned on rows kept apart, then each is revised or replaced in
turn. Pruning and stopping go by the rule set's F1, not its description length: the aim is the
best that a handful of rules can do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from neuromorph.arrays import Floats, Ints, Mask

_BINS = 32
_OPTIMISATIONS = 8
_GROWING_SHARE = 0.8
_MIN_F1_GAIN = 0.003
_MAX_ROWS = 30_000


@dataclass(frozen=True)
class Condition:
    """A column is ``above`` a ``threshold``, or else at most that."""

    column: int
    above: bool
    threshold: float


Rule = tuple[Condition, ...]


class Ripper(ClassifierMixin, BaseEstimator):
    """A binary classifier.

    After fitting, a row is of the second class if any of ``rules_`` holds.
    """

    def __init__(self, max_rules: int = 6, max_conditions: int = 8, random_state: int = 0) -> None:
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the rules."""
        rows, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        if type_of_target(y) != "binary":
            raise ValueError("Only binary classification is supported.")
        self.classes_ = np.unique(y)
        rng = np.random.default_rng(self.random_state)
        chosen = rng.permutation(len(rows))[:_MAX_ROWS]
        learner = _Learner(rows[chosen], y[chosen] == self.classes_[-1], self.max_conditions, rng)
        rules = learner.covered_by_rules([], self.max_rules)
        for _ in range(_OPTIMISATIONS):
            rules = learner.covered_by_rules(learner.optimised(rules), self.max_rules)
        self.rules_ = [_simplified(rule) for rule in rules]
        return self

    def predict(self, X: Any) -> Any:
        """Each row's class."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return np.where(any_holds(self.rules_, rows), self.classes_[-1], self.classes_[0])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def any_holds(rules: Sequence[Rule], rows: Floats) -> Mask:
    """Which rows meet all the conditions of at least one rule."""
    covered = np.zeros(len(rows), bool)
    for rule in rules:
        met = np.ones(len(rows), bool)
        for condition in rule:
            met &= (rows[:, condition.column] > condition.threshold) == condition.above
        covered |= met
    return covered


def in_words(rule: Rule, names: Sequence[str]) -> str:
    """A rule as text, such as ``V > 0.5 and h_1 <= 0.12``."""
    parts = (f"{names[c.column]} {'>' if c.above else '<='} {c.threshold:g}" for c in rule)
    return " and ".join(parts)


class _Learner:
    def __init__(self, rows: Floats, wanted: Mask, longest: int, rng: np.random.Generator) -> None:
        self._rows, self._wanted = np.asfortranarray(rows), wanted
        self._longest, self._rng = longest, rng
        quantiles = np.quantile(rows, np.arange(1, _BINS) / _BINS, axis=0).T
        # Three digits, so that a rule as printed is the rule as scored.
        self._cuts = np.array([[float(f"{cut:.3g}") for cut in column] for column in quantiles])
        bins = [np.searchsorted(cuts, x) for cuts, x in zip(self._cuts, rows.T, strict=True)]
        self._cells: Ints = (np.array(bins).T + _BINS * np.arange(len(bins))) * 2 + wanted[:, None]

    def covered_by_rules(self, rules: list[Rule], most: int) -> list[Rule]:
        """Add rules for the rows not yet covered, while they help."""
        while len(rules) < most:
            best = max(
                (self._new_rule((), rules) for _ in range(3)), key=lambda r: self._f1([*rules, r])
            )
            if not best or self._f1([*rules, best]) < self._f1(rules) + _MIN_F1_GAIN:
                break
            rules = [*rules, best]
        return rules

    def optimised(self, rules: list[Rule]) -> list[Rule]:
        """Set each rule against a replacement, a revision, and no rule."""
        done: list[Rule] = []
        for position, rule in enumerate(rules):
            others = done + rules[position + 1 :]
            variants = [rule, *(self._new_rule(s, others) for s in ((), rule[: len(rule) // 2]))]
            best = max(filter(None, variants), key=lambda variant: self._f1([*others, variant]))
            if self._f1([*others, best]) >= self._f1(others) + _MIN_F1_GAIN:
                done.append(best)
        return done

    def _new_rule(self, start: Rule, others: list[Rule]) -> Rule:
        growing = self._rng.random(len(self._rows)) < _GROWING_SHARE
        rule = self._grown(start, growing & ~any_holds(others, self._rows))
        prefixes = [rule[:length] for length in range(1, len(rule) + 1)]
        return max(prefixes, key=lambda prefix: self._f1([*others, prefix], ~growing), default=())

    def _grown(self, rule: Rule, available: Mask) -> Rule:
        while len(rule) < self._longest:
            cells = self._cells[available & any_holds([rule], self._rows)]
            counts = np.bincount(cells.ravel(), minlength=2 * _BINS * len(self._cuts))
            up_to = counts.reshape(-1, _BINS, 2).cumsum(axis=1)
            total = up_to[0, -1]
            if not total.all():
                break
            negatives, positives = np.moveaxis(
                np.array([up_to[:, :-1], total - up_to[:, :-1]]), -1, 0
            )
            precisions = np.maximum(positives, 1e-9) / np.maximum(positives + negatives, 1)
            gains = positives * np.log2(precisions * total.sum() / total[1])
            if gains.max() <= 1e-9:
                break
            above, column, cut = np.unravel_index(gains.argmax(), gains.shape)
            rule = (*rule, Condition(int(column), bool(above), float(self._cuts[column, cut])))
        return rule

    def _f1(self, rules: Sequence[Rule], among: Mask | bool = True) -> float:
        found, wanted = any_holds(rules, self._rows) & among, self._wanted & among
        hits, both = np.count_nonzero(found & wanted), found.sum() + wanted.sum()
        return float(2 * hits / max(both, 1))


def _simplified(rule: Rule) -> Rule:
    """A later condition on the same side of a column is always the tighter."""
    return tuple({(condition.column, condition.above): condition for condition in rule}.values())
