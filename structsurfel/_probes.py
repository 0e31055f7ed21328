"""Small triangles on surfels, with which another program can sample what lies beneath them."""

import numpy as np
from numpy.typing import NDArray

from ._arrays import Floats
from ._surfels import Surfels


def probe_triangles(surfels: Surfels, rows: NDArray[np.intp], size: float) -> Floats:
    """(N, 3, 3) corners, `size` radii from each centre and counter-clockwise about its normal."""
    normals = surfels.normals[rows]
    across = np.cross(normals, np.eye(3, dtype=np.float32)[np.abs(normals).argmin(axis=1)])
    across *= (size * surfels.radii[rows] / np.linalg.norm(across, axis=1))[:, None]
    turns = np.arange(3)[:, None] * 2 * np.pi / 3
    offsets = np.cos(turns) * across[:, None] + np.sin(turns) * np.cross(normals, across)[:, None]
    return np.asarray(surfels.positions[rows, None] + offsets, np.float32)
