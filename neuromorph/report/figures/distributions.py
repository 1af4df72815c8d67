"""Figures of how clusters and measures are distributed."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from neuromorph.arrays import Floats
from neuromorph.parameters import RepairParameters
from neuromorph.report.figures.style import panels
from neuromorph.report.palette import BLUE, GREY, SKY, VERMILION, cluster_colour
from neuromorph.report.wording import p_clause

if TYPE_CHECKING:
    from neuromorph.stats.association import Associations

_MOST_FACTORS = 12
_LABEL_WIDTH = 34


def shares_by_factor(found: "Associations", what: str) -> Figure:
    """For each factor, the clusters' shares at each of its levels, under the verdict."""
    counts = pd.DataFrame(found.counts)
    tests = [test for test in found.factors if test.factor in set(counts.factor)][:_MOST_FACTORS]
    tables = [
        counts[counts.factor == test.factor].pivot_table("count", "level", "cluster", sort=False)
        for test in tests
    ]
    labels = [
        [
            textwrap.fill(f"{level} ({total:,.0f})", _LABEL_WIDTH)
            for level, total in table.sum(axis=1).items()
        ]
        for table in tables
    ]
    # Levels are written whole, so each bar is as tall as the longest needs.
    heights = [
        0.75 + len(own) * (0.1 + 0.15 * max(s.count("\n") + 1 for s in own)) for own in labels
    ]
    figure = Figure((7.0, max(sum(heights), 0.25 * tables[0].shape[1] + 0.6)), layout="constrained")
    bars = [height - 0.6 for height in heights]
    plots = figure.subplots(len(tests), squeeze=False, height_ratios=bars).flat
    for axes, test, table, own in zip(plots, tests, tables, labels, strict=True):
        shares = 100 * table.div(table.sum(axis=1), axis=0)
        starts = shares.cumsum(axis=1) - shares
        for number, name in enumerate(shares, 1):
            colour = cluster_colour(number)
            axes.barh(range(len(own)), shares[name], left=starts[name], color=colour, label=name)
        axes.set_yticks(range(len(own)), own)
        axes.set(xlim=(0, 100), ylim=(len(own) - 0.5, -0.5))
        unit = " (µm)" if test.factor == "distance_to_soma" else ""
        result = p_clause(test.p_adjusted) if np.isfinite(test.p_adjusted) else "not testable"
        axes.set_title(textwrap.fill(f"{test.factor}{unit}: {result}", 70), loc="left")
    plots[-1].set_xlabel(f"Share of {what} (%)")
    figure.legend(*plots[0].get_legend_handles_labels(), title="Cluster", loc="outside right upper")
    return figure


def cut_histograms(
    occlusion: Floats, diameters: Floats, thresholds: Floats, repair: RepairParameters
) -> Figure:
    """The mean histograms of all neurons, with the cuts.

    ``thresholds`` (n, 2) are in soma diameters.
    """
    figure, [left, right] = panels(2, 4.4, 2.9)
    left.stairs(
        100 * occlusion.mean(axis=0),
        np.linspace(0, 1, occlusion.shape[1] + 1),
        fill=True,
        color=SKY,
    )
    left.axvline(repair.shaded_occlusion, color=BLUE, linestyle="--", label="shaded")
    left.axvline(repair.enclosed_occlusion, color=VERMILION, label="enclosed")
    left.set(
        xlabel="Ambient occlusion (share of rays)",
        ylabel="Share of the surface (%)",
        yscale="symlog",
    )
    right.stairs(
        100 * diameters.mean(axis=0),
        np.linspace(0, 1.5, diameters.shape[1] + 1),
        fill=True,
        color=SKY,
    )
    for cuts, colour, style, name in zip(
        thresholds.T, (BLUE, VERMILION), ("--", "-"), ("basal", "apical"), strict=True
    ):
        right.axvline(
            np.median(cuts), color=colour, linestyle=style, label=f"{name} cut (median, range)"
        )
        right.axvspan(cuts.min(), cuts.max(), color=colour, alpha=0.1)
    right.set(xlabel="Shape diameter (soma diameters)", ylabel="Share of the nearby surface (%)")
    left.yaxis.set_major_formatter("{x:g}")
    for axes in (left, right):
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize=8)
    return figure


def agreement_plot(pairs: Sequence[Mapping[str, Any]], ours: str) -> Figure:
    """RMSE against volume ratio, for our cuts against the raters' and for theirs against
    one another.
    """
    figure, [axes] = panels(1, 5.0, 3.0)
    for with_us, colour, marker, label in (
        (True, BLUE, "o", "ours against a rater"),
        (False, VERMILION, "x", "between raters"),
    ):
        if rows := [pair for pair in pairs if (pair["first"] == ours) == with_us]:
            axes.scatter(
                [r["volume_ratio"] for r in rows],
                [r["rmse"] for r in rows],
                s=16,
                c=colour,
                marker=marker,
                label=label,
            )
    axes.axvline(1, color=GREY, linewidth=0.8)
    axes.set(xlabel="Volume ratio", ylabel="RMSE (µm)", ylim=(0, None))
    if len(axes.collections) > 1:
        figure.legend(loc="outside upper center", ncols=2, frameon=True)
    return figure


def spine_measures(columns: Mapping[str, Floats]) -> Figure:
    """A histogram of each measure, by its label."""
    figure, plots = panels(len(columns), 2.6, 2.3, across=4)
    for axes, (label, values) in zip(plots, columns.items(), strict=True):
        axes.hist(values, bins=30, color=SKY, histtype="stepfilled")
        axes.set(xlabel=label, ylabel="Spines")
    return figure
