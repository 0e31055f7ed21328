"""Reads a PLY file's rows as records, a batch at a time, with their lists beside them."""

import io
import itertools
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import batches
from structsurfel._io.reading import file_size, warn

from .header import Element, Header
from .lists import Lists, read_listed
from .text_rows import joined, parse_lines

_LINES_AT_ONCE = 1 << 14
# Some writers end a binary file with a line break, or pad it.
_PADDING = 8
_GOES_ON = "the file goes on past the rows that its header counts, and the rest is left out"


@dataclass(frozen=True)
class Rows:
    count: int
    dtype: np.dtype[Any]
    read: Callable[[slice], NDArray[Any]]
    lists: dict[str, Lists] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return self.dtype.names or ()


def read_rows(
    file: BinaryIO, header: Header, wanted: Collection[str], path: Path
) -> dict[str, Rows]:
    """The wanted elements, once the file is known to hold all of its rows."""
    elements = _text if header.encoding == "ascii" else _binary
    return {name: rows for name, rows in elements(file, header, wanted, path) if name in wanted}


def _held(records: NDArray[Any], lists: dict[str, Lists]) -> Rows:
    return Rows(len(records), records.dtype, records.__getitem__, lists)


def _binary(
    file: BinaryIO, header: Header, wanted: Collection[str], path: Path
) -> Iterator[tuple[str, Rows]]:
    start, size = file.tell(), file_size(file)
    for name, element in header.elements.items():
        row = element.row_type(header.order)
        if start + element.count * row.itemsize > size:
            raise element.cut_short()
        if not element.has_lists:
            yield name, Rows(element.count, row, partial(_read, file, start, element, row))
            start += element.count * row.itemsize
            continue
        file.seek(start)
        listed = read_listed(file, element, header.order, name in wanted)
        if name in wanted:
            yield name, _held(np.ndarray(element.count, row, listed.singles), listed.lists)
        start += listed.size
    if size - start > _PADDING:
        warn(path, _GOES_ON)


def _read(file: BinaryIO, start: int, element: Element, row: np.dtype[Any], run: slice) -> Any:
    file.seek(start + run.start * row.itemsize)
    records = np.fromfile(file, row, run.stop - run.start)
    if len(records) < run.stop - run.start:
        raise element.cut_short()
    return records


def _text(
    file: BinaryIO, header: Header, wanted: Collection[str], path: Path
) -> Iterator[tuple[str, Rows]]:
    room = file_size(file) - file.tell() + 1
    with io.TextIOWrapper(file, "latin-1") as text:
        lines = itertools.filterfalse(str.isspace, text)
        for name, element in header.elements.items():
            room -= element.count * 2 * len(element.properties)
            if room < 0:
                raise element.cut_short()
            parts = []
            for run in batches(element.count, _LINES_AT_ONCE):
                part = list(itertools.islice(lines, run.stop - run.start))
                if len(part) < run.stop - run.start:
                    raise element.cut_short()
                if name in wanted:
                    parts.append(parse_lines(element, part))
            if parts:
                yield name, _held(*joined(parts))
        if next(lines, "").strip("\0\x1a\n"):
            warn(path, _GOES_ON)
