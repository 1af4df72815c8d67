"""A dataset's results, joined for analysis."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, Literal

import numpy as np
import xarray as xr
from trimesh import Trimesh

from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import read_manifest
from neuromorph.decision import Kind
from neuromorph.dendrite.columns import DENDRITE_QUANTITIES
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.descriptor_store import STORE, as_dataset, described, open_store, table_of
from neuromorph.io.factors import DENDRITE_IDS, filled, read_factors
from neuromorph.io.ply import read_labelled_ply
from neuromorph.io.tables import EMPTY_TABLE, read_headings, read_table
from neuromorph.pipeline.cohort import ASSIGNMENTS
from neuromorph.pipeline.cohort_tables import (
    decisions_of,
    included_rows,
    quantities_of,
    read_descriptors,
    read_store,
    statuses_of,
)
from neuromorph.pipeline.decisions import given_decisions
from neuromorph.pipeline.raw import raw_table
from neuromorph.project import dataset_status
from neuromorph.quantity import DECISION_QUANTITIES, NOT_DESCRIBING, VERDICT_QUANTITIES, Quantity
from neuromorph.soma.columns import count_sections
from neuromorph.verdict import STANDING_AFTER

_JOINED = {
    "decision": DECISION_QUANTITIES["decision"],
    "included": Quantity("1", "whether it enters the models"),
    "cluster": Quantity("1", "its cluster at the chosen K, if it has one"),
}
_DENDRITE_QUANTITIES = VERDICT_QUANTITIES | {
    "spines": Quantity("1", "its spines"),
    "spines_ok": Quantity("1", "those of them that are ok or accepted, and not excluded"),
    "median_length": Quantity("µm", "median length of those"),
    "median_volume": Quantity("µm³", "median volume of those"),
}
_FOLDERS_ARE = {"soma": "individual", "spine": "dendrite"}
_OUR_NAMES = ("individual", "dendrite", "distance_to_soma")


def open_dataset(folder: str | Path = ".") -> "Results":
    """The results in a dataset's folder. Warns if a run would change them."""
    status = dataset_status(folder)
    if stale := [asset for asset in status.stale if asset != "report"]:
        message = f"{some_of(stale, 3)} are out of date. Run `neuromorph run`"
        warnings.warn(message, stacklevel=2)
    return Results(Dataset.open(folder))


