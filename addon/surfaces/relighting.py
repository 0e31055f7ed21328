# SPDX-License-Identifier: GPL-3.0-or-later
"""Lets the scene's lamps light a bake of Gaussians.

The slider is a custom property, which a material can read with no add-on. The normals and the nodes
come when it is first used, since they take time and memory.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import FCurve, Object

import structsurfel as ss
from structsurfel._host import Doubles, Lighting, lighting_of, posed_lighting

from ..base import points
from ..nodes import material
from . import storage

PATH = f'["{points.RELIGHT}"]'
_AT_REST = "structsurfel_lighting"
"""A custom property of the hard mesh, with the bytes of each Gaussian's normal and contrast."""


def tend(surface: Object, keyed: Iterable[FCurve]) -> bool:
    """True if the bake has just got its normals."""
    bake = surface.structsurfel_bake
    hard = bake.hard.data
    if not points.terms_of(hard) or hard.library:
        return False
    if points.RELIGHT not in surface:
        surface[points.RELIGHT] = 0.0
        surface.id_properties_ui(points.RELIGHT).update(
            min=0,
            max=1,
            subtype="FACTOR",
            description="From the light that the Gaussians were captured in, to the scene's lamps",
        )
    if not surface[points.RELIGHT] and all(curve.data_path != PATH for curve in keyed):
        return False
    material.add_lighting(surface.active_material)
    if points.IS_LIT in hard:
        return False
    model = storage.model_of(surface)
    lighting, soft = lighting_of(model), model.report.counts["soft"]
    own = {"position": model.surfels.positions} | _attributes(lighting)
    points.write(hard, {name: values[soft:] for name, values in own.items()})
    hard[_AT_REST], hard[points.IS_LIT] = np.column_stack(lighting).tobytes(), True
    return True


def _attributes(lighting: Lighting) -> points.Attributes:
    return {points.NORMAL: lighting.normals, points.CONTRAST: lighting.contrast}


def of_soft(bake: Any, soft: ss.Surfels, transforms: Doubles) -> points.Attributes:
    """What the soft Gaussians of a pose need besides, if anything."""
    if points.IS_LIT not in bake.hard.data:
        return {}

    def read() -> Lighting:
        table = np.frombuffer(bake.hard.data[_AT_REST], np.float32).reshape(-1, 4)
        return Lighting(table[:, :3], table[:, 3])

    model, at_rest = storage.player_of(bake.stored).model, storage.kept_for(bake.stored, read)
    return _attributes(posed_lighting(model, soft, transforms, at_rest))
