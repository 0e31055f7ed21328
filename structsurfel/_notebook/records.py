"""Surfels and matrices as the browser's textures hold them; surfels.glsl reads these."""

from typing import cast

import numpy as np

from structsurfel._base.arrays import Bytes
from structsurfel._base.rotations import identities
from structsurfel._model.gaussians import is_gaussian
from structsurfel._model.surfels import Surfels
from structsurfel._render.draw_list import DrawList

RECORD = np.dtype(
    [
        ("position", "<f4", 3),
        ("size", "<f4"),  # A disc's radius, or a Gaussian's largest scale.
        ("shape", "u1", 8),  # A disc's normal, or a Gaussian's rotation and other scales.
        ("color", "u1", 4),
        ("placement", "<u4"),  # 0 for a new surfel, 1 for a soft one, and then the blocks.
    ]
)


def records(surfels: Surfels, first: int = 0) -> bytes:
    """Of the surfels from `first` on."""
    rows = np.zeros(len(surfels) - first, RECORD)
    rows["position"] = surfels.positions[first:]
    rows["color"][:, :3] = surfels.colors[first:]
    rows["placement"] = surfels.block[first:] + 2 - surfels.generated[first:]
    if is_gaussian(surfels):
        scales, rotations, opacity = (
            surfels.attributes[name][first:] for name in ("scales", "rotations", "opacity")
        )
        rows["size"] = np.maximum(scales.max(axis=1), np.finfo(np.float32).tiny)
        rows["shape"][:, :4] = np.rint(rotations * 127) + 127
        # The root leaves more steps for thin axes.
        rows["shape"][:, 4:7] = np.rint(np.sqrt(scales / rows["size"][:, None]) * 255)
        rows["color"][:, 3] = np.rint(opacity * 255)
    else:
        rows["size"] = surfels.radii[first:]
        rows["shape"].view("<i2")[:, :3] = np.rint(surfels.normals[first:] * 32767)
    return rows.tobytes()


def posed(drawn: DrawList) -> list[bytes]:
    """What changes with the pose: three rows of a matrix for each placement, and the soft part."""
    matrices = np.concatenate([identities(2), drawn.pose.transforms])
    return [matrices[:, :3].astype("<f4").tobytes(), records(drawn.soft)]


def block_colors(drawn: DrawList) -> bytes:
    """RGBA for each placement."""
    palette = cast(Bytes, drawn.palette("block"))
    return np.pad(palette, ((0, 0), (0, 1)), constant_values=255).tobytes()
