# SPDX-License-Identifier: GPL-3.0-or-later
"""Warnings of what a source shows that its surfels will not."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Material, Object

import structsurfel as ss
from structsurfel._coarseness import share_of_bent_normals

from .base_colors import materials_of

_BENT_DEGREES, _BENT_SHARE = 25, 0.1


def about(source: Object, depsgraph: Depsgraph, mesh: ss.Mesh) -> Iterator[str]:
    evaluated = source.evaluated_get(depsgraph)
    if any(each.is_instance and each.parent == evaluated for each in depsgraph.object_instances):
        yield "Instances are left out; realize them, as with a Realize Instances node"
    if share_of_bent_normals(mesh, np.radians(_BENT_DEGREES)) > _BENT_SHARE:
        yield "The mesh is too coarse for its smooth shading, and may get dark rims; subdivide it"
    materials = list(dict.fromkeys(filter(None, materials_of(source, evaluated.data))))
    for material in materials:
        for shader in _principled(material):
            alpha, color = shader.inputs["Alpha"], shader.inputs["Emission Color"]
            strength = shader.inputs["Emission Strength"]
            if alpha.is_linked or alpha.default_value < 1:
                yield f'The transparency of "{material.name}" is left out'
            is_on = strength.is_linked or strength.default_value > 0
            glows = is_on and (color.is_linked or any(color.default_value[:3]))
            if glows and (len(materials) > 1 or color.is_linked or strength.is_linked):
                yield f'The glow of "{material.name}" is left out; all surfels have one material'


def _principled(material: Material) -> list[Any]:
    nodes = material.node_tree.nodes if material.node_tree else ()
    return [node for node in nodes if node.type == "BSDF_PRINCIPLED" and node.outputs[0].is_linked]
