# SPDX-License-Identifier: GPL-3.0-or-later
"""Warnings of what a source shows that its surfels will not."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Depsgraph, Object

import structsurfel as ss
from structsurfel._host import share_of_bent_normals

from ..materials.base_colors import materials_of
from ..materials.emission import glows, shared_glow
from ..materials.shader_graphs import Shader, shaders_of

_BENT_DEGREES, _BENT_SHARE = 25, 0.1


def about(source: Object, depsgraph: Depsgraph, mesh: ss.Mesh) -> Iterator[str]:
    evaluated = source.evaluated_get(depsgraph)
    if any(each.is_instance and each.parent == evaluated for each in depsgraph.object_instances):
        yield "Instances are left out; realize them, as with a Realize Instances node"
    if share_of_bent_normals(mesh, np.radians(_BENT_DEGREES)) > _BENT_SHARE:
        yield "The mesh is too coarse for its smooth shading, and may get dark rims; subdivide it"
    materials = materials_of(source, evaluated.data)
    is_glow_kept = shared_glow(materials) is not None
    for material in dict.fromkeys(filter(None, materials)):
        if any(map(_is_transparent, shaders_of(material))):
            yield f'The transparency of "{material.name}" is left out'
        if glows(material) and not is_glow_kept:
            yield f'The glow of "{material.name}" is left out; all surfels have one material'


def _is_transparent(shader: Shader) -> bool:
    if shader.kind == "BSDF_PRINCIPLED" and (shader.input("Alpha").number or 0) < 1:
        return True
    return shader.is_see_through or shader.kind == "BSDF_TRANSPARENT"
