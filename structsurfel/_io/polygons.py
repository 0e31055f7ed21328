"""Splits polygons into triangles that stay inside them."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles

from .reading import face_normals

_MOST_CLIPPED_CORNERS = 2000
_TRIES_PER_CORNER = 20


def triangulate(
    vertices: NDArray[Any], polygons: NDArray[Any]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """An index that takes any (P, corners, ...) array of `polygons` to (T, 3, ...) triangles."""
    count, sides = polygons.shape
    fan = np.array([(0, side, side + 1) for side in range(1, sides - 1)], np.intp).reshape(-1, 3)
    corners = np.tile(fan, (count, 1, 1))
    if sides > 3:
        points = vertices[polygons].astype(np.float64)
        points -= points[:, :1].copy()
        normals = face_normals(points)
        turns = np.einsum("pcx,px->pc", np.cross(points[:, 1:-1], points[:, 2:]), normals)
        folded = np.flatnonzero((turns < 0).any(axis=1))
        if sides == 4:
            corners[folded] = (fan + 1) % 4
        elif sides <= _MOST_CLIPPED_CORNERS:
            for polygon in folded:
                corners[polygon] = _clip_ears(points[polygon], normals[polygon])
    return np.arange(count).repeat(len(fan))[:, None], corners.reshape(-1, 3)


def _clip_ears(points: Doubles, normal: Doubles) -> list[list[int]]:
    axis = int(np.abs(normal).argmax())
    flat = points[:, (axis + 1) % 3] + 1j * points[:, (axis + 2) % 3] * np.sign(normal[axis])
    ring, triangles, refused = list(range(len(points))), [], 0
    for _ in range(_TRIES_PER_CORNER * len(points)):
        # A polygon that crosses itself may have no ear at all.
        if len(ring) == 3 or refused > len(ring):
            break
        ear = flat[ring[:3]]
        edges = np.conj(np.roll(ear, -1) - ear)
        others = flat[ring[3:]][:, None]
        inside = ((edges * (others - ear)).imag >= 0).all(axis=1) & (others != ear).all(axis=1)
        is_ear = (edges[0] * (ear[2] - ear[0])).imag >= 0 and not inside.any()
        if is_ear:
            triangles.append(ring[:3])
            del ring[1]
            # The corner before may have become an ear, and is otherwise a whole round away.
            ring.insert(0, ring.pop())
            refused = 0
        else:
            ring.append(ring.pop(0))
            refused += 1
    return triangles + [[ring[0], *side] for side in pairwise(ring[1:])]
