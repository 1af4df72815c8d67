"""Length units, and the refusal of sizes that cannot be right."""

import math
import re
from collections.abc import Iterable, Sequence

from neuromorph.errors import NeuromorphError

MICROMETRES = {"nm": 1e-3, "um": 1.0, "mm": 1e3, "m": 1e6}

Scale = float | Sequence[float]
"""µm per unit of a file: the same on all axes, or for X, Y and Z."""


def scale_of(scale: Scale | str | None, units: str | None = None) -> Scale:
    """A checked scale: from one factor or three, as numbers or as typed, or from a unit's name."""
    if scale is not None and units is not None:
        raise NeuromorphError("give a scale or units, not both")
    if units is not None:
        name = units.casefold().replace("μ", "u")
        if name not in MICROMETRES:
            raise NeuromorphError(f"unknown unit {units!r}; use one of {', '.join(MICROMETRES)}")
        return MICROMETRES[name]
    try:
        factors = _factors(1.0 if scale is None else scale)
    except (TypeError, ValueError):
        factors = []
    if len(factors) not in (1, 3) or not all(0 < factor < math.inf for factor in factors):
        raise NeuromorphError(
            f"the scale is {scale!r}. Give one positive number of µm, or three as X,Y,Z"
        )
    return factors[0] if len(set(factors)) == 1 else tuple(factors)


def check_size(what: str, size: float, plausible: tuple[float, float], scale: Scale) -> None:
    """Refuse a ``size`` in µm that is out of range, naming the unit that would put it in range.

    ``scale`` is what gave this size.
    """
    low, high = plausible
    if low <= size <= high:
        return
    factors = _factors(scale)
    fitting = [unit for unit, to in MICROMETRES.items() if low <= size / factors[0] * to <= high]
    remedy = "Give the file's scale in µm per unit"
    if fitting and len(factors) == 1:
        remedy = (
            f"The file is probably in {fitting[0]}: set the units to {fitting[0]}, "
            "or give its scale if it is in voxels"
        )
    raise NeuromorphError(
        f"wrong unit: at {','.join(f'{factor:g}' for factor in factors)} µm per unit {what} is "
        f"{size:.3g} µm, and {low:g} to {high:g} is plausible. {remedy}"
    )


def _factors(scale: Scale | str) -> list[float]:
    if not isinstance(scale, str):
        return [float(factor) for factor in (scale if isinstance(scale, Iterable) else [scale])]
    text = scale.strip(" ()[]").replace("_", "?")
    # Two commas part three numbers. Any other number of them are decimal marks.
    is_list = text.count(",") == 2 and not re.search(r"[;x×]|\d\s+\d", text, re.I)
    parts = text.split(",") if is_list else re.split(r",?[\s;x×]+", text, flags=re.I)
    return [float(part.replace(",", ".")) for part in parts]
