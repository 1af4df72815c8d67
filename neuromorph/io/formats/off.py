"""Geomview's OFF."""

import re

import numpy as np

from neuromorph.errors import NeuromorphError
from neuromorph.io.formats.text import plain, ragged, read_lines
from neuromorph.io.limits import check_face_count
from neuromorph.io.surfaces import Contents, from_polygons, truncated

_HEADER = re.compile(rb"\s*(?:ST|C|N){0,3}(?P<space>4?n?)OFF(?P<binary>\s+BINARY)?", re.I)
_OWN_LINES = "the faces are not one to a line. Export it again"
_COUNTS = re.compile(rb"\s*(\d+)\s+(\d+)(?:[ \t]+\d+|\s+\d+(?=[ \t]*\n))?")


def read_off(text: bytes) -> Contents:
    """Colours, normals and texture coordinates after a vertex or a face are passed over."""
    text = plain(text)
    header = _HEADER.match(text)
    if header and (header["space"] or header["binary"]):
        kind = header[0].strip().decode()
        raise NeuromorphError(f"it is {kind}, which is not read. Export it as plain OFF")
    counts = _COUNTS.match(text, header.end() if header else 0)
    if not counts:
        raise NeuromorphError("it does not start as a .off file does. Export it again")
    vertex_count, face_count = int(counts[1]), int(counts[2])
    check_face_count(face_count)
    lines = read_lines(text[counts.end() :])
    values, starts = lines.values, lines.starts
    if len(values) < 3 * vertex_count:
        raise truncated(f"it lacks some of its {vertex_count:,} vertices")
    # Bare triangles may be parted into lines in any way.
    if len(values) == 3 * vertex_count + 4 * face_count:
        rows = values[3 * vertex_count :].reshape(-1, 4)
        if face_count and (rows[:, 0] == 3).all():
            vertices = values[: 3 * vertex_count].reshape(-1, 3)
            return Contents([from_polygons(vertices, rows[:, 1:].ravel(), np.full(face_count, 3))])
    widths = lines.counts[:vertex_count]
    # Plain OFF may also run its coordinates on, any number to a line.
    first = int(np.searchsorted(starts, 3 * vertex_count))
    runs_on = len(starts) - first == face_count and first != vertex_count
    if runs_on or len(widths) < vertex_count or (widths < 3).any():
        if 3 * vertex_count not in (*starts[first : first + 1], len(values)):
            raise NeuromorphError(f"a vertex has fewer than three numbers, or {_OWN_LINES}")
        vertices = values[: 3 * vertex_count].reshape(-1, 3)
    else:
        first = vertex_count
        vertices = values[starts[:vertex_count, None] + np.arange(3)]
    starts, widths = starts[first : first + face_count], lines.counts[first : first + face_count]
    sizes = np.nan_to_num(values[starts]).clip(-1, len(values)).astype(np.int64)
    is_short = (sizes >= widths) | (sizes < 0)
    if len(starts) < face_count or (is_short[-1:].any() and not text.endswith(b"\n")):
        raise truncated(f"it has {(~is_short).sum():,} of its {face_count:,} faces")
    if is_short.any():
        raise NeuromorphError(f"a face has fewer corners than it says, or {_OWN_LINES}")
    return Contents([from_polygons(vertices, values[ragged(starts + 1, sizes)], sizes)])
