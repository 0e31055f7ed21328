# SPDX-License-Identifier: GPL-3.0-or-later
"""Lets the scene's lamps light a bake of Gaussians.

The slider is a custom property, which a material can read with no add-on. The normals and the nodes
come when it is first used, since they take time and memory.
"""

from typing import Any

import numpy as np
from bpy.types import Object

from structsurfel._host import Floats, lighting_normals, turned_normals

from ..base import points
from ..base.arrays import read_array
from ..nodes import material
from . import storage

_OF_SOFT = "structsurfel_soft_normals"
"""A custom property of the hard mesh, with the bytes of the soft Gaussians' normals at rest."""


def tend(surface: Object) -> bool:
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
    if not surface[points.RELIGHT]:
        return False
    material.add_lighting(surface.active_material)
    if points.IS_LIT in hard:
        return False
    model = storage.model_of(surface)
    normals, soft = lighting_normals(model), model.report.counts["soft"]
    points.write(hard, {"position": model.surfels.positions[soft:], points.NORMAL: normals[soft:]})
    hard[_OF_SOFT], hard[points.IS_LIT] = normals[:soft].tobytes(), True
    return True


def soft_normals(bake: Any, layout: Floats, transforms: Floats, count: int) -> points.Attributes:
    """What the soft Gaussians of a pose need besides, if anything."""
    hard = bake.hard.data
    if points.IS_LIT not in hard:
        return {}

    def at_rest() -> Floats:
        soft = np.frombuffer(hard[_OF_SOFT], np.float32).reshape(-1, 3)
        own = hard.attributes.get(points.NORMAL)
        return np.vstack([soft, read_array(own.data, "vector", 3)]) if own else soft

    normals = storage.kept_for(bake.stored, at_rest)
    player = storage.player_of(bake.stored)
    return {points.NORMAL: turned_normals(player, layout, transforms, normals, count)}
