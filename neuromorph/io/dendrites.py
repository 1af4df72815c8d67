"""Find spines' files, by dendrite, and say what belongs to each dendrite."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.files import as_id
from neuromorph.io.listing import (
    SEVERAL_SUFFIXES,
    index_by_id,
    list_meshes,
    mesh_id,
    mesh_suffix,
)
from neuromorph.io.tables import Table

BASE_COLUMNS = ("base_x", "base_y", "base_z")


@dataclass
class Dendrite:
    """A file for each of its ``spines``, by name and in order, or one ``file`` for all."""

    spines: dict[str, Path] = field(default_factory=dict)
    file: Path | None = None
    unusable: dict[str, str] = field(default_factory=dict)
    insertion_points: Path | None = None
    surface: Path | None = None


@dataclass
class Dendrites:
    """Those ``found``, those that cannot be used with the reason, and files of no use."""

    found: dict[str, Dendrite] = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict)
    unknown: list[Path] = field(default_factory=list)
    attached: list[str] = field(default_factory=list)
    """The names of the attached folders that hold any mesh."""

    def attach(self, insertion_points: Path | None, surfaces: Path | None) -> None:
        """Give each dendrite the files of its name in these folders."""
        for folder, part in ((insertion_points, "insertion_points"), (surfaces, "surface")):
            if folder:
                listing = list_meshes(folder)
                if listing.files:
                    self.attached.append(folder.name.lower())
                self.unknown += listing.unknown
                self.unknown += [p for name, p in listing.files.items() if name not in self.found]
                self.unusable |= {
                    n: why for n, why in listing.unusable.items() if self.found.pop(n, None)
                }
                for name in listing.files.keys() & self.found.keys():
                    setattr(self.found[name], part, listing.files[name])


def find_dendrites(
    paths: Iterable[Path],
    is_one_spine: Callable[[Path], bool] = lambda _: False,
    skip: Container[Path] = (),
) -> Dendrites:
    """Each path is a dendrite's folder, a file of its spines, or one spine of its folder's."""
    result = Dendrites()
    named: dict[Path, str] = {}
    singles = defaultdict(list)
    for path in paths:
        if path.is_dir():
            named[path] = as_id(path.name)
        elif not path.exists():
            result.unknown.append(path)
        elif is_one_spine(path):
            singles[path.parent].append(path)
        elif mesh_suffix(path) in SEVERAL_SUFFIXES:
            named[path] = mesh_id(path)
        else:
            result.unknown.append(path)
    singles = defaultdict(list, {folder: s for folder, s in singles.items() if folder not in named})
    named |= {folder: as_id(folder.name) for folder in singles}
    listing = index_by_id((name, path) for path, name in named.items())
    result.unusable = listing.unusable
    for name, path in listing.files.items():
        if not path.is_dir() and path not in singles:
            result.found[name] = Dendrite(file=path)
            continue
        own = (
            index_by_id((mesh_id(p), p) for p in singles[path])
            if path in singles
            else list_meshes(path, skip)
        )
        result.unknown += own.unknown
        if own.files or own.unusable:
            result.found[name] = Dendrite(own.files, unusable=own.unusable)
    return result


def base_points(table: Table) -> dict[str, list[float]]:
    """The bases that a table gives, by spine."""
    axes = [table.numbers_by_id(column) for column in BASE_COLUMNS]
    given = {item for axis in axes for item in axis}
    if partial := sorted(item for item in given if not all(item in axis for axis in axes)):
        raise NeuromorphError(
            f"the base of {some_of(partial)} lacks a coordinate. Give all of "
            f"{', '.join(BASE_COLUMNS)}, or none"
        )
    return {item: [axis[item] for axis in axes] for item in axes[0]}


def by_dendrite(values: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Values by ``dendrite/spine``, grouped. A dendrite that has none gets an empty group."""
    grouped: dict[str, dict[str, Any]] = defaultdict(dict)
    for item, value in values.items():
        dendrite, _, spine = item.partition("/")
        grouped[dendrite][spine] = value
    return grouped
