"""Numbers, names and lists, as a reader expects them."""

from collections.abc import Iterable
from math import floor, isnan, log10
from numbers import Real

from neuromorph.quantity import TEXT

_NAMES = {
    "feret_diameter": "longest diameter",
    "min_diameter": "shortest diameter",
    "made_up_share": "share made up",
    "shape_class": "class",
    "base_source": "base from",
    "individual": "animal",
}
_SMALLEST_P = 1e-4


def plain_name(name: str) -> str:
    """A column's name in words."""
    if name.startswith("share_"):
        return f"{name.removeprefix('share_')} share"
    return _NAMES.get(name, name.replace("_", " "))


def heading(name: str, units: str | None = None) -> str:
    """The same as a heading, with its unit."""
    words = plain_name(name)
    words = words[:1].upper() + words[1:]
    return words if units in (None, "", TEXT, "1") else f"{words} ({units})"


def plain_number(value: object) -> str:
    """Three digits, or all of a whole number's. Text stays as it is."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, Real):
        return "" if value is None else str(value)
    if isnan(number := float(value)):
        return ""
    if not (number == 0 or 1e-6 < abs(number) < 1e9):
        return f"{number:.3g}".replace("-", "−")
    decimals = 0 if number.is_integer() else max(2 - floor(log10(abs(number))), 0)
    return f"{number:,.{decimals}f}".replace("-", "−")


def plain_p(p: float | None) -> str:
    """Two digits. None is ever zero, and a third is kept where two would round to 0.05."""
    if p is None or isnan(p):
        return ""
    if p < _SMALLEST_P:
        return f"< {_SMALLEST_P:g}"
    return f"{p:.3g}" if f"{p:.2g}" == "0.05" else f"{p:.2g}"


def p_clause(p: float) -> str:
    """As it is quoted in a sentence."""
    shown = plain_p(p)
    return f"corrected p {shown}" if shown.startswith("<") else f"corrected p = {shown}"


def count_of(count: int, noun: str) -> str:
    """Such as "1 spine" or "1,200 spines"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(words: Iterable[object]) -> str:
    """Such as "a, b and c"."""
    *first, last = map(str, words)
    return f"{', '.join(first)} and {last}" if first else last
