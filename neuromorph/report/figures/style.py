"""One look for all figures, and files that are the same bytes each time."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

matplotlib.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "svg.hashsalt": "neuromorph",
        "text.parse_math": False,  # A $ in a user's label is a $.
    }
)


def panels(
    count: int, width: float = 3.6, height: float = 2.8, across: int = 3
) -> tuple[Figure, Sequence[Axes]]:
    """A figure with ``count`` plots of this size in inches."""
    columns, rows = min(count, across), -(-count // across)
    figure = Figure((width * columns, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def save_figure(figure: Figure, stem: Path, png: bool = True) -> None:
    """Write ``<stem>.svg`` for papers and the report, and ``<stem>.png`` for the Dagster UI."""
    figure.savefig(f"{stem}.svg", metadata={"Date": None, "Creator": None}, dpi=300)
    if png:
        figure.savefig(f"{stem}.png", metadata={"Software": None}, dpi=90)
