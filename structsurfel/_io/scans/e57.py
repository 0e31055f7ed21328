"""E57 (ASTM E2807), through the libE57Format that pye57 binds."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Bytes, Doubles
from structsurfel._base.errors import InputError, LimitError
from structsurfel._base.libraries import library
from structsurfel._base.limits import check_points
from structsurfel._base.rotations import matrix_from_quaternion
from structsurfel._io.captures import Columns, is_deeper_than_bytes
from structsurfel._io.reading import cut_short, file_size, warn
from structsurfel._sources.points import Points

from .scanners import Scan, is_range_image, joined

# The file's length, where its XML starts, the XML's length, and the size of a page.
_HEADER = struct.Struct("<16xQQQQ")
_PAGE, _CHECKSUM = 1024, 4
_NUMBERS_AT_ONCE = 1 << 21
# A field whose limits are equal takes no room, so the file's size alone bounds nothing.
_NUMBERS_IN_A_BYTE, _NUMBERS_BEYOND_DOUBT = 16, 1 << 24
_CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
_COLORS = ("colorRed", "colorGreen", "colorBlue")
_NORMALS = ("nor:normalX", "nor:normalY", "nor:normalZ")
_FLAGS = {"intensity": "isIntensityInvalid", "timeStamp": "isTimeStampInvalid"}
_INTEGERS = (np.uint8, np.uint16, np.int32, np.int64)


def read_e57(file: BinaryIO, path: Path) -> Points:
    _check_header(file)
    e57 = library("pye57.libe57", "pye57", "reading E57")
    try:
        image = e57.ImageFile(str(path), "r")
        try:
            return _read_points(e57, image, path, file_size(file))
        finally:
            image.close()
    except e57.E57Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"the file is damaged or cut short ({reason:.200})") from error


def _check_header(file: BinaryIO) -> None:
    start, size = file.read(_HEADER.size), file_size(file)
    if not start.startswith(b"ASTM-E57"):
        raise InputError("not an E57 file: it does not start with ASTM-E57")
    if len(start) < _HEADER.size:
        raise InputError("the file is cut short within its header")
    length, xml_start, xml_length, _ = _HEADER.unpack(start)
    if max(length, xml_start + xml_length) > size:
        raise InputError("the file is damaged or cut short: its header claims more than it holds")
    # The library's XML parser would expand a DOCTYPE's entities, which can name other files.
    file.seek(xml_start - xml_start % _PAGE)
    pages = (file.read(_PAGE) for _ in range(xml_length // (_PAGE - _CHECKSUM) + 2))
    if b"<!DOCTYPE" in b"".join(page[:-_CHECKSUM] for page in pages).replace(b"\0", b""):
        raise InputError("its XML has a DOCTYPE, which no scanner writes")


def _read_points(e57: Any, image: Any, path: Path, size: int) -> Points:
    root = image.root()
    nodes = _children(root["data3D"]) if root.isDefined("data3D") else []
    records = [node["points"] for node in nodes]
    fields = [dict(_numeric_fields(e57, e57.StructureNode(each.prototype()))) for each in records]
    counts = [each.childCount() for each in records]
    numbers = sum(count * len(own) for count, own in zip(counts, fields, strict=True))
    if numbers > _NUMBERS_IN_A_BYTE * size + _NUMBERS_BEYOND_DOUBT:
        raise LimitError(
            f"the file is damaged or cut short: {size:,} bytes cannot hold the {sum(counts):,} "
            f"points that it claims; the limit is {_NUMBERS_IN_A_BYTE} numbers for each byte"
        )
    check_points(sum(counts))
    poses = [_pose(node) for node in nodes]
    # Scans are often registered to the first, whose pose is then the identity.
    are_posed = any(turn is not None for turn, _ in poses)
    scans = []
    for node, record, own, pose in zip(nodes, records, fields, poses, strict=True):
        if not record.childCount():
            continue
        if not any(set(axes) <= set(own) for axes in (_CARTESIAN, _SPHERICAL)):
            warn(path, "a scan is left out, since its points have no coordinates")
            continue
        columns = _read_columns(e57, image, record, own)
        scans.append(_scan(columns, _color_limits(node, own), pose, are_posed))
    points = joined(path, scans, "+z")
    if root.isDefined("coordinateMetadata") and root["coordinateMetadata"].value().strip():
        points._unread += ("the coordinate reference system",)
    if root.isDefined("images2D") and root["images2D"].childCount():
        points._unread += ("the photographs",)
    return points


def _children(node: Any) -> list[Any]:
    return [node[index] for index in range(node.childCount())]


def _numeric_fields(e57: Any, structure: Any) -> Iterator[tuple[str, tuple[Any, float, float]]]:
    """Each one's path, with its type and the limits of its values."""
    for node in _children(structure):
        name = node.pathName().lstrip("/")
        if isinstance(node, e57.StructureNode | e57.VectorNode):
            yield from _numeric_fields(e57, node)
        elif isinstance(node, e57.ScaledIntegerNode):
            yield name, (np.float64, node.scaledMinimum(), node.scaledMaximum())
        elif isinstance(node, e57.FloatNode):
            kind = np.float32 if node.precision() == e57.E57_SINGLE else np.float64
            yield name, (kind, node.minimum(), node.maximum())
        elif isinstance(node, e57.IntegerNode):
            low, high = node.minimum(), node.maximum()
            fitting = (
                it for it in _INTEGERS if np.iinfo(it).min <= low and high <= np.iinfo(it).max
            )
            yield name, (next(fitting), low, high)


