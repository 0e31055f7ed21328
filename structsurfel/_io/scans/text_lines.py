"""Lines of text, and the rows of numbers in formats that fix how these are written."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO, TextIO

import numpy as np

from structsurfel._base.arrays import Doubles
from structsurfel._base.errors import InputError
from structsurfel._io.reading import cut_short

from .text_numbers import number_in, plain_rows

_LINES_AT_ONCE = 1 << 14


@contextmanager
def decoded(file: BinaryIO) -> Iterator[TextIO]:
    text = io.TextIOWrapper(file, "utf-8-sig", "replace")
    try:
        yield text
    finally:
        text.detach()


def check_plain(line: str) -> None:
    """For a line that is no comment. UTF-16 has a zero byte in every digit."""
    if "\0" in line:
        raise InputError("it is not plain text; if it is UTF-16, save it as UTF-8")


def filled_lines(text: Iterable[str]) -> Iterator[str]:
    """Those that are neither blank nor a comment."""
    return (line for line in text if line.lstrip()[:1] not in "#\x1a")


def batches(lines: Iterator[str], count: int) -> Iterator[list[str]]:
    """Exactly `count` lines, each of which is a point."""
    for start in range(0, count, _LINES_AT_ONCE):
        wanted = min(count - start, _LINES_AT_ONCE)
        if len(batch := list(islice(lines, wanted))) < wanted:
            raise cut_short(count, "points")
        yield batch


def number_rows(lines: list[str], width: int) -> Doubles:
    """(width, lines), of numbers between spaces."""
    rows = plain_rows("".join(lines), [True] * width)
    if rows is not None and rows.shape[1] == len(lines):
        return rows
    return np.array([numbers_of(line, width) for line in lines]).T


def numbers_of(line: str, width: int) -> list[float]:
    cells = line.partition("#")[0].split()
    numbers = [number for cell in cells if (number := number_in(cell, False)) is not None]
    if not len(numbers) == len(cells) == width:
        check_plain(line)
        raise InputError(
            f"the file is damaged or cut short: the line {line.strip()[:80]!r} should be {width} "
            f"number{'s' * (width > 1)} between spaces, such as 1234.5"
        )
    return numbers
