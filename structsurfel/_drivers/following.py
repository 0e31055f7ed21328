"""Moves blocks with a deforming mesh: each takes the rigid motion that fits it best."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from structsurfel import _core
from structsurfel._base.arrays import Doubles, Floats, Indices, floats
from structsurfel._base.errors import InputError
from structsurfel._base.geometry import nearest_on_mesh
from structsurfel._base.rotations import identities, nearest_rotations, normalized
from structsurfel._model.model import Model
from structsurfel._model.structure import by_block

_ALL_SAMPLES, _FEWEST_SAMPLES, _MOST_SAMPLES = 16_384, 32, 512
_GOLDEN = (5**0.5 - 1) / 2
_TINY = 1e-30


def block_samples(model: Model) -> Doubles:
    """(B, K, 3) points on each block's discs, which all stand for the same area.

    A frame then costs the same for any number of surfels. A block with few surfels gets many
    points on each disc, and so has a plane to turn by. An empty one borrows those nearest to it.
    """
    surfels, blocks = by_block(model.surfels, model._structure), len(model.blocks)
    count = int(np.clip(_ALL_SAMPLES // blocks, _FEWEST_SAMPLES, _MOST_SAMPLES))
    # The rays of three axes all hit a slanted surface, so its surfels are closer together.
    areas = surfels.radii.astype(np.float64) ** 2 / np.abs(surfels.normals).sum(axis=1).clip(1)
    totals = np.concatenate([[0], np.cumsum(areas)])
    ends = np.searchsorted(surfels.block, np.arange(blocks + 1))[:, None]
    steps = np.arange(count)
    # Even steps could all land in one column of the sampling grid.
    shares = (steps + (steps * _GOLDEN + 0.5) % 1) / count
    wanted = totals[ends[:-1]] + shares * np.diff(totals[ends], axis=0)
    chosen = np.clip(np.searchsorted(totals, wanted) - 1, ends[:-1], ends[1:] - 1)
    if (is_empty := ends[:-1, 0] == ends[1:, 0]).any():
        centers, most = model.blocks.centers[is_empty], min(len(surfels), _FEWEST_SAMPLES)
        chosen[is_empty] = _core.nearest_points(surfels.positions, centers, most)[0][
            :, steps % most
        ]

    normals = surfels.normals[chosen].astype(np.float64)
    along = normalized(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=2)]))
    angles = 2 * np.pi * 2**0.5 * steps[:, None]
    outward = np.cos(angles) * along + np.sin(angles) * np.cross(normals, along)
    return np.asarray(surfels.positions[chosen] + outward * surfels.radii[chosen, None] / 2)


def nearest_vertices(points: ArrayLike, vertices: ArrayLike) -> Indices:
    points, vertices = floats(points, "points", (None, 3)), floats(vertices, "vertices", (None, 3))
    return _core.nearest_points(vertices, points, 1)[0][:, 0]


def nearest_segment(points: Doubles, starts: Doubles, ends: Doubles) -> int:
    """The one that is nearest to most of the points."""
    along, offsets = ends - starts, points[:, None] - starts
    shares = (offsets * along).sum(axis=2) / (along**2).sum(axis=1).clip(_TINY)
    distances = np.linalg.norm(offsets - shares.clip(0, 1)[..., None] * along, axis=2)
    return int(np.bincount(distances.argmin(axis=1)).argmax())


@dataclass(frozen=True)
class Riders:
    """Points that keep their place on, above or beside a mesh while it deforms."""

    vertices: Indices
    """(U,) the vertices that carry any point."""
    corners: Indices
    """(N, 3) the triangle under each point, as rows of `vertices`."""
    weights: Floats
    """(N, 3)"""
    offsets: Floats
    """(N, 3) from the nearest place to the point, along the triangle's own axes."""

    @classmethod
    def on(cls, points: Doubles, vertices: Doubles, triangles: ArrayLike) -> "Riders":
        corners, weights = nearest_on_mesh(points, vertices, triangles)
        used, rows = np.unique(corners, return_inverse=True)
        places, axes = _places_and_axes(vertices[corners], weights)
        offsets = np.einsum("kni,ni->nk", axes, points - places)
        return cls(used, rows.reshape(-1, 3).astype(np.int32), weights, offsets.astype(np.float32))

    @classmethod
    def at(cls, vertices: Indices) -> "Riders":
        """Points that are vertices themselves, for a mesh with no faces."""
        used, rows = np.unique(vertices, return_inverse=True)
        offsets = np.zeros((len(rows), 3), np.float32)
        return cls(
            used,
            rows.repeat(3).reshape(-1, 3).astype(np.int32),
            offsets + np.array((1, 0, 0), np.float32),
            offsets,
        )

    def named(self, kind: str) -> dict[str, Any]:
        """Its arrays, under names that tell them from another kind's."""
        return {f"{kind} {name}": array for name, array in vars(self).items()}

    @classmethod
    def of_named(cls, arrays: Mapping[str, Any], kind: str) -> "Riders":
        return cls(*(arrays[f"{kind} {field.name}"] for field in fields(cls)))

    def carried(self, positions: Doubles) -> Doubles:
        """The points, given the (U, 3) positions of `vertices`."""
        places, axes = _places_and_axes(positions.take(self.corners, axis=0), self.weights)
        return np.asarray(places + np.einsum("kni,nk->ni", axes, self.offsets))


def _places_and_axes(corners: Doubles, weights: Floats) -> tuple[Doubles, Doubles]:
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    places = corners[:, 0] + weights[:, 1:2] * first + weights[:, 2:] * second
    along, normals = normalized(first), normalized(np.cross(first, second))
    return places, np.stack([along, np.cross(normals, along), normals])


def best_rigid(rest: Doubles, posed: Doubles) -> Doubles:
    """The (B, 4, 4) motions that bring (B, K, 3) points nearest to others, by least squares.

    After Kabsch (1976). They only turn and move, also where a mirroring would fit better.
    """
    if not np.isfinite(posed).all():
        raise InputError("the mesh has vertices that are NaN or infinite")
    start, end = rest.mean(axis=1, keepdims=True), posed.mean(axis=1, keepdims=True)
    matrices = identities(len(rest))
    matrices[:, :3, :3] = turns = nearest_rotations((posed - end).swapaxes(1, 2) @ (rest - start))
    matrices[:, :3, 3] = (end - start @ turns.swapaxes(1, 2))[:, 0]
    return matrices
