"""STL, binary or text."""

import re

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError
from neuromorph.io.formats.text import read_lines
from neuromorph.io.limits import MAX_FACES, check_face_count
from neuromorph.io.surfaces import Contents, Surface, truncated

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("colour", "<u2")])


def read_stl(content: bytes) -> Contents:
    """A binary file may begin with "solid" too, so its size and its bytes decide."""
    declared = int.from_bytes(content[80:_HEADER_BYTES], "little")
    facets, spare = divmod(len(content) - _HEADER_BYTES, _FACET.itemsize)
    is_text = re.match(rb"(\xef\xbb\xbf)?\s*solid", content, re.I) and b"\0" not in content[:1024]
    if is_text and (facets, spare) != (declared, 0):
        return _read_text(content)
    if facets < declared <= MAX_FACES:
        raise truncated(f"it has {max(facets, 0):,} of its {declared:,} faces")
    if facets != declared:
        raise NeuromorphError(
            "its size is not that of the STL file it claims to be. Export it again"
        )
    check_face_count(declared)
    return Contents([_loose(np.frombuffer(content, _FACET, declared, _HEADER_BYTES)["corners"])])


def _read_text(text: bytes) -> Contents:
    *solids, rest = re.split(rb"endsolid[^\r\n]*", text, flags=re.I)
    if not solids or re.search(rb"facet", rest, re.I):
        raise truncated("it ends within a solid")
    parts, names = [], []
    for solid in solids:
        name = re.search(rb"solid([^\r\n]*)", solid, re.I)
        corners = re.findall(
            rb"vertex\s+(\S+\s+\S+\s+\S+)", solid[name.end() if name else 0 :], re.I
        )
        if len(corners) % 3:
            raise NeuromorphError("a facet does not have three vertices. Export it again")
        parts.append(_loose(read_lines(b"\n".join(corners)).values))
        names.append(name[1].strip().decode(errors="backslashreplace") if name else "")
    return Contents(parts, names=names)


def _loose(corners: Floats) -> Surface:
    vertices = corners.reshape(-1, 3).astype(float)
    return vertices, np.arange(len(vertices)).reshape(-1, 3)
