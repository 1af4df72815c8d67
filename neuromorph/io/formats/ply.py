"""Stanford PLY."""

import re
import struct
from dataclasses import dataclass, field

import numpy as np

from neuromorph.arrays import Ints
from neuromorph.errors import NeuromorphError
from neuromorph.io.formats.text import plain, ragged, read_lines
from neuromorph.io.limits import check_face_count
from neuromorph.io.surfaces import Contents, from_polygons, truncated

_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {
    **dict(zip(("char", "uchar", "short", "ushort", "int", "uint"), "bBhHiI", strict=True)),
    **dict(zip(("int8", "uint8", "int16", "uint16", "int32", "uint32"), "bBhHiI", strict=True)),
    **dict(zip(("float", "double", "float32", "float64"), "fdfd", strict=True)),
    "int64": "q",
    "uint64": "Q",
}
_END = re.compile(rb"(?<=[\r\n])end_header[ \t]*(\r\n|\n|\r)")
_SIZES = "{} sizes"

Columns = dict[str, np.ndarray]
"""By property. A list has its values end to end, and a column of their sizes."""


@dataclass(frozen=True)
class _Property:
    name: str
    code: str
    size_code: str = ""
    """The type of a list's size."""


@dataclass(frozen=True)
class _Element:
    name: str
    count: int
    properties: list[_Property] = field(default_factory=list)


def read_ply(content: bytes) -> Contents:
    """The file's one surface."""
    elements = read_elements(content)
    if len(elements.get("tristrips", {}).get("vertex_indices", ())):
        raise NeuromorphError("it holds tristrips, which are not read. Export it as faces")
    points, faces = elements.get("vertex", {}), elements.get("face", {})
    if not points.keys() >= set("xyz"):
        raise NeuromorphError("it has no vertices with x, y and z. Export the surface again")
    name = next((n for n in ("vertex_indices", "vertex_index") if _SIZES.format(n) in faces), "")
    if faces and not name:
        raise NeuromorphError("its faces have no list vertex_indices. Export the surface again")
    none = np.empty(0, np.int64)
    vertices = np.column_stack([points[axis] for axis in "xyz"]).astype(float)
    sizes = faces.get(_SIZES.format(name), none)
    return Contents([from_polygons(vertices, faces.get(name, none), sizes)])


def read_elements(content: bytes) -> dict[str, Columns]:
    """Every element that the header declares. Bytes after a binary file's last are padding."""
    end = _END.search(content)
    if not end:
        raise truncated("it ends within its header")
    form, elements = _read_header(content[: end.start()].decode("latin-1"))
    body: bytes | memoryview = memoryview(content)[end.end() :]
    if form == "ascii":  # As a binary file in which everything is a double.
        body = read_lines(plain(bytes(body).rstrip(b"\0\x1a"))).values.tobytes()
    found, offset = {}, 0
    for element in elements:
        if element.name == "face":
            check_face_count(element.count)
        found[element.name], offset = _read_element(element, body, offset, _BYTE_ORDERS[form])
    if form == "ascii" and offset < len(body):
        raise NeuromorphError("it holds more numbers than its header declares. Export it again")
    return found


def _read_header(header: str) -> tuple[str, list[_Element]]:
    form = ""
    elements: list[_Element] = []
    for line in re.split("[\r\n]+", header)[1:]:
        types = dict.fromkeys(_TYPES, "d") if form == "ascii" else _TYPES
        match line.split():
            case ["format", name, _] if name in _BYTE_ORDERS:
                form = name
            case ["element", name, count] if form and count.isascii() and count.isdigit():
                elements.append(_Element(name, int(count)))
            case ["property", "list", size, kind, name] if elements and {size, kind} <= set(types):
                elements[-1].properties.append(_Property(name, types[kind], types[size]))
            case ["property", kind, name] if elements and kind in types:
                elements[-1].properties.append(_Property(name, types[kind]))
            case ["format" | "element" | "property", *_]:
                raise NeuromorphError(
                    f"its header's line {line[:60]!r} is not PLY. Export it again"
                )
    if not form:
        raise NeuromorphError("its header names no format. Export it again")
    return form, elements


def _read_element(
    element: _Element, body: bytes | memoryview, offset: int, order: str
) -> tuple[Columns, int]:
    """Its columns, and where it ends. Nearly always each list is as long as in the first row."""
    if not element.count or not element.properties:
        return {name: np.empty(0, np.int64) for name in _names(element)}, offset
    sizes, _ = _walk(element, body, offset, order, 1)
    layout: list[tuple[str, str, tuple[int, ...]]] = []
    for number, each in enumerate(element.properties):
        if each.size_code:
            layout.append((f"size {number}", order + each.size_code, ()))
        layout.append((str(number), order + each.code, (int(sizes[number][1][0]),)))
    row = np.dtype(layout)
    end = offset + element.count * row.itemsize
    if end <= len(body):
        rows = np.frombuffer(body, row, element.count, offset)
        columns = dict(zip(_names(element), (rows[name] for name, *_ in layout), strict=False))
        lists = [_SIZES.format(each.name) for each in element.properties if each.size_code]
        if all((columns[name] == columns[name][0]).all() for name in lists):
            whole = {name: columns[name].astype(np.int64) for name in lists}
            return {name: column.ravel() for name, column in columns.items()} | whole, end
    if not any(each.size_code for each in element.properties):
        raise _cut_short(element)

    places, end = _walk(element, body, offset, order, element.count)
    columns = {}
    for each, (starts, counts) in zip(element.properties, places, strict=True):
        kind = np.dtype(order + each.code)
        columns[each.name] = np.frombuffer(body, np.uint8)[
            ragged(starts, counts * kind.itemsize)
        ].view(kind)
        if each.size_code:
            columns[_SIZES.format(each.name)] = counts
    return columns, end


def _walk(
    element: _Element, body: bytes | memoryview, offset: int, order: str, rows: int
) -> tuple[list[tuple[Ints, Ints]], int]:
    """For each property, where it starts in each of the first rows and how many values it has."""
    steps: list[tuple[struct.Struct, int, list[int], list[int]]] = [
        (struct.Struct(order + each.size_code), struct.calcsize(order + each.code), [], [])
        for each in element.properties
    ]
    try:
        for _ in range(rows):
            for size, width, starts, counts in steps:
                count = int(size.unpack_from(body, offset)[0]) if size.size else 1
                if count < 0:
                    raise ValueError
                starts.append(offset + size.size)
                counts.append(count)
                offset += size.size + count * width
                if offset > len(body):
                    raise struct.error
    except struct.error:
        raise _cut_short(element) from None
    except (ValueError, OverflowError):
        raise NeuromorphError(
            f"a {element.name} has a list of no valid size. Export it again"
        ) from None
    return [(np.array(starts), np.array(counts)) for _, _, starts, counts in steps], offset


def _names(element: _Element) -> list[str]:
    names = (
        [_SIZES.format(p.name), p.name] if p.size_code else [p.name] for p in element.properties
    )
    return [name for pair in names for name in pair]


def _cut_short(element: _Element) -> NeuromorphError:
    return truncated(f"it ends before the last of its {element.count:,} {element.name} rows")
