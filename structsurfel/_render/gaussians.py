"""Pictures of Gaussians."""

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Doubles, Floats
from structsurfel._base.rotations import identities, polar

from .draw_list import ColorBy, DrawList

_BY_RASTERISER = False
"""For tests: blends as on a GPU, even where OpenGL is software."""


def draw_gaussians(
    drawn: DrawList,
    to_view: Doubles,
    focal_length: float,
    color_by: ColorBy,
    background: tuple[int, ...],
    image: Bytes,
) -> None:
    """`to_view` (3, 4) takes a point to how far it lies right of the eye, below it and ahead."""
    rest, palette = drawn.rest, drawn.palette(color_by)
    transforms = np.concatenate([identities(2), drawn.pose.transforms])
    pivots = np.tile(rest.positions[0] if len(rest) else np.zeros(3), (len(transforms), 1))
    first, soft = 0, drawn.resident_soft
    if soft:
        first, pivots[:2] = drawn.first_hard, -to_view[:, 3] @ to_view[:, :3]
    table = placements(to_view, transforms, pivots, palette)
    picture = focal_length, background, (image.shape[1], image.shape[0]), image
    posed = soft.resident if soft else None
    _core.render_gaussians(drawn.resident, first, posed, table, *picture, _BY_RASTERISER)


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
