# SPDX-License-Identifier: GPL-3.0-or-later
"""The Geometry Nodes that pose a bake's triangles: blocks as instances, and the soft as a mesh."""

import numpy as np
from bpy.types import Mesh

from structsurfel._host import Doubles

from ..base import points
from . import disc_shading, surfels
from .builder import Socket, Tree, shared

_MATRIX, _NORMAL_MATRIX = "surfel_matrix", "surfel_normal_matrix"


@shared(".Structsurfel Nothing", "Geometry")
def nothing(tree: Tree, _: Socket) -> Socket:
    return tree.geometry("JoinGeometry")


def _with_normals(tree: Tree, mesh: Socket) -> Socket:
    inputs = {0: mesh, "Custom Normal": tree.attribute(points.NORMAL, "FLOAT_VECTOR")}
    return tree.geometry("SetMeshNormal", inputs, mode="FREE", domain="POINT")


@shared(".Structsurfel Parts", "Triangles")
def parts(tree: Tree, mesh: Socket, *, whole: bool) -> Socket:
    """An instance for each block, and the other faces. Or else the `whole` mesh as it is."""
    if whole:
        return mesh
    block = tree.attribute(points.FACE_BLOCK, "INT")
    is_hard = tree.math("GREATER_THAN", block, -0.5)
    inputs = {0: _with_normals(tree, mesh), "Selection": is_hard}
    split = tree.add("GeometryNodeSplitToInstances", inputs | {"Group ID": block}, domain="FACE")
    hard = tree.store(split.outputs[0], points.BLOCK, "INT", split.outputs[1], "INSTANCE")
    soft = tree.geometry("DeleteGeometry", {0: mesh, "Selection": is_hard}, domain="FACE")
    return tree.geometry("JoinGeometry", {0: [hard, soft]})


def _product(tree: Tree, first: Socket, second: Socket) -> Socket:
    return tree.function("MatrixMultiply", {0: first, 1: second})


def pose(tree: Tree, matrices: Socket, both: Socket, carried: Socket, linear: Doubles) -> Socket:
    """`both` come from `parts`, and are in a space that `linear` takes to the model's."""
    own, to_model = (
        tree.add("GeometryNodeSeparateComponents", {0: both}).outputs,
        tree.matrix(linear),
    )
    moved = _product(tree, surfels.block_matrix(tree, matrices), to_model)
    hard = tree.geometry("SetInstanceTransform", {0: own["Instances"], "Transform": moved})
    soft = _posed_points(tree, own["Mesh"], _in_own_space(tree, matrices, linear), carried)
    soft = _with_normals(tree, soft) if points.HAS_FREE_NORMALS else soft
    if not np.array_equal(linear, np.eye(3)):
        soft = tree.geometry("GeometryToInstance", {0: soft})
        soft = tree.geometry("SetInstanceTransform", {0: soft, "Transform": to_model})
    return tree.geometry("JoinGeometry", {0: [hard, soft]})


def shaded_discs(
    tree: Tree, discs: Socket, matrices: Socket, whole: Socket, carried: Socket, at_rest: Mesh
) -> Socket:
    """Soft discs, with the shading of the posed triangles."""
    is_hard = tree.math("GREATER_THAN", tree.attribute(points.FACE_BLOCK, "INT"), -0.5)
    soft = tree.geometry("DeleteGeometry", {0: whole, "Selection": is_hard}, domain="FACE")
    table = _in_own_space(tree, matrices, points.linear_of(at_rest))
    return disc_shading.shaded(tree, discs, _posed_points(tree, soft, table, carried), at_rest)


def if_shown(tree: Tree, triangles: Socket, plain: Socket, shown: Socket) -> Socket:
    """Solid shading has no triangles, and then the nodes that make `shown` need not run."""
    sizes = [
        tree.add("GeometryNodeAttributeDomainSize", {0: triangles}, component=kind).outputs[name]
        for kind, name in (("MESH", "Point Count"), ("INSTANCES", "Instance Count"))
    ]
    inputs = {0: tree.math("ADD", *sizes), 1: plain, 2: shown}
    return tree.geometry("Switch", inputs, input_type="GEOMETRY")


def _in_own_space(tree: Tree, matrices: Socket, linear: Doubles) -> Socket:
    moved = _product(tree, surfels.block_matrix(tree, matrices), tree.matrix(linear))
    within = _product(tree, tree.matrix(np.linalg.inv(linear)), moved)
    for_normals = tree.function("TransposeMatrix", {0: tree.function("InvertMatrix", {0: within})})
    table = tree.store(matrices, points.BLOCK, "INT", tree.geometry("InputIndex"))
    table = tree.store(table, _MATRIX, "FLOAT4X4", within)
    return tree.store(table, _NORMAL_MATRIX, "FLOAT4X4", for_normals)


def _posed_points(tree: Tree, mesh: Socket, table: Socket, carried: Socket) -> Socket:
    block, row = (tree.attribute(name, "INT") for name in (points.BLOCK, points.ROW))

    def choice(kind: str, vector: Socket, matrix: str, soft: Socket) -> Socket:
        hard = tree.function(kind, {0: vector, 1: tree.read(table, matrix, "FLOAT4X4", block)})
        inputs = {0: tree.math("LESS_THAN", block, -0.5), 1: hard, 2: soft}
        return tree.geometry("Switch", inputs, input_type="VECTOR")

    normal, turned = tree.attribute(points.NORMAL, "FLOAT_VECTOR"), (0, 0, 0)
    shares = tree.add("ShaderNodeSeparateXYZ", {0: normal}).outputs
    for name, share in zip(points.NORMAL_MAP, shares, strict=True):
        column = tree.read(carried, name, "FLOAT_VECTOR", row)
        turned = tree.vector("MULTIPLY_ADD", column, share, turned)
    normal = tree.vector("NORMALIZE", choice("TransformDirection", normal, _NORMAL_MATRIX, turned))
    soft = tree.read(carried, "position", "FLOAT_VECTOR", row)
    soft = tree.vector("ADD", soft, tree.attribute(points.OFFSET, "FLOAT_VECTOR"))
    position = choice("TransformPoint", tree.geometry("InputPosition"), _MATRIX, soft)
    mesh = tree.geometry("SetPosition", {0: mesh, "Position": position})
    return tree.store(mesh, points.NORMAL, "FLOAT_VECTOR", normal)
