# SPDX-License-Identifier: GPL-3.0-or-later
"""Levels of detail and matrices as textures, each sent to the GPU when it is first drawn."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import gpu
import numpy as np
from bpy.types import Object

import structsurfel as ss
from structsurfel._host import Chunks, DrawList, Floats, Pose, posed_list

from ..base import points, poses
from ..base.arrays import read_array
from ..surfaces import storage

_WIDTH = 8192
_CACHED_ROWS = 4096

_Upload = TypeVar("_Upload")


class Blocks(NamedTuple):
    texture: Any
    pose: Pose


@dataclass
class Column:
    values: Floats

    @functools.cached_property
    def texture(self) -> Any:
        return texture_of(self.values[:, None])


@dataclass
class Discs:
    """The hard surfels of one level at rest, or its soft and new ones in a pose."""

    surfels: ss.Surfels
    first: int
    """The row that the textures start with."""
    spacing: float
    soft_count: int
    owners: Any = None
    """The blocks of hard surfels."""
    tints: Column | None = None

    @functools.cached_property
    def chunks(self) -> Chunks:
        return Chunks.of(self.surfels, self.first)

    @functools.cached_property
    def texture(self) -> Any:
        surfels = self.surfels

        def fill(out: Floats, rows: slice) -> None:
            out[:, :3], out[:, 3] = surfels.positions[rows], surfels.radii[rows]
            out[:, 4:7] = surfels.normals[rows]
            points.packed(surfels.colors[rows], out[:, 7])

        return _texture(range(self.first, len(surfels)), 8, fill)


class Harmonics:
    """Of all the Gaussians of a model at rest, which its posed ones borrow."""

    def __init__(self, surfels: ss.Surfels) -> None:
        self._values = surfels.attributes["harmonics"]
        self.terms, self.usual_radius = self._values.shape[1], points.usual_radius(surfels)

    @functools.cached_property
    def texture(self) -> Any:
        def fill(out: Floats, rows: slice) -> None:
            out[:, : 3 * self.terms] = self._values[rows].reshape(len(out), -1)

        return _texture(range(len(self._values)), -(-3 * self.terms // 4) * 4, fill, bits=16)


@dataclass
class Gaussians:
    """The rows from `first` on: hard ones at rest, soft and new ones in a pose, or a capture."""

    surfels: ss.Surfels
    first: int
    harmonics: Harmonics
    is_posed: bool = False
    tints: Column | None = None
    serial: int = field(default_factory=itertools.count().__next__)

    def __len__(self) -> int:
        return len(self.surfels) - self.first

    @functools.cached_property
    def shapes(self) -> Any:
        surfels = self.surfels
        opacity, scales, rotations = (
            surfels.attributes[k] for k in ("opacity", "scales", "rotations")
        )

        def fill(out: Floats, rows: slice) -> None:
            out[:, :3], out[:, 3] = surfels.positions[rows], opacity[rows]
            out[:, 4:7], out[:, 8:] = scales[rows], rotations[rows]
            out[:, 7] = surfels.block[rows] + 2 - surfels.generated[rows]

        return _texture(range(self.first, len(surfels)), 12, fill)

    @functools.cached_property
    def turns(self) -> Any:
        posed: Any = self.surfels.attributes

        def fill(out: Floats, rows: slice) -> None:
            out[:, :4], out[:, 4] = posed.turns[rows], posed.source[rows]
            np.copysign(1, out[:, 0], out=out[:, 5])

        return _texture(range(len(self)), 8, fill)


_uploads: dict[tuple[Any, ...], tuple[Any, Any]] = {}
"""A stamp and an upload, by a bake's token or a surface's `session_uid`, and what it is."""


def draw_list(surface: Object) -> DrawList:
    return posed_list(storage.player_of(surface.structsurfel_bake.stored), blocks(surface).pose)


def hard(surface: Object, drawn: DrawList) -> Discs:
    def make() -> Discs:
        first, block = drawn.first_hard, drawn.rest.block[:, None]
        owners = _texture(
            range(first, len(block)), 1, lambda out, rows: np.copyto(out, block[rows])
        )
        return Discs(drawn.rest, first, drawn.spacing, first, owners)

    return _kept((surface.structsurfel_bake.stored["token"], "hard", drawn.level), None, make)


def soft(surface: Object, drawn: DrawList) -> Discs:
    def make() -> Discs:
        return Discs(drawn.soft, 0, drawn.spacing, drawn.first_hard)

    return _kept((surface.session_uid, "soft", drawn.level), surface.data.get(points.STAMP), make)


def hard_gaussians(surface: Object) -> Gaussians:
    def make() -> Gaussians:
        drawn = draw_list(surface)
        return Gaussians(drawn.rest, drawn.first_hard, Harmonics(drawn.rest))

    return _kept((surface.structsurfel_bake.stored["token"], "gaussians"), None, make)


def soft_gaussians(surface: Object) -> Gaussians:
    def make() -> Gaussians:
        soft = draw_list(surface).soft
        return Gaussians(soft, 0, hard_gaussians(surface).harmonics, is_posed=True)

    return _kept((surface.session_uid, "gaussians"), surface.data.get(points.STAMP), make)


def blocks(surface: Object) -> Blocks:
    def make() -> Blocks:
        pose = poses.stored(surface.data)
        paints = np.rint(255 * read_array(surface.structsurfel_bake.blocks, "color", 3))
        table = pose.transforms.astype(np.float32)
        table[:, 3] = points.packed(paints.astype(np.uint8))[:, None]
        return Blocks(texture_of(table.reshape(-1, 16)), pose)

    return _kept((surface.session_uid, "blocks"), surface.data.get(points.STAMP), make)


def keep_only(surfaces: list[Object]) -> None:
    """Also drops what earlier poses left at levels that are no longer drawn."""
    stamps = {surface.session_uid: surface.data.get(points.STAMP) for surface in surfaces}
    stamps |= {surface.structsurfel_bake.stored["token"]: None for surface in surfaces}
    for key, (stamp, _) in list(_uploads.items()):
        if (key[0], stamp) not in stamps.items():
            del _uploads[key]


def _kept(key: tuple[Any, ...], stamp: Any, make: Callable[[], _Upload]) -> _Upload:
    if key not in _uploads or _uploads[key][0] != stamp:
        _uploads[key] = stamp, make()
    upload: _Upload = _uploads[key][1]
    return upload


def texture_of(table: Floats) -> Any:
    """Of (N, 1) or (N, a multiple of 4) values, row after row."""
    return _texture(
        range(len(table)), table.shape[1], lambda out, rows: np.copyto(out, table[rows])
    )


def _texture(
    rows: range, columns: int, fill: Callable[[Floats, slice], None], bits: int = 32
) -> Any:
    channels = min(columns, 4)
    count = len(rows) * columns // channels
    width = min(count, _WIDTH) or 1
    height = -(-count // width) or 1
    texels = np.empty(height * width * channels, np.float32)
    table = texels[: count * channels].reshape(-1, columns)
    # Columns are written several times as fast while their rows stay in the cache.
    for done in range(0, len(rows), _CACHED_ROWS):
        part = rows[done : done + _CACHED_ROWS]
        fill(table[done : done + _CACHED_ROWS], slice(part.start, part.stop))
    buffer = gpu.types.Buffer("FLOAT", len(texels), texels)
    layout = f"R{bits}F" if channels == 1 else f"RGBA{bits}F"
    return gpu.types.GPUTexture((width, height), format=layout, data=buffer)
