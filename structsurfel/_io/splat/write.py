"""The splat formats that round to bytes: .splat and SPZ."""

import math
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Floats, batches
from structsurfel._base.errors import LimitError
from structsurfel._io.as_gaussians import Gaussians
from structsurfel._model.gaussians import base_colors

from . import spz_layout
from .parallel_gzip import Piece, write_gzip
from .splat import ROW

# Version 3 is the newest that is plain gzip, which is all that many viewers read.
_VERSION = 3
_USUAL_BITS, _MOST_BITS, _MOST_STEPS = 12, 23, 2**23 - 1
_STEPS_IN_A_SIGMA = 16
_SMALLEST_SCALE, _LARGEST_SCALE = math.exp(-10 - 1 / 32), math.exp(255.5 / 16 - 10)
_VALUES_IN_A_PIECE = 3 << 16


def write_splat(file: BinaryIO, gaussians: Gaussians) -> None:
    for run in batches(len(gaussians)):
        rows = np.empty(run.stop - run.start, ROW)
        rows["position"], rows["scale"] = gaussians.positions[run], gaussians.scales[run]
        rows["color"] = base_colors(gaussians.harmonics[run])
        rows["opacity"] = _bytes(gaussians.opacity[run] * 255)
        rows["rotation"] = _bytes(gaussians.rotations[run] * 128 + 128)
        file.write(rows.data)


def write_spz(file: BinaryIO, gaussians: Gaussians) -> None:
    flips, harmonics = spz_layout.RIGHT_UP_BACK, gaussians.harmonics
    terms = harmonics.shape[1]
    bits = _fractional_bits(gaussians)
    signs = spz_layout.harmonic_signs(flips)[: terms - 1].repeat(3).reshape(-1, 3)
    color_scale, are_discs = spz_layout.COLOR_SCALE * 255, gaussians.are_discs
    # With each, whether its bytes repeat: the discs of a bake share a few sizes and colours.
    streams: list[tuple[Floats, Callable[[Floats], Any], bool]] = [
        (gaussians.positions, lambda values: _fixed_point(values, flips * 2**bits), False),
        (gaussians.opacity, lambda values: _bytes(values * 255), False),
        (harmonics[:, 0], lambda values: _bytes(values * color_scale + 127.5), are_discs),
        (gaussians.scales, lambda values: _bytes((np.log(values) + 10) * 16), are_discs),
        (gaussians.rotations, _smallest_three, False),
        (harmonics[:, 1:], lambda values: _bytes(values * (signs * 128) + 128), False),
    ]
    flags = spz_layout.ANTIALIASED if gaussians.antialiased else 0
    header = spz_layout.HEADER.pack(
        spz_layout.MAGIC, _VERSION, len(gaussians), math.isqrt(terms) - 1, bits, flags, 0
    )
    pieces = [
        Piece(partial(_packed, pack, values[run]), repeats)
        for values, pack, repeats in streams
        if values.size
        for run in batches(len(values), _VALUES_IN_A_PIECE // values[0].size)
    ]
    write_gzip(file, [Piece(lambda: header), *pieces])


def _packed(pack: Callable[[Floats], Any], values: Floats) -> bytes:
    return b"".join(pack(values[run]).tobytes() for run in batches(len(values), 1 << 14))


def _fractional_bits(gaussians: Gaussians) -> int:
    """The usual 12, or more for small Gaussians, or fewer to reach far ones."""
    if not len(gaussians):
        return _USUAL_BITS
    reach = max(float(gaussians.positions.max()), -float(gaussians.positions.min()), 1e-9)
    if not reach <= _MOST_STEPS:
        raise LimitError(
            f"SPZ holds positions up to {_MOST_STEPS:,} from zero, and one is at {reach:.4g}; "
            "export a 3DGS PLY"
        )
    sizes = gaussians.scales[:: len(gaussians) // 4096 + 1].max(axis=1)
    usual = float(np.median(np.nan_to_num(sizes).astype(np.float64)))
    usual = max(usual, sys.float_info.epsilon)
    wanted = max(_USUAL_BITS, math.ceil(math.log2(_STEPS_IN_A_SIGMA / usual)))
    bits = min(wanted, _MOST_BITS, math.floor(math.log2(_MOST_STEPS / reach)))
    if 2**-bits > usual:
        warnings.warn(
            "SPZ rounds these positions by more than the size of most Gaussians, since some lie "
            "very far out; a 3DGS PLY keeps them",
            stacklevel=5,
        )
    # A few specks that grow to the smallest size are in every capture, and never show.
    if usual < _SMALLEST_SCALE or gaussians.scales.max() > _LARGEST_SCALE:
        warnings.warn(
            f"SPZ holds scales from {_SMALLEST_SCALE:.2g} to {_LARGEST_SCALE:.0f}, and clamps "
            "those outside; a 3DGS PLY keeps them",
            stacklevel=5,
        )
    return bits


def _bytes(levels: Any) -> Bytes:
    return np.asarray(np.rint(levels).clip(0, 255), np.uint8)


def _fixed_point(positions: Floats, factors: Floats) -> Any:
    # NumPy is slow over a short last axis.
    steps = np.rint(positions.reshape(-1) * np.tile(factors, len(positions))).astype(np.int32)
    packed = np.empty(len(steps), [("low", "<u2"), ("high", "u1")])
    packed["low"], packed["high"] = steps, steps >> 16
    return packed


def _smallest_three(rotations: Floats) -> Bytes:
    packed = np.empty((len(rotations), 4), np.uint8)
    signs = spz_layout.rotation_signs(spz_layout.RIGHT_UP_BACK)
    _core.pack_spz_rotations(np.require(rotations, np.float32, ["C", "A"]), signs, packed)
    return packed
