"""A set of surfels, as one array for each property."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Bytes, Floats, Indices, read_only
from ._notebook.shown import Shown
from ._unpickling import Realigned


@dataclass(frozen=True, eq=False, repr=False)
class Surfels(Realigned, Shown):
    """Oriented, coloured discs. The arrays are read-only."""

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
        # Any other mapping may be lazy, and sees to its own arrays.
        attributes = self.attributes.values() if isinstance(self.attributes, dict) else ()
        for value in (*vars(self).values(), *attributes):
            if isinstance(value, np.ndarray):
                read_only(value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Pickle hands arrays back writeable.
        super().__setstate__(state)
        self.__post_init__()

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        return f"<Surfels: {len(self):,}>"
