"""The surfaces and the insertion points in a VRML file."""

import gzip
import re
import zlib
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

from neuromorph.arrays import Floats, Ints
from neuromorph.errors import NeuromorphError
from neuromorph.io.files import check_file, first_bytes
from neuromorph.io.limits import MAX_VRML_BYTES, check_face_count
from neuromorph.io.surfaces import Contents, from_polygons, truncated
from neuromorph.io.vrml.parser import Node, parse
from neuromorph.io.vrml.scene import Placed, walk

_NO_SURFACE = re.compile(r"\w*(LineSet|PointSet|MarkerSet|Curve|Text\d?)")


def read_shapes(path: Path) -> Contents:
    """Each face set, in order, with only the points that it uses."""
    placed = [piece for piece in walk(_read_tree(path)) if not piece.is_marker]
    surfaces = [piece for piece in placed if piece.node.kind == "IndexedFaceSet"]
    points_of, indices_of = cache(_points), cache(lambda node: node.numbers("coordIndex", True))
    triangles_in = cache(lambda node: len(indices_of(node)) - 3 * np.sum(indices_of(node) < 0))
    check_face_count(sum(max(triangles_in(piece.node), 0) for piece in surfaces))
    parts = [_surface(p, points_of(p.points), indices_of(p.node)) for p in surfaces]
    unread = Counter(piece.node.kind for piece in placed if piece.node.kind != "IndexedFaceSet")
    return Contents(
        [part for part in parts if len(part[1])],
        [f"{count} {kind}" for kind, count in unread.items() if not _NO_SURFACE.fullmatch(kind)],
        [f"{count} {kind}" for kind, count in unread.items() if _NO_SURFACE.fullmatch(kind)],
    )


def read_insertion_points(path: Path) -> Floats:
    """One point (n, 3) for each marker, or else for each block of coordinates, in order."""
    placed = walk(_read_tree(path))
    markers = [p for p in placed if p.is_marker and not _NO_SURFACE.fullmatch(p.node.kind)]
    if markers and any(marker.matrix[:3, 3].any() for marker in markers):
        points = [marker.matrix[:3, 3] for marker in markers]
    else:
        blocks = [(piece, _used_points(piece)) for piece in placed]
        points = [_moved(used.mean(axis=0), piece) for piece, used in blocks if len(used)]
    if not np.isfinite(points).all():
        raise NeuromorphError("an insertion point is NaN or infinite. Export the points again")
    return np.reshape(points, (-1, 3))


def _read_tree(path: Path) -> Node:
    check_file(path, MAX_VRML_BYTES)
    text = _gunzipped(path) if first_bytes(path, 2) == b"\x1f\x8b" else path.read_bytes()
    text = text.removeprefix(b"\xef\xbb\xbf")
    header = re.match(rb"\s*#\s*(VRML|Inventor|X3D)[^\r\n]*", text, re.I)
    if not header:
        raise NeuromorphError(
            "it is mislabelled: it has no VRML or Inventor header. Check its type"
        )
    if b"binary" in header[0].lower():
        raise NeuromorphError("it is binary Inventor, which is not read. Export it as ASCII")
    return parse(text)


def _gunzipped(path: Path) -> bytes:
    try:
        with gzip.open(path) as file:
            # Measure first: a small file can unpack to more than memory holds.
            if file.seek(MAX_VRML_BYTES + 1) > MAX_VRML_BYTES:
                raise NeuromorphError(
                    f"it unpacks past the limit of {MAX_VRML_BYTES / 1e6:,.0f} MB. "
                    "Split it or make it coarser"
                )
            file.seek(0)
            return file.read()
    except EOFError as error:
        raise truncated("its gzip stream does not end") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise NeuromorphError("it is a corrupt gzip file. Copy it again") from error


def _points(node: Node | None) -> Floats:
    values = node.numbers("point" if "point" in node.values else "vertex") if node else np.empty(0)
    if len(values) % 3:
        raise NeuromorphError("a list of points is not in threes. Export the file again")
    return values.reshape(-1, 3)


def _surface(piece: Placed, points: Floats, indices: Ints) -> tuple[Floats, Ints]:
    sizes = np.diff(np.flatnonzero(indices < 0), prepend=-1, append=len(indices)) - 1
    vertices, faces = from_polygons(points, _checked(indices, len(points)), sizes)
    vertices = _moved(vertices, piece) if len(faces) else np.empty((0, 3))
    mirrored = np.linalg.det(piece.matrix[:3, :3]) < 0
    return vertices, faces[:, ::-1] if piece.clockwise != mirrored else faces


def _used_points(piece: Placed) -> Floats:
    points = _points(piece.points)
    if "coordIndex" not in piece.node.values:
        return points
    return points[np.unique(_checked(piece.node.numbers("coordIndex", True), len(points)))]


def _checked(indices: Ints, point_count: int) -> Ints:
    """The indices, less the −1 that ends each polygon."""
    if len(bad := indices[(indices < -1) | (indices >= point_count)]):
        raise NeuromorphError(
            f"a face has the bad index {bad[0]}, with {point_count:,} points. Export the file again"
        )
    return indices[indices >= 0]


def _moved(points: Floats, piece: Placed) -> Floats:
    return points @ piece.matrix[:3, :3].T + piece.matrix[:3, 3]
