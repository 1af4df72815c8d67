"""Wavefront OBJ."""

import re
from collections import Counter

import numpy as np

from neuromorph.arrays import Ints, Mask
from neuromorph.errors import NeuromorphError
from neuromorph.io.formats.text import Lines, chunks, plain, read_lines
from neuromorph.io.surfaces import Contents, from_polygons, truncated

_NAMING = re.compile(rb"[\r\n][ \t]*([og])[ \t]+(\S[^\r\n]*)")
_UNREAD_SOLIDS = {b"surf": "free-form surface", b"call": "included file"}
_UNREAD_MARKS = {b"l": "line", b"p": "point", b"curv": "curve"}


def read_obj(text: bytes) -> Contents:
    """Its objects are those of its ``o`` lines or, without several, of its ``g`` lines."""
    if text.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise NeuromorphError("it is UTF-16 text, which is not read. Save it as ASCII or UTF-8")
    if b"#" in text:  # In a name such as Spine#2, it starts no comment.
        text = _NAMING.sub(lambda line: re.sub(rb"#(?=\w)", b"_", line[0]), b"\n" + text)
        text = text.removeprefix(b"\n")
    text = plain(text)
    if b"\\" in text:  # It continues a line, but a name may end in one too.
        text = re.sub(rb"(?<=[\d\s])\\[ \t]*\n", b" ", text)
    reader = _Reader(is_cut_short=not text.endswith(b"\n"))
    for chunk in chunks(text):
        reader.add(chunk)
    return reader.contents()


def names_several_objects(text: bytes) -> bool:
    """A quick look, without reading any number."""
    lines = _NAMING.findall(b"\n" + text)
    objects = [name for keyword, name in lines if keyword == b"o"]
    return len(objects) > 1 or len({name for keyword, name in lines if keyword == b"g"}) > 1


class _Reader:
    def __init__(self, is_cut_short: bool) -> None:
        self._is_cut_short = is_cut_short
        self._vertices = [np.empty((0, 3))]
        self._corners = [np.empty(0)]
        self._sizes: list[Ints] = [np.empty(0, np.int64)]
        self._vertex_count = 0
        self._face_count = 0
        self._starts: dict[bytes, list[tuple[int, str]]] = {b"o": [], b"g": []}
        self._keywords: Counter[bytes] = Counter()

    def add(self, chunk: bytes) -> None:
        if chunk[:1] in b" \t" or b"\n " in chunk or b"\n\t" in chunk:
            chunk = re.sub(rb"(?m)^[ \t]+", b"", chunk)
        characters = np.frombuffer(chunk + b"\n", np.uint8)
        ends = np.flatnonzero(characters[:-1] == ord("\n")) + 1
        starts = np.append(0, ends[:-1])
        first, is_alone = characters[starts], characters[starts + 1] <= ord(" ")
        is_vertex = (first == ord("v")) & is_alone
        is_face = (first == ord("f")) & is_alone

        def text_of(lines: Mask) -> bytes:
            kept = np.repeat(lines, ends - starts)
            kept[starts] = False
            return characters[:-1][kept].tobytes()

        vertices = self._whole(read_lines(text_of(is_vertex)), is_vertex, "vertex")
        faces = self._whole(read_lines(re.sub(rb"/\S*", b"", text_of(is_face))), is_face, "face")
        self._vertices.append(vertices.values[vertices.starts[:, None] + np.arange(3)])
        # A negative index counts back from the vertices that came before its own line.
        before = np.repeat(self._vertex_count + np.cumsum(is_vertex)[is_face], faces.counts)
        self._corners.append(np.where(faces.values < 0, faces.values + before, faces.values - 1))
        self._sizes.append(faces.counts)

        faces_before = self._face_count + np.cumsum(is_face)
        for line in np.flatnonzero(~is_face & ~np.isin(first, list(b"v\n"))):
            keyword, *name = chunk[starts[line] : ends[line]].split(None, 1) or [b""]
            self._keywords[keyword] += 1
            if keyword in self._starts:
                label = b"".join(name).strip().decode(errors="backslashreplace")
                self._starts[keyword].append((faces_before[line], label))
        self._vertex_count += len(vertices.counts)
        self._face_count += len(faces.counts)

    def contents(self) -> Contents:
        objects, groups = self._starts[b"o"], self._starts[b"g"]
        by_group = len(objects) < 2 and len({name for _, name in groups}) > len(objects)
        starts = [(0, ""), *(groups if by_group else objects)]
        # A group may be taken up again; an object may not, whatever its name.
        keys = [(0 if by_group else line, name) for line, (_, name) in enumerate(starts)]
        number_of = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        lengths = np.diff([start for start, _ in starts], append=self._face_count)
        owners: Ints = np.repeat([number_of[key] for key in keys], lengths)
        vertices = np.concatenate(self._vertices)
        corners, sizes = np.concatenate(self._corners), np.concatenate(self._sizes)
        if len(number_of) == 1 or not len(sizes):
            parts = {(0, ""): from_polygons(vertices, corners, sizes, first_index=1)}
        else:
            order = np.argsort(owners, kind="stable")
            by_corner = corners[np.argsort(np.repeat(owners, sizes), kind="stable")]
            own_sizes = np.split(sizes[order], np.cumsum(np.bincount(owners))[:-1])
            own_corners = np.split(by_corner, np.cumsum([s.sum() for s in own_sizes])[:-1])
            parts = {
                key: from_polygons(vertices, own, each, first_index=1)
                for key, own, each in zip(number_of, own_corners, own_sizes, strict=False)
                if len(each)
            }
        solids, marks = (
            [
                f"{self._keywords[word]} {what}"
                for word, what in kinds.items()
                if self._keywords[word]
            ]
            for kinds in (_UNREAD_SOLIDS, _UNREAD_MARKS)
        )
        return Contents(list(parts.values()), solids, marks, [name for _, name in parts])

    def _whole(self, lines: Lines, chosen: Mask, what: str) -> Lines:
        is_short = np.append(lines.counts < 3, np.ones(chosen.sum() - len(lines.counts), bool))
        if is_short.any():
            if self._is_cut_short and not is_short[:-1].any():
                raise truncated(f"it ends within a {what}")
            raise NeuromorphError(f"a {what} has fewer than three numbers. Export it again")
        return lines
