"""A set of surfels, as one array for each property."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Bytes, Floats, Indices, color_bytes, numeric, read_only
from ._errors import InputError
from ._notebook.shown import Shown
from ._unpickling import Realigned

_COLUMNS = {
    "positions": (np.float32, (3,)),
    "normals": (np.float32, (3,)),
    "radii": (np.float32, ()),
    "colors": (np.uint8, (3,)),
    "block": (np.int32, ()),
    "generated": (np.bool_, ()),
}


@dataclass(frozen=True, eq=False, repr=False)
class Surfels(Realigned, Shown):
    """Oriented, coloured discs. The arrays are read-only, and of the right type are not copied."""

    positions: Floats
    """(N, 3), relative to the model's origin."""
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

    def __post_init__(self) -> None:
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
        super().__setstate__(state)
        self.__post_init__()

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        return f"<Surfels: {len(self):,}>"


def attribute(values: ArrayLike, name: str, count: int) -> NDArray[Any]:
    array = numeric(values, name)
    if array.shape[:1] != (count,):
        raise InputError(f"the attribute {name!r} must have {count:,} rows, not {array.shape}")
    return array


def _locked(array: NDArray[Any]) -> NDArray[Any]:
    """A view, so that the caller's own array stays writeable."""
    return read_only(array.view()) if array.flags.writeable else array
