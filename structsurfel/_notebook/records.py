"""Surfels and matrices as the browser's textures hold them; surfels.glsl reads these."""

from typing import cast

import numpy as np

from structsurfel._base.arrays import Bytes, Floats
from structsurfel._base.rotations import identities
from structsurfel._model.gaussians import is_gaussian
from structsurfel._model.surfels import Surfels
from structsurfel._render.draw_list import DrawList
from structsurfel._render.space import Space

RECORD = np.dtype(
    [
        ("position", "<f4", 3),
        ("size", "<f4"),  # A disc's radius, or a Gaussian's largest scale.
        ("shape", "u1", 8),  # A disc's normal, or a Gaussian's rotation and other scales.
        ("color", "u1", 4),
        ("placement", "<u4"),  # 0 for a new surfel, 1 for a soft one, and then the blocks.
    ]
)


def _records(surfels: Surfels, first: int, block_count: int) -> bytes:
    """Of the surfels from `first` on."""
    rows = np.zeros(len(surfels) - first, RECORD)
    rows["position"] = surfels.positions[first:]
    rows["color"][:, :3] = surfels.colors[first:]
    # Bare surfels may name any block, and have the placements of one.
    block = np.minimum(surfels.block[first:], block_count - 1)
    rows["placement"] = block + 2 - surfels.generated[first:]
    if is_gaussian(surfels):
        scales, rotations, opacity = (
            surfels.attributes[name][first:] for name in ("scales", "rotations", "opacity")
        )
        rows["size"] = np.maximum(scales.max(axis=1), np.finfo(np.float32).tiny)
        rows["shape"][:, :4] = np.rint(_unit(rotations) * 127) + 127
        # The root leaves more steps for thin axes.
        rows["shape"][:, 4:7] = np.rint(np.sqrt(scales / rows["size"][:, None]) * 255)
        rows["color"][:, 3] = np.rint(opacity * 255)
    else:
        rows["size"] = surfels.radii[first:]
        rows["shape"].view("<i2")[:, :3] = np.rint(_unit(surfels.normals[first:]) * 32767)
    return rows.tobytes()


def _unit(rows: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ni,ni->n", rows, rows))
    return np.asarray(rows / np.maximum(lengths, np.finfo(np.float32).tiny)[:, None])


def hard_records(drawn: DrawList) -> bytes:
    """What no pose changes: a model's hard surfels, and all of any other subject's."""
    if drawn.model is None:
        _ = drawn.resident  # Refuses surfels that cannot be drawn.
    return _records(drawn.rest, drawn.first_hard, drawn.block_count)


def posed(drawn: DrawList, space: Space) -> list[bytes]:
    """What changes with the pose: three rows of a matrix for each placement, and the soft part.

    The matrices take the surfels into `space`.
    """
    matrices = np.concatenate([identities(2), drawn.pose.transforms])
    rows = np.column_stack(drawn.space.to(space)) @ matrices
    return [rows.astype("<f4").tobytes(), _records(drawn.soft, 0, drawn.block_count)]


def block_colors(drawn: DrawList) -> bytes:
    """RGBA for each placement. With no blocks they are clear, and surfels keep their colours."""
    colors = np.zeros((2 + drawn.block_count, 4), np.uint8)
    if drawn.model:
        colors[:, :3], colors[:, 3] = cast(Bytes, drawn.palette("block")), 255
    return colors.tobytes()
