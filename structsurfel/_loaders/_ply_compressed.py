"""PlayCanvas's compressed PLY: four words for each Gaussian, within the bounds of its chunk."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats, batches
from .._errors import InputError
from .._gaussians import CONSTANT_HARMONIC
from .._points import Splats
from ._captures import GaussianArrays, with_largest
from ._ply_harmonics import rest_names
from ._ply_rows import Rows

_CHUNK = 256
# Each field's lowest bit, and its number of bits.
_VECTOR = (21, 11), (11, 10), (0, 11)
_ROTATION = (20, 10), (10, 10), (0, 10)
_COLOR = (24, 8), (16, 8), (8, 8), (0, 8)
# A byte stands for the middle of its step, and the outer two for the ends of the range.
_HARMONICS = np.array([-4, *((np.arange(1, 255) + 0.5) / 32 - 4), 4], np.float32)


def read_compressed(elements: dict[str, Rows], path: Path) -> Splats:
    vertex, chunks, rest = elements["vertex"], elements.get("chunk"), elements.get("sh")
    if chunks is None or chunks.count * _CHUNK < vertex.count:
        raise InputError(f"it has too few chunks for its {vertex.count:,} Gaussians")
    if rest and (rest.count != vertex.count or rest.dtype.itemsize != len(rest.names)):
        raise InputError("its harmonics are not a row of bytes for each Gaussian")
    order = [rest.names.index(name) for name in rest_names(rest.names)] if rest else []
    made = GaussianArrays(path, vertex.count, 1 + len(order) // 3)
    bounds = chunks.read(slice(0, chunks.count))

    for run in batches(vertex.count, 16 * _CHUNK):
        words, own = vertex.read(run), bounds[run.start // _CHUNK : -(-run.stop // _CHUNK)]
        with np.errstate(over="ignore", invalid="ignore"):
            made.positions[run] = _within(
                own, "", "xyz", _fields(words["packed_position"], _VECTOR)
            )
            logs = _within(own, "scale_", "xyz", _fields(words["packed_scale"], _VECTOR))
            made.scales[run] = np.exp(logs)
            shades = _fields(words["packed_color"], _COLOR)
            # Early files have no bounds for their colours.
            colors = _within(own, "", "rgb", shades) if "min_r" in chunks.names else shades[:3].T
            made.harmonics[run, 0] = (colors - 0.5) / CONSTANT_HARMONIC
        made.opacity[run] = shades[3]
        turns = words["packed_rotation"]
        others = (_fields(turns, _ROTATION) - 0.5) * math.sqrt(2)
        made.rotations[run] = with_largest(others, turns >> 30)
        if rest and order:
            levels = rest.read(run).view(np.uint8).reshape(len(words), -1)
            levels = levels.take(order[: 3 * made.terms - 3], axis=1)
            made.harmonics[run, 1:] = _HARMONICS.take(levels).reshape(len(words), -1, 3)
    return made.as_splats()


def _fields(words: NDArray[Any], layout: tuple[tuple[int, int], ...]) -> Any:
    """(fields, N), from 0 to 1."""
    return np.stack(
        [(words >> low & 2**bits - 1).astype(np.float32) / (2**bits - 1) for low, bits in layout]
    )


def _within(bounds: NDArray[Any], prefix: str, axes: str, shares: Floats) -> Floats:
    """(N, 3) values, `shares` of the way through their chunks' bounds."""
    columns = []
    for axis, share in zip(axes, shares, strict=False):
        low, high = (
            bounds[f"{end}_{prefix}{axis}"].repeat(_CHUNK)[: len(share)] for end in ("min", "max")
        )
        columns.append(low * (1 - share) + high * share)
    return np.stack(columns, axis=1)
