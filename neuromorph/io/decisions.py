"""The file of decisions: a table to which rows are only ever added."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any

from neuromorph.decision import KINDS, Decision, Point
from neuromorph.errors import NeuromorphError
from neuromorph.io.files import naming, stamp_of
from neuromorph.io.numbers import MISSING, numbers_if_all_are
from neuromorph.io.tables import read_log, write_csv
from neuromorph.spine.columns import CLASSES
from neuromorph.verdict import STANDING_AFTER

_COLUMNS = [field.name for field in fields(Decision)]
_POINTS = ("base", "tip")
_ONLY_FOR = {"shape_class": "spine", "base": "spine", "tip": "spine", "cut": "soma"}
_SIGNATURE_NUMBERS = 6


def read_decisions(path: Path) -> Sequence[Decision]:
    """Oldest first. There are none if there is no file."""
    return _read(path, stamp) if (stamp := stamp_of(path)) else ()


def write_decisions(path: Path, decisions: Sequence[Decision]) -> None:
    """Replace the file in one step, once the new one is on the disk. Hold its lock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.tmp")
    try:
        write_csv(unfinished, map(_as_row, decisions), _COLUMNS)
        with unfinished.open("r+b") as file:
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def check_decision(made: Decision) -> None:
    """Refuse words that mean nothing, or nothing for that kind of item."""
    choices = {"kind": KINDS, "decision": ("", *STANDING_AFTER), "shape_class": ("", *CLASSES)}
    for name, allowed in choices.items():
        if (word := getattr(made, name)) not in allowed:
            raise NeuromorphError(
                f"the {name} of {made.id} is {word!r}. Use {', '.join(filter(None, allowed))}"
            )
    for name, kind in _ONLY_FOR.items():
        if getattr(made, name) and made.kind != kind:
            raise NeuromorphError(f"{made.id} is a {made.kind}, and only a {kind} has a {name}")
    if made.decision == "strike" and made.kind != "spine":
        raise NeuromorphError(f"only a spine can be struck out. Exclude {made.id}")
    if made.cut and not re.fullmatch(r"[\w-][\w. -]*", made.cut):
        raise NeuromorphError(f"the cut of {made.id} must be the name of a file, with no folder")


def point_of(text: str) -> Point:
    """X, Y and Z, as typed."""
    x, y, z = _numbers(text, 3)
    return x, y, z


@lru_cache(maxsize=2)
def _read(path: Path, _stamp: tuple[int, ...]) -> Sequence[Decision]:
    table = read_log(path)
    with naming(path):
        if missing := [name for name in ("kind", "decision") if name not in table.text]:
            raise NeuromorphError(f"it has no column {missing[0]}. Restore that heading")
        columns = {"id": table.ids, **table.text}
        rows = zip(*columns.values(), strict=True)
        return tuple(_from_row(dict(zip(columns, row, strict=True))) for row in rows)


def _from_row(row: Mapping[str, str]) -> Decision:
    """What stands in a column of the user's own goes to ``why``, so that it is not lost."""
    cells: dict[str, Any] = {"kind": ""}
    remarks = []
    for name, cell in row.items():
        if name != "id" and cell.lower() in MISSING:
            continue
        if name not in _COLUMNS:
            remarks.append(f"{name}: {cell}")
        elif name in _POINTS:
            cells[name] = point_of(cell)
        elif name == "geometry":
            cells[name] = " ".join(f"{n:.5f}" for n in _numbers(cell, _SIGNATURE_NUMBERS))
        else:
            cells[name] = cell.lower() if name in ("kind", "decision", "shape_class") else cell
    cells["why"] = "; ".join(filter(None, [cells.get("why"), *remarks]))
    check_decision(made := Decision(**cells))
    return made


def _as_row(made: Decision) -> dict[str, object]:
    points = {name: " ".join(map(repr, getattr(made, name) or ())) for name in _POINTS}
    return vars(made) | points


def _numbers(text: str, count: int) -> list[float]:
    """Commas part the numbers only if nothing else does."""
    parts = re.split(r",?[\s;]+" if re.search(r"[\s;]", text.strip()) else ",", text.strip())
    numbers = numbers_if_all_are(parts)
    if numbers is None or len(numbers) != count or not all(abs(n) < 1e9 for n in numbers):
        raise NeuromorphError(f"{text!r} should be {count} numbers. Correct it")
    return list(numbers.tolist())
