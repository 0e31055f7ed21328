"""Point clouds and Gaussians in PLY files. Faces are passed over."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from structsurfel._base.arrays import batches, color_bytes
from structsurfel._base.errors import InputError
from structsurfel._base.up import Up
from structsurfel._io.captures import (
    COLORS,
    NORMALS,
    POSITIONS,
    GaussianArrays,
    as_points,
    find_columns,
    up_by_names,
)
from structsurfel._model.gaussians import GAUSSIAN_ATTRIBUTES, base_harmonics
from structsurfel._sources.points import Points, Splats

from .columns import Target, as_colors, color_columns, common_type, fill, room_for
from .compressed import read_compressed
from .harmonics import rest_names
from .header import read_header
from .notes import FLAT, noted_antialiasing, noted_origin, noted_up
from .read_attributes import Attributes
from .rows import Rows, read_rows

_ELEMENTS = ("vertex", "chunk", "sh")


def read_ply_capture(file: BinaryIO, path: Path) -> Points:
    header = read_header(file)
    if "vertex" not in header.elements:
        raise InputError("the file holds no points")
    elements = read_rows(file, header, _ELEMENTS, path)
    vertex = elements["vertex"]
    up = noted_up(header.comments, gaussian=header.holds_gaussians())
    is_compressed = "packed_position" in vertex.names
    attributes = Attributes(vertex, header.comments)
    capture: Points
    if is_compressed:
        capture = read_compressed(elements, path, up)
    elif not (axes := find_columns(attributes.unclaimed, POSITIONS)):
        raise InputError("its vertices have no x, y and z")
    elif header.holds_gaussians():
        capture = _splats(vertex, axes, attributes, header.comments, path, up)
    else:
        capture = _points(vertex, axes, attributes, path, up or up_by_names(axes))
    if isinstance(capture, Splats):
        capture.antialiased = noted_antialiasing(header.comments)
    capture._unread += tuple(header.besides(_ELEMENTS if is_compressed else ["vertex"]))
    return capture


def _points(
    vertex: Rows, axes: list[str], attributes: Attributes, path: Path, up: Up | None
) -> Points:
    names = attributes.unclaimed
    groups = [axes, find_columns(names, NORMALS), color_columns(vertex, names)]
    positions, normals, colors = (room_for(vertex, names) for names in groups)
    _fill(vertex, list(zip(groups, (positions, normals, colors), strict=True)), attributes)
    return as_points(
        path, positions, normals, as_colors(colors) if groups[2] else None, attributes.filled(), up
    )


def _splats(
    vertex: Rows,
    axes: list[str],
    attributes: Attributes,
    comments: list[str],
    path: Path,
    up: Up | None,
) -> Splats:
    names = attributes.unclaimed
    scales = [f"scale_{axis}" for axis in range(3 if "scale_2" in names else 2)]
    turns = [f"rot_{part}" for part in range(4)]
    plain_colors = [] if "f_dc_0" in names else find_columns(names, COLORS)
    base = plain_colors or [f"f_dc_{channel}" for channel in range(3)]
    if missing := [name for name in (*scales, *turns, *base, "opacity") if name not in names]:
        raise InputError(f"its Gaussians lack {', '.join(missing)}")
    rest, normal_names = rest_names(names), find_columns(names, NORMALS)
    origin = noted_origin(comments)
    position_type = common_type(vertex, axes) if origin is None else np.float64
    made = GaussianArrays(path, vertex.count, 1 + len(rest) // 3, position_type)

    harmonics = made.harmonics.reshape(vertex.count, -1)
    colors, normals = room_for(vertex, plain_colors), room_for(vertex, normal_names)
    targets = [
        *((axes, made.positions), (scales, made.scales[:, : len(scales)])),
        *((turns, made.rotations), (["opacity"], made.opacity[:, None])),
        *((plain_colors, colors), ([*base, *rest][: 3 * made.terms], harmonics)),
        (normal_names, normals),
    ]
    _fill(vertex, targets, attributes, unused=rest)

    # Rounded once, so that an export can find numbers that load as the same again.
    with np.errstate(over="ignore", invalid="ignore"):
        for run in batches(vertex.count):
            made.scales[run] = np.exp(made.scales[run], dtype=np.float64)
            made.opacity[run] = 1 / (1 + np.exp(-made.opacity[run], dtype=np.float64))
    if len(scales) == 2 or FLAT in comments:
        made.scales[:, 2] = 0
    if plain_colors:
        made.harmonics[:, :1] = base_harmonics(color_bytes(colors, "colors"))
    if origin is not None:
        made.positions += origin
    return made.as_splats(up, attributes.filled(GAUSSIAN_ATTRIBUTES), normals)


def _fill(
    rows: Rows, targets: list[Target], attributes: Attributes, unused: Sequence[str] = ()
) -> None:
    """The columns that no target names become attributes."""
    used = {name for names, _ in targets for name in names}
    fill(rows, targets + attributes.targets({*used, *unused}))
