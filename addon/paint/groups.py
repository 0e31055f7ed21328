# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the strongest vertex group of each vertex. Only geometry nodes read weights in bulk."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, NodeTree, Object
from numpy.typing import NDArray

from ..source import read_array
from . import meshes

_RESULT = "structsurfel_strongest"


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


def strongest(
    context: Context, source: Object, names: Sequence[str]
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """For each evaluated vertex, an index into `names` and its lead over the next strongest.

    What the weights leave short of 1 competes too, as -1.
    """
    depsgraph = context.evaluated_depsgraph_get()
    mesh = bpy.data.meshes.new_from_object(
        source.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
    )
    tree = bpy.data.node_groups.new("Structsurfel", "GeometryNodeTree")
    try:
        with meshes.stand_in(context, mesh) as thing:
            _build(tree, names)
            thing.modifiers.new("Structsurfel", "NODES").node_group = tree
            result = thing.evaluated_get(context.evaluated_depsgraph_get()).data
            found = read_array(result.attributes[_RESULT].data, "color", 4)
    finally:
        bpy.data.node_groups.remove(tree)
    index, first, second, total = found.T
    rest = 1 - total
    lead = np.where(rest > first, rest - first, first - np.maximum(second, rest))
    return np.where(rest > first, -1, np.rint(index)).astype(np.int32), lead


def _build(tree: NodeTree, names: Sequence[str]) -> None:
    def node(kind: str, *inputs: Any, **settings: Any) -> Any:
        made = tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(made, name, value)
        for socket, value in zip(made.inputs, inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, socket)
            else:
                socket.default_value = value
        return made.outputs[0] if made.outputs else None

    def math(operation: str, *inputs: Any) -> Any:
        return node("ShaderNodeMath", *inputs, operation=operation)

    index = first = second = total = 0.0
    for number, name in enumerate(names):
        weight = node("GeometryNodeInputNamedAttribute", name, data_type="FLOAT")
        index = math(
            "MAXIMUM", index, math("MULTIPLY", math("GREATER_THAN", weight, first), number)
        )
        second = math("MAXIMUM", second, math("MINIMUM", first, weight))
        first, total = math("MAXIMUM", first, weight), math("ADD", total, weight)
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    packed = node("FunctionNodeCombineColor", index, first, second, total)
    geometry = node("NodeGroupInput")
    stored = node(
        "GeometryNodeStoreNamedAttribute", geometry, True, _RESULT, packed, data_type="FLOAT_COLOR"
    )
    node("NodeGroupOutput", stored)
