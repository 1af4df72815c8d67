"""Each cluster in plain measures, with their units."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from neuromorph.arrays import Floats, Ints
from neuromorph.pipeline.cohort_tables import quantities_of
from neuromorph.soma.columns import columns_of, count_sections
from neuromorph.spine import columns as spine_columns

_PLAIN = {
    "soma": ("volume", "area", "feret_diameter", "aspect_ratio"),
    "spine": ("length", "volume", "head_diameter", "neck_diameter", "neck_length"),
}


@dataclass(frozen=True)
class ClusterMeasure:
    """Over those ``items`` of a cluster that have the measure."""

    cluster: int
    measure: str
    units: str
    items: int
    lower_quartile: float
    median: float
    upper_quartile: float


def describe_clusters(
    kind: str, table: Mapping[str, Floats], clusters: Ints
) -> list[ClusterMeasure]:
    """The quartiles of each plain measure in each cluster."""
    measures, found = _plain_measures(kind, table), []
    for cluster in np.unique(clusters).tolist():
        for (name, units), values in measures.items():
            if len(known := values[(clusters == cluster) & np.isfinite(values)]):
                quartiles = np.percentile(known, [25, 50, 75]).tolist()
                found.append(ClusterMeasure(cluster, name, units, len(known), *quartiles))
    return found


def _plain_measures(kind: str, table: Mapping[str, Floats]) -> dict[tuple[str, str], Floats]:
    """By name and unit. A table made elsewhere may have nothing but its rings."""
    quantities = quantities_of(kind)
    measured = {
        (name, quantities[name].units): table[name] for name in _PLAIN[kind] if name in table
    }
    if measured:
        return measured
    if kind == "soma":
        heights = np.array([table[name] for name in columns_of("height", count_sections(table))])
        widths = np.array([table[name] for name in columns_of("r_h", len(heights))])
        return {
            ("skeleton_length", "µm"): heights.sum(axis=0),
            ("widest_ring", "µm"): 2 * (widths * (heights[:-1] + heights[1:])).max(axis=0),
        }
    heights, major, minor = (
        np.array([table[column] for column in spine_columns.columns_of(name)])
        for name in ("h", "B_r", "B_R_minor")
    )
    diameters = 2 * np.sqrt(np.abs(major * minor))
    return {
        ("skeleton_length", "µm"): heights.sum(axis=0),
        ("volume", "µm³"): table["V"],
        ("widest_ring", "µm"): diameters.max(axis=0),
        ("first_ring", "µm"): diameters[0],
    }
