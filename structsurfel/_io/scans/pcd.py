"""The Point Cloud Library's PCD, as text, binary or compressed."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Doubles
from structsurfel._base.errors import InputError
from structsurfel._base.limits import check_points
from structsurfel._io.captures import (
    COLORS,
    NORMALS,
    POSITIONS,
    Columns,
    find_columns,
    unpacked_rgb,
)
from structsurfel._io.reading import cut_short, file_size, warn
from structsurfel._model.surfels import free_name
from structsurfel._sources.points import Points

from .pcd_header import PADDING, Field, Header, read_header
from .scanners import Scan, is_range_image, joined
from .text_lines import batches, decoded, filled_lines, number_rows

_PACKED = ("rgb", "rgba")
_SIZES = struct.Struct("<II")
_LZF_RATIO = 88  # Three bytes give 264 at most.

Values = Iterator[tuple[Field, NDArray[Any]]]
"""Each field but the padding, with its (points, count) numbers."""


def read_pcd(file: BinaryIO, path: Path) -> Points:
    header = read_header(file)
    if not header.count:
        raise InputError("the file holds no points")
    if not find_columns([field.name for field in header.fields if field.count == 1], POSITIONS):
        raise InputError("it holds no points: its FIELDS lack x, y and z")
    room = file_size(file) - file.tell()
    if header.encoding == "ascii":
        values = _text_values(file, header, room, path)
    else:
        values = (_row_values if header.encoding == "binary" else _lzf_values)(file, header, room)
    columns: Columns = {}
    for field, numbers in values:
        columns[free_name(field.name, columns)] = numbers[:, 0] if field.count == 1 else numbers

    def take(spellings: Any) -> Any:
        names = find_columns([name for name in columns if columns[name].ndim == 1], spellings)
        return np.stack([columns.pop(name) for name in names], axis=1) if names else None

    positions, normals, colors = take(POSITIONS), take(NORMALS), take(COLORS)
    if colors is None:
        colors = _take_packed_colors(columns)
    further = {name: np.array(numbers, order="C") for name, numbers in columns.items()}
    scan = Scan(positions, _scanner(header, positions), normals, colors, further)
    return joined(path, [scan], None)


def _take_packed_colors(columns: Columns) -> NDArray[Any] | None:
    for name, values in columns.items():
        if name.lower() in _PACKED and values.ndim == 1 and values.itemsize >= 4:
            return unpacked_rgb(columns.pop(name))
        if name.lower() in _PACKED and values.shape[1:] in ((3,), (4,)):
            return columns.pop(name)[:, :3].copy()
    return None


def _scanner(header: Header, positions: NDArray[Any]) -> Doubles | None:
    """Most programs write the default VIEWPOINT whatever the points are."""
    place = header.viewpoint[:3]
    is_set = place.any() or header.viewpoint[4:].any()
    return place if is_set or is_range_image(positions.reshape(header.height, -1, 3)) else None


def _row_values(file: BinaryIO, header: Header, room: int) -> Values:
    size = sum(field.size for field in header.fields)
    if header.count * size > room:
        raise cut_short(header.count, "points")
    check_points(header.count)
    rows, start = np.frombuffer(file.read(header.count * size), np.uint8).reshape(-1, size), 0
    for field in header.fields:
        if field.name != PADDING:
            yield field, rows[:, start : start + field.size].view(field.type)
        start += field.size


def _lzf_values(file: BinaryIO, header: Header, room: int) -> Values:
    """The fields come one after another, each for all points."""
    if room < _SIZES.size:
        raise cut_short(header.count, "points")
    packed_size, size = _SIZES.unpack(file.read(_SIZES.size))
    if packed_size > room - _SIZES.size:
        raise cut_short(header.count, "points")
    fields = header.fields
    # PCL leaves the padding out, and some other programs do not.
    if size != header.count * sum(field.size for field in fields):
        fields = [field for field in fields if field.name != PADDING]
    if not header.count * sum(field.size for field in fields) == size <= _LZF_RATIO * packed_size:
        raise InputError(
            f"the file is damaged: its compressed data is not of {header.count:,} points"
        )
    check_points(header.count)
    rest = np.empty(size, np.uint8)
    _core.lzf_decompress(np.frombuffer(file.read(packed_size), np.uint8), rest)
    for field in fields:
        own, rest = np.split(rest, [header.count * field.size])
        if field.name != PADDING:
            yield field, own.view(field.type).reshape(header.count, -1)


def _text_values(file: BinaryIO, header: Header, room: int, path: Path) -> Values:
    unpadded = [field for field in header.fields if field.name != PADDING]
    if 2 * header.count * sum(field.count for field in unpadded) - 1 > room:
        raise cut_short(header.count, "points")
    check_points(header.count)
    fields, parts = list[Field](), list[list[NDArray[Any]]]()
    with decoded(file) as text:
        lines = filled_lines(text)
        for batch in batches(lines, header.count):
            if not fields:
                is_padded = len(batch[0].split()) == sum(field.count for field in header.fields)
                fields = header.fields if is_padded else unpadded
            parts.append(list(_typed(batch, fields)))
        if next(lines, "").strip("\0\n"):
            raise InputError(f"the file is damaged: it holds more than its {header.count:,} POINTS")
    for field, *numbers in zip(fields, *parts, strict=True):
        if field.name != PADDING:
            values = np.concatenate(numbers)
            yield field, _without_nans(values, path) if _is_packed(field) else values


def _is_packed(field: Field) -> bool:
    return field.name.lower() in _PACKED and field.count == 1


def _typed(lines: list[str], fields: list[Field]) -> Iterator[NDArray[Any]]:
    rows, start = number_rows(lines, sum(field.count for field in fields)), 0
    for field in fields:
        values = rows[start : start + field.count].T
        with np.errstate(all="ignore"):
            typed = values.astype(np.float64 if _is_packed(field) else field.type)
        if typed.dtype.kind != "f":
            if typed.itemsize == 8 and np.abs(values).max() >= 2**53:
                places = range(start, start + field.count)
                typed = np.loadtxt(lines, field.type, usecols=places, ndmin=2)
            elif not np.array_equal(typed, np.nan_to_num(values)):
                # The header's type cannot hold what the text says.
                typed = values.copy()
        elif field.name in ("x", "y", "z"):
            # Text may have a survey's digits, which the header's float would lose.
            typed = values.copy() if np.abs(np.nan_to_num(values)).max() > 4096 else typed
        yield typed
        start += field.count


def _without_nans(packed: Doubles, path: Path) -> Doubles:
    """As a float, an opaque colour with much red is NaN, whose bits text does not keep."""
    if lost := np.count_nonzero(np.isnan(packed)):
        warn(path, f"{lost:,} colours were written as nan and are lost; save the file as binary")
    return np.where(np.isnan(packed), 0, packed)
