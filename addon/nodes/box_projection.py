# SPDX-License-Identifier: GPL-3.0-or-later
"""An Image Texture's Box projection, by a given normal. Blender's goes by the posed one."""

from bpy.types import Node

from .builder import Socket, Tree

_SIDES = ((0, 1, 2, -1), (1, 0, 2, 1), (2, 1, 0, 1))
"""Each axis, those of the image's u and v, and the normal's sign at which u runs backward."""
_TIE_BREAK = (3e-6, 2e-6, 1e-6)
_PLAYBACK = ("frame_duration", "frame_start", "frame_offset", "use_cyclic", "use_auto_refresh")


def _parts(tree: Tree, vector: Socket) -> list[Socket]:
    return list(tree.add("ShaderNodeSeparateXYZ", {0: vector}).outputs)


def _least(tree: Tree, vector: Socket) -> Socket:
    x, y, z = _parts(tree, vector)
    return tree.math("MINIMUM", x, tree.math("MINIMUM", y, z))


def _shares(tree: Tree, vector: Socket) -> Socket:
    return tree.vector("DIVIDE", vector, tree.vector("DOT_PRODUCT", vector, (1, 1, 1)))


def _weights(tree: Tree, normal: Socket, blend: float) -> list[Socket]:
    """Three sides mix round the cube's corners. Elsewhere the one that faces least drops out."""
    shares = _shares(tree, tree.vector("ADD", tree.vector("ABSOLUTE", normal), _TIE_BREAK))
    start = ((blend - 1) / (2 * blend),) * 3
    three = tree.vector("MULTIPLY_ADD", shares, ((3 - blend) / (2 * blend),) * 3, start)
    kept = tree.vector("CEIL", tree.vector("SUBTRACT", shares, _least(tree, shares)))
    two = _shares(tree, tree.vector("MULTIPLY", shares, kept))
    two = tree.vector("MULTIPLY_ADD", two, (1 / blend,) * 3, start)
    is_edge = tree.math("LESS_THAN", _least(tree, three), 0)
    return [
        tree.add("ShaderNodeClamp", {0: tree.mixed(*pair, is_edge)}).outputs[0]
        for pair in zip(_parts(tree, three), _parts(tree, two), strict=True)
    ]


def outputs(tree: Tree, node: Node, normal: Socket) -> dict[str, Socket]:
    """What takes the place of the node's."""
    links = node.inputs[0].links
    place = links[0].from_socket if links else tree.add("ShaderNodeTexCoord").outputs["UV"]
    place, signs = _parts(tree, place), _parts(tree, normal)
    weights = _weights(tree, normal, max(node.projection_blend, 1e-4))
    settings = {name: getattr(node, name) for name in ("image", "interpolation", "extension")}
    color, alpha = (0, 0, 0), 0
    for axis, u, v, sign in _SIDES:
        is_backward = tree.math("GREATER_THAN", tree.math("MULTIPLY", signs[axis], sign), 0)
        across = tree.mixed(place[u], tree.math("SUBTRACT", 1, place[u]), is_backward)
        flat = tree.add("ShaderNodeCombineXYZ", {0: across, 1: place[v]}).outputs[0]
        side = tree.add("ShaderNodeTexImage", {0: flat}, **settings)
        for name in _PLAYBACK:
            setattr(side.image_user, name, getattr(node.image_user, name))
        color = tree.vector("MULTIPLY_ADD", side.outputs["Color"], weights[axis], color)
        alpha = tree.math("MULTIPLY_ADD", side.outputs["Alpha"], weights[axis], alpha)
    # A colour socket, since a vector turns into a number by other weights.
    return {"Color": tree.add("ShaderNodeGamma", {0: color}).outputs[0], "Alpha": alpha}
