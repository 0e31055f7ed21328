"""Parses the lines of a PLY element that is stored as text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles
from structsurfel._base.errors import InputError
from structsurfel._io.polygons import ranges
from structsurfel._io.scans.text_numbers import number_in, plain_rows, shortened, whole_numbers

from .header import Element
from .lists import Lists
from .notes import PACKED_COLORS

Parsed = tuple[NDArray[Any], dict[str, Lists]]
"""The single values as records, and the lists."""


def parse_lines(element: Element, lines: list[str]) -> Parsed:
    row = element.row_type("=")
    names = row.names or ()
    text = "".join(lines)
    values, lists = _values(element, text)
    short = shortened(text, values)
    tails = values if short is None else _values(element, short)[0]
    kinds = ["f8" if _needs_all_digits(name, row[name]) else row[name] for name in names]
    records = np.empty(len(lines), list(zip(names, kinds, strict=True)))
    for name, column, tail in zip(names, values, tails, strict=True):
        is_float = records[name].dtype.kind == "f"
        exact = None if is_float or short is None else whole_numbers(column, tail)
        column = column if exact is None else exact
        with np.errstate(invalid="ignore", over="ignore"):
            records[name] = column
        if not is_float and (wrongs := column[records[name] != column]).size:
            raise InputError(f"{name} holds {wrongs[0]:g}, which its type in the header cannot")
    return records, lists


def joined(parts: list[Parsed]) -> Parsed:
    lists = {
        name: Lists(*map(np.concatenate, zip(*(each[name] for _, each in parts), strict=True)))
        for name in parts[0][1]
    }
    return np.concatenate([records for records, _ in parts]), lists


def _needs_all_digits(name: str, kind: np.dtype[Any]) -> bool:
    """Survey coordinates and packed colours are written in full under a header's "float"."""
    return name in ("x", "y", "z") or (name in PACKED_COLORS and kind.kind == "f")


def _values(element: Element, text: str) -> tuple[Doubles, dict[str, Lists]]:
    """A row of values for each single property, and the lists."""
    if not element.has_lists:
        return _columns(element, text, len(element.properties)), {}
    numbers, widths = _ragged(element, text)
    ends = np.cumsum(widths)
    at, singles, lists = ends - widths, [], {}
    for name, _, length_kind in element.properties:
        _check_rows(element, text, at < ends)
        values, at = numbers[at], at + 1
        if length_kind:
            _check_rows(element, text, (values >= 0) & (values <= ends - at))
            _check_rows(element, text, values == np.floor(values))
            lengths = values.astype(np.int32)
            lists[name], at = Lists(lengths, numbers[ranges(at, lengths)]), at + lengths
        else:
            singles.append(values)
    return np.reshape(singles, (len(singles), len(widths))), lists


def _check_rows(element: Element, text: str, is_whole: NDArray[np.bool_]) -> None:
    if not is_whole.all():
        line = text.split("\n")[is_whole.argmin()]
        raise InputError(
            f"the {element.name} row {line.strip()[:60]!r} is not whole; the file is damaged or "
            "cut short"
        )


def _ragged(element: Element, text: str) -> tuple[Doubles, NDArray[np.intp]]:
    """All numbers in turn, and how many each line has."""
    even = plain_rows(text, [True] * len(text.partition("\n")[0].split()))
    if even is not None:
        return even.T.ravel(), np.full(even.shape[1], len(even))
    lines = text.removesuffix("\n").split("\n")
    widths = np.fromiter(map(len, map(str.split, lines)), np.intp, len(lines))
    if (column := plain_rows("\n".join(text.split()), [True])) is not None:
        return column[0], widths
    rows = (_numbers(element, *row) for row in zip(lines, widths.tolist(), strict=True))
    return np.array([number for row in rows for number in row]), widths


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
