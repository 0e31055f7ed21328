"""Copies a PLY element's properties into arrays of several columns."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import batches, read_only
from structsurfel._io.captures import COLORS, find_columns, unpacked_rgb

from .notes import PACKED_COLORS
from .rows import Rows

Target = tuple[list[str], NDArray[Any]]
"""Some properties, and the (rows, properties) array that they are to be copied into."""

_BYTES_AT_ONCE = 1 << 21
_FLOAT = {np.dtype(np.float32)}


def common_type(rows: Rows, names: list[str]) -> Any:
    return np.result_type(*(rows.dtype[name].newbyteorder("=") for name in names))


def room_for(rows: Rows, names: list[str]) -> NDArray[Any]:
    return np.empty((rows.count, len(names)), common_type(rows, names) if names else np.uint8)


def read_columns(rows: Rows, *groups: list[str]) -> list[NDArray[Any] | None]:
    """A read-only array for each group of names, and None for an empty group."""
    targets = [(names, room_for(rows, names)) for names in groups]
    fill(rows, targets)
    return [read_only(array) if names else None for names, array in targets]


def fill(rows: Rows, targets: list[Target]) -> None:
    """Copies the named columns into those of each target, in one pass over the file."""
    if not (targets := [each for each in targets if each[0]]):
        return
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


def color_columns(rows: Rows, names: Collection[str]) -> list[str]:
    """Of `names`: red, green and blue, or else one that packs them all."""
    wide = [name for name in names if rows.dtype[name].itemsize >= 4]
    return find_columns(names, COLORS) or find_columns(wide, [(it,) for it in PACKED_COLORS])


def as_colors(columns: NDArray[Any]) -> NDArray[Any]:
    """Three channels of the `color_columns`."""
    return columns if columns.shape[1] == 3 else unpacked_rgb(columns[:, 0])
