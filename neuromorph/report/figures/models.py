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
    for wanted, style, label in (
        ("eligible", {"color": BLUE, "marker": "o"}, "candidate"),
        (
            "chosen",
            {"color": VERMILION, "marker": "*", "markersize": 15, "linestyle": ""},
            "chosen",
        ),
    ):
        rows = [row for row in selection if row[wanted]]
        axes.plot([row["k"] for row in rows], [row["bic"] for row in rows], label=label, **style)
    axes.set(xlabel="clusters, K", ylabel="BIC (lower is better)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure


def network_diagram(variables: Sequence[str], arcs: Sequence[Arc]) -> Figure:
    """A section's variables beside the next one's. Each arc carries its strength."""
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
    for number, arc in enumerate(arcs):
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
                linewidth=0.4 + 1.2 * arc.strength**8,
                alpha=0.75,
            )
        )
        along = 0.15 + 0.7 * (number * 0.618 % 1) if across else 0.5
        x, y = start + along * (end - start) - (0 if across else 0.03 * abs(end[1] - start[1]), 0)
        label = {"facecolor": "white", "edgecolor": "none", "pad": 0.3}
        axes.text(
            x,
            y,
            f"{arc.strength:.2f}",
            fontsize=6,
            color=colour,
            ha="center",
            va="center",
            bbox=label,
        )
    for side, title in enumerate(("a section", "the next")):
        axes.text(side, 0.8, title, ha="center", weight="bold")
    axes.set(xlim=(-0.55, 1.2), ylim=(0.5 - len(variables), 1.2))
    axes.set_axis_off()
    return figure


def scaling_plot(found: "Separation", clusters: Sequence[str]) -> Figure:
    """Clusters and spines by classical scaling, in two dimensions and in three."""
    figure = Figure((8.6, 3.8), layout="constrained")
    flat, deep = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2, projection="3d")
    step = 1 + len(clusters) // _MOST_POINTS
    colour_of = {name: cluster_colour(number) for number, name in enumerate(found.clusters, 1)}
    colours = [colour_of.get(name, GREY) for name in clusters[::step]]
    views: list[tuple[Any, int]] = [(flat, 2), (deep, 3)]
    for axes, dimensions in views:
        axes.scatter(
            *found.spine_places[::step, :dimensions].T, c=colours, s=4, alpha=0.4, rasterized=True
        )
        axes.scatter(
            *found.places[:, :dimensions].T, c=list(colour_of.values()), s=90, edgecolors="black"
        )
        for name, place in zip(found.clusters, found.places, strict=True):
            axes.text(*place[:dimensions], f"   {name}", weight="bold")
        axes.set(
            **{
                f"{axis}label": f"axis {n} (Bhattacharyya distance)"
                if dimensions == 2
                else f"axis {n}"
                for n, axis in enumerate("xyz"[:dimensions], 1)
            }
        )
    return figure