def _read_columns(e57: Any, image: Any, record: Any, fields: dict[str, Any]) -> Columns:
    """The count is believed only as far as the points keep coming."""
    count = record.childCount()
    room = min(count, _NUMBERS_AT_ONCE // len(fields) + 1)
    arrays = {
        name: np.empty(room, np.longlong if kind is np.int64 else np.float64)
        for name, (kind, *_) in fields.items()
    }
    buffers = e57.VectorSourceDestBuffer()
    for name, array in arrays.items():
        buffers.append(e57.SourceDestBuffer(image, name, array, room, True, True))
    parts: dict[str, list[NDArray[Any]]] = {name: [] for name in fields}
    reader, total = record.reader(buffers), 0
    try:
        while total < count and (read := reader.read()):
            total += read
            for name, array in arrays.items():
                parts[name].append(array[:read].astype(fields[name][0]))
    finally:
        reader.close()
    if total < count:
        raise cut_short(count, "points")
    return {name: np.concatenate(parts.pop(name)) for name in fields}


def _number(node: Any, path: str, default: float) -> float:
    for name in path.split("/"):
        if not node.isDefined(name):
            return default
        node = node[name]
    return float(node.scaledValue() if hasattr(node, "scaledValue") else node.value())


def _pose(node: Any) -> tuple[Doubles | None, Doubles]:
    """The rotation, or None if the whole pose is the identity, and the translation."""
    turn = np.array([_number(node, f"pose/rotation/{part}", 0) for part in "wxyz"])
    shift = np.array([_number(node, f"pose/translation/{axis}", 0) for axis in "xyz"])
    if not np.isfinite([*turn, *shift]).all():
        raise InputError("the file is damaged: a scan's pose is not finite")
    if not turn[1:].any():
        return np.eye(3) if shift.any() else None, shift
    return matrix_from_quaternion(turn / np.linalg.norm(turn)), shift


def _color_limits(node: Any, fields: dict[str, Any]) -> Doubles:
    """(2, 3): the scan's limits, or else those of the fields."""
    own = [fields.get(name, (None, 0, 0))[1:] for name in _COLORS]
    return np.array(
        [
            [
                _number(node, f"colorLimits/{name}{end}", limits[index])
                for name, limits in zip(_COLORS, own, strict=True)
            ]
            for index, end in enumerate(("Minimum", "Maximum"))
        ]
    )


def _scan(
    columns: Columns, limits: Doubles, pose: tuple[Doubles | None, Doubles], is_posed: bool
) -> Scan:
    def take(names: tuple[str, ...]) -> Any:
        is_there = all(name in columns for name in names)
        return np.stack([columns.pop(name) for name in names], axis=1) if is_there else None

    positions, spherical, normals, colors = map(take, (_CARTESIAN, _SPHERICAL, _NORMALS, _COLORS))
    states = [columns.pop(f"{kind}InvalidState", None) for kind in ("cartesian", "spherical")]
    state = states[positions is None]
    with np.errstate(all="ignore"):
        positions = _cartesian(spherical) if positions is None else positions.astype(np.float64)
        if state is not None:
            positions[state != 0] = np.nan
        is_seen = is_posed or spherical is not None or _is_grid_of_rays(positions, columns)
        turn, shift = pose
        if turn is not None:
            positions = positions @ turn.T + shift
            normals = None if normals is None else normals @ turn.T
        scan = Scan(positions, shift if is_seen else None, normals)
        if colors is not None:
            if (is_unknown := columns.pop("isColorInvalid", None)) is not None:
                colors[is_unknown != 0] = 0
            scan.colors, deep = _colors(colors, limits)
            columns |= {} if deep is None else {"color16": deep}
    for name, flag in _FLAGS.items():
        if {name, flag} <= set(columns) and (flags := columns.pop(flag)).any():
            columns[name] = np.where(flags, np.nan, columns[name])
    scan.attributes = columns
    return scan


def _cartesian(spherical: NDArray[Any]) -> Doubles:
    """The azimuth turns from x to y, and the elevation rises from their plane."""
    distance, azimuth, elevation = spherical.T.astype(np.float64)
    distance[distance == 0] = np.nan
    level = distance * np.cos(elevation)
    return np.stack(
        [level * np.cos(azimuth), level * np.sin(azimuth), distance * np.sin(elevation)], axis=1
    )


def _is_grid_of_rays(positions: Doubles, columns: Columns) -> bool:
    if not ("rowIndex" in columns and "columnIndex" in columns):
        return False
    cells = np.array([columns["rowIndex"], columns["columnIndex"]], np.int64)
    cells -= cells.min(axis=1, keepdims=True)
    rows, width = (int(last) + 1 for last in cells.max(axis=1))
    if cells.min() < 0 or rows * width > 16 * len(positions):
        return False
    grid = np.zeros((rows, width, 3), np.float32)
    grid[cells[0], cells[1]] = positions
    return is_range_image(grid)


def _colors(values: NDArray[Any], limits: Doubles) -> tuple[Bytes, NDArray[np.uint16] | None]:
    """As bytes, and in 16 bits if they have more than 8."""
    (low, high), brightest = limits, np.nan_to_num(values).max()
    are_bytes_in_words = values.dtype.kind != "f" and brightest <= 255 and high.max() == 65535
    if are_bytes_in_words or not ((low < high) & (high - low < 2**31)).all():
        # Limits that are missing or wrong give way to the values.
        is_fraction = values.dtype.kind == "f" and brightest <= 1
        low, high = 0, 1 if is_fraction else 255 if brightest <= 255 else 65535
    elif values.dtype == np.uint8 and not low.any() and (high == 255).all():
        return values, None
    shares = np.nan_to_num((values.astype(np.float32) - np.float32(low)) / np.float32(high - low))
    deep = np.rint(shares.clip(0, 1) * 65535).astype(np.uint16)
    if np.max(high) == 65535:
        colors = (deep >> 8).astype(np.uint8)
    else:
        colors = np.rint(shares.clip(0, 1) * 255).astype(np.uint8)
    return colors, deep if np.max(high - low) > 255 and is_deeper_than_bytes(deep) else None
