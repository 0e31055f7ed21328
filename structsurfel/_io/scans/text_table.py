"""Reads the numbers of a text file, a block of lines at a time."""

from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from structsurfel._base.arrays import Doubles
from structsurfel._base.errors import InputError
from structsurfel._io.reading import cut_short, warn

from .text_layout import COMMENT_MARKS, Layout, cells_of, find_layout
from .text_numbers import is_grouped, number_in, plain_rows, shortened
from .text_quotes import with_whole_rows

_BLOCK = 1 << 18
_SAMPLE_LINES = 300
_LONGEST_LINE = 1 << 16


@dataclass(frozen=True)
class Table:
    values: Doubles
    """(columns, N)"""
    tails: Doubles
    """The same, with only the last digits of numbers that are too long for a double."""
    names: list[str]
    """For each column; empty where the file gives none."""
    places: list[int]
    """Each column's place in the file, from 1."""


def read_table(text: TextIO, path: Path) -> Table:
    lines = _next_block(text).split("\n")
    layout = find_layout(lines[:_SAMPLE_LINES])
    # A PTS file gives the number of points before each of its scans.
    counts = [int(line) for line in lines[: layout.first_row][-1:] if line.strip().isdecimal()]
    is_pts = path.suffix.lower() == ".pts"
    number, block = layout.first_row + 1, "\n".join(lines[layout.first_row :])
    parts, tails = list[Doubles](), dict[int, Doubles]()
    while block:
        rows = _rows(block, layout, number, counts if is_pts else None)
        if (short := shortened(block, rows)) is not None:
            tails[len(parts)] = _rows(short, layout, number, [] if is_pts else None)
        parts.append(rows)
        number, block = number + block.count("\n"), _next_block(text)
    values = np.concatenate(parts, axis=1)
    if is_pts and values.shape[1] < sum(counts):
        raise cut_short(sum(counts), "points")

    heading = layout.heading or [""] * len(layout.numeric)
    places = [index + 1 for index, numeric in enumerate(layout.numeric) if numeric]
    if words := [heading[index] or f"column {index + 1}" for index in layout.words]:
        warn(path, f"left out for holding words, not numbers: {', '.join(words)}")
    parts = [tails.get(index, rows) for index, rows in enumerate(parts)]
    return Table(
        values,
        np.concatenate(parts, axis=1) if tails else values,
        [heading[place - 1] for place in places],
        places,
    )


def _next_block(text: TextIO) -> str:
    """Whole rows, each on one line."""
    block, rest = text.read(_BLOCK), text.readline(_LONGEST_LINE)
    if len(rest) == _LONGEST_LINE:
        raise InputError(f"a line is over {_LONGEST_LINE:,} characters long, which no point's is")
    return with_whole_rows(block + rest, text)


def _rows(block: str, layout: Layout, first: int, counts: list[int] | None) -> Doubles:
    rows = plain_rows(block, layout.numeric, layout.delimiter, layout.decimal_comma)
    return _untidy_rows(block.split("\n"), layout, first, counts) if rows is None else rows


def _untidy_rows(lines: list[str], layout: Layout, first: int, counts: list[int] | None) -> Doubles:
    """Passes over comments, empty rows and repeated headings, and names any line that is wrong."""
    columns = [index for index, numeric in enumerate(layout.numeric) if numeric]
    rows = []
    for number, line in enumerate(lines, first):
        if line.lstrip().startswith(COMMENT_MARKS) and not line.lstrip().startswith("#N/A"):
            continue
        cells = cells_of(line.partition(" #")[0].rstrip("\x1a"), layout.delimiter)
        if not any(cells) or cells == layout.heading:
            continue
        if counts is not None and len(cells) == 1 and cells[0].isdecimal():
            counts.append(int(cells[0]))
            continue
        is_long = layout.numeric[-1] and any(cells[len(layout.numeric) :])
        if len(cells) <= columns[-1] or is_long:
            raise InputError(
                f"line {number:,} has {len(cells)} of the {len(layout.numeric)} columns of the "
                f"others: {line.strip()[:60]!r}; mend it, or start it with # to pass over it"
            )
        row = [number_in(cells[column], layout.decimal_comma) for column in columns]
        if None in row:
            raise _no_number(number, cells[columns[row.index(None)]], layout)
        rows.append(row)
    return np.array(rows, np.float64).reshape(-1, len(columns)).T


def _no_number(line: int, cell: str, layout: Layout) -> InputError:
    if is_grouped(cell):
        return InputError(f"line {line:,} has {cell[:40]!r}; save it with no thousands separators")
    return InputError(
        f"line {line:,} has {cell[:40]!r} where a number should be, such as "
        f"{'1234,5' if layout.decimal_comma else '1234.5'}; mend it, or start the line with # to "
        "pass over it"
    )
