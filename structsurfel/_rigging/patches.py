"""Surface that closes what a scanner never saw, as further points or Gaussians of a capture."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Bytes, Floats, Indices
from structsurfel._base.rotations import normalized
from structsurfel._model.gaussians import base_harmonics
from structsurfel._sources.points import Points, Splats

_SIGMAS = 0.62, 0.62, 0.1
"""In pitches."""
_OPACITY = 0.95


class Patches(NamedTuple):
    """As `ss_patches` in csrc/solid/closing.h."""

    positions: Floats
    normals: Floats
    colors: Bytes
    rows: Indices
    labels: Indices
    ties: Indices
    pitch: float

    def after(self, capture: Points, kept: NDArray[np.intp]) -> Points:
        """The capture's `kept` rows, and then these. They have the attributes of points nearby."""
        whole, count = capture[np.concatenate([kept, self.rows])], len(self.rows)

        def end_with(column: Any, values: Any) -> None:
            if column is not None and count:
                column.flags.writeable = True
                column[-count:], column.flags.writeable = values, False

        end_with(whole.positions, self.positions)
        end_with(whole.normals, self.normals)
        end_with(whole.to_scanner, self.normals)
        end_with(whole.colors, self.colors)
        if isinstance(whole, Splats):
            harmonics = np.zeros((count, *whole.harmonics.shape[1:]), np.float32)
            harmonics[:, :1] = base_harmonics(self.colors)
            # The shortest turn from z to the normal, or to its opposite.
            x, y, z = (self.normals * np.copysign(1, self.normals[:, 2:])).T
            end_with(whole.rotations, normalized(np.column_stack([1 + z, -y, x, 0 * z])))
            end_with(whole.harmonics, harmonics)
            end_with(whole.scales, np.multiply(_SIGMAS, self.pitch))
            end_with(whole.opacity, _OPACITY)
        return whole
