"""Compare groups of animals, cells or dendrites in plain measures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import groupby
from math import nan
from typing import Literal

import numpy as np
from scipy.linalg import qr

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.errors import NeuromorphError, NotEnoughDataError, some_of
from neuromorph.parameters import GroupParameters
from neuromorph.quantity import column_key
from neuromorph.stats.factors import Column, nesting_labels
from neuromorph.stats.mixed import Effect, MixedFit, NestedModel
from neuromorph.stats.nesting import codes_of
from neuromorph.stats.significance import adjusted
from neuromorph.stats.terms import Contrast, Term, find_terms, interaction, main_effect

_FEWEST_BLOCKS = 3  # With fewer animals, a factor that varies within them is tested there alone.
_ALIKE = 0.8  # A name this like a column's is that one, mistyped.
_PLAIN = {"individual": "animal"}


@dataclass(frozen=True)
class Measure:
    """A value for each item, or NaN. A rate has the ``exposure`` that it was counted over."""

    name: str
    values: Floats
    units: str = ""
    is_share: bool = False
    exposure: Floats | None = None

    @cached_property
    def link(self) -> Literal["log", "log mean", "plain"]:
        """Sizes are compared as ratios: of geometric means, unless one may be zero."""
        least = np.nanmin(self.values)
        if self.is_share or least < 0:
            return "plain"
        return "log" if least > 0 and self.exposure is None else "log mean"


@dataclass(frozen=True)
class Items:
    """Spines, dendrites or somas: their ``measures``, and the metadata's ``columns`` for each."""

    noun: str
    measures: Sequence[Measure]
    columns: Mapping[str, Column]

    @cached_property
    def labels(self) -> dict[str, list[str]]:
        """Each item's individual, cell and dendrite, as far as they are given."""
        return nesting_labels(self.columns)

    @cached_property
    def nesting(self) -> dict[str, Ints]:
        """The same as codes, outermost first. Cells of two animals differ, whatever their names."""
        nesting: dict[str, Ints] = {}
        outer: Ints | int = 0
        for name, labels in self.labels.items():
            codes = codes_of(labels)
            nesting[name] = outer = codes_of(outer * (codes.max() + 1) + codes)
        return nesting


@dataclass(frozen=True)
class Comparison:
    """One measure at one level of a factor against the reference; or a slope or an interaction."""

    measure: str
    factor: str
    level: str
    reference: str
    scale: str
    """Either ratio, or difference in the measure's ``units``."""
    estimate: float
    low: float
    high: float
    p: float
    p_adjusted: float
    """Benjamini and Hochberg's, over all the rows of this factor."""
    verdict: str
    df: float
    units: str
    items: int
    replicate: str
    """What the test counts as independent: individual, cell, dendrite or the item."""
    replicates: int
    reference_replicates: int
    paired: bool
    contrast: str
    """What is estimated, in words."""


@dataclass
class GroupComparisons:
    """The ``comparisons``, and ``notes`` on what was left out."""

    comparisons: list[Comparison] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def compare_items(
    tables: Sequence[Items], parameters: GroupParameters, alpha: float, shared: bool = False
) -> GroupComparisons:
    """Each measure of each table against each factor, and against the interactions asked for.

    Parameters that are ``shared`` with items of another kind may name columns that these lack.
    """
    found, known = GroupComparisons(), set[str]()
    for items in tables:
        terms, notes = find_terms(items.columns, parameters)
        found.notes += [note for note in notes if note not in found.notes]
        known |= set(map(column_key, items.columns))
        pairs = [list(map(column_key, pair)) for pair in parameters.interactions]
        models = [[term] for term in terms.values()]
        models += [[terms[key] for key in pair] for pair in pairs if terms.keys() >= set(pair)]
        for model in models:
            found.comparisons += _compare(items, model, alpha)
    named = (*parameters.factors, *parameters.reference, *sum(parameters.interactions, ()))
    lacking = ""
    if unknown := list(dict.fromkeys(name for name in named if column_key(name) not in known)):
        slips = [name for name in unknown if get_close_matches(column_key(name), known, 1, _ALIKE)]
        lacking = (
            f"the {tables[0].noun}s' metadata has no column {some_of(slips or unknown)}. "
            f"Use one of {some_of(sorted(known))}"
        )
        if slips or not shared:
            raise NeuromorphError(lacking)
        found.notes.append(f"`groups` names {some_of(unknown)}, which the {tables[0].noun}s lack")
    if not found.comparisons:
        raise NotEnoughDataError(lacking or "the metadata has no factor that takes two values")
    first_seen = list(dict.fromkeys(row.factor for row in found.comparisons))
    rows = sorted(found.comparisons, key=lambda row: first_seen.index(row.factor))
    found.comparisons = [
        judged
        for _, own in groupby(rows, lambda row: row.factor)
        for judged in _judged([*own], alpha)
    ]
    return found


def _compare(items: Items, terms: Sequence[Term], alpha: float) -> Iterator[Comparison]:
    """Measures with the same gaps share one design."""
    has_factors = np.isfinite([term.values for term in terms]).all(axis=0)
    layouts: dict[bytes, _Layout] = {}
    for measure in items.measures:
        kept = has_factors & np.isfinite(measure.values)
        if not kept.any() or not np.ptp(measure.values[kept]):
            continue
        if (key := kept.tobytes()) not in layouts:
            layouts[key] = _Layout(items, [term[kept] for term in terms], kept)
        yield from layouts[key].compare(measure, alpha)


