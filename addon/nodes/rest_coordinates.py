# SPDX-License-Identifier: GPL-3.0-or-later
"""Copies of materials whose textures would slide over a soft surface, or differ by block."""

from collections.abc import Iterator

from bpy.types import Material, Node, NodeTree, Object

from ..base import points
from ..materials.shader_graphs import trees_of
from . import box_projection
from .builder import Socket, Tree

_PROCEDURAL = {
    f"TEX_{name}"
    for name in ("BRICK", "CHECKER", "GABOR", "GRADIENT", "MAGIC", "NOISE", "VORONOI", "WAVE")
}
_OUTPUTS = {
    "OBJECT_INFO": ("Location", "Random"),
    "TEX_COORD": ("Generated", "Object", "Normal"),
    "NEW_GEOMETRY": ("Random Per Island",),
}
_STORED = {
    "Generated": points.GENERATED,
    "Object": points.OBJECT,
    "Random Per Island": points.ISLAND,
}
_WORD = 0xFFFFFFFF


def _sliding(tree: NodeTree) -> Iterator[tuple[Node, str, list[object]]]:
    """Each node's output that is to be replaced, and the inputs that take it."""
    for node in tree.nodes:
        if node.type in _PROCEDURAL and not node.inputs[0].is_linked and node.inputs[0].enabled:
            yield node, "Generated", [node.inputs[0]]
        is_box = node.type == "TEX_IMAGE" and node.projection == "BOX" and not node.mute
        for name in ("Color", "Alpha") if is_box else _OUTPUTS.get(node.type, ()):
            if node.outputs[name].is_linked and not (name == "Object" and node.object):
                yield node, name, [link.to_socket for link in node.outputs[name].links]


def would_slide(material: Material) -> bool:
    return any(True for tree in trees_of(material.node_tree) for _ in _sliding(tree))


def stuck(material: Material, source: Object) -> tuple[Material, list[NodeTree]]:
    """A copy that has the source's coordinates at rest, and the groups that were copied for it."""
    copy, groups = material.copy(), list[NodeTree]()
    copy.name, copy.use_fake_user = f".{material.name} at rest", False
    waiting = [copy.node_tree]
    for nodes in waiting:
        tree = Tree(nodes)
        for node in nodes.nodes:
            inner = node.node_tree if node.type == "GROUP" else None
            if inner and any(True for each in trees_of(inner) for _ in _sliding(each)):
                node.node_tree = own = inner.copy()
                own.name, own.use_fake_user = f".{inner.name} at rest", False
                waiting.append(own)
                groups.append(own)
        # One at a time, since what replaces a box takes over the links into it.
        while found := next(_sliding(nodes), None):
            node, name, targets = found
            output = _at_rest(tree, node, name, source)
            for target in targets:
                nodes.links.new(output, target)
    return copy, groups


def _at_rest(tree: Tree, node: Node, name: str, source: Object) -> Socket:
    if name in _STORED:
        return tree.add("ShaderNodeAttribute", attribute_name=_STORED[name]).outputs["Vector"]
    if node.type == "OBJECT_INFO":
        values = source.matrix_world.translation if name == "Location" else [_random(source)] * 3
        return tree.add("ShaderNodeCombineXYZ", dict(enumerate(values))).outputs[0]
    normal = tree.add("ShaderNodeAttribute", attribute_name=points.REST_NORMAL).outputs["Vector"]
    side = tree.mixed(1, -1, tree.add("ShaderNodeNewGeometry").outputs["Backfacing"])
    normal = tree.scaled(tree.vector("NORMALIZE", normal), side)
    return normal if name == "Normal" else box_projection.outputs(tree, node, normal)[name]


def _random(source: Object) -> float:
    """Object Info's Random: Jenkins's lookup3 hash of a hash of the object's name."""
    key = 0
    for byte in source.name.encode():
        key = (37 * key + (byte ^ 128) - 128) & _WORD
    start = 0xDEADBEEF + 21
    words = [start, (start + key) & _WORD, start]
    for step, turn in enumerate((14, 11, 25, 16, 4, 14, 24)):
        own, last = step % 3, words[(step + 2) % 3]
        words[own] = ((words[own] ^ last) - (last << turn | last >> 32 - turn)) & _WORD
    return words[0] / _WORD
