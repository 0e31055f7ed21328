# SPDX-License-Identifier: GPL-3.0-or-later
"""The material that a new surface gets, for the artist to edit."""

import bpy
from bpy.types import Material, NodeTree, Object

from .. import points
from .kit import Tree

_SURFEL = "Surfel"
# Discs lie several deep, so a see-through one would not look like the mesh.
_NOT_INHERITED = ("Base Color", "Alpha", "Transmission Weight", "Subsurface Weight", "Weight")


def _surfel_group() -> NodeTree:
    """Gives a surfel's colour and normal."""
    for known in bpy.data.node_groups:
        if known.get("structsurfel") == _SURFEL:
            return known
    group = bpy.data.node_groups.new(_SURFEL, "ShaderNodeTree")
    group["structsurfel"] = _SURFEL
    for name, kind in (("Color", "NodeSocketColor"), ("Normal", "NodeSocketVector")):
        group.interface.new_socket(name, in_out="OUTPUT", socket_type=kind)
    tree = Tree(group)
    color = tree.add("ShaderNodeAttribute", attribute_name=points.COLOR).outputs["Color"]
    normal = tree.add("ShaderNodeAttribute", attribute_name=points.NORMAL).outputs["Vector"]
    # Each cone is shaded as the flat disc that it stands for, from either side.
    back = tree.add("ShaderNodeNewGeometry").outputs["Backfacing"]
    turned = tree.add(
        "ShaderNodeVectorTransform",
        {0: tree.scaled(normal, tree.math("MULTIPLY_ADD", back, -2, 1))},
        vector_type="NORMAL",
        convert_from="OBJECT",
        convert_to="WORLD",
    )
    tree.add("NodeGroupOutput", {"Color": color, "Normal": turned.outputs[0]})
    return group


def empty_material(name: str) -> tuple[Material, Tree]:
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    material.node_tree.nodes.clear()
    return material, Tree(material.node_tree)


def for_surfels(name: str, source: Object) -> Material:
    """With the roughness, metal and other plain values of the source's first material."""
    material, tree = empty_material(name)
    surfel = tree.add("ShaderNodeGroup", node_tree=_surfel_group()).outputs
    inputs = {"Base Color": surfel["Color"]}
    inputs |= dict.fromkeys(("Normal", "Coat Normal"), surfel["Normal"])
    shader = tree.add("ShaderNodeBsdfPrincipled", inputs)
    output = tree.add("ShaderNodeOutputMaterial", {"Surface": shader.outputs[0]})
    output.location.x += 100
    first = next((slot.material for slot in source.material_slots if slot.material), None)
    nodes = first.node_tree.nodes if first and first.node_tree else ()
    if model := next((node for node in nodes if node.type == "BSDF_PRINCIPLED"), None):
        for theirs, ours in zip(model.inputs, shader.inputs, strict=True):
            if not theirs.is_linked and theirs.name not in _NOT_INHERITED:
                ours.default_value = theirs.default_value
    return material
