"""A set of surfels, as one array for each property."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel._base.arrays import (
    Bytes,
    Doubles,
    Floats,
    Indices,
    color_bytes,
    doubles,
    numeric,
    read_only,
    selection,
)
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.records import Record
from structsurfel._base.shown import Shown
from structsurfel._base.up import Up, checked_up

_COLUMNS = {
    "positions": (np.float32, (3,)),
    "normals": (np.float32, (3,)),
    "radii": (np.float32, ()),
    "colors": (np.uint8, (3,)),
    "block": (np.int32, ()),
    "generated": (np.bool_, ()),
}
_NO_ORIGIN = read_only(np.zeros(3))


@dataclass(frozen=True, eq=False, repr=False)
class Surfels(Record, Shown):
    """Oriented, coloured discs. The arrays are read-only, and of the right type are not copied.

    `surfels[rows]` takes a slice, a mask or indices, and keeps all else.
    """

    positions: Floats
    """(N, 3), relative to `origin`."""
    normals: Floats
    """(N, 3), of unit length."""
    radii: Floats
    """(N,)"""
    colors: Bytes
    """(N, 3) sRGB."""
    block: Indices
    """(N,) the index of each surfel's block; -1 is soft."""
    generated: NDArray[np.bool_]
    """(N,) true for the surfels that were made for one frame, to fill its gaps."""
    attributes: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Further arrays of N rows, by name."""
    origin: Doubles = field(default_factory=lambda: _NO_ORIGIN)
    """(3,) zero except for survey coordinates."""
    up: Up | None = None
    """The axis that points up, such as "+z", if it is known."""
    antialiased: bool = False
    """Of Gaussians, as in `Splats`."""

    def __post_init__(self) -> None:
        vars(self).update(origin=_checked_origin(self.origin), up=checked_up(self.up))
        vars(self).update(antialiased=bool(self.antialiased))
        count = len(numeric(self.positions, "positions", (None, 3)))
        for name, (dtype, row) in _COLUMNS.items():
            array = numeric(getattr(self, name), name, (count, *row))
            if array.dtype != dtype:
                array = color_bytes(array, name) if name == "colors" else array.astype(dtype)
            vars(self)[name] = _locked(array)
        # Any other mapping may be lazy, and sees to its own arrays.
        if isinstance(self.attributes, dict):
            given = self.attributes.items()
            vars(self)["attributes"] = {
                name: _locked(attribute(values, name, count)) for name, values in given
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Pickle hands arrays back writeable.
        super().__setstate__({"origin": _NO_ORIGIN, **state})
        self.__post_init__()

    def __len__(self) -> int:
        return len(self.positions)

    # Without this, Python would iterate by asking for row 0, row 1 and so on.
    __iter__ = None

    def __getitem__(self, rows: slice | ArrayLike) -> Surfels:
        chosen = selection(rows, len(self))
        return replace(
            self,
            **{name: getattr(self, name).take(chosen, axis=0) for name in _COLUMNS},
            attributes={name: each.take(chosen, axis=0) for name, each in self.attributes.items()},
        )

    def __repr__(self) -> str:
        return f"<Surfels: {len(self):,}>"


def attribute(values: ArrayLike, name: str, count: int) -> NDArray[Any]:
    if not isinstance(name, str):
        raise InputTypeError(f"an attribute's name must be text, not {name!r:.40}")
    array = numeric(values, name)
    if array.shape[:1] != (count,):
        raise InputError(f"the attribute {name!r} must have {count:,} rows, not {array.shape}")
    return array


def free_name(name: str, taken: Container[str], prefix: str = "attribute_") -> str:
    """For an attribute whose name another has."""
    while name in taken:
        name = prefix + name
    return name


def _checked_origin(origin: Any) -> Doubles:
    """A model's own is taken as it is, since every frame passes it."""
    is_frozen = isinstance(origin, np.ndarray) and not origin.flags.writeable
    if is_frozen and (origin.shape, origin.dtype) == ((3,), np.float64):
        return np.asarray(origin)
    return read_only(doubles(origin, "origin", (3,)))


def _locked(array: NDArray[Any]) -> NDArray[Any]:
    """A view, so that the caller's own array stays writeable."""
    return read_only(array.view()) if array.flags.writeable else array
