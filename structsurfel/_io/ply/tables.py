"""Reads a mesh PLY's elements as tables.

trimesh needs all lists of a property to have one length, so rows are first sorted by shape.
"""

import io
from collections import defaultdict
from typing import Any

from numpy.typing import NDArray

from structsurfel._base.errors import InputError
from structsurfel._io.reading import trimesh_parser

from .header import Element, Header
from .lists import Walker

Table = dict[str, NDArray[Any]]
"""(rows, width) values by property name."""
_Groups = list[tuple[int, bytes]]
"""The number and the bytes of the rows of each shape."""


def read_tables(header: Header, body: bytes) -> dict[str, list[Table]]:
    """For the vertices and the faces, a table for each shape of row."""
    is_text, start, tables = header.encoding == "ascii", 0, {}
    lines = [line for line in body.splitlines() if line.strip()] if is_text else []
    for name, element in header.elements.items():
        if is_text:
            groups = _group_text(element, lines[start : start + element.count])
            start += element.count
        else:
            groups, start = _group_binary(Walker(element, header.order, body), start)
        if name in ("vertex", "face"):
            tables[name] = [_parse(element, header.encoding, *group) for group in groups]
    return tables


def _group_text(element: Element, rows: list[bytes]) -> _Groups:
    if len(rows) < element.count:
        raise element.cut_short()
    shapes = defaultdict(list)
    for row in rows:
        shapes[len(row.split())].append(row)
    if not element.has_lists:
        for length in shapes.keys() - {len(element.properties)}:
            raise InputError(f"the {element.name} row {shapes[length][0][:60]!r} is not whole")
    return [(len(group), b"\n".join(group)) for group in shapes.values()]


def _group_binary(walker: Walker, start: int) -> tuple[_Groups, int]:
    """The groups, and where their rows end."""
    if end := walker.even_end(start):
        return [(walker.element.count, walker.body[start:end])], end
    shapes = defaultdict(list)
    for _ in range(walker.element.count):
        end, lists = walker.measure(start)
        shapes[lists].append(walker.body[start:end])
        start = end
    return [(len(group), b"".join(group)) for group in shapes.values()], start


def _parse(element: Element, encoding: str, count: int, rows: bytes) -> Table:
    # Under a name that it does not know, trimesh leaves an element as it is stored.
    lines = ["ply", f"format {encoding} 1.0", f"element rows {count}"]
    for name, kind, length_kind in element.properties:
        lines.append(f"property {f'list {length_kind} ' if length_kind else ''}{kind} {name}")
    file = io.BytesIO("\n".join([*lines, "end_header\n"]).encode() + rows)
    stored = trimesh_parser("ply").load_ply(file)["metadata"]["_ply_raw"]["rows"]["data"]
    columns = {column.name: stored[column.name] for column in element.properties}
    # A binary list is stored as its length and its items.
    return {
        name: (values["f1"] if values.dtype.names else values).reshape(count, -1)
        for name, values in columns.items()
    }
