"""A comparison of groups, in words. Its rows are those of ``comparisons.csv``."""

from collections import defaultdict
from collections.abc import Iterable
from math import floor, log10

from neuromorph.report.record import Row
from neuromorph.report.wording import count_of, plain_name, plain_number


def by_contrast(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """Under such names as "genotype, KO against WT"."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[f"{row['factor']}, {row['contrast']}"].append(row)
    return grouped


def effect_of(row: Row, coverage: str = "") -> str:
    """The estimate and its interval, with the digits to tell their ends apart."""
    numbers = [row[name] for name in ("estimate", "low", "high")]
    numbers = [number for number in numbers if plain_number(number)]
    if not numbers:
        return ""
    is_share = row["measure"].startswith("share_")
    if is_share:
        numbers = [100 * number for number in numbers]
    shown = list(map(plain_number, numbers))
    if len(numbers) == 3 and 0 < (width := numbers[2] - numbers[1]) < 0.2 * abs(numbers[0]):
        decimals = max(1 - floor(log10(width)), 0)
        shown = [f"{number:,.{decimals}f}".replace("-", "−") for number in numbers]
    if row["scale"] == "ratio":
        size = f"×{shown[0]}"
    else:
        unit = "points" if is_share else row["units"] or ""
        size = f"{'+' if numbers[0] > 0 else ''}{shown[0]} {unit}".strip()
    return f"{size} ({coverage}{shown[1]} to {shown[2]})" if len(shown) == 3 else size


def replicates_of(row: Row) -> str:
    """What the test rests on, such as "3 and 4 animals"."""
    noun = plain_name(row["replicate"])
    counts = row["replicates"], row["reference_replicates"]
    if not row["reference"] or (row["paired"] and counts[0] == counts[1]):
        return count_of(counts[0], noun)
    return f"{counts[0]:,} against {count_of(counts[1], noun)}"


def is_significant(row: Row) -> bool:
    """Of any table that has a ``verdict``."""
    return str(row["verdict"]).startswith("significant")
