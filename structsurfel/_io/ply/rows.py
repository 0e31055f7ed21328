"""Reads a PLY file's rows as records, a batch at a time, and leaves out their lists."""

import io
import itertools
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles, batches
from structsurfel._base.errors import InputError
from structsurfel._io.reading import file_size, warn
from structsurfel._io.scans.text_numbers import number_in, plain_rows, shortened, whole_numbers

from .header import Element, Header
from .lists import Walker

_LINES_AT_ONCE = 1 << 14
# Some writers end a binary file with a line break, or pad it.
_PADDING = 8
_GOES_ON = "the file goes on past the rows that its header counts, and the rest is left out"


@dataclass(frozen=True)
class Rows:
    count: int
    dtype: np.dtype[Any]
    read: Callable[[slice], NDArray[Any]]

    @property
    def names(self) -> tuple[str, ...]:
        return self.dtype.names or ()


def read_rows(
    file: BinaryIO, header: Header, wanted: Collection[str], path: Path
) -> dict[str, Rows]:
    """The wanted elements, once the file is known to hold all of its rows."""
    elements = _text if header.encoding == "ascii" else _binary
    return {name: rows for name, rows in elements(file, header, wanted, path) if name in wanted}


def _held(records: NDArray[Any]) -> Rows:
    return Rows(len(records), records.dtype, records.__getitem__)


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
        walker = Walker(element, header.order, file.read())
        if name in wanted:
            singles, length = walker.without_lists(0)
            yield name, _held(np.frombuffer(singles, row))
            start += length
        else:
            start += walker.end(0)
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
                    parts.append(_parse(element, part))
            if parts:
                yield name, _held(np.concatenate(parts))
        if next(lines, "").strip("\0\x1a\n"):
            warn(path, _GOES_ON)


def _parse(element: Element, lines: list[str]) -> NDArray[Any]:
    row = element.row_type("=")
    names = row.names or ()
    if element.has_lists:
        lines = [_without_lists(element, line) for line in lines]
    text = "".join(lines)
    values = _columns(element, text, len(names))
    short = shortened(text, values)
    tails = values if short is None else _columns(element, short, len(names))
    # Survey software writes all its digits under a header that says "float".
    kinds = ["f8" if name in ("x", "y", "z") else row[name] for name in names]
    records = np.empty(len(lines), list(zip(names, kinds, strict=True)))
    for name, column, tail in zip(names, values, tails, strict=True):
        is_float = records[name].dtype.kind == "f"
        exact = None if is_float or short is None else whole_numbers(column, tail)
        column = column if exact is None else exact
        with np.errstate(invalid="ignore", over="ignore"):
            records[name] = column
        if not is_float and (wrongs := column[records[name] != column]).size:
            raise InputError(f"{name} holds {wrongs[0]:g}, which its type in the header cannot")
    return records


def _columns(element: Element, text: str, count: int) -> Doubles:
    values = plain_rows(text, [True] * count)
    if values is None:
        lines = text.removesuffix("\n").split("\n")
        values = np.array([_numbers(element, line, count) for line in lines]).T
    return values


def _numbers(element: Element, line: str, count: int) -> list[float | None]:
    """Programs that print by their locale write decimal commas."""
    numbers = [number_in(word.replace(",", "."), False) for word in line.split()]
    if len(numbers) != count or None in numbers:
        raise InputError(
            f"the {element.name} row {line.strip()[:60]!r} is not {count} numbers; the file is "
            "damaged or cut short"
        )
    return numbers


def _without_lists(element: Element, line: str) -> str:
    words, singles, position = line.split(), [], 0
    for column in element.properties:
        if position >= len(words):
            raise element.cut_short()
        if column.length_kind:
            position += abs(int(words[position]))
        else:
            singles.append(words[position])
        position += 1
    return " ".join(singles) + "\n"
