"""Joins a file's scans, and tells whether a scanner's place that is left at its default is real."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Bytes, Doubles
from structsurfel._base.errors import InputError
from structsurfel._base.rotations import normalized
from structsurfel._base.up import Up
from structsurfel._io.captures import Columns, as_points
from structsurfel._model.surfels import free_name
from structsurfel._sources.points import Points

_UNCOLORED = 204  # As SS_UNPAINTED in csrc/bake/colors.h.
_MOST_CELLS = 1 << 16
_FOLDED = 0.1
"""The share of a range image's cells that noise may turn over."""
_WIDEST_STEP = 0.35
"""In radians, between two rays that are neighbours."""


@dataclass
class Scan:
    """In the file's common frame. A ray that hit nothing has NaN as its position."""

    positions: NDArray[Any]
    scanner: Doubles | None
    normals: NDArray[Any] | None = None
    colors: Bytes | None = None
    attributes: Columns = field(default_factory=dict)


def joined(path: Path, scans: Sequence[Scan], up: Up | None) -> Points:
    """With several scans, the attribute `scan` has each point's."""
    if not scans:
        raise InputError("the file holds no points")
    counts = [len(scan.positions) for scan in scans]

    def join(parts: list[Any], fill: int = 0) -> Any:
        like = next((part for part in parts if part is not None), None)
        if like is None or len(parts) == 1:
            return like
        return np.concatenate(
            [
                np.full((count, *like.shape[1:]), fill, like.dtype) if part is None else part
                for part, count in zip(parts, counts, strict=True)
            ]
        )

    names = dict.fromkeys(name for scan in scans for name in scan.attributes)
    attributes = {name: join([scan.attributes.get(name) for scan in scans]) for name in names}
    if len(scans) > 1:
        numbers = np.arange(len(scans), dtype=np.int32)
        attributes[free_name("scan", attributes)] = numbers.repeat(counts)
    return as_points(
        path,
        join([scan.positions for scan in scans]),
        join([scan.normals for scan in scans]),
        join([scan.colors for scan in scans], _UNCOLORED),
        attributes,
        up,
        to_scanner=join([_to_scanner(scan) for scan in scans]),
    )


def _to_scanner(scan: Scan) -> NDArray[np.float32] | None:
    if scan.scanner is None:
        return None
    offsets = np.empty(scan.positions.shape, np.float32)
    with np.errstate(all="ignore"):
        np.subtract(scan.scanner, scan.positions, out=offsets, casting="unsafe")
    return offsets


def is_range_image(grid: NDArray[Any]) -> bool:
    """Whether (rows, columns, 3) points were seen from the origin, going by the rays to them.

    A scanner's rays sweep in small steps and never fold back, as those to a far side would.
    """
    if min(grid.shape[:2]) < 2:
        return False
    cells = np.random.default_rng(0).integers(np.subtract(grid.shape[:2], 1), size=(_MOST_CELLS, 2))
    row, column = cells.T
    with np.errstate(all="ignore"):
        corners = grid[[row, row + 1, row], [column, column, column + 1]].astype(np.float64)
        rays = normalized(corners[:, (np.isfinite(corners).all(2) & corners.any(2)).all(0)])
        if not rays.size:
            return False
        steps = np.median(np.linalg.norm(rays[1:] - rays[0], axis=2), axis=1)
        areas = np.einsum("ij,ij->i", rays[0], np.cross(rays[1], rays[2]))
    fewer, more = sorted([np.count_nonzero(areas > 0), np.count_nonzero(areas < 0)])
    return bool(steps.max() < _WIDEST_STEP and fewer < _FOLDED * more)
