# SPDX-License-Identifier: GPL-3.0-or-later
"""Warnings of what a source shows that its surfels will not."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Depsgraph, Object

import structsurfel as ss
from structsurfel._host import share_of_bent_normals

from ..materials.base_colors import materials_of
from ..materials.emission import glows, shared_glow
from ..materials.textures import missing_images
from ..materials.transparency import opacity_of
from .mesh_reading import baked_uv_layer

_BENT_DEGREES, _BENT_SHARE = 25, 0.1
_OPAQUE = 0.99


def about(source: Object, depsgraph: Depsgraph, *, is_own_cage: bool) -> Iterator[str]:
    evaluated = source.evaluated_get(depsgraph)
    if any(each.is_instance and each.parent == evaluated for each in depsgraph.object_instances):
        yield "Instances are left out; realize them, as with a Realize Instances node"
    for each in () if is_own_cage else source.modifiers:
        is_finer = each.type in ("SUBSURF", "MULTIRES") and each.render_levels > each.levels
        if each.show_render and each.type == "PARTICLE_SYSTEM":
            yield f'The particles or hair of "{each.name}" are left out'
        elif each.show_render and is_finer:
            yield f'"{each.name}" keeps its viewport level, which is driven or far lighter'


def about_discs(
    source: Object, depsgraph: Depsgraph, mesh: ss.Mesh, *, is_painted: bool
) -> Iterator[str]:
    evaluated = source.evaluated_get(depsgraph)
    if share_of_bent_normals(mesh, np.radians(_BENT_DEGREES)) > _BENT_SHARE:
        yield "The mesh is too coarse for its smooth shading, and may get dark rims; subdivide it"
    materials = materials_of(source, evaluated.data)
    layer = baked_uv_layer(source, evaluated.data, is_painted=is_painted)
    is_glow_kept = shared_glow(materials) is not None
    for material in dict.fromkeys(filter(None, materials)):
        opacity = opacity_of(material, evaluated.data, layer and layer.name)
        if opacity is None:
            yield f'The transparency of "{material.name}" is left out; bake it to an image first'
        elif 0.5 <= opacity.levels.max() < _OPAQUE:
            yield f'The transparency of "{material.name}" is left out; surfels are opaque'
        if glows(material) and not is_glow_kept:
            outcome = "is left out" if missing_images(material) else "only brightens its colors"
            yield f'The glow of "{material.name}" {outcome}; all surfels have one material'
