"""Text to a tree of nodes.

One grammar serves all three dialects, since a header may name any of them whatever the body is.
"""

import re
from dataclasses import dataclass, field

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError
from neuromorph.io.limits import MAX_VRML_NESTING, MAX_VRML_NODES

_TOKEN = re.compile(
    rb"""(?:[\s,]++|\#[^\r\n]*+)*+
    (?: (?P<number>[-+]?\.?\d[^\s,{}\[\]\#"]*+)
      | (?P<word>[^\s,{}\[\]\#"]++) (?P<opens>(?:\s++|\#[^\r\n]*+)*+\{)?
      | (?P<string>"(?:[^"\\]++|\\.)*+")
      | (?P<mark>[{}\[\]"])
      | (?P<end>\Z) )""",
    re.X | re.S,
)
_COMMENT = re.compile(rb"#[^\r\n]*")
_NUMBERS_AHEAD = re.compile(rb"(?:[\s,]++|\#[^\r\n]*+)*+(?:[-+.\d]|nan\b|inf\b)", re.I)
_NOT_FINITE = (b"nan", b"-nan", b"inf", b"-inf")
_CHUNK_BYTES = 1 << 24


@dataclass(eq=False)
class Node:
    """A node's ``kind``, without any VRML prefix, and its DEF ``name``."""

    kind: str
    name: str = ""
    values: dict[str, list[bytes | memoryview]] = field(default_factory=dict)
    """Each field's text, unparsed: most of a file is normals and colours that nobody reads."""
    children: list[tuple[str, "Node"]] = field(default_factory=list)
    """With the field that holds each, which in VRML 1.0 and Inventor is empty."""
    depth: int = 1
    size: int = 1
    """Nodes in and under it, with each USE counted anew."""

    def child(self, name: str) -> "Node | None":
        """The node in a field."""
        return next((child for slot, child in self.children if slot == name), None)

    def word(self, name: str) -> str:
        """A field's first value, in upper case."""
        return bytes((self.values.get(name) or [b""])[0][:64]).decode("latin-1").upper()

    def numbers(self, name: str, whole: bool = False) -> np.ndarray:
        """A field's numbers; integers if ``whole``."""
        kind = np.int64 if whole else np.float64
        try:
            parts = [_parsed(text, kind) for text in self.values.get(name, ())]
        except (ValueError, OverflowError) as error:
            raise NeuromorphError(
                f"the {name} of a {self.kind} holds something other than "
                f"{'indices' if whole else 'numbers'}. Export the file again"
            ) from error
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, kind), *parts])


def parse(text: bytes) -> Node:
    """The file's nodes, as the children of one root."""
    return _Parser(text).root()


