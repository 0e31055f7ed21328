"""What float32 positions are relative to."""

import numpy as np

from ._arrays import Doubles

# Further out than this many times its own size, float32 would blur a model's detail.
_SURVEY_DISTANCE = 1000


def origin_of(points: Doubles) -> Doubles:
    """The middle of survey coordinates, and zero for any others."""
    low, high = points.min(axis=0), points.max(axis=0)
    is_far = np.abs(low).max() > _SURVEY_DISTANCE * (high - low).max() > 0
    return np.asarray((low + high) / 2 if is_far else np.zeros(3))
