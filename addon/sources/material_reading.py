# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes an `ss.Material` of what was found in a material's nodes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bpy.types import Image

import structsurfel as ss
from structsurfel._host import Bytes, srgb_from_linear

from ..base.tiles import Pixels
from ..materials.base_colors import BaseColor
from ..materials.transparency import Opacity

Reader = Callable[[Image], Pixels]


def read_material(color: BaseColor, opacity: Opacity | None, read: Reader) -> ss.Material:
    options: dict[str, Any] = {}
    if opacity is not None:
        options |= _alpha(opacity, read) | {"single_sided": opacity.is_single_sided}
    if (strength := max(color.emission)) > 0:
        tint = srgb_from_linear(np.divide(color.emission, strength))
        options |= {"emission": tint, "emission_strength": strength}
    if glow := color.emission_texture:
        options |= {
            "emission_texture": read(glow.image),
            "emission_uv_transform": glow.uv_transform,
        }
    if base := color.texture:
        options |= {"texture": read(base.image), "uv_transform": base.uv_transform}
    if first := base or (opacity and opacity.texture) or glow:
        options["wrap"] = first.wrap
    return ss.Material(color.value, **options)


def _alpha(opacity: Opacity, read: Reader) -> dict[str, Any]:
    is_kept = opacity.levels >= 0.5
    if opacity.texture is None or is_kept.all() or not is_kept.any():
        return {"opacity": float(opacity.levels.max())}
    table, cutoff = 255 * is_kept, 0.5
    # A threshold is applied between the texels, as in a render, which keeps the border smooth.
    if np.count_nonzero(np.diff(is_kept)) == 1:
        table = np.arange(256)[:: 1 if is_kept[-1] else -1]
        cutoff = (np.count_nonzero(~is_kept) - 0.5) / 255

    def mask(image: Bytes) -> Bytes:
        if opacity.channel is not None:
            levels = image[..., min(opacity.channel, image.shape[2] - 1)]
        else:
            levels = image[..., :3].sum(axis=2, dtype=np.uint16) // min(image.shape[2], 3)
        return np.asarray(table.astype(np.uint8)[levels])

    pixels = read(opacity.texture.image)
    masks = (
        {n: mask(each) for n, each in pixels.items()} if isinstance(pixels, dict) else mask(pixels)
    )
    transform = opacity.texture.uv_transform
    return {"alpha_texture": masks, "alpha_cutoff": cutoff, "alpha_uv_transform": transform}
