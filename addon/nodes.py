# SPDX-License-Identifier: GPL-3.0-or-later
"""The Geometry Nodes and the material that show surfels to Cycles and EEVEE."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.types import Material, Node, NodeTree, Object

from . import points

DISCS, POINTS = "Structsurfel Discs", "Structsurfel Points"
MATERIAL = "Structsurfel"

# Flat discs that overlap shadow each other and go black; shallow cones do not.
_CONE_HEIGHT = 0.1
# In radii: small and deep enough for the viewport's splats to hide the points, even on an outline.
_POINT_SIZE, _POINT_DEPTH = 0.15, 0.4


def add_modifiers(holder: Object) -> None:
    """Discs for renders, and cheap points for the Solid viewport to select and frame."""
    for name, build in ((DISCS, _discs), (POINTS, _points)):
        modifier = holder.modifiers.new(name, "NODES")
        modifier.node_group = bpy.data.node_groups.get(name) or _group(name, build)
    holder.modifiers[POINTS].show_render = False
    show_discs(holder, False)


def shows_discs(holder: Object) -> bool:
    return DISCS in holder.modifiers and bool(holder.modifiers[DISCS].show_viewport)


def show_discs(holder: Object, wanted: bool) -> None:
    for name, shown in ((DISCS, wanted), (POINTS, not wanted)):
        if name in holder.modifiers:
            holder.modifiers[name].show_viewport = shown


def _add(tree: NodeTree, kind: str, inputs: dict[Any, Any] | None = None, **settings: Any) -> Node:
    """A new node, to the right of those that feed it. An input is a value or an output socket."""
    node = tree.nodes.new(kind)
    for name, value in settings.items():
        setattr(node, name, value)
    column = 0.0
    for name, value in (inputs or {}).items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, node.inputs[name])
            column = max(column, value.node.location.x + 220)
        else:
            node.inputs[name].default_value = value
    above = sum(other.location.x == column for other in tree.nodes if other != node)
    node.location = column, -260 * above
    return node


def _group(name: str, build: Callable[[NodeTree, Any], Any]) -> NodeTree:
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    _add(tree, "NodeGroupOutput", {0: build(tree, _add(tree, "NodeGroupInput").outputs[0])})
    return tree


def _attribute(tree: NodeTree, name: str, kind: str) -> Any:
    return _add(tree, "GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind).outputs[0]


def _points(tree: NodeTree, vertices: Any) -> Any:
    radius = _attribute(tree, points.RADIUS, "FLOAT")
    size = _add(tree, "ShaderNodeMath", {0: radius, 1: _POINT_SIZE}, operation="MULTIPLY")
    cloud = _add(tree, "GeometryNodeMeshToPoints", {"Mesh": vertices, "Radius": size.outputs[0]})
    depth = _add(tree, "ShaderNodeMath", {0: radius, 1: -_POINT_DEPTH}, operation="MULTIPLY")
    scaled = {0: _attribute(tree, points.NORMAL, "FLOAT_VECTOR"), "Scale": depth.outputs[0]}
    offset = _add(tree, "ShaderNodeVectorMath", scaled, operation="SCALE")
    sunk = {"Geometry": cloud.outputs[0], "Offset": offset.outputs[0]}
    return _add(tree, "GeometryNodeSetPosition", sunk).outputs[0]


def _discs(tree: NodeTree, vertices: Any) -> Any:
    shape = {"Vertices": 6, "Radius Bottom": points.HEXAGON_RADIUS, "Depth": _CONE_HEIGHT}
    cone = _add(tree, "GeometryNodeMeshCone", shape, fill_type="NONE").outputs["Mesh"]
    lowered = {"Geometry": cone, "Offset": (0, 0, -_CONE_HEIGHT / 2)}
    cone = _add(tree, "GeometryNodeSetPosition", lowered).outputs[0]
    cone = _add(tree, "GeometryNodeSetMaterial", {"Geometry": cone, "Material": _material()})
    normal = _attribute(tree, points.NORMAL, "FLOAT_VECTOR")
    facing = _add(tree, "FunctionNodeAlignRotationToVector", {"Vector": normal}, axis="Z")
    placing = {
        "Points": vertices,
        "Instance": cone.outputs[0],
        "Rotation": facing.outputs[0],
        "Scale": _attribute(tree, points.RADIUS, "FLOAT"),
    }
    return _add(tree, "GeometryNodeInstanceOnPoints", placing).outputs[0]


def _material() -> Material:
    if MATERIAL in bpy.data.materials:
        return bpy.data.materials[MATERIAL]
    material = bpy.data.materials.new(MATERIAL)
    if material.node_tree is None:
        material.use_nodes = True
    tree = material.node_tree
    tree.nodes.clear()
    color = _add(
        tree, "ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name=points.COLOR
    )
    # Each cone is shaded as the flat disc that it stands for, from either side.
    back = _add(tree, "ShaderNodeNewGeometry").outputs["Backfacing"]
    side = _add(tree, "ShaderNodeMath", {0: back, 1: -2, 2: 1}, operation="MULTIPLY_ADD")
    up = _add(tree, "ShaderNodeCombineXYZ", {"Z": side.outputs[0]})
    normal = _add(
        tree,
        "ShaderNodeVectorTransform",
        {0: up.outputs[0]},
        vector_type="NORMAL",
        convert_from="OBJECT",
        convert_to="WORLD",
    )
    inputs = {"Base Color": color.outputs["Color"], "Normal": normal.outputs[0]}
    shader = _add(tree, "ShaderNodeBsdfPrincipled", inputs)
    _add(tree, "ShaderNodeOutputMaterial", {"Surface": shader.outputs[0]})
    return material
