"""Surfels that are Gaussian splats: they have the attributes named here."""

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Floats, Indices, batches
from structsurfel._base.pool import Pool
from structsurfel._base.rotations import rotated

from .surfels import Surfels

GAUSSIAN_ATTRIBUTES = ("opacity", "scales", "rotations", "harmonics")
HARMONIC_COUNTS = (1, 4, 9, 16)
CONSTANT_HARMONIC = 0.28209479177387814


def is_gaussian(surfels: Surfels) -> bool:
    return all(name in surfels.attributes for name in GAUSSIAN_ATTRIBUTES)


def base_colors(harmonics: Floats) -> Bytes:
    """The part of the colour that is the same from all sides."""
    colors = np.empty((len(harmonics), 3), np.uint8)
    for run in batches(len(harmonics)):
        levels = harmonics[run, 0] * np.float32(255 * CONSTANT_HARMONIC) + np.float32(128)
        colors[run] = levels.clip(0, 255)
    return colors


def base_harmonics(colors: Bytes) -> Floats:
    return np.asarray((colors[:, None] / np.float32(255) - 0.5) / CONSTANT_HARMONIC, np.float32)


def discs_for(scales: Floats, rotations: Floats) -> tuple[Floats, Floats]:
    """The normal and radius that stand for each Gaussian: its shortest axis, and two sigmas."""
    axis = np.eye(3, dtype=np.float32)[scales.argmin(axis=1)]
    return rotated(axis, rotations), np.maximum(2 * scales.max(axis=1), np.finfo(np.float32).tiny)


def turned_harmonics(
    harmonics: Floats, source: Indices, turns: Floats, pool: Pool | None = None
) -> Floats:
    """The rows `source` of `harmonics`, each under its quaternion in `turns`.

    Where w has its sign bit set, the map is minus that rotation.
    """
    column = np.dtype((np.float32, harmonics.shape[1:]))
    (turned,) = (pool or Pool()).arrays(len(source), (column,))
    _core.turn_harmonics(harmonics, harmonics.shape[1], source, turns, turned)
    return turned
