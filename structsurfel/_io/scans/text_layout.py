"""Works out, from a text file's first lines, how its table is written."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from structsurfel._base.errors import InputError
from structsurfel._io.captures import POSITIONS, find_columns

from .text_lines import check_plain
from .text_numbers import is_value

COMMENT_MARKS = ("#", "//", "%")
# A comma comes last, since it may be the decimal mark among any of the others. None is white space.
_DELIMITERS = (";", "\t", "|", None, ",")


@dataclass(frozen=True)
class Layout:
    delimiter: str | None
    decimal_comma: bool
    numeric: list[bool]
    """For each column, whether it holds numbers."""
    words: list[int]
    """The columns that hold something else."""
    heading: list[str]
    """The cells of the line that names the columns, if there is one."""
    first_row: int
    """The index of the line."""


def cells_of(line: str, delimiter: str | None) -> list[str]:
    if '"' in line:
        spaced = line if delimiter else " ".join(line.split())
        cells = next(csv.reader([spaced], delimiter=delimiter or " ", skipinitialspace=True))
    else:
        cells = line.split(delimiter)
    return [cell.strip().replace("\N{MINUS SIGN}", "-") for cell in cells]


def find_layout(lines: list[str]) -> Layout:
    check_plain("".join(line for line in lines if not line.lstrip().startswith(COMMENT_MARKS)))
    if lines[0].strip() == "ply":
        raise InputError("it is a PLY file; let its name end in .ply")
    tables = {delimiter: _rows(lines, delimiter) for delimiter in _DELIMITERS}
    delimiter = max(tables, key=lambda delimiter: len(tables[delimiter]))
    rows = tables[delimiter]
    if not rows:
        raise InputError("it holds no points: no line near its start has three numbers, x, y and z")
    # The first row that is as wide as most. A title above it may have numbers of its own.
    ((width, _),) = Counter(map(len, rows.values())).most_common(1)
    first = next(index for index, row in rows.items() if len(row) == width or _is_data(row))
    usual = rows[first]
    while first and _is_gap(lines[first - 1], delimiter, usual):
        first -= 1
    if delimiter == "," and _numbers_the_columns(rows, first):
        del rows[first]
        first += 1

    columns = list(zip(*(row for row in rows.values() if len(row) == width), strict=True))
    numeric = [_holds_numbers(column) for column in columns]
    numbers = "".join("".join(cells) for cells, kept in zip(columns, numeric, strict=True) if kept)
    heading = _heading(lines[:first], delimiter, width)
    axes = find_columns(heading, POSITIONS)
    for index, name in enumerate(heading):
        # An empty column with a name may be filled in further down.
        numeric[index] |= name in axes or (bool(name) and not any(columns[index]))
    words = [index for index, cells in enumerate(columns) if any(cells) and not numeric[index]]
    decimal_comma = numbers.count(",") > numbers.count(".")
    return Layout(delimiter, decimal_comma, numeric, words, heading, first)


def _rows(lines: list[str], delimiter: str | None) -> dict[int, list[str]]:
    """The cells of each line that could be a point, by the line's index."""
    rows = (
        (index, cells_of(line, delimiter))
        for index, line in enumerate(lines)
        if not line.lstrip().startswith(COMMENT_MARKS)
    )
    return {index: row for index, row in rows if sum(map(is_value, row)) >= 3}


def _is_data(row: list[str]) -> bool:
    return all(is_value(cell) or not cell for cell in row)


def _numbers_the_columns(rows: dict[int, list[str]], first: int) -> bool:
    """As pandas names them by default: 0,1,2, where the points below have decimals."""
    row = rows.get(first, [""])
    start = int(not row[0])
    is_count = len(row) > start and row[start:] == list(map(str, range(len(row) - start)))
    others = (cells[start : start + 3] for index, cells in rows.items() if index != first)
    return is_count and len(rows) > 1 and all("." in cell for cells in others for cell in cells)


def _is_gap(line: str, delimiter: str | None, usual: list[str]) -> bool:
    """Whether it is a row with values missing, which is no title to pass over in silence."""
    row = cells_of(line, delimiter)
    if len(row) == len(usual):
        row = [cell for cell, below in zip(row, usual, strict=True) if is_value(below) or not below]
    # Two whole numbers are an organised scan's width and height.
    is_size = len(row) == 2 and all(map(str.isdecimal, row))
    return not is_size and 2 * sum(map(is_value, row)) > sum(map(bool, row)) > 1


def _holds_numbers(cells: tuple[str, ...]) -> bool:
    return 2 * sum(map(is_value, cells)) > sum(map(bool, cells))


def _heading(lines: list[str], delimiter: str | None, width: int) -> list[str]:
    """The nearest line above the rows that names x, y and z, or else has a word for each column."""
    fitting = []
    for line in reversed(lines):
        bare = re.sub(r"(?i)^\s*[#/%]+\s*((fields|columns):?\s+)?", "", line)
        # A unit stays with its name where spaces part the columns.
        words = re.sub(r" (?=[(\[])|,(?= )", "", " ".join(bare.split())).split()
        for cells in (cells_of(bare, delimiter), words):
            names = (cells + [""] * width)[:width]
            if find_columns(names, POSITIONS) and not any(cells[width:]):
                return names
        cells = cells_of(line, delimiter)
        if bare == line and len(cells) == width and all(cells[1:3]) and delimiter:
            fitting.append(cells)
    return fitting[0] if fitting and not _is_data(fitting[0]) else []
