"""Read the measures and the factors of a study of groups."""

from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from neuromorph.errors import NeuromorphError, NotEnoughDataError, some_of
from neuromorph.io.factors import DENDRITE_IDS, dendrites_of, filled, read_factors, read_typed
from neuromorph.io.files import naming
from neuromorph.io.tables import Table, read_table
from neuromorph.parameters import GroupParameters
from neuromorph.pipeline.cohort_tables import (
    included_rows,
    left_out_notes,
    quantities_of,
    read_store,
    with_our_verdicts,
)
from neuromorph.pipeline.groups import Study
from neuromorph.quantity import NOT_DESCRIBING, column_key, flat_columns
from neuromorph.soma.columns import count_sections
from neuromorph.stats.factors import DISTANCE, NOT_FACTORS, Column, is_numeric
from neuromorph.stats.groups import Items
from neuromorph.stats.nesting import codes_of
from neuromorph.stats.study import measures_of, shared_within

_PLAIN_MEASURES = {
    "spine": (
        *("length", "head_diameter", "head_volume", "neck_diameter", "neck_length"),
        *("volume", "area", "shape_class"),
    ),
    "soma": (
        *("volume", "area", "feret_diameter", "min_diameter", "mean_radius", "aspect_ratio"),
        *("sphericity", "solidity", "ellipticity"),
    ),
}
_SOMA_EVIDENCE = ("made_up_share", "soma_diameter")  # They mark the table that `soma cut` writes.


def read_study(study: Study, parameters: GroupParameters) -> tuple[list[Items], list[str]]:
    """The included items; then their dendrites, if any has a density; and notes."""
    kind, path = study["kind"], study["table"]
    table = _read_measures(path, kind)
    kept = included_rows(table, study["decisions"])
    if not any(kept):
        raise NotEnoughDataError(f"no {kind} is ok or accepted, so there is nothing to compare")
    ids, values = _rows(table, kept)
    metadata, by_dendrite = study["metadata"], study["dendrite_metadata"]
    if kind == "spine" and metadata and not by_dendrite and _is_by_dendrite(metadata, ids):
        metadata, by_dendrite = None, metadata
    folders_are = "individual" if kind == "soma" else "dendrite"
    columns, notes = read_factors(ids, metadata, by_dendrite, folders_are=folders_are)
    if is_numeric(traced := values.get(DISTANCE, ())) and np.isfinite(traced).any():
        columns[DISTANCE] = filled(columns.get(DISTANCE), np.asarray(traced))
    # A table that is not ours may name each row's animal or dendrite itself.
    columns = {name: cells for name, cells in values.items() if name in NOT_FACTORS} | columns
    notes += left_out_notes(table, study["decisions"], kept, kind)
    quantities = flat_columns(quantities_of(kind, count_sections(values)))
    wanted = [column_key(name) for name in parameters.measures]
    names = [name for name in wanted if name != "density" or name in values]
    other_kind = flat_columns(quantities_of("spine" if kind == "soma" else "soma"))
    elsewhere = set(map(column_key, other_kind)) if study["shared"] else set()
    if lacking := [name for name in names if name not in values and name in elsewhere]:
        names = [name for name in names if name not in lacking]
        notes.append(f"`groups` names {some_of(lacking)}, which the {kind}s lack")
    with naming(path):
        names = names if wanted else _plain_measures(values, kind, [*quantities], columns)
        measures = measures_of(values, names, quantities)
    columns = {
        n: c for n, c in columns.items() if n not in (*names, "density", "spines", *NOT_DESCRIBING)
    }
    tables = [Items(kind, measures, columns)]
    if study["densities"] and (not wanted or "density" in wanted):
        tables.append(_dendrites(study["densities"], by_dendrite, tables[0]))
    if not (tables := [items for items in tables if items.measures]):
        raise NotEnoughDataError(
            f"{kind}s have no values of {some_of(wanted)}"
            if wanted
            else f"{path.name} has no plain measure, such as volume. Name another"
        )
    return tables, notes + [note for items in tables[:1] for note in _gaps(items)]


def _read_measures(path: Path, kind: str) -> Table:
    if path.is_dir():
        return read_store(path, kind)
    ours = [name for name in (*_PLAIN_MEASURES.get(kind, ()), "density") if name != "shape_class"]
    skipped = [
        name for name in flat_columns(quantities_of("spine")) if name.lower().startswith("b_r")
    ]
    return with_our_verdicts(read_typed(path, ("id",), ours, skipped), path, kind)


def _rows(table: Table, kept: Sequence[bool]) -> tuple[list[str], dict[str, Column]]:
    columns: dict[str, Column] = {n: list(compress(cells, kept)) for n, cells in table.text.items()}
    columns |= {name: numbers[np.array(kept, bool)] for name, numbers in table.numbers.items()}
    return list(compress(table.ids, kept)), columns


def _is_by_dendrite(metadata: Path, ids: Sequence[str]) -> bool:
    rows = set(read_table(metadata, (), DENDRITE_IDS, text=()).ids)
    return rows.isdisjoint(ids) and not rows.isdisjoint(dendrites_of(ids, {}) or ())


def _plain_measures(
    values: Mapping[str, Column], kind: str, ours: Sequence[str], factors: Mapping[str, Column]
) -> list[str]:
    """Our plain measures, and any column of numbers that is the user's own."""
    names = [name for name in _PLAIN_MEASURES[kind] if name in values]
    if kind == "soma" and values.keys() >= set(_SOMA_EVIDENCE):
        return names
    others = {*map(str.lower, ours), *factors, *NOT_FACTORS, "cluster", "probability"}
    names += [n for n, cells in values.items() if is_numeric(cells) and n.lower() not in others]
    return names or [name for name in ("V", "v") if name in values]


def _dendrites(path: Path, metadata: Path | None, spines: Items) -> Items:
    """A dendrite takes from its spines what they all share, and its own row does not give."""
    table = _read_measures(path, "dendrite")
    if "density" not in table.numbers:
        raise NeuromorphError(f"{path.name}: it has no column density. Give that of `spine find`")
    ids, values = _rows(table, included_rows(table, {}))
    given = read_factors(ids, metadata, ids_in=DENDRITE_IDS)[0]
    columns: dict[str, Column] = {}
    if owners := spines.labels.get("dendrite"):
        places = {name: place for place, name in enumerate(sorted(set(owners)))}
        rows, groups = [places.get(item, -1) for item in ids], codes_of(owners)
        for name, column in spines.columns.items():
            if (shared := shared_within(column, groups)) is not None and name != DISTANCE:
                gap = np.nan if is_numeric(shared) else ""
                cells = [shared[row] if row >= 0 else gap for row in rows]
                columns[name] = np.array(cells) if is_numeric(shared) else cells  # type: ignore[assignment]
    columns |= {name: cells for name, cells in given.items() if name in spines.columns}
    measures = measures_of(values, ["density"], quantities_of("dendrite")) if ids else []
    return Items("dendrite", measures, columns | {"dendrite": ids})


def _gaps(items: Items) -> list[str]:
    return [
        f"{gaps:,} {items.noun}s have no {name}, so those with a group are taken to share one"
        for name, labels in items.labels.items()
        if (gaps := labels.count(""))
    ]
