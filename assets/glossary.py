"""What the UI's columns and measures mean, and their units."""

from neuromorph.dataset.stage import Stage
from neuromorph.dendrite.columns import DENDRITE_MEASURES
from neuromorph.parameters import RayGraphParameters
from neuromorph.quantity import MEMBERSHIP_LEVELS, TEXT, Quantity, flat_columns
from neuromorph.soma.columns import soma_quantities
from neuromorph.spine.columns import SPINE_QUANTITIES

PICTURE_KEYS = {
    "soma_previews": "From the front and the side. Orange: measured surface of the soma. "
    "Blue: surface that was made up. Grey: the rest of the neuron.",
    "spine_previews": "Blue: ok. Orange: for review. Red: failed. Green: accepted. Pink: excluded. "
    "Dark grey: struck out. Found spines are numbered on their shaft; supplied ones stand on "
    "their bases, worst first.",
}

_MEANINGS = {
    TEXT: {
        "id": "the item's id",
        "first": "one of two cuts: ours, or a rater's",
        "second": "the cut that it is compared with",
        "both_closed": "whether neither needed a lid for its volume",
        "from": "the arc's parent",
        "to": "its child; _next is the following section",
        "cluster": "the cluster's number, from the smallest shapes up",
        "factor": "the column of the metadata",
        "verdict": "the conclusion, in words",
        "relabelled": "what was relabelled at random in the nested test",
        "measure": "what is compared",
        "level": "the factor's level, or per unit of a numeric factor",
        "reference": "the level that it is compared with",
        "replicate": "what the test counts as independent",
        "paired": "whether the factor varies within those",
        "rule": "conditions on the descriptors, in their own units",
    },
    "µm": {
        "basal_threshold": "shape diameter under which surface is basal dendrite",
        "apical_threshold": "shape diameter under which the rest is apical dendrite",
        "soma_diameter": "median shape diameter of the soma's wall",
        "rmse": "root mean square distance between the two cuts, in the worse direction",
        "mean_rmse": "mean RMSE of our cuts to the raters'",
        "worst_rmse": "the largest of those",
        "mean_rmse_between_raters": "mean RMSE of the raters' cuts to one another",
        "median_length": "median length of the spines that are ok",
    },
    "µm³": {"median_volume": "median volume of the items that are ok"},
    "µm⁻¹": {"median_density": "median density of spines on the dendrites that are ok"},
    "µm per unit": {"scale": "of the raw file"},
    "1": {
        "removed_share": "share of the neuron's surface that repair removed",
        "cropped": "whether only the soma's neighbourhood was repaired",
        "patched_share": "share of the soma's surface that closes holes",
        "left_out_share": "share of the soma-thick surface that lies outside the cut",
        "sensitivity": "share of the volume that a threshold 10% higher would take",
        "elongation": "length over the diameter of the enclosed ball",
        "convexity": "volume over that of the convex hull",
        "flat_share": "the largest share of the surface that lies in one outer plane",
        "groove_depth": "depth of the deepest groove all round the soma, over its radius",
        "roughness": "by what share the finest ripples raised the area, before any smoothing",
        "left_out": "items with no value, or past max_distance",
        "somas_found": "somas in the mesh",
        **{f"apical_{a}": f"{a} of the unit vector to the apical dendrite" for a in "xyz"},
        "volume_ratio": "volume of the first cut over that of the second",
        "strength": "share of the bootstrap searches that found the arc",
        "direction": "share of those in which it pointed this way",
        "probability": "the item's probability of being in that cluster",
        "poor_fit": "whether it is unlike the items that the frozen model was fitted on",
        "p_pooled": "p of the χ² test that takes all items as independent",
        "p_nested": "p of the test that respects nesting",
        "p_adjusted": "that p after correction; it gives the verdict",
        "cramers_v": "Cramér's V, less what chance alone gives",
        "v_low": "lower end of its interval",
        "v_high": "upper end of its interval",
        "estimate": "the effect: a ratio, or a difference in the measure's units",
        "low": "lower end of its interval",
        "high": "upper end of its interval",
        "p": "p of the test that respects nesting",
        "replicates": "independent units at that level",
        "reference_replicates": "those at the reference level",
        "contrast": "what is estimated, in words",
        "chi2": "the pooled χ² statistic",
        "df": "its degrees of freedom",
        "items": "somas or spines in the test",
        "units": "independent units that they are nested in; or a compared measure's unit",
        "rejected_draws": "impossible draws before this shape",
        "precision": "share of the unseen spines under the rule that are in its cluster",
        "recall": "share of the cluster's unseen spines that are under the rule",
        "cluster_precision": "precision of all the cluster's rules together",
        "cluster_recall": "their recall",
        "cluster_f1": "their F1",
        "spines": "number of spines",
        "spines_found": "spines found on it",
        "spines_ok": "spines that enter the results",
        "repaired": "spines that repair changed",
        **{f"above_{p}": f"spines whose top membership passes {p}" for p in MEMBERSHIP_LEVELS},
    },
}
_MOST_SECTIONS = RayGraphParameters.model_json_schema()["properties"]["sections"]["maximum"]
_SHARED = {
    name: Quantity(units, text) for units, by in _MEANINGS.items() for name, text in by.items()
}
_OF_SOMAS = flat_columns(SPINE_QUANTITIES) | flat_columns(soma_quantities(_MOST_SECTIONS)) | _SHARED
_OF_SPINES = _OF_SOMAS | flat_columns(SPINE_QUANTITIES)
_OF_KIND = {"soma": _OF_SOMAS, "spine": _OF_SPINES, "dendrite": _OF_SPINES | DENDRITE_MEASURES}


def kind_of(stage: Stage) -> str:
    """What a stage's numbers are of. The kinds have some names in common, such as ``length``."""
    return (
        "dendrite" if stage.group == "dendrites" else "spine" if "spine" in stage.name else "soma"
    )


def meaning_of(name: str, kind: str) -> Quantity | None:
    """Of a column or a measure."""
    return _OF_KIND[kind].get(name)


def with_unit(name: str, kind: str) -> str:
    """A column's or a measure's name, and its unit if it has one."""
    meaning = meaning_of(name, kind)
    return f"{name} ({meaning.units})" if meaning and meaning.units not in (TEXT, "1") else name
