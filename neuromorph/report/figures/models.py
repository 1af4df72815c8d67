"""Figures of the network, the choice of K, and the clusters' places."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import MaxNLocator

from neuromorph.report.figures.style import panels
from neuromorph.report.palette import BLUE, GREY, VERMILION, cluster_colour
from neuromorph.soma.network import NEXT, Arc

if TYPE_CHECKING:
    from neuromorph.spine.continuum import Separation

_MOST_POINTS = 4000


def bic_curve(selection: Sequence[Mapping[str, Any]]) -> Figure:
    """BIC against K, with the chosen K marked."""
    figure, [axes] = panels(1, 4.6, 3.0)
    rows = [row for row in selection if row["eligible"]]
    axes.plot([row["k"] for row in rows], [row["bic"] for row in rows], "o-", color=BLUE)
    [chosen] = [row["k"] for row in rows if row["chosen"]]
    axes.axvline(chosen, color=VERMILION, linestyle="--", linewidth=1, zorder=0)
    axes.set(xlabel="Clusters, K", ylabel="BIC (lower is better)", title=f"Chosen: K = {chosen}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    return figure


def network_diagram(variables: Sequence[str], arcs: Sequence[Arc]) -> Figure:
    """A section's variables beside the next one's."""
    figure, [axes] = panels(1, 7.0, 5.6)
    place = {
        name + suffix: np.array([side, -row], float)
        for row, name in enumerate(variables)
        for side, suffix in enumerate(("", NEXT))
    }
    for name, (x, y) in place.items():
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": GREY}
        axes.text(
            x,
            y,
            name.removesuffix(NEXT).center(11),
            ha="center",
            va="center",
            bbox=box,
            family="monospace",
        )
    for arc in arcs:
        start, end, across = place[arc.source], place[arc.target], arc.target.endswith(NEXT)
        margin = np.array([0.1, 0])
        start, end = start + margin if across else start - margin, end - margin
        bend, colour = (0.0, BLUE) if across else (0.45 * np.sign(start[1] - end[1]), VERMILION)
        axes.add_patch(
            FancyArrowPatch(
                tuple(start),
                tuple(end),
                connectionstyle=f"arc3,rad={bend}",
                arrowstyle="-|>",
                mutation_scale=10,
                color=colour,
                linewidth=1.2,
                alpha=0.75,
            )
        )
    for side, title in enumerate(("a section", "the next")):
        axes.text(side, 0.8, title, ha="center", weight="bold")
    axes.set(xlim=(-0.55, 1.2), ylim=(0.5 - len(variables), 1.2))
    axes.set_axis_off()
    return figure


def scaling_plot(found: "Separation", clusters: Sequence[str]) -> Figure:
    """The spines on their principal components, beside the clusters by classical scaling.

    Spines are not drawn by their memberships, which are near 0 or 1 even in a continuum.
    """
    figure, [spines, centres] = panels(2, 4.0, 3.6)
    step = 1 + len(clusters) // _MOST_POINTS
    colour_of = {name: cluster_colour(number) for number, name in enumerate(found.clusters, 1)}
    colours = [colour_of.get(name, GREY) for name in clusters[::step]]
    first, second = found.components[::step].T
    spines.scatter(first, second, c=colours, s=7, alpha=0.6, lw=0, rasterized=True)
    spines.set(xlabel="Principal component 1", ylabel="Principal component 2", title="Spines")
    for name, (x, y, _) in zip(found.clusters, found.places, strict=True):
        box = {"boxstyle": "circle", "facecolor": "white", "edgecolor": colour_of[name], "lw": 2.5}
        centres.text(x, y, name, ha="center", va="center", bbox=box)
    centres.scatter(found.places[:, 0], found.places[:, 1], s=0)
    centres.margins(0.15)
    centres.locator_params(nbins=5)
    centres.set_aspect("equal", "datalim")
    unit = "(Bhattacharyya distance)"
    centres.set(xlabel=f"Axis 1 {unit}", ylabel=f"Axis 2 {unit}", title="Clusters")
    return figure
