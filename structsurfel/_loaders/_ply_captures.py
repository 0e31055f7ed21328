"""Point clouds and Gaussians in PLY files. Faces are passed over."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arrays import batches, color_bytes
from .._errors import InputError
from .._gaussians import base_harmonics
from .._points import Points, Splats
from ._captures import COLORS, NORMALS, POSITIONS, Columns, GaussianArrays, as_points, find_columns
from ._ply_compressed import read_compressed
from ._ply_harmonics import rest_names
from ._ply_header import Header, read_header
from ._ply_rows import Rows, read_rows

_BYTES_AT_ONCE = 1 << 23
_FLOAT = {np.dtype(np.float32)}


def read_ply_capture(file: BinaryIO, path: Path) -> Points:
    header = read_header(file)
    if "vertex" not in header.elements:
        raise InputError("the file holds no points")
    elements = read_rows(file, header, ("vertex", "chunk", "sh"), path)
    vertex = elements["vertex"]
    if "packed_position" in vertex.names:
        return read_compressed(elements, path)
    axes = find_columns(vertex.names, POSITIONS)
    if not axes:
        raise InputError("its vertices have no x, y and z")
    if header.holds_gaussians():
        return _splats(vertex, axes, header, path)
    return _points(vertex, axes, path)


def _points(vertex: Rows, axes: list[str], path: Path) -> Points:
    groups = [axes, find_columns(vertex.names, NORMALS), find_columns(vertex.names, COLORS)]
    positions, normals, colors = (_room(vertex, names) for names in groups)
    attributes = _further(vertex, groups)
    _fill(vertex, list(zip(groups, (positions, normals, colors), strict=True)), attributes)
    return as_points(
        path, positions, normals if groups[1] else None, colors if groups[2] else None, attributes
    )


def _splats(vertex: Rows, axes: list[str], header: Header, path: Path) -> Splats:
    scales = [f"scale_{axis}" for axis in range(3 if "scale_2" in vertex.names else 2)]
    turns = [f"rot_{part}" for part in range(4)]
    plain_colors = [] if "f_dc_0" in vertex.names else find_columns(vertex.names, COLORS)
    base = plain_colors or [f"f_dc_{channel}" for channel in range(3)]
    if missing := [
        name for name in (*scales, *turns, *base, "opacity") if name not in vertex.names
    ]:
        raise InputError(f"its Gaussians lack {', '.join(missing)}")
    rest = rest_names(vertex.names)
    origin = _origin(header)
    position_type = _common_type(vertex, axes) if origin is None else np.float64
    made = GaussianArrays(path, vertex.count, 1 + len(rest) // 3, position_type)

    harmonics = made.harmonics.reshape(vertex.count, -1)
    colors = _room(vertex, plain_colors)
    targets = [
        *((axes, made.positions), (scales, made.scales[:, : len(scales)])),
        *((turns, made.rotations), (["opacity"], made.opacity[:, None])),
        *((plain_colors, colors), ([*base, *rest][: 3 * made.terms], harmonics)),
    ]
    # Trainers write normals that are all zero.
    unused = [rest, ["nx", "ny", "nz", "scales", "rotations", "harmonics"]]
    attributes = _further(vertex, [*(names for names, _ in targets), *unused])
    _fill(vertex, targets, attributes)

    with np.errstate(over="ignore", invalid="ignore"):
        np.exp(made.scales, out=made.scales)
        made.opacity = 1 / (1 + np.exp(-made.opacity))
    made.scales[:, len(scales) :] = 0
    if plain_colors:
        made.harmonics[:, :1] = base_harmonics(color_bytes(colors, "colors"))
    if origin is not None:
        made.positions += origin
    return made.as_splats(attributes)


def _origin(header: Header) -> list[float] | None:
    """What `export` notes, since viewers cannot take survey coordinates."""
    for comment in header.comments_on("structsurfel origin"):
        origin = [float(word) for word in comment.split()]
        if len(origin) == 3 and all(map(math.isfinite, origin)):
            return origin
    return None


def _common_type(rows: Rows, names: list[str]) -> Any:
    return np.result_type(*(rows.dtype[name].newbyteorder("=") for name in names))


def _room(rows: Rows, names: list[str]) -> NDArray[Any]:
    return np.empty((rows.count, len(names)), _common_type(rows, names) if names else np.uint8)


def _further(rows: Rows, used: Sequence[list[str]]) -> Columns:
    taken = {name for names in used for name in names}
    others = (name for name in rows.names if name not in taken)
    return {name: np.empty(rows.count, _common_type(rows, [name])) for name in others}


def _fill(rows: Rows, targets: list[tuple[list[str], NDArray[Any]]], further: Columns) -> None:
    """Copies the named columns into those of each target, in one pass over the file."""
    targets = targets + [([name], values[:, None]) for name, values in further.items()]
    for run in batches(rows.count, max(_BYTES_AT_ONCE // rows.dtype.itemsize, 1)):
        records = rows.read(run)
        for names, target in targets:
            _copy(records, names, target[run])


def _copy(records: Any, names: list[str], target: NDArray[Any]) -> None:
    fields = [records.dtype.fields[name] for name in names]
    if target.flags.c_contiguous and {target.dtype, *(kind for kind, _ in fields)} == _FLOAT:
        offsets = np.array([offset for _, offset in fields], np.int32)
        _core.gather_floats(records.view(np.uint8), records.itemsize, offsets, target)
        return
    with np.errstate(over="ignore", invalid="ignore"):
        for run in batches(len(records)):
            for column, name in enumerate(names):
                target[run, column] = records[name][run]
