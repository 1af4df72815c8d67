"""The columns of the metadata as terms of a linear model, and the contrasts to report."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.parameters import GroupParameters
from neuromorph.quantity import column_key, letters_of
from neuromorph.stats.factors import (
    MAX_LEVELS,
    NOT_FACTORS,
    Column,
    Factor,
    is_free_text,
    is_numeric,
)

_WORDS = r"controls?|ctrl?|ctl|wt|wild[-_ ]?type|sham|veh(icle)?|saline|untreated|baseline"
_CONTROL = re.compile(rf"{_WORDS}|pre|\+/\+")
# As "WT littermate" or "Shank3+/+". But "WT-TDP43" and "10 mg/kg body wt" are treatments.
_LIKE_A_CONTROL = re.compile(rf"({_WORDS})[\s\d(/.].*|.*\+/\+")


@dataclass(frozen=True)
class Term:
    """A number for each item; or with ``levels``, its place among them, the reference first."""

    name: str
    values: Floats
    levels: list[str]

    def __getitem__(self, kept: Mask | Ints) -> "Term":
        return Term(self.name, self.values[kept], self.levels)

    @property
    def present(self) -> list[int]:
        """The levels that some item has."""
        return np.flatnonzero(np.bincount(self.values.astype(int))).tolist()


@dataclass(frozen=True)
class Contrast:
    """One row to report, and its ``weights`` on the design's columns."""

    factor: str
    level: str
    reference: str
    """Empty unless two groups are compared."""
    in_words: str
    weights: Floats
    groups: Sequence[Mask]
    """The items of each group that it rests on: the level's first, if there is a reference."""


def find_terms(
    columns: Mapping[str, Column], parameters: GroupParameters
) -> tuple[dict[str, Term], list[str]]:
    """The factors that were named, or else all that can be; and notes on those that cannot."""
    named = [column_key(name) for name in parameters.factors]
    crossed = [column_key(name) for pair in parameters.interactions for name in pair]
    references = {column_key(name): str(level) for name, level in parameters.reference.items()}
    terms, notes = {}, []
    for name, column in columns.items():
        key = column_key(name)
        if key not in (*named, *crossed, *references) and (named or key in NOT_FACTORS):
            continue
        if key not in (*named, *crossed, *references) and is_free_text(key, column):
            notes.append(f"{name} is taken for free text, and not compared")
        elif len((term := _term(name, column, references.get(key))).levels) > MAX_LEVELS:
            notes.append(f"{name} is not compared: it has over {MAX_LEVELS} different values")
        elif len(np.unique(term.values[np.isfinite(term.values)])) > 1:
            terms[key] = term
    return terms, notes


def _term(name: str, column: Column, reference: str | None) -> Term:
    if is_numeric(column) and reference is None:
        values = np.asarray(column, float)
        if len(np.unique(values[np.isfinite(values)])) > 2:
            return Term(name, values, [])
    factor = Factor.of(name, column)
    spelled = [letters_of(level) for level in factor.levels]
    if reference is None:
        first = _control_among(factor.levels)
    elif (wanted := letters_of(reference).removesuffix(".0")) in spelled:
        first = spelled.index(wanted)
    else:
        raise NeuromorphError(
            f"{name} has no level {reference!r}. Use one of {some_of(factor.levels, 12)}"
        )
    order = sorted(range(len(spelled)), key=lambda level: level != first)
    places = np.append(np.argsort(order), np.nan)
    return Term(name, places[factor.codes], [factor.levels[level] for level in order])


def _control_among(levels: Sequence[str]) -> int:
    """The first that is a word for a control; else the first that starts with one; else 0."""
    whole = (n for n, level in enumerate(levels) if _CONTROL.fullmatch(letters_of(level)))
    partly = (n for n, level in enumerate(levels) if _LIKE_A_CONTROL.fullmatch(level.casefold()))
    return next(whole, next(partly, 0))


def main_effect(term: Term) -> tuple[Floats, list[Contrast]]:
    """The design, and each level against the reference or else the slope."""
    if not term.levels:
        spread, everything = term.values.std() or 1.0, np.ones(len(term.values), bool)
        design = np.column_stack([everything, (term.values - term.values.mean()) / spread])
        weights = np.array([0, 1 / spread])
        slope = Contrast(term.name, "per unit", "", "per unit", weights, [everything])
        return design, [slope] if np.ptp(term.values) else []
    present = term.present
    members, each = term.values == np.array(present)[:, None], np.eye(len(present))
    contrasts = [
        Contrast(
            term.name,
            term.levels[level],
            term.levels[present[0]],
            f"{term.levels[level]} against {term.levels[present[0]]}",
            each[place] - each[0],
            [members[place], members[0]],
        )
        for place, level in enumerate(present[1:], 1)
    ]
    return members.T.astype(float), contrasts


def interaction(first: Term, second: Term) -> tuple[Floats, list[Contrast]]:
    """The first factor's effect at each level of the second, and how those effects differ."""
    if first.levels and not second.levels:
        first, second = second, first
    (left, effects), (right, changes) = main_effect(first), main_effect(second)
    design = (left[:, :, None] * right[:, None]).reshape(len(left), -1)
    contrasts = [
        Contrast(
            f"{first.name}:{second.name}",
            f"{effect.level}:{change.level}",
            "",
            f"the change in the effect of {first.name} ({effect.in_words}) {_along(change)}",
            np.kron(effect.weights, change.weights),
            [one & other for one, other in product(effect.groups, change.groups)],
        )
        for effect, change in product(effects, changes)
    ]
    for (place, level), effect in product(
        enumerate(second.present if second.levels else []), effects
    ):
        there = second.values == level
        contrasts.append(
            Contrast(
                f"{first.name} where {second.name} is {second.levels[level]}",
                effect.level,
                effect.reference,
                effect.in_words,
                np.kron(effect.weights, np.eye(right.shape[1])[place]),
                [group & there for group in effect.groups],
            )
        )
    return design, contrasts


def _along(change: Contrast) -> str:
    if change.reference:
        return f"as {change.factor} goes from {change.reference} to {change.level}"
    return f"per unit of {change.factor}"
