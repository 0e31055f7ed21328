# SPDX-License-Identifier: GPL-3.0-or-later
"""A source's feature points: read from its softness map, written to it, and joined into a cage."""

from dataclasses import dataclass, field

import numpy as np
from bpy.types import Context, Object

import structsurfel as ss
from structsurfel._host import dot_cage

from ..base.arrays import read_image
from . import maps, meshes

Place = tuple[int, int, int]
"""Column, row and grid."""
Position = tuple[float, ...]

_SURFELS = 20_000


@dataclass
class Cage:
    points: dict[Place, Position] = field(default_factory=dict)
    """In the world's axes and units, from the source's location."""
    seams: list[tuple[Place, Place]] = field(default_factory=list)
    """The edges that close a grid into a tube."""

    def edges(self) -> list[tuple[Position, Position]]:
        pairs = [
            ((column, row, grid), other)
            for column, row, grid in self.points
            for other in ((column + 1, row, grid), (column, row + 1, grid))
        ]
        return [
            (self.points[a], self.points[b])
            for a, b in pairs + self.seams
            if a in self.points and b in self.points
        ]


def read(context: Context, source: Object) -> Cage:
    """What a bake would find."""
    image = source.structsurfel.softness
    if image is None or image.source == "TILED" or (pixels := read_image(image)).min() == 255:
        return Cage()
    meshes.require_uvs(source)
    mesh = meshes.evaluated_shape(context, source)
    features, quads = dot_cage(mesh, pixels, _SURFELS)
    places = [(column, row, grid) for column, row, grid in features.grid.tolist()]
    positions = (features.positions + mesh.origin).tolist()
    sides = quads[:, [0, 1, 3, 2]].reshape(-1, 2)
    return Cage(
        dict(zip(places, map(tuple, positions), strict=True)),
        list({(places[a], places[b]) for a, b in sides if places[b] < places[a]}),
    )


def write(context: Context, source: Object, cage: Cage) -> None:
    """Replaces the softness map with a dot for each point."""
    pixels = None
    if cage.points:
        mesh = meshes.evaluated_shape(context, source)
        positions = np.array(list(cage.points.values())) - mesh.origin
        pixels = ss.paint.dots(mesh, positions, list(cage.points), size=maps.size_for(source))
    maps.replace(source, "softness", pixels)
