"""The header of a PLY file."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

import numpy as np

from structsurfel._base.errors import InputError
from structsurfel._io.reading import as_text, cut_short

from .notes import LONGEST_HEADER

CODES = {
    **dict(zip(("char", "uchar", "short", "ushort", "int", "uint"), "bBhHiI", strict=True)),
    **dict(zip(("int8", "uint8", "int16", "uint16", "int32", "uint32"), "bBhHiI", strict=True)),
    **{"float": "f", "float32": "f", "double": "d", "float64": "d", "int64": "q", "uint64": "Q"},
    **{"half": "e", "float16": "e"},
}
"""For each type, the code that both struct and NumPy know it by."""
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


class Property(NamedTuple):
    name: str
    kind: str
    length_kind: str | None
    """The type of a list's length; None for a single value."""


@dataclass
class Element:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)

    @property
    def has_lists(self) -> bool:
        return any(column.length_kind for column in self.properties)

    def row_type(self, order: str) -> np.dtype[np.void]:
        """A row without its lists."""
        singles = (column for column in self.properties if not column.length_kind)
        return np.dtype([(column.name, order + CODES[column.kind]) for column in singles])

    def cut_short(self) -> InputError:
        return cut_short(self.count, f"{self.name} rows")


@dataclass
class Header:
    encoding: str
    elements: dict[str, Element]
    """Those that have rows, in the file's order."""
    comments: list[str]
    lines: int

    @property
    def order(self) -> str:
        return _ORDERS[self.encoding]

    @property
    def faces(self) -> str | None:
        """The element that holds them."""
        return next((name for name in ("face", "tristrips") if name in self.elements), None)

    def comments_on(self, word: str) -> list[str]:
        """What follows `word` in the comments that start with it."""
        found = (re.fullmatch(rf"(?i){word}\s+(.+)", comment) for comment in self.comments)
        return [match[1] for match in found if match]

    def besides(self, read: Collection[str]) -> Iterator[str]:
        """What the file holds apart from the single values of these elements, in words."""
        for name, element in self.elements.items():
            if name == self.faces:
                yield "the mesh's faces"
            elif name not in read:
                yield f"the element {name!r}"
            else:
                yield from (f"the list {it.name!r}" for it in element.properties if it.length_kind)

    def holds_gaussians(self) -> bool:
        vertex = self.elements.get("vertex")
        names = {column.name for column in vertex.properties} if vertex else set()
        return "packed_position" in names or {"scale_0", "rot_0"} <= names


def read_header(file: BinaryIO) -> Header:
    """Leaves the file at the first row."""
    start = file.read(LONGEST_HEADER)
    if re.match(rb"ply\r[^\r\n]", start):
        start = start.replace(b"\r", b"\n")
    end = re.search(rb"(?m)^[ \t]*end_header[ \t]*\r?\n", start)
    if end is None:
        if b"p\0l\0y" in start[:8]:
            raise InputError("it is saved as UTF-16; save it as UTF-8 or ASCII text")
        fault = "the file is cut short" if start.startswith(b"ply") else "not a PLY file"
        raise InputError(f"{fault}: it has no header that ends in end_header")
    file.seek(end.end())
    lines = as_text(start[: end.start()]).split("\n")
    encoding, elements, comments = "", list[Element](), []
    for line in map(str.strip, lines):
        match line.split():
            case ["comment", *_]:
                comments.append(line.removeprefix("comment").strip())
            case ["format", name, *_] if name in _ORDERS:
                encoding = name
            case ["element", name, count] if count.isdecimal():
                elements.append(Element(name, int(count)))
            case ["property", "list", length, kind, name] if elements and {length, kind} <= {
                *CODES
            }:
                elements[-1].properties.append(Property(name, kind, length))
            case ["property", kind, first, *others] if elements and kind in CODES:
                elements[-1].properties.append(Property("_".join([first, *others]), kind, None))
            case ["format" | "element" | "property", *_]:
                raise InputError(f"the header's line {line[:80]!r} is not valid PLY")
    if not encoding:
        raise InputError("not a PLY file: its header names no format")
    filled = [element for element in elements if element.count and element.properties]
    if len({element.name for element in filled}) < len(filled):
        raise InputError("the header names one element twice")
    return Header(encoding, {element.name: element for element in filled}, comments, len(lines))