class _Layout:
    """How some factors lie in the nesting, and so what is replicated."""

    def __init__(self, items: Items, terms: Sequence[Term], kept: Mask) -> None:
        self._kept = kept
        design, self._contrasts = main_effect(*terms) if len(terms) == 1 else interaction(*terms)
        nesting = {name: codes_of(codes[kept]) for name, codes in items.nesting.items()}
        self._caveat = "" if "individual" in nesting else "no animals are named"
        for name, codes in list(nesting.items()):
            count = codes.max() + 1
            if count >= _FEWEST_BLOCKS or not all(_varies_within(t, codes) for t in terms):
                break
            design = np.column_stack([design, codes == 1])
            plural = "s" if count > 1 else ""
            self._caveat = f"it holds for {count} {_PLAIN.get(name, name)}{plural} only"
            del nesting[name]
        self._replicate = next(iter(nesting), items.noun)
        self._units = next(iter(nesting.values()), np.arange(len(design)))
        self._paired = all(_varies_within(term, self._units) for term in terms)
        if self._paired and nesting:
            names = np.array(items.labels[self._replicate], object)[kept]
            pairing = _pairing(terms[0], self._units, names, self._replicate)
            self._caveat = "; ".join(filter(None, [self._caveat, pairing]))
        self._design, self._to_basis = _basis(design)
        # A level that has one item in each group, or the groups of the next one, adds nothing.
        counts = [len(design), *(codes.max() + 1 for codes in reversed(nesting.values()))]
        levels = [
            c for c, n in zip(reversed(nesting.values()), counts, strict=False) if c.max() + 1 < n
        ]
        self._model = NestedModel(self._design, levels)

    def compare(self, measure: Measure, alpha: float) -> Iterator[Comparison]:
        """A row for each contrast, not yet judged."""
        fit, values = self._fit(measure), measure.values[self._kept]
        is_ratio = measure.link != "plain"
        for contrast in self._contrasts:
            groups, every = contrast.groups, np.any(contrast.groups, axis=0)
            sides = groups if contrast.reference else (every, every)
            counts = [np.count_nonzero(np.bincount(self._units[side])) for side in sides]
            if is_ratio and any(group.any() and not values[group].any() for group in groups):
                effect, obstacle = Effect(nan), "one group has only zeros"
            else:
                effect, obstacle = self._effect(fit, contrast)
            shown = np.array([effect.estimate, *effect.interval(alpha)])
            estimate, low, high = (np.exp(shown.clip(-700, 700)) if is_ratio else shown).tolist()
            yield Comparison(
                measure=measure.name,
                factor=contrast.factor,
                level=contrast.level,
                reference=contrast.reference,
                scale="ratio" if is_ratio else "difference",
                estimate=estimate,
                low=low,
                high=high,
                p=effect.p,
                p_adjusted=nan,
                verdict=f"not testable: {obstacle}" if obstacle else self._caveat,
                df=effect.df,
                units=measure.units,
                items=int(np.count_nonzero(every)),
                replicate=self._replicate,
                replicates=int(counts[0]),
                reference_replicates=int(counts[1]),
                paired=self._paired,
                contrast=contrast.in_words,
            )

    def _fit(self, measure: Measure) -> MixedFit:
        values = measure.values[self._kept]
        if measure.link == "log mean":
            exposure = None if measure.exposure is None else measure.exposure[self._kept]
            return self._model.fit_log_mean(values, exposure)
        values = np.log(values) if measure.link == "log" else values
        return self._model.fit(values - values.mean())

    def _effect(self, fit: MixedFit, contrast: Contrast) -> tuple[Effect, str]:
        weights = np.pad(contrast.weights, (0, self._to_basis.shape[1] - len(contrast.weights)))
        reduced = np.linalg.lstsq(self._to_basis.T, weights)[0]
        if not np.allclose(reduced @ self._to_basis, weights, atol=1e-6 * np.abs(weights).max()):
            return Effect(nan), "some combination of levels has no items"
        effect, unit = fit.effect(reduced), _PLAIN.get(self._replicate, self._replicate)
        if np.isnan(effect.error):
            return (
                effect,
                f"with one {unit} in a group, {contrast.factor} cannot be told from the {unit}",
            )
        return effect, "" if np.isfinite(effect.p) else f"the {unit}s do not vary"


def _varies_within(term: Term, groups: Ints) -> bool:
    return bool(_differs_from_its_group(term, groups).any())


def _differs_from_its_group(term: Term, groups: Ints) -> Mask:
    one_of_each = np.empty(groups.max() + 1)
    one_of_each[groups] = term.values
    return np.asarray(one_of_each[groups] != term.values)


def _pairing(term: Term, groups: Ints, names: np.ndarray, replicate: str) -> str:
    """A mistyped level, or animals numbered afresh in each group, look like a paired design."""
    differs, count = _differs_from_its_group(term, groups), groups.max() + 1
    units = f"{count} {_PLAIN.get(replicate, replicate)}s"
    if (mixed := len(np.unique(groups[differs]))) > count / 2:
        return f"paired within {units}"
    named = some_of(sorted(set(names[differs])))
    return f"check {named}: {term.name} varies within only {mixed} of {units}"


def _basis(design: Floats) -> tuple[Floats, Floats]:
    """Columns of full rank, and the matrix that gives the design back from them."""
    products = design.T @ design
    _, triangle, order = qr(products, pivoting=True)
    kept = np.sort(order[np.abs(triangle.diagonal()) > 1e-10 * abs(triangle[0, 0])])
    return design[:, kept], np.linalg.solve(products[np.ix_(kept, kept)], products[kept])


def _judged(rows: Sequence[Comparison], alpha: float) -> Iterator[Comparison]:
    for row, p in zip(rows, adjusted([row.p for row in rows], "fdr_bh"), strict=True):
        if np.isfinite(p):
            verdict = "significant" if p <= alpha else "not significant"
            row = replace(
                row, p_adjusted=p, verdict="; ".join(filter(None, [verdict, row.verdict]))
            )
        yield row
