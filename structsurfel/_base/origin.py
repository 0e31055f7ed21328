"""What float32 positions are relative to."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Doubles

# Further out than this many times its own size, float32 would blur a model's detail.
_BLURRING_DISTANCE = 1000
# From here on, float32 takes steps of half a millimetre or more, if the unit is a metre.
_SURVEY_DISTANCE = 4096
_SAMPLES = 4096


def origin_of(points: NDArray[Any]) -> Doubles:
    """A round number amid survey coordinates, and zero for any others."""
    sample = points[:: len(points) // _SAMPLES + 1].astype(np.float64)
    # Scanners write 0 0 0 for a ray that hit nothing, and other strays are left to the medians.
    if 0 < np.count_nonzero(is_hit := sample.any(axis=1)) < len(sample) - 1:
        sample = sample[is_hit]
    # This settles most models, and medians would be a tenth of their loading time.
    if np.abs(sample).max() < min(_SURVEY_DISTANCE, _BLURRING_DISTANCE * np.ptp(sample[:, 0])):
        return np.zeros(3)
    middle = np.median(sample, axis=0)
    offsets = np.abs(sample - middle).max(axis=1)
    distance, spread = np.abs(middle).max(), np.median(offsets)
    is_survey = distance > max(_SURVEY_DISTANCE, 8 * spread)
    if not (is_survey or distance > _BLURRING_DISTANCE * 2 * offsets.max() > 0):
        return np.zeros(3)
    digits = -math.floor(math.log10(spread or offsets.max() or 1))
    # Adding zero takes the sign off a rounded -0.
    return np.asarray(np.round(middle, max(digits, 0) if is_survey else digits) + 0.0)


def relative(points: NDArray[Any], origin: Doubles) -> NDArray[np.float32]:
    """A float32 copy of `points` less `origin`, rounded once."""
    if not origin.any():
        return points.astype(np.float32, order="C")
    moved = np.empty(points.shape, np.float32)
    np.subtract(points, origin, out=moved, casting="unsafe")
    return moved
