"""Writes surfels as a point cloud that other programs read."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError, InputTypeError
from ._files import PathLike, as_path, check_writable, replacing
from ._subjects import Subject, unpack

_PLY_TYPES = {"<f4": "float", "<f8": "double", "u1": "uchar", "<i4": "int"}
_ROWS_AT_ONCE = 1 << 18


def check_export(path: Path) -> None:
    if path.suffix.lower() != ".ply":
        raise InputError(f"cannot export {path}: the name must end in .ply")
    check_writable(path)


def export(source: Subject, path: PathLike) -> None:
    """Writes a frame, a model at rest or surfels as a binary PLY.

    Each point has a position, normal, colour, radius, block (-1 is soft) and `generated` flag.
    Survey coordinates get their origin back and are written as doubles; bare surfels have none.
    """
    path = as_path(path)
    check_export(path)
    if not isinstance(source, Subject):
        raise InputTypeError(
            f"export takes a frame, a model or surfels, not {type(source).__name__}"
        )
    surfels, model = unpack(source)
    origin = np.zeros(3) if model is None else model.origin

    columns: list[tuple[tuple[str, ...], str, NDArray[Any]]] = [
        (("x", "y", "z"), "<f8" if origin.any() else "<f4", surfels.positions),
        (("nx", "ny", "nz"), "<f4", surfels.normals),
        (("red", "green", "blue"), "u1", surfels.colors),
        (("radius",), "<f4", surfels.radii),
        (("block",), "<i4", surfels.block),
        (("generated",), "u1", surfels.generated),
    ]
    header = [
        *("ply", "format binary_little_endian 1.0", f"element vertex {len(surfels)}"),
        *(f"property {_PLY_TYPES[kind]} {name}" for names, kind, _ in columns for name in names),
        "end_header\n",
    ]
    row = np.dtype([(names[0], kind, (len(names),)) for names, kind, _ in columns])
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write("\n".join(header).encode())
        for start in range(0, len(surfels), _ROWS_AT_ONCE):
            rows = np.empty(min(_ROWS_AT_ONCE, len(surfels) - start), row)
            for names, _, values in columns:
                rows[names[0]] = values[start : start + len(rows)].reshape(len(rows), -1)
            if origin.any():
                rows["x"] += origin
            file.write(rows.data)
