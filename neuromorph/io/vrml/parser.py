"""Text to a tree of nodes.

One grammar serves all three dialects, since a header may name any of them whatever the body is.
"""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError
from neuromorph.io.limits import MAX_SCENE_NODES, MAX_VRML_NESTING
from neuromorph.io.surfaces import truncated

_TOKEN = re.compile(
    rb"""(?:[\s,]++|\#[^\r\n]*+)*+
    (?: (?P<number>[-+]?\.?\d[^\s,{}\[\]\#"~]*+)
      | (?P<word>[^\s,{}\[\]\#"]++) (?P<opens>(?:\s++|\#[^\r\n]*+)*+\{)?
      | (?P<string>"(?:[^"\\]++|\\.)*+")
      | (?P<mark>[{}\[\]"])
      | (?P<end>\Z) )""",
    re.X | re.S,
)
_COMMENT = re.compile(rb"#[^\r\n]*")
_NUMBERS_AHEAD = re.compile(rb"(?:[\s,]++|\#[^\r\n]*+)*+(?:[-+.\d]|nan\b|inf\b)", re.I)
_HEXADECIMAL = re.compile(rb"\b0[xX][0-9a-fA-F]+\b")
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
    links: dict[str, str] = field(default_factory=dict)
    """Within a PROTO, the fields that are one of its parameters, with that one's name."""
    is_open: bool = False
    """Whether it, or any node under it, has such fields."""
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
        self._prototypes: dict[str, tuple[Node, Node]] = {}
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
            elif token == b"IS":
                node.links[last] = self._name()
                node.is_open = True
            elif token == b"ROUTE":  # It only animates.
                for _ in ("from", "TO", "to"):
                    self._name()
            elif token == b"~":  # Inventor's mark for a field that is to be ignored.
                node.values.pop(last, None)
            elif token == b"=":
                raise self._error(f"the field {last} is connected to another, which is not read")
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
            interface, body = prototype
            node = replace(self._bound(body, node, interface, {}), name=name or body.name)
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
        """Keep its parameters' defaults, and the first node of its body, which alone is drawn."""
        name = self._name()
        self._check_limits(depth + 1, 0)
        interface = self._enclosed(b"[", b"]", depth + 1)
        body = Node(f"EXTERNPROTO {name}")
        if keyword == b"PROTO":
            nodes = self._enclosed(b"{", b"}", depth + 1).children
            body = nodes[0][1] if nodes else Node("Group")
        self._prototypes[name] = (interface, body)

    def _enclosed(self, opener: bytes, closer: bytes, depth: int) -> Node:
        if (token := self._next()[1]) != opener:
            raise self._unexpected(token)
        return self._body(Node("List"), closer, depth)

    def _bound(self, node: Node, given: Node, defaults: Node, done: dict[Node, Node]) -> Node:
        """A node of a PROTO's body, with an instance's fields in place of the parameters."""
        if not node.is_open or node in done:
            return done.get(node, node)
        self._count += 1
        self._check_limits(0, self._count)
        bound = done[node] = Node(node.kind, node.name, dict(node.values))
        for slot, child in node.children:
            self._adopt(bound, slot, self._bound(child, given, defaults, done))
        for slot, parameter in node.links.items():
            if parameter in given.links:  # The instance is itself in another PROTO.
                bound.links[slot] = given.links[parameter]
                bound.is_open = True
                continue
            source = given if parameter in given.values or given.child(parameter) else defaults
            if parameter in source.values:
                bound.values[slot] = source.values[parameter]
            for held_in, child in source.children:
                if held_in == parameter:
                    self._adopt(bound, slot, child)
        return bound

    def _adopt(self, parent: Node, slot: str, child: Node) -> None:
        parent.children.append((slot, child))
        parent.size += child.size
        parent.is_open |= child.is_open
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
        if size > MAX_SCENE_NODES:
            raise self._error(
                f"with each USE expanded it passes the limit of {MAX_SCENE_NODES:,} nodes"
            )

    def _unexpected(self, token: bytes) -> NeuromorphError:
        if not token:
            return truncated("it ends inside a node")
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
        if b"x" in chunk or b"X" in chunk:
            chunk = _HEXADECIMAL.sub(lambda match: b"%d" % int(match[0], 16), chunk)
        if chunk and not chunk.isspace():
            parts.append(np.fromstring(chunk, kind, sep=" "))
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, kind), *parts])
