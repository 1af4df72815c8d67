"""Figures of groups compared: the animals' means, over the spines that they are of."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import ascii_lowercase

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from neuromorph.report.effects import effect_of
from neuromorph.report.figures.style import panels
from neuromorph.report.palette import GREY, cluster_colour
from neuromorph.report.wording import heading, p_clause
from neuromorph.stats.groups import Comparison, Items, Measure
from neuromorph.stats.nesting import codes_of
from neuromorph.stats.study import group_means
from neuromorph.stats.terms import Term

_MOST_POINTS = 400
_MOST_MEASURES = 16
_BINS = 4
_LETTERS_AN_INCH = 12
_PAGE_WIDTH = 9.2  # Inches.


def groups_figure(
    shown: Sequence[tuple[Items, Term]], comparisons: Mapping[str, Sequence[Comparison]]
) -> Figure:
    """A panel for each measure against one factor. ``comparisons`` are by measure."""
    each = [
        (items, term, m) for items, term in shown for m in items.measures if m.name in comparisons
    ]
    labels = [_labels(term) for _, term in shown]
    lines = [label.splitlines() for own in labels for label in own] or [[""]]
    letters = max(_LETTERS_AN_INCH, *(len(line) for label in lines for line in label))
    width = max(2.3, 0.6 + letters / _LETTERS_AN_INCH * max(map(len, labels)))
    across = max(round(_PAGE_WIDTH / width), 1)
    figure, plots = panels(
        len(each[:_MOST_MEASURES]), width, 2.4 + 0.13 * max(map(len, lines)), across
    )
    figure.set_layout_engine("constrained", hspace=0.08)
    for letter, axes, (items, term, measure) in zip(ascii_lowercase, plots, each, strict=False):
        axes.annotate(
            letter, (0, 1), (-38, 12), "axes fraction", "offset points", weight="bold", size=11
        )
        _draw(axes, items, term, measure, comparisons[measure.name][0].replicate)
        axes.set_title(_headline(comparisons[measure.name]), fontsize=8)
    items, term, measure = each[0]
    unit = comparisons[measure.name][0].replicate.replace("individual", "animal")
    grey = " or ".join(dict.fromkeys(f"{items.noun}s" for items, _, _ in each))
    key = f"Each dot is a {unit}."
    if unit != items.noun:
        key = f"Large dots: the mean of each {unit}. Grey: {grey}."
    figure.supxlabel(f"{term.name}. {key}", fontsize=9)
    return figure


def _draw(axes: Axes, items: Items, term: Term, measure: Measure, replicate: str) -> None:
    kept = np.isfinite(term.values) & np.isfinite(measure.values)
    exposure = None if measure.exposure is None else measure.exposure[kept]
    measure, x = replace(measure, values=measure.values[kept], exposure=exposure), term.values[kept]
    rng = np.random.default_rng(0)
    if not measure.is_share:
        some = rng.permutation(len(x))[:_MOST_POINTS]
        spread = rng.uniform(-0.3, 0.3, len(some)) * bool(term.levels)
        if replicate == items.noun and replicate not in items.nesting:
            colours = [cluster_colour(1 + round(place) * bool(term.levels)) for place in x[some]]
            axes.scatter(x[some] + spread, measure.values[some], s=12, c=colours, lw=0)
        else:
            axes.plot(x[some] + spread, measure.values[some], ".", color=GREY, ms=2, alpha=0.5)
    if replicate in items.nesting:
        owners = items.nesting[replicate][kept]
        bins = x if term.levels else np.searchsorted(np.quantile(x, np.arange(1, _BINS) / _BINS), x)
        cells = codes_of(owners * (bins.max() + 1) + bins)
        owners = owners[np.unique(cells, return_index=True)[1]]
        places = group_means(Measure("", x), cells)
        places += ((owners * 0.618) % 1 - 0.5) * 0.4 * bool(term.levels)
        means = group_means(measure, cells)
        breaks = np.flatnonzero(np.diff(owners)) + 1
        axes.plot(*np.insert([places, means], breaks, np.nan, axis=1), color=GREY, lw=0.6)
        colours = [cluster_colour(1 + round(place) * bool(term.levels)) for place in places]
        axes.scatter(
            places,
            means,
            s=24,
            c=colours,
            edgecolors="black",
            linewidths=0.5,
            zorder=3,
            clip_on=False,
        )
    if term.levels:
        axes.set_xticks(range(len(term.levels)), _labels(term), fontsize=8)
        axes.set_xlim(-0.6, len(term.levels) - 0.4)
    if 0 <= measure.values.min() < measure.values.max() / 2:
        axes.set_ylim(bottom=0)
    if measure.is_share:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel(heading(measure.name, measure.units))


def _labels(term: Term) -> list[str]:
    """The levels' names, in lines that are wide enough for their words if the page is."""
    longest = max((len(word) for name in term.levels for word in name.split()), default=0)
    room = int(_PAGE_WIDTH * _LETTERS_AN_INCH / max(len(term.levels), 1))
    width = max(min(longest, room), _LETTERS_AN_INCH)
    return [textwrap.fill(name, width) for name in term.levels]


def _headline(rows: Sequence[Comparison]) -> str:
    tested = [row for row in rows if np.isfinite(row.p_adjusted)]
    if not tested:
        return "not testable"
    least = min(tested, key=lambda row: row.p_adjusted)
    which = textwrap.fill(f"least p: {least.level}", 30) + "\n" if len(tested) > 1 else ""
    return f"{which}{effect_of(vars(least))}\n{p_clause(least.p_adjusted)}"
