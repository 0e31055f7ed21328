# SPDX-License-Identifier: GPL-3.0-or-later
"""The Geometry Nodes that give discs the normals and the UVs of the triangles under them."""

import numpy as np
from bpy.types import Mesh

from ..base import points
from .builder import Socket, Tree

_FACE = "surfel_face"
_CREASE = 0.7
"""A cosine. A triangle that is turned further from a disc lies beyond an edge."""


def shaded(tree: Tree, discs: Socket, triangles: Socket, at_rest: Mesh) -> Socket:
    """`triangles` have the attributes of `at_rest`, and are in its space."""
    to_own = np.linalg.inv(points.linear_of(at_rest))
    position, normal = tree.geometry("InputPosition"), tree.attribute(points.NORMAL, "FLOAT_VECTOR")
    place = tree.function("TransformPoint", {0: position, 1: tree.matrix(to_own)})
    # Each of a cone's faces extends one triangle's plane, so none spans a seam of the UVs.
    nearest = tree.geometry("SampleNearest", {0: triangles, 1: place}, domain="FACE")
    discs, face = tree.store(discs, _FACE, "INT", nearest, "FACE"), tree.attribute(_FACE, "INT")

    def corner_and_edges(value: Socket) -> tuple[Socket, Socket, Socket]:
        corners = []
        for number in range(3):
            inputs = {"Value": value, "Index": tree.geometry("CornersOfFace", {2: number})}
            own = tree.geometry("FieldAtIndex", inputs, data_type="FLOAT_VECTOR", domain="CORNER")
            corners.append(tree.sample(triangles, own, "FLOAT_VECTOR", face, "FACE"))
        first, second, third = corners
        return first, tree.vector("SUBTRACT", second, first), tree.vector("SUBTRACT", third, first)

    start, u, v = corner_and_edges(position)
    offset, area = tree.vector("SUBTRACT", place, start), tree.vector("CROSS_PRODUCT", u, v)
    dual = tree.scaled(area, tree.math("DIVIDE", 1, tree.vector("DOT_PRODUCT", area, area)))
    shares = [
        tree.vector("DOT_PRODUCT", tree.vector("CROSS_PRODUCT", *pair), dual)
        for pair in ((offset, v), (u, offset))
    ]

    def interpolated(value: Socket, weights: list[Socket]) -> Socket:
        total, *edges = corner_and_edges(value)
        for edge, weight in zip(edges, weights, strict=True):
            total = tree.vector("MULTIPLY_ADD", edge, weight, total)
        return total

    if (name := next((it.name for it in at_rest.uv_layers if it.active_render), None)) is not None:
        uvs = interpolated(tree.attribute(name, "FLOAT_VECTOR"), shares)
        discs = tree.store(discs, name, "FLOAT2", uvs, "CORNER")
    near = [tree.add("ShaderNodeClamp", {0: share, 1: -1, 2: 2}).outputs[0] for share in shares]
    inputs = {0: interpolated(normal, near), 1: tree.matrix(to_own.T)}
    smooth = tree.vector("NORMALIZE", tree.function("TransformDirection", inputs))
    is_alike = tree.math("GREATER_THAN", tree.vector("DOT_PRODUCT", smooth, normal), _CREASE)
    smooth = tree.geometry("Switch", {0: is_alike, 1: normal, 2: smooth}, input_type="VECTOR")
    smooth = tree.geometry("FieldOnDomain", {0: smooth}, data_type="FLOAT_VECTOR", domain="CORNER")
    discs = tree.store(discs, points.NORMAL, "FLOAT_VECTOR", smooth)
    return tree.geometry("RemoveAttribute", {0: discs, "Name": _FACE})
