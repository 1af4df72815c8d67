"""Figures of how clusters and measures are distributed."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from neuromorph.arrays import Floats
from neuromorph.parameters import RepairParameters
from neuromorph.report.figures.style import panels
from neuromorph.report.palette import BLUE, GREY, SKY, VERMILION, cluster_colour

if TYPE_CHECKING:
    from neuromorph.stats.association import Associations

_MOST_FACTORS = 12


def shares_by_factor(found: "Associations", what: str) -> Figure:
    """For each factor, the clusters' shares at each of its levels, under the verdict."""
    counted = {row["factor"] for row in found.counts}
    tests = [test for test in found.factors if test.factor in counted][:_MOST_FACTORS]
    figure, plots = panels(len(tests), 3.6, 3.2)
    for axes, test in zip(plots, tests, strict=True):
        rows = [row for row in found.counts if row["factor"] == test.factor]
        levels, clusters = (
            list(dict.fromkeys(row[key] for row in rows)) for key in ("level", "cluster")
        )
        counts = np.reshape([row["count"] for row in rows], (len(levels), len(clusters)))
        shares = 100 * counts / counts.sum(axis=1, keepdims=True)
        for number, (name, share, top) in enumerate(
            zip(clusters, shares.T, shares.cumsum(axis=1).T, strict=True), 1
        ):
            axes.bar(
                range(len(levels)),
                share,
                bottom=top - share,
                color=cluster_colour(number),
                label=name,
            )
        labels = [
            f"{level[:18]} ({total:,})"
            for level, total in zip(levels, counts.sum(axis=1), strict=True)
        ]
        slant, side = (40, "right") if len(levels) > 2 else (0, "center")
        axes.set_xticks(range(len(levels)), labels, rotation=slant, ha=side)
        p = f", nested p = {test.p_nested:.2g}" if np.isfinite(test.p_nested) else ""
        unit = ", µm" if test.factor == "distance_to_soma" else ""
        axes.set(
            title=test.verdict.replace(":", ";").split(";")[0] + p,
            xlabel=f"{test.factor[:40]}{unit} ({what})",
            ylabel=f"share of {what}, %",
        )
    figure.legend(
        *plots[0].get_legend_handles_labels(),
        title="cluster",
        loc="outside right upper",
        reverse=True,
    )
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
        xlabel="ambient occlusion (share of rays)",
        ylabel="share of the surface, %",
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
    right.set(xlabel="shape diameter (soma diameters)", ylabel="share of the nearby surface, %")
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
    axes.set(xlabel="volume ratio", ylabel="RMSE, µm", ylim=(0, None))
    axes.legend()
    return figure


def spine_measures(columns: Mapping[str, Floats]) -> Figure:
    """A histogram of each measure, by its label."""
    figure, plots = panels(len(columns), 2.6, 2.3, across=4)
    for axes, (label, values) in zip(plots, columns.items(), strict=True):
        axes.hist(values, bins=30, color=SKY, histtype="stepfilled")
        axes.set(xlabel=label, ylabel="spines")
    return figure