class Results:
    """Each table has the dimension ``id``, and is read when it is first asked for."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    @cached_property
    def somas(self) -> xr.Dataset:
        """Descriptors, ``status``, ``decision``, ``included``, ``cluster`` and factors."""
        return self._cohort("soma", self._metadata("neurons"), None)

    @cached_property
    def spines(self) -> xr.Dataset:
        """The same, with each spine's ``dendrite`` and the factors that it takes from it."""
        return self._cohort("spine", self._metadata("spines"), self._metadata("dendrites"))

    @cached_property
    def dendrites(self) -> xr.Dataset:
        """Counts and medians; and for those that were searched, length and densities.

        One has the worst status of itself and its spines.
        """
        manifest = read_manifest(self._dataset, "spine_descriptors")
        records, decided = manifest.items, manifest.summary.decided
        rows = {}
        for item, standing in manifest.standings.items():
            verdict = replace(standing, verdict=records[item].outcome.verdict).overall("spines")
            rows[item] = {"id": item, **vars(verdict), "spines_ok": 0, **standing.values}
        quantities = _DENDRITE_QUANTITIES
        if (path := self._dataset.folder("dendrite_descriptors") / STORE).exists():
            quantities = DENDRITE_QUANTITIES | quantities
            for item, row in open_store(path).to_dataframe().to_dict("index").items():
                is_worse = row["status"] != "ok" and rows[item]["status"] != "failed"
                rows[item] |= {
                    n: v for n, v in row.items() if is_worse or n not in VERDICT_QUANTITIES
                }
        found = as_dataset(table_of(list(rows.values()), quantities), quantities)
        spines = self.spines.id.values[self.spines.included.values]
        included = {item.partition("/")[0] for item in spines} - {
            i for i in decided if decided[i] == "exclude"
        }
        if path.exists():  # One that was searched is included with its density.
            searched = read_store(path, "dendrite")
            included -= set(searched.ids)
            included |= set(compress(searched.ids, included_rows(searched, {})))
        # A manifest of an earlier release has the word "lapsed" among these.
        words = [decided[i] if decided.get(i) in STANDING_AFTER else "" for i in records]
        _join(found, decision=words, included=[item in included for item in records], cluster={})
        metadata = self._metadata("dendrites")
        _add_factors(
            found, read_factors(list(records), metadata, ids_in=DENDRITE_IDS)[0], [metadata]
        )
        return found

    def mesh(
        self, item: str, kind: Literal["soma", "neuron", "spines", "dendrite"] | None = None
    ) -> Trimesh:
        """In µm: a neuron's soma, a spine, or all the spines of a dendrite.

        Give the ``kind`` for the repaired neuron or the whole dendrite, or where ids are shared.
        """
        assets = {
            "soma": "somas",
            "neuron": "repaired_meshes",
            "spines": "repaired_spines",
            "dendrite": "found_spines",
        }
        if kind and kind not in assets:
            raise NeuromorphError(f"the kind is {kind!r}. Use one of {', '.join(assets)}")
        item = str(np.asarray(item).item())  # As it comes from .id, too.
        for asset in (assets[each] for each in ([kind] if kind else ["soma", "spines"])):
            name, _, spine = item.partition("/") if asset == "repaired_spines" else (item, "", "")
            if record := read_manifest(self._dataset, asset).items.get(name):
                break
        else:
            raise NeuromorphError(f"there is no mesh with the id {item!r}. Check it against .id")
        verdict = record.outcome.flagged.get(item, record.outcome.verdict)
        if verdict.status == "failed" or f"{name}.ply" not in record.outputs:
            raise NeuromorphError(f"{item} has no mesh, since it failed: {verdict.reason}")
        if spine:
            from neuromorph.io.spine_store import read_spine  # Slow to import.

            return read_spine(self._dataset.folder(asset), item).surface
        return read_labelled_ply(self._dataset.folder(asset) / f"{name}.ply")[0]

    def _cohort(self, kind: Kind, metadata: Path | None, dendrites: Path | None) -> xr.Dataset:
        """Of the table that is modelled, since the clusters are its."""
        ours = self._dataset.folder(f"{kind}_descriptors") / STORE
        path = raw_table(self._dataset.raw, f"{kind}_descriptors") or ours
        table = read_descriptors(path, kind) if path.exists() else table_of([], quantities_of(kind))
        table.text["status"] = list(statuses_of(table))
        found = as_dataset(table, quantities_of(kind, count_sections(table.numbers)))

        is_decided = path == ours and "decision" in table.text  # Not in a store of format 1.
        given = {} if is_decided else given_decisions(self._dataset, kind, metadata)
        chosen = {item: made.decision for item, made in given.items() if made.decision}
        assignments = self._dataset.folder(f"{kind}_clusters") / ASSIGNMENTS
        clusters = read_table(assignments, ["cluster"]) if assignments.exists() else EMPTY_TABLE
        _join(
            found,
            decision=decisions_of(table, chosen),
            included=included_rows(table, chosen),
            cluster=clusters.numbers_by_id("cluster"),
        )
        factors = read_factors(table.ids, metadata, dendrites, folders_are=_FOLDERS_ARE[kind])[0]
        _add_factors(found, factors, [dendrites, metadata])
        return found

    def _metadata(self, name: str) -> Path | None:
        return raw_table(self._dataset.raw, name)


def _join(
    found: xr.Dataset,
    decision: Sequence[str],
    included: Sequence[bool],
    cluster: Mapping[str, float],
) -> None:
    ids = found["id"].values
    columns = {
        "decision": np.array(decision, object),
        "included": np.array(included, bool),
        "cluster": np.array([cluster.get(item, np.nan) for item in ids], float),
    }
    for name, values in columns.items():
        found[name] = described("id", values, _JOINED[name])


def _add_factors(found: xr.Dataset, factors: Mapping[str, Any], tables: list[Path | None]) -> None:
    """Under their headings as typed. One that is a name of ours gets ``factor_`` before it."""
    headings: dict[str, str] = {}
    for path in filter(None, tables):
        headings |= read_headings(path, DENDRITE_IDS)
    for key, cells in factors.items():
        if key == "distance_to_soma" and key in found:
            found[key].values = filled(cells, found[key].values)
        elif key not in NOT_DESCRIBING:
            name = key if key in _OUR_NAMES else headings.get(key, key)
            values = cells if isinstance(cells, np.ndarray) else np.array(cells, object)
            found[f"factor_{name}" if name in found.variables else name] = ("id", values)
