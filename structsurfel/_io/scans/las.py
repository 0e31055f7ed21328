"""LAS and LAZ, through laspy."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from structsurfel._base.errors import InputError, LimitError
from structsurfel._base.libraries import MissingLibraryError, library
from structsurfel._base.limits import check_points
from structsurfel._io.captures import as_points
from structsurfel._io.reading import cut_short, file_size, warn
from structsurfel._sources.points import Points

# The size of the header, where the points start, and the number of records between the two.
_LAYOUT = struct.Struct("<94xHII")
_RECORD_HEADER = 54
_POINTS_AT_ONCE = 1 << 18
# A scan takes several bytes for each point, and only a flat, even grid packs much tighter.
_POINTS_IN_A_BYTE, _COUNT_BEYOND_DOUBT = 8, 1 << 21
# For each point format that LAZ splits into layers.
_LAYERS = {6: 9, 7: 10, 8: 11, 9: 10, 10: 12}
_COLORS = ("red", "green", "blue")
_AXES = ("X", "Y", "Z")


def read_las(file: BinaryIO, path: Path) -> Points:
    laspy = library("laspy", "structsurfel[las]", "reading LAS and LAZ")
    size = file_size(file)
    _check_layout(file.read(_LAYOUT.size), size)
    file.seek(0)
    reader = laspy.open(file, closefd=False, read_evlrs=False, laz_backend=laspy.LazBackend.Lazrs)
    header, count = reader.header, reader.header.point_count
    if not count:
        raise InputError("the file holds no points")
    if not header.are_points_compressed:
        if header.offset_to_point_data + count * header.point_format.size > size:
            raise cut_short(count, "points")
    elif count > max(_POINTS_IN_A_BYTE * size, _COUNT_BEYOND_DOUBT):
        raise LimitError(
            f"the file is damaged or cut short: {size:,} bytes cannot hold the {count:,} points "
            f"that its header claims; the limit is {_POINTS_IN_A_BYTE} for each byte"
        )
    elif not laspy.LazBackend.Lazrs.is_available():
        raise MissingLibraryError(
            "reading LAZ needs the lazrs package: pip install 'structsurfel[las]'. If this is "
            "Blender, convert the file first: structsurfel export scan.laz -o scan.ply"
        )
    else:
        _check_chunks(file, header)

    check_points(count)
    standard = [name for name in header.point_format.standard_dimension_names if name not in _AXES]
    names = [*standard, *header.point_format.extra_dimension_names]
    # A compressed file's count is believed only as far as its points keep coming.
    parts: dict[str, list[Any]] = defaultdict(list)
    places = []
    for chunk in _chunks(reader):
        places.append(np.stack([np.asarray(chunk[axis]) for axis in "xyz"], axis=1))
        for name in names:
            parts[name].append(np.array(chunk[name]))
    columns = {name: np.concatenate(parts.pop(name)) for name in list(parts)}
    positions = np.concatenate(places)
    del places
    if len(positions) < count:
        raise cut_short(count, "points")
    # The flag means deleted. LAS 1.0 has none, and its bit is part of the class.
    if header.version.minor and (withheld := np.count_nonzero(columns["withheld"])):
        if withheld == count:
            raise InputError(f"all of its {count:,} points are marked as withheld")
        warn(path, f"left out {withheld:,} of {count:,} points, which are marked as withheld")
        kept = columns["withheld"] == 0
        positions = positions[kept]
        columns = {name: columns.pop(name)[kept] for name in list(columns)}
    colors = (
        np.stack([columns.pop(name) for name in _COLORS], axis=1) if "red" in standard else None
    )
    # Every point has every field, so those that the scanner did not fill in are zero.
    attributes = {
        name: values for name, values in columns.items() if name not in standard or values.any()
    }
    colors = colors if colors is not None and colors.any() else None
    points = as_points(path, positions, None, colors, attributes, "+z")
    if any(record.user_id == "LASF_Projection" for record in header.vlrs):
        points._unread += ("the coordinate reference system",)
    return points


def _chunks(reader: Any) -> Iterator[Any]:
    try:
        yield from reader.chunk_iterator(_POINTS_AT_ONCE)
    except BaseException as error:
        # lazrs's panics are no Exception, and their class cannot be imported.
        if type(error).__name__ not in ("LazrsError", "PanicException"):
            raise
        raise InputError(f"the file is damaged or cut short ({error})") from error


def _check_layout(start: bytes, size: int) -> None:
    """laspy believes these numbers."""
    if not start.startswith(b"LASF"):
        raise InputError("not a LAS file: it does not start with LASF")
    if len(start) < _LAYOUT.size:
        raise InputError("the file is cut short within its header")
    header_size, points_start, records = _LAYOUT.unpack(start)
    if not header_size + records * _RECORD_HEADER <= points_start <= size:
        raise InputError("the file is damaged or cut short: its header claims more than it holds")


def _check_chunks(file: BinaryIO, header: Any) -> None:
    """lazrs makes room for whatever chunks and layers the file claims, and aborts if it cannot."""
    size, position, points_start = file_size(file), file.tell(), header.offset_to_point_data

    def number(place: int, width: int) -> int:
        if not points_start <= place <= size - width:
            raise cut_short(header.point_count, "points")
        file.seek(place)
        return int.from_bytes(file.read(width), "little", signed=width == 8)

    table = number(points_start, 8)
    # A writer that could not seek back puts the table's place at the very end.
    table = number(size - 8, 8) if table == -1 else table
    if number(table + 4, 4) > size - points_start:
        raise InputError("the file is damaged: it claims more chunks than it holds")
    form, chunk = header.point_format, points_start + 8
    while form.id in _LAYERS and chunk < table:
        # A chunk has its first point, its count, the size of each layer, and the layers.
        sizes = chunk + form.size + 4
        chunk = sizes + 4 * (_LAYERS[form.id] + form.num_extra_bytes)
        chunk += sum(number(place, 4) for place in range(sizes, chunk, 4))
        if chunk > table:
            raise InputError("the file is damaged: a chunk claims more than it holds")
    file.seek(position)
