# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the weights of vertex groups, which only geometry nodes can do in bulk."""

from collections.abc import Iterator, Sequence

import bpy
import numpy as np
from bpy.types import Context, Object
from numpy.typing import NDArray

from ..base.arrays import read_array
from ..nodes import builder
from . import meshes

_RESULT = "structsurfel_weight"


def usable(source: Object, *, bones_only: bool) -> list[str]:
    names = [group.name for group in source.vertex_groups]
    bones = {
        bone.name
        for modifier in source.modifiers
        if modifier.type == "ARMATURE" and modifier.object
        for bone in modifier.object.data.bones
        if bone.use_deform
    }
    return (bones_only and [name for name in names if name in bones]) or names


def weights(
    context: Context, source: Object, names: Sequence[str]
) -> Iterator[NDArray[np.float32]]:
    """Each group's weight at every vertex of the evaluated mesh."""
    depsgraph = context.evaluated_depsgraph_get()
    mesh = bpy.data.meshes.new_from_object(
        source.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
    )
    tree = builder.group("Structsurfel", _copy_of_group, "Geometry")
    reader = next(node for node in tree.nodes if node.type == "INPUT_ATTRIBUTE")
    try:
        with meshes.temporary_object(context, mesh) as thing:
            thing.modifiers.new("Structsurfel", "NODES").node_group = tree
            for name in names:
                reader.inputs["Name"].default_value = name
                result = thing.evaluated_get(context.evaluated_depsgraph_get()).data
                yield read_array(result.attributes[_RESULT].data, "value", 1)[:, 0]
    finally:
        bpy.data.node_groups.remove(tree)


def _copy_of_group(tree: builder.Tree, geometry: builder.Socket) -> builder.Socket:
    """Puts the vertex group that its attribute node names in a plain attribute."""
    return tree.store(geometry, _RESULT, "FLOAT", tree.attribute("", "FLOAT"))
