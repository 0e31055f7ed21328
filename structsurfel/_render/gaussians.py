"""Pictures of Gaussians."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Doubles, Floats, Indices
from structsurfel._base.rotations import identities, polar

from .draw_list import ColorBy, DrawList
from .picture import Picture


class _Layer(NamedTuple):
    """As csrc/python/render_gaussians.c reads it."""

    rest: object
    first: int
    soft: object | None
    placements: Floats
    antialiased: bool


class DepthPart(NamedTuple):
    """Points for `depth_order`, which numbers them from `first_number`."""

    positions: Floats
    block: Indices
    planes: Floats
    """A point's depth is its dot product with planes[block + 1]."""
    first_number: int


def draw_gaussians(lists: Sequence[DrawList], picture: Picture, color_by: ColorBy) -> None:
    layers = tuple(_layer(it, picture, color_by) for it in lists)
    _core.render_gaussians(layers, picture, any(it.device == "gpu" for it in lists))


def _layer(drawn: DrawList, picture: Picture, color_by: ColorBy) -> _Layer:
    to_view = picture.view_of(drawn.space)
    rest, palette = drawn.rest, drawn.palette(color_by)
    transforms = np.concatenate([identities(2), drawn.pose.transforms])
    pivots = np.tile(rest.positions[0] if len(rest) else np.zeros(3), (len(transforms), 1))
    first, soft = 0, drawn.resident_soft
    if soft:
        first, pivots[:2] = drawn.first_hard, -to_view[:, 3] @ to_view[:, :3]
    table = placements(to_view, transforms, pivots, palette)
    posed = soft.resident if soft else None
    return _Layer(drawn.resident, first, posed, table, drawn.antialiased)


def placements(
    to_view: Doubles, transforms: Doubles, pivots: Doubles | Floats, palette: Bytes | None
) -> Floats:
    """(P, 8, 4) as `ss_gaussian_placement`. Pivots keep a far model's float32 motion smooth."""
    table = np.zeros((len(transforms), 8, 4), np.float32)
    moved = to_view @ transforms
    table[:, 3, :3] = pivots
    table[:, :3, :3] = moved[..., :3]
    table[:, :3, 3] = moved[..., 3] + np.einsum("pij,pj->pi", moved[..., :3], table[:, 3, :3])
    # Harmonics turn or mirror with a block, but do not stretch.
    table[:, 4:7, :3] = polar(moved[..., :3])[0].transpose(0, 2, 1)
    if palette is not None:
        table[:, 7, :3], table[:, 7, 3] = palette / 255, 1
    return table
