"""Converts between sRGB and linear light, both from 0 to 1."""

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Bytes, Doubles, batches


def srgb_from_linear(values: ArrayLike) -> Doubles:
    linear = np.clip(np.asarray(values, np.float64), 0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def linear_from_srgb(values: ArrayLike) -> Doubles:
    srgb = np.clip(np.asarray(values, np.float64), 0, 1)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def srgb_bytes(linear: NDArray[Any]) -> Bytes:
    """Of many colours, by a table that is finer than a byte's darkest step."""
    table, colors = _srgb_table(), np.empty(linear.shape, np.uint8)
    for run in batches(len(linear)):
        steps = np.clip(linear[run], 0, 1) * np.float32(len(table) - 1) + np.float32(0.5)
        table.take(steps.astype(np.intp), out=colors[run], mode="clip")
    return colors


@functools.cache
def _srgb_table() -> Bytes:
    return np.rint(255 * srgb_from_linear(np.linspace(0, 1, 1 << 16))).astype(np.uint8)
