"""Small records for the core."""

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import Indices


def packed(indices: ArrayLike, numbers: ArrayLike) -> Indices:
    """An array of C structs, each of some int32 and then some floats, as rows of 32-bit words."""
    parts = np.array(indices, np.int32), np.array(numbers, np.float32).view(np.int32)
    if not len(parts[0]):
        return parts[0]
    return np.ascontiguousarray(np.hstack([part.reshape(len(part), -1) for part in parts]))
