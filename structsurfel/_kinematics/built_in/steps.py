"""The path of a foot through one stride, from the moment that it lands."""

import numpy as np

from structsurfel._base.arrays import Doubles

from .puppet import vectors


def footfall(phase: Doubles, stance: float, stride: float, lift: float) -> Doubles:
    """(F, 3) from where it first lands. It stays for the share `stance` of each cycle."""
    swing = ((phase % 1 - stance) / (1 - stance)).clip(0)
    ahead = swing**2 * (3 - 2 * swing)
    return vectors(0, lift * np.sin(np.pi * swing**0.8) ** 2, stride * (np.floor(phase) + ahead))


def rolled(ankle: Doubles, pivots: Doubles, turns: Doubles) -> Doubles:
    """Where an ankle is when its foot turns about a point of the sole."""
    return np.asarray(pivots + np.einsum("fab,fb->fa", turns, ankle - pivots))
