"""Pictures of Gaussians."""

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Doubles, Floats
from structsurfel._base.rotations import polar
from structsurfel._model.surfels import Surfels
from structsurfel._pose.frame import Frame
from structsurfel._pose.resident_gaussians import resident_of, uploaded

from .draw_list import ColorBy, palette_of
from .subjects import Subject, model_of, rest_surfels

_BY_RASTERISER = False
"""For tests: blends as on a GPU, even where OpenGL is software."""


def draw_gaussians(
    subject: Subject,
    to_view: Doubles,
    focal_length: float,
    color_by: ColorBy,
    background: tuple[int, ...],
    image: Bytes,
) -> None:
    """`to_view` (3, 4) takes a point to how far it lies right of the eye, below it and ahead."""
    model, surfels = model_of(subject), rest_surfels(subject)
    palette = palette_of(model, color_by)
    transforms = np.tile(np.eye(4), (2 + (len(model.blocks) if model else 1), 1, 1))
    if isinstance(subject, Surfels):
        rest = uploaded(surfels)
    else:
        rest = resident_of(subject.model if isinstance(subject, Frame) else subject, surfels)
    first, posed = 0, None
    pivots = np.tile(surfels.positions[0] if len(surfels) else np.zeros(3), (len(transforms), 1))
    if isinstance(subject, Frame):
        first, posed = (
            len(subject.model._rig.weights),
            subject._poser.soft_discs(subject.transforms),
        )
        transforms[2:] = subject.transforms
        pivots[:2] = -to_view[:, 3] @ to_view[:, :3]
    table = placements(to_view, transforms, pivots, palette)
    size = image.shape[1], image.shape[0]
    soft = posed.discs if posed else None
    _core.render_gaussians(
        rest, first, soft, table, focal_length, background, size, image, _BY_RASTERISER
    )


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
