"""Length units, and the refusal of sizes that cannot be right."""

import math

from neuromorph.errors import NeuromorphError

MICROMETRES = {"nm": 1e-3, "um": 1.0, "mm": 1e3, "m": 1e6}


def scale_of(scale: float | None, units: str | None) -> float:
    """µm per file unit, from either a factor or a unit's name."""
    if scale is not None and units is not None:
        raise NeuromorphError("give a scale or units, not both")
    if units is not None:
        name = units.casefold().replace("μ", "u")
        if name not in MICROMETRES:
            raise NeuromorphError(f"unknown unit {units!r}; use one of {', '.join(MICROMETRES)}")
        return MICROMETRES[name]
    if scale is not None and not 0 < scale < math.inf:
        raise NeuromorphError(f"the scale is {scale}; it must be a positive number of µm")
    return scale or 1.0


def check_size(what: str, size: float, plausible: tuple[float, float], scale: float) -> None:
    """Refuse a ``size`` in µm that is out of range, naming the unit that would put it in range.

    ``scale`` is the µm per file unit that gave this size.
    """
    low, high = plausible
    if low <= size <= high:
        return
    fitting = [unit for unit, factor in MICROMETRES.items() if low <= size / scale * factor <= high]
    remedy = (
        f"The file is probably in {fitting[0]}: set the units to {fitting[0]}, "
        "or give its scale if it is in voxels"
        if fitting
        else "Give the file's scale in µm per unit"
    )
    raise NeuromorphError(
        f"wrong unit: at {scale:g} µm per unit {what} is {size:.3g} µm, "
        f"and {low:g} to {high:g} is plausible. {remedy}"
    )
