"""What a run did. Every sentence and table of the report is made from this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from neuromorph.parameters import Parameters
from neuromorph.verdict import Outcome

Row = Mapping[str, Any]


@dataclass(frozen=True)
class RunRecord:
    """By asset. One that was skipped or failed has no ``values``, ``items`` or ``tables``."""

    parameters: Parameters
    values: Mapping[str, Row] = field(default_factory=dict)
    items: Mapping[str, Mapping[str, Outcome]] = field(default_factory=dict)
    """As they stand after the decisions."""
    tables: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    """By asset and name, as in ``spine_groups/comparisons``."""
    not_run: Mapping[str, str] = field(default_factory=dict)
    """Why each of the others has no result."""
    decisions: Sequence[Row] = ()
    """Those that hold, with the columns of their file, and ``by_hand`` for what they set."""
    lapsed: Sequence[Row] = ()

    def rows(self, table: str) -> Sequence[Row]:
        """None, if its asset did not write it."""
        return self.tables.get(table, ())

    def made(self, asset: str) -> list[Row]:
        """The values of each item for which an asset has a result."""
        return [outcome.values for outcome in self.items.get(asset, {}).values() if outcome.values]

    def stability(self, kind: str) -> Sequence[Row]:
        """Each cluster's Jaccard index."""
        return self.rows(
            "soma_clusters/stability" if kind == "soma" else "spine_analyses/stability"
        )

    def has_own_table(self, kind: str) -> bool:
        """Whether the descriptors that are modelled were made elsewhere."""
        listing = "raw_meshes" if kind == "soma" else "raw_spines"
        return "descriptors" in self.values.get(listing, {}).get("files", {})

    def is_frozen(self, kind: str) -> bool:
        """Whether the clusters are those of an earlier fit, on which parameters have no effect."""
        return "frozen_on" in self.values.get(f"{kind}_clusters", {})