class _Parser:
    def __init__(self, text: bytes) -> None:
        self._text, self._position = text, 0
        self._named: dict[str, Node] = {}
        self._prototypes: dict[str, Node] = {}
        self._count = 0

    def root(self) -> Node:
        return self._body(Node("Root"), None, 0)

    def _body(self, node: Node, closer: bytes | None, depth: int) -> Node:
        """Read fields and children up to the ``closer``."""
        waiting = ""  # A field that has no value yet.
        last = ""
        while True:
            kind, token = self._next()
            if kind == "end" if closer is None else token == closer and kind == "mark":
                return node
            if kind == "node" or token in (b"DEF", b"USE"):
                self._adopt(node, waiting, self._node(kind, token, depth))
            elif token in (b"PROTO", b"EXTERNPROTO"):
                self._prototype(token, depth)
            elif token == b"[":
                self._list(node, waiting, depth)
            elif kind in ("mark", "end"):
                raise self._unexpected(token)
            elif kind == "word" and token.lower() not in _NOT_FINITE and not _is_constant(token):
                waiting = last = token.decode("latin-1")
                continue
            else:
                node.values.setdefault(last, []).append(token)
            waiting = ""

    def _node(self, kind: str, token: bytes, depth: int) -> Node:
        if token == b"USE":
            name = self._name()
            if name not in self._named:
                raise self._error(f"USE {name} names nothing defined before it")
            return self._named[name]
        name = ""
        if token == b"DEF":
            name = self._name()
            kind, token = self._next()
            if kind != "node":
                raise self._unexpected(token)
        self._count += 1
        self._check_limits(depth + 1, self._count)
        typed = token.decode("latin-1")
        node = self._body(Node(typed.removeprefix("VRML"), name), b"}", depth + 1)
        if prototype := self._prototypes.get(typed):
            node = Node("Prototype", typed)
            self._adopt(node, "", prototype)
        if name:  # Only now, so that a node cannot contain itself.
            self._named[name] = node
        return node

    def _list(self, node: Node, name: str, depth: int) -> None:
        if _NUMBERS_AHEAD.match(self._text, self._position):
            node.values[name] = [memoryview(self._text)[self._position : self._end_of_numbers()]]
            return
        self._check_limits(depth + 1, 0)
        node.values.setdefault(name, [])
        for _, child in self._body(Node("List"), b"]", depth + 1).children:
            self._adopt(node, name, child)

    def _end_of_numbers(self) -> int:
        """Jump to the closing bracket, without looking at each number."""
        while (end := self._text.find(b"]", self._position)) >= 0:
            line = max(self._text.rfind(mark, self._position, end) for mark in (b"\n", b"\r"))
            comment = _COMMENT.search(self._text, max(line, self._position), end)
            if not comment:
                self._position = end + 1
                return end
            self._position = (_COMMENT.match(self._text, comment.start()) or comment).end()
        self._position = len(self._text)
        raise self._unexpected(b"")

    def _prototype(self, keyword: bytes, depth: int) -> None:
        name, definition = self._name(), Node("Group" if keyword == b"PROTO" else "Inline")
        self._check_limits(depth + 1, 0)
        for opener, closer in [(b"[", b"]"), (b"{", b"}")][: 1 + (keyword == b"PROTO")]:
            if (token := self._next()[1]) != opener:
                raise self._unexpected(token)
            self._body(definition, closer, depth + 1)
        self._prototypes[name] = definition

    def _adopt(self, parent: Node, slot: str, child: Node) -> None:
        parent.children.append((slot, child))
        parent.size += child.size
        parent.depth = max(parent.depth, child.depth + 1)
        self._check_limits(parent.depth, parent.size)

    def _name(self) -> str:
        kind, token = self._next()
        if kind not in ("word", "number", "string"):
            raise self._unexpected(token)
        return token.decode("utf-8", "replace")

    def _next(self) -> tuple[str, bytes]:
        match = _TOKEN.match(self._text, self._position)
        assert match and match.lastgroup, "every byte starts some token"
        self._position = match.end()
        if match.lastgroup == "opens":
            return "node", match["word"]
        return match.lastgroup, match[match.lastgroup]

    def _check_limits(self, depth: int, size: int) -> None:
        if depth > MAX_VRML_NESTING:
            raise self._error(f"nesting passes the limit of {MAX_VRML_NESTING} levels")
        if size > MAX_VRML_NODES:
            raise self._error(
                f"with each USE expanded it passes the limit of {MAX_VRML_NODES:,} nodes"
            )

    def _unexpected(self, token: bytes) -> NeuromorphError:
        if not token:
            return NeuromorphError(
                "it is truncated: it ends inside a node. Copy or export it again"
            )
        return self._error(f"unexpected {token[:30].decode('latin-1')!r}")

    def _error(self, cause: str) -> NeuromorphError:
        line = 1 + self._text.count(b"\n", 0, self._position)
        return NeuromorphError(f"line {line}: {cause}. Export the file again, as plain meshes")


def _is_constant(word: bytes) -> bool:
    """TRUE, NULL, CLOCKWISE and the like. No field's name is in capitals."""
    return word.isupper() or word in (b"true", b"false")


def _parsed(text: bytes | memoryview, kind: type[np.number]) -> Floats:
    """In chunks of whole lines, so that a large field is never copied whole."""
    parts, rest = [], b""
    for start in range(0, len(text), _CHUNK_BYTES):
        chunk, rest = rest + bytes(text[start : start + _CHUNK_BYTES]), b""
        if start + _CHUNK_BYTES < len(text):
            chunk, _, rest = chunk.rpartition(b"\n" if b"\n" in chunk or b"#" in chunk else b" ")
        chunk = (_COMMENT.sub(b"", chunk) if b"#" in chunk else chunk).replace(b",", b" ")
        if chunk and not chunk.isspace():
            parts.append(np.fromstring(chunk, kind, sep=" "))
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, kind), *parts])
