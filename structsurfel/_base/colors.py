"""Converts between sRGB and linear light, both from 0 to 1."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Doubles


def srgb_from_linear(values: ArrayLike) -> Doubles:
    linear = np.clip(np.asarray(values, np.float64), 0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def linear_from_srgb(values: ArrayLike) -> Doubles:
    srgb = np.clip(np.asarray(values, np.float64), 0, 1)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
