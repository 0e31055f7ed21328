"""The path of a foot through one stride, from the moment that it lands."""

import numpy as np

from structsurfel._base.arrays import Doubles
from structsurfel._base.rotations import matrix_from_euler

from .puppet import vectors

# A foot that came ahead any sooner would get there before the hip, and lock its knee.
_LATE = 1.2


def footfall(phase: Doubles, stance: float, stride: float, lift: float) -> Doubles:
    """(F, 3) from where it first lands. It stays for the share `stance` of each cycle."""
    swing = ((phase % 1 - stance) / (1 - stance)).clip(0)
    late = swing**_LATE
    ahead = late**2 * (3 - 2 * late)
    return vectors(0, lift * np.sin(np.pi * swing**0.9) ** 2, stride * (np.floor(phase) + ahead))


def rolled(levers: Doubles, degrees: Doubles) -> Doubles:
    """(F, 3) how far an ankle moves as its foot pitches about the points at `levers` from it."""
    turns = matrix_from_euler(np.radians(vectors(degrees, 0, 0)))
    return np.asarray(levers - (turns @ levers[..., None])[..., 0])
