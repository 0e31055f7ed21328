"""Reads a PLY file's elements as tables.

trimesh needs all lists of a property to have one length, so rows are first sorted by shape.
"""

import io
import struct
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from ._shared import trimesh_parser

Table = dict[str, NDArray[Any]]
"""(rows, width) values by property name."""

_CODES = {
    **dict(zip(("char", "uchar", "short", "ushort", "int", "uint"), "bBhHiI", strict=True)),
    **dict(zip(("int8", "uint8", "int16", "uint16", "int32", "uint32"), "bBhHiI", strict=True)),
    **{"float": "f", "float32": "f", "double": "d", "float64": "d", "int64": "q", "uint64": "Q"},
}


@dataclass
class _Element:
    name: str
    count: int
    properties: list[list[str]] = field(default_factory=list)
    """The words after "property": a type and a name, or "list", two types and a name."""
    groups: list[tuple[int, bytes]] = field(default_factory=list)
    """The number and the bytes of the rows of each shape."""

    def cut_short(self) -> InputError:
        return InputError(
            f"the file is cut short: it lacks some of its {self.count:,} {self.name} rows"
        )


def read_tables(header: list[str], body: bytes) -> dict[str, list[Table]]:
    """For each element that has rows, a table for each shape of row."""
    encoding, elements = "", list[_Element]()
    for keyword, *words in filter(None, map(str.split, header)):
        if keyword == "format":
            encoding = words[0]
        elif keyword == "element":
            elements.append(_Element(words[0], int(words[1])))
        elif keyword == "property":
            elements[-1].properties.append(words)
    elements = [element for element in elements if element.count > 0 and element.properties]
    if encoding == "ascii":
        _group_text(elements, body)
    else:
        order, start = {"binary_little_endian": "<", "binary_big_endian": ">"}[encoding], 0
        for element in elements:
            start = _group_binary(element, order, body, start)
    return {
        element.name: [_parse(element, encoding, *group) for group in element.groups]
        for element in elements
        if element.name in ("vertex", "face")
    }


def _group_text(elements: list[_Element], body: bytes) -> None:
    rows, start = [row for row in body.splitlines() if row.strip()], 0
    for element in elements:
        if start + element.count > len(rows):
            raise element.cut_short()
        shapes = defaultdict(list)
        for row in rows[start : start + element.count]:
            shapes[len(row.split())].append(row)
        if not any(words[0] == "list" for words in element.properties):
            for length in shapes.keys() - {len(element.properties)}:
                raise InputError(f"the {element.name} row {shapes[length][0][:60]!r} is not whole")
        element.groups = [(len(group), b"\n".join(group)) for group in shapes.values()]
        start += element.count


def _group_binary(element: _Element, order: str, body: bytes, start: int) -> int:
    """Fills in the element's groups, and returns where its rows end."""
    layout = [
        (
            struct.Struct(order + _CODES[words[1]].upper()) if words[0] == "list" else None,
            struct.calcsize(order + _CODES[words[-2]]),
        )
        for words in element.properties
    ]

    def measure(row: int) -> tuple[int, list[int]]:
        """Where a row ends, and which of its bytes hold the lengths of lists."""
        end, length_bytes = row, list[int]()
        for length, size in layout:
            if length is None:
                end += size
            elif end + length.size <= len(body):
                length_bytes += range(end - row, end - row + length.size)
                end += length.size + size * length.unpack_from(body, end)[0]
            else:
                raise element.cut_short()
        if end > len(body):
            raise element.cut_short()
        return end, length_bytes

    end, length_bytes = measure(start)
    size = (end - start) * element.count
    if start + size <= len(body):
        lengths = np.frombuffer(body, np.uint8, size, start).reshape(element.count, -1)
        if (lengths[:, length_bytes] == lengths[0, length_bytes]).all():
            element.groups = [(element.count, body[start : start + size])]
            return start + size
    if not length_bytes or element.count > len(body):
        raise element.cut_short()
    shapes = defaultdict(list)
    for _ in range(element.count):
        end, length_bytes = measure(start)
        shapes[end - start, *length_bytes].append(body[start:end])
        start = end
    element.groups = [(len(group), b"".join(group)) for group in shapes.values()]
    return start


def _parse(element: _Element, encoding: str, count: int, rows: bytes) -> Table:
    # Under a name that it does not know, trimesh leaves an element as it is stored.
    lines = ["ply", f"format {encoding} 1.0", f"element rows {count}"]
    lines += [f"property {' '.join(words)}" for words in element.properties]
    file = io.BytesIO("\n".join([*lines, "end_header\n"]).encode() + rows)
    stored = trimesh_parser("ply").load_ply(file)["metadata"]["_ply_raw"]["rows"]["data"]
    columns = {words[-1]: stored[words[-1]] for words in element.properties}
    # A binary list is stored as its length and its items.
    return {
        name: (values["f1"] if values.dtype.names else values).reshape(count, -1)
        for name, values in columns.items()
    }
