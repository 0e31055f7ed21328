"""The sparse points of a COLMAP reconstruction: points3D.txt and points3D.bin."""

import re
import struct
from array import array
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from structsurfel._base.errors import InputError
from structsurfel._base.limits import check_points
from structsurfel._base.up import SPLAT_UP
from structsurfel._io.captures import as_points
from structsurfel._io.reading import cut_short, file_size
from structsurfel._sources.points import Points

from .colmap_cameras import camera_places
from .text_lines import check_plain, decoded, filled_lines

_FIXED = [("id", "<u8"), ("position", "<f8", 3), ("color", "u1", 3), ("error", "<f8")]
_POINT = np.dtype([*_FIXED, ("track_length", "<u8"), ("first_image", "<u4")])
"""A track is pairs of an image and a feature in it. `first_image` means nothing if it is empty."""
_TRACK_START, _OBSERVATION = _POINT.itemsize - 4, 8
_COUNT = struct.Struct("<Q")
_START = 4096
_HEADING = re.compile(r"#\s*POINT3D_ID, X, Y, Z, R, G, B, ERROR")
_CLAIM = re.compile(r"#\s*Number of points: (\d+)")
_ROW = re.compile(r"(?m)^\d+( +\S+){3}( +\d+){3} +\S+( +\d+ +\d+)* *\r?$")
_LINES_AT_ONCE = 1 << 14


def is_colmap_text(file: BinaryIO, path: Path) -> bool:
    """By its heading, or by its name and a row, since converters leave the heading out."""
    start = _start_of(file)
    return bool(_HEADING.search(start) or (_is_named(path) and _ROW.search(start)))


def refuse_cameras(path: Path) -> None:
    """The other files of a reconstruction are tables of numbers too."""
    points = path.with_stem("points3D")
    if path.stem.lower() in ("cameras", "images", "frames", "rigs") and points.is_file():
        raise InputError(f"it holds COLMAP's {path.stem}, and no points; open {points.name}")


def read_colmap_text(file: BinaryIO, path: Path) -> Points:
    claim = _CLAIM.search(_start_of(file))
    count = int(claim[1]) if claim else 0
    if count * len("1 0 0 0 0 0 0 0\n") > file_size(file):
        raise cut_short(count, "points")
    with decoded(file) as text:
        rows = np.concatenate([np.empty(0, _POINT), *_text_rows(filled_lines(text))])
    if len(rows) < count:
        raise InputError(
            f"{cut_short(count, 'points')}; if they were removed on purpose, remove the line "
            '"Number of points" too'
        )
    return _points(path, rows)


def read_colmap_binary(file: BinaryIO, path: Path) -> Points:
    """The format has no signature, so the rows must end exactly where the file does."""
    refuse_cameras(path)
    size = file_size(file)
    count = int.from_bytes(file.read(_COUNT.size), "little")
    unfit = (
        cut_short(count, "points")
        if _is_named(path)
        else InputError("not COLMAP's points3D.bin, which is the only .bin file that holds points")
    )
    if _COUNT.size + count * _TRACK_START > size:
        raise unfit
    check_points(count)
    # The last point's track may be empty, and have no first image to read.
    contents = bytearray(size - _COUNT.size + 4)
    end = file.readinto(contents)  # type: ignore[attr-defined]
    starts, place = array("q"), 0
    for _ in range(count):
        if place + _TRACK_START > end:
            raise unfit
        starts.append(place)
        place += _TRACK_START
        place += _OBSERVATION * _COUNT.unpack_from(contents, place - _COUNT.size)[0]
    if place != end:
        is_longer = place < end and _is_named(path)
        raise InputError("the file is damaged: it goes on past its points") if is_longer else unfit
    if not count:
        raise InputError("the file holds no points")
    windows = sliding_window_view(np.frombuffer(contents, np.uint8), _POINT.itemsize)
    return _points(path, windows[np.asarray(starts)].view(_POINT)[:, 0])


def _is_named(path: Path) -> bool:
    return "points3d" in path.stem.lower()


def _start_of(file: BinaryIO) -> str:
    start = file.read(_START).decode("utf-8-sig", "replace")
    file.seek(0)
    return start


def _text_rows(lines: Iterator[str]) -> Iterator[NDArray[Any]]:
    while batch := list(islice(lines, _LINES_AT_ONCE)):
        rows = list(map(_fixed_width, batch))
        try:
            yield np.loadtxt(rows, _POINT, comments=None, ndmin=1)
        except ValueError as error:
            reason = str(error).partition(" at row")[0]
            raise InputError(f"the file is damaged: {reason:.200}") from error


def _fixed_width(line: str) -> str:
    cells = line.partition("#")[0].split()
    if len(cells) < 8 or len(cells) % 2:
        check_plain(line)
        raise InputError(
            f"the file is damaged or cut short: the line {line.strip()[:80]!r} should be an id, "
            "x, y, z, red, green, blue, an error, and pairs of numbers"
        )
    first_image = cells[8] if len(cells) > 8 and cells[8].isdecimal() else "0"
    return f"{' '.join(cells[:8])} {len(cells) // 2 - 4} {first_image}"


def _points(path: Path, rows: NDArray[Any]) -> Points:
    """Splats are trained in these axes, so the points stand as they do."""
    positions, to_scanner = rows["position"].copy(), None
    if rows["track_length"].any() and (cameras := camera_places(path)):
        images, which = np.unique(rows["first_image"], return_inverse=True)
        places = np.array([cameras.get(image, np.full(3, np.nan)) for image in images.tolist()])
        with np.errstate(all="ignore"):
            to_scanner = (places[which] - positions) * (rows["track_length"] > 0)[:, None]
    attributes = {
        "point3D_id": rows["id"].astype(np.int64),
        "error": rows["error"].copy(),
        "track_length": rows["track_length"].astype(np.int32),
    }
    colors = rows["color"].copy()
    return as_points(path, positions, None, colors, attributes, SPLAT_UP, to_scanner=to_scanner)
