# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes one mesh of a posed model, for tools that leave instances out or take each by itself."""

from ..base import points
from . import surfels
from .builder import Socket, Tree, shared

_IS_MOVED = "surfel_is_moved"


@shared(".Structsurfel Realize", "Matrices", "Posed")
def realized(tree: Tree, matrices: Socket, posed: Socket, *, in_renders: bool) -> Socket:
    marked = tree.store(posed, _IS_MOVED, "BOOLEAN", True, "INSTANCE")
    mesh = tree.geometry("RealizeInstances", {0: marked})
    inputs = {
        0: tree.attribute(points.NORMAL, "FLOAT_VECTOR"),
        1: surfels.block_matrix(tree, matrices),
    }
    normal = tree.vector("NORMALIZE", tree.function("TransformDirection", inputs))
    turning = {0: mesh, "Selection": tree.attribute(_IS_MOVED, "BOOLEAN"), "Name": points.NORMAL}
    mesh = tree.geometry(
        "StoreNamedAttribute", turning | {"Value": normal}, data_type="FLOAT_VECTOR"
    )
    mesh = tree.geometry("RemoveAttribute", {0: mesh, "Name": _IS_MOVED})
    if in_renders:
        return mesh
    return tree.geometry(
        "Switch", {0: tree.geometry("IsViewport"), 1: posed, 2: mesh}, input_type="GEOMETRY"
    )
