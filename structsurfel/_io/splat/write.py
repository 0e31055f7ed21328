"""The splat formats that round to bytes: .splat and SPZ."""

import math
import sys
import warnings
import zlib
from collections.abc import Callable
from typing import Any, BinaryIO

import numpy as np

from structsurfel._base.arrays import Bytes, Floats, batches
from structsurfel._base.errors import LimitError
from structsurfel._io.as_gaussians import Gaussians
from structsurfel._io.signatures import signed_gzip
from structsurfel._model.gaussians import base_colors

from . import spz_layout
from .splat import ROW

# Version 3 is the newest that is plain gzip, which is all that many viewers read.
_VERSION = 3
_USUAL_BITS, _MOST_BITS, _MOST_STEPS = 12, 23, 2**23 - 1
_STEPS_IN_A_SIGMA = 16
_SMALLEST_SCALE, _LARGEST_SCALE = math.exp(-10 - 1 / 32), math.exp(255.5 / 16 - 10)
_SMALLEST_THREE = np.array([(1, 2, 3), (0, 2, 3), (0, 1, 3), (0, 1, 2)])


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
    streams: list[tuple[Floats, Callable[[Floats], Any]]] = [
        (gaussians.positions, lambda values: _fixed_point(values * (flips * 2**bits))),
        (gaussians.opacity, lambda values: _bytes(values * 255)),
        (harmonics[:, 0], lambda values: _bytes(values * (spz_layout.COLOR_SCALE * 255) + 127.5)),
        (gaussians.scales, lambda values: _bytes((np.log(values) + 10) * 16)),
        (
            gaussians.rotations,
            lambda values: _smallest_three(values * spz_layout.rotation_signs(flips)),
        ),
        (harmonics[:, 1:], lambda values: _bytes(values * (signs * 128) + 128)),
    ]
    # Rounded measurements seldom repeat, so a search for matches takes 4 times as long for 6%.
    packer = zlib.compressobj(wbits=16 + zlib.MAX_WBITS, memLevel=9, strategy=zlib.Z_RLE)
    flags = spz_layout.ANTIALIASED if gaussians.antialiased else 0
    header = spz_layout.HEADER.pack(
        spz_layout.MAGIC, _VERSION, len(gaussians), math.isqrt(terms) - 1, bits, flags, 0
    )
    file.write(signed_gzip(packer.compress(header)))
    for values, pack in streams:
        for run in batches(len(gaussians)):
            file.write(packer.compress(pack(values[run]).tobytes()))
    file.write(packer.flush())


def _fractional_bits(gaussians: Gaussians) -> int:
    """The usual 12, or more for small Gaussians, or fewer to reach far ones."""
    if not len(gaussians):
        return _USUAL_BITS
    reach = max(float(np.abs(gaussians.positions).max()), 1e-9)
    if not reach <= _MOST_STEPS:
        raise LimitError(
            f"SPZ holds positions up to {_MOST_STEPS:,} from zero, and one is at {reach:.4g}; "
            "export a 3DGS PLY"
        )
    x, y, z = gaussians.scales.T
    sizes = np.maximum(np.maximum(x, y), z)
    usual = float(np.median(np.nan_to_num(sizes[:: len(sizes) // 4096 + 1]).astype(np.float64)))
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
    if usual < _SMALLEST_SCALE or sizes.max() > _LARGEST_SCALE:
        warnings.warn(
            f"SPZ holds scales from {_SMALLEST_SCALE:.2g} to {_LARGEST_SCALE:.0f}, and clamps "
            "those outside; a 3DGS PLY keeps them",
            stacklevel=5,
        )
    return bits


def _bytes(levels: Any) -> Bytes:
    return np.asarray(np.rint(levels).clip(0, 255), np.uint8)


def _fixed_point(steps: Floats) -> Bytes:
    return np.ascontiguousarray(np.rint(steps), "<i4").view(np.uint8).reshape(-1, 4)[:, :3]


def _smallest_three(rotations: Floats) -> Any:
    """The index of the largest of x, y, z and w, and then a sign and 9 bits for each other."""
    turns = np.roll(rotations, -1, axis=1)
    largest = np.abs(turns).argmax(axis=1)
    others = np.take_along_axis(turns, _SMALLEST_THREE[largest], axis=1)
    others *= np.sign(np.take_along_axis(turns, largest[:, None], axis=1))
    sizes = np.rint(np.abs(others) * (511 * math.sqrt(2))).clip(0, 511).astype(np.int64)
    first, second, third = (sizes + 512 * (others < 0)).T
    return (largest << 30 | first << 20 | second << 10 | third).astype("<u4")
