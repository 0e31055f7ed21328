"""Leica's PTX: for each scan a header, and then a line for each ray of its grid."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from structsurfel._base.arrays import Doubles, color_bytes
from structsurfel._base.errors import InputError
from structsurfel._base.limits import check_points
from structsurfel._io.reading import cut_short, file_size
from structsurfel._sources.points import Points

from .scanners import Scan, is_range_image, joined
from .text_lines import batches, check_plain, decoded, filled_lines, number_rows, numbers_of

# Columns; rows; the scanner's registered place and three axes; a matrix for row vectors.
_HEADER_WIDTHS = (1, 1, 3, 3, 3, 3, 4, 4, 4, 4)
_MISS = re.compile(r"\s*+(?:[-+]?[0.]++(?:[eE][-+]?\d++)?(?:\s++|$)){3}")
_SHORTEST_LINE = len("0 0 0\n")
# By a line's width, where its intensity, colour and normal start. CloudCompare reads the last.
_LAYOUTS = {
    3: (None, None, None),
    4: (3, None, None),
    6: (None, 3, None),
    7: (3, 4, None),
    10: (3, 4, 7),
}


def read_ptx(file: BinaryIO, path: Path) -> Points:
    scans, total = list[Scan](), 0
    with decoded(file) as text:
        lines = filled_lines(text)
        while header := list(islice(lines, len(_HEADER_WIDTHS))):
            shape, place, matrix = _read_header(header, len(scans))
            total += (count := shape[0] * shape[1])
            if total * _SHORTEST_LINE > file_size(file):
                raise cut_short(total, "points")
            check_points(total)
            if count:
                scans.append(_scan(_read_rays(lines, count), shape, place, matrix))
    return joined(path, scans, "+z")


def _read_header(lines: list[str], before: int) -> tuple[tuple[int, int], Doubles, Doubles]:
    check_plain("".join(lines))
    if not all(line.strip().isdecimal() for line in lines[:2]):
        raise InputError(
            f"the file is damaged: scan {before} has more lines than its header says"
            if before
            else "not a PTX file: it does not start with its numbers of columns and rows"
        )
    if len(lines) < len(_HEADER_WIDTHS):
        raise InputError("the file is cut short within a scan's header")
    numbers = list(map(numbers_of, lines, _HEADER_WIDTHS))
    place, matrix = np.array(numbers[2]), np.array(numbers[6:])
    if not (np.isfinite(matrix).all() and np.abs(matrix[:3, 3]).max() < 1e-6):
        raise InputError("a scan's matrix must be finite, and have its translation in the last row")
    return (int(lines[0]), int(lines[1])), place, matrix


def _read_rays(lines: Iterator[str], count: int) -> Doubles:
    """(columns, count). Some programs write no colour for a ray that hit nothing."""
    parts, width = list[Doubles](), 0
    for batch in batches(lines, count):
        hits = [row for row, line in enumerate(batch) if not _MISS.match(line)]
        if hits and not width:
            width = len(batch[hits[0]].split())
            if width not in _LAYOUTS:
                raise InputError(
                    f"the line {batch[hits[0]].strip()[:80]!r} should be x, y, z and intensity, "
                    "and perhaps red, green and blue"
                )
        parts.append(np.full((width or 3, len(batch)), np.nan))
        if hits:
            parts[-1][:, hits] = number_rows([batch[row] for row in hits], width)
    # A part of another width holds only misses.
    shape = (width or 3,)
    return np.concatenate([np.resize(part, shape + part.shape[1:]) for part in parts], axis=1)


def _scan(rays: Doubles, shape: tuple[int, int], place: Doubles, matrix: Doubles) -> Scan:
    local = rays[:3].T
    # The matrix takes the scanner, at its own origin, to the frame that was exported, which the
    # registered place need not be in. Only points that were moved beforehand have it as theirs.
    is_moved = np.array_equal(matrix, np.eye(4)) and not is_range_image(local.reshape(*shape, 3))
    intensity, color, normal = _LAYOUTS[len(rays)]
    with np.errstate(all="ignore"):
        scan = Scan(local @ matrix[:3, :3] + matrix[3, :3], place if is_moved else matrix[3, :3])
        if intensity:
            scan.attributes["intensity"] = rays[intensity].astype(np.float32)
        if color:
            levels = np.nan_to_num(rays[color : color + 3].T).clip(0, 255)
            is_whole = (levels == np.floor(levels)).all()
            scan.colors = color_bytes(levels.astype(np.uint8) if is_whole else levels, "colors")
        if normal:
            scan.normals = rays[normal:].T @ matrix[:3, :3]
    return scan
