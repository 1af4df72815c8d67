"""What a column of results means."""

import unicodedata
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from math import inf, pi

from neuromorph.errors import NeuromorphError


@dataclass(frozen=True)
class Domain:
    """The values that a measure can take. A ``periodic`` one wraps from ``high`` to ``low``."""

    low: float = -inf
    high: float = inf
    periodic: bool = False


TEXT = "text"
"""The units of a label."""

SIZE = Domain(0)
FRACTION = Domain(0, 1)
COSINE = Domain(-1, 1)
ELEVATION = Domain(-pi / 2, pi / 2)
ANGLE = Domain(-pi, pi, periodic=True)
AXIS_ANGLE = Domain(-pi / 2, pi / 2, periodic=True)


@dataclass(frozen=True)
class Series:
    """A measure taken along a ``dimension``: its ``columns`` in a flat table, from ``first`` on."""

    dimension: str
    columns: Sequence[str]
    first: int = 1


@dataclass(frozen=True)
class Quantity:
    """A measure's ``units`` ("1" if it has none) and its name in words."""

    units: str
    long_name: str
    source_name: str = ""
    """Its name in the thesis, where that differs."""
    domain: Domain = Domain()
    series: Series | None = None

    def along(self, series: Series) -> "Quantity":
        """The same measure, taken at each section or ring."""
        return replace(self, series=series)


def flat_columns(quantities: Mapping[str, Quantity]) -> dict[str, Quantity]:
    """The columns that these quantities have in a flat table."""
    return {
        column: quantity
        for name, quantity in quantities.items()
        for column in (quantity.series.columns if quantity.series else [name])
    }


def numeric_columns(quantities: Mapping[str, Quantity]) -> list[str]:
    """Those of their flat columns that hold numbers."""
    return [name for name, quantity in flat_columns(quantities).items() if quantity.units != TEXT]


def check_sections(names: Container[str], expected: Sequence[str]) -> None:
    """Refuse a table of shapes cut into other sections than the ``expected`` columns describe.

    It may well have all those columns, each with another meaning.
    """
    stem = expected[0].removesuffix("1")
    ours, theirs = (
        next(n for n in count() if f"{stem}{n + 1}" not in columns) for columns in (expected, names)
    )
    if ours and theirs and ours != theirs:
        raise NeuromorphError(
            f"its columns {stem}1 to {stem}{theirs} describe {theirs} sections, and the model "
            f"has {ours}. Measure the shapes with {ours}"
        )


def one_spelling(labels: Sequence[str]) -> list[str]:
    """Labels that differ only in letter case or spacing, all spelled as the commonest of them."""
    commonest: dict[str, str] = {}
    spelling = {}
    for label, _ in sorted(Counter(labels).items(), key=lambda pair: (-pair[1], pair[0])):
        spelling[label] = commonest.setdefault(letters_of(label), " ".join(label.split()))
    return [spelling[label] for label in labels]


def column_key(heading: str) -> str:
    """The name that a column goes by, whatever its letter case and spacing."""
    return "_".join(heading.lower().split())


def letters_of(label: str) -> str:
    """A label without what letter case and spacing add."""
    return "".join(unicodedata.normalize("NFKC", label).casefold().replace("\u200b", "").split())


COPY_QUANTITIES = {"copy_of": Quantity(TEXT, "the item that this is a copy of, if it is one")}
DECISION_QUANTITIES = {
    "decision": Quantity(TEXT, "accept, exclude or strike, if a person has decided"),
    "by_hand": Quantity(TEXT, "what a person set: the spine itself, its base or class, or the cut"),
}
VERDICT_QUANTITIES = {
    "status": Quantity(TEXT, "ok, review or failed"),
    "reason": Quantity(TEXT, "why the status is not ok"),
}
NOT_DESCRIBING = ("decision", "scale", "units", "volume_label", "base_x", "base_y", "base_z")
"""The columns of the metadata that steer the pipeline, and say nothing of an item."""
MEMBERSHIP_LEVELS = (0.99, 0.9, 0.8, 0.7, 0.6)
"""Items are counted whose top membership passes each of these."""
LEAST_JACCARD = 0.6
"""Below this, Hennig holds that a cluster has dissolved."""
