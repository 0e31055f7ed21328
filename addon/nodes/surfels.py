# SPDX-License-Identifier: GPL-3.0-or-later
"""The Geometry Nodes that make discs of surfels, and move each block's by its matrix."""

import math

from ..base import points
from .builder import Socket, Tree, shared

# Of shallow cones that overlap, the one on top is the nearest surfel's. Flat discs would go black.
_CONE_HEIGHT = 0.16
# In radii: small enough for the viewport's splats to hide the points, even on an outline.
_POINT_SIZE = 0.1


def _color(tree: Tree) -> Socket:
    channels, rgb = {}, tree.attribute(points.RGB, "FLOAT")
    for index in range(3):
        shifted = tree.math("FLOOR", tree.math("DIVIDE", rgb, 256**index))
        byte = tree.math("FLOORED_MODULO", shifted, 256)
        channels[index] = tree.linear_from_srgb(tree.math("DIVIDE", byte, 255))
    return tree.add("FunctionNodeCombineColor", channels).outputs[0]


@shared(".Structsurfel Discs", "Surfels")
def discs(tree: Tree, surfels: Socket, *, two_sided: bool) -> Socket:
    """One mesh, which EEVEE draws far faster than an instance for each surfel."""
    shape = {"Vertices": 6, "Radius Bottom": points.HEXAGON_RADIUS, "Depth": _CONE_HEIGHT}
    cone = tree.geometry("MeshCone", shape, fill_type="NONE")
    if two_sided:
        # From behind, single cones would show whichever rim reaches furthest, and blur the colours.
        back = tree.geometry("Transform", {"Geometry": cone, "Rotation": (math.pi, 0, 0)})
        cone = tree.geometry("JoinGeometry", {0: [cone, back]})
    else:
        cone = tree.geometry("SetPosition", {"Geometry": cone, "Offset": (0, 0, -_CONE_HEIGHT)})
    cone = tree.geometry("SetShadeSmooth", {0: cone})
    normal = tree.attribute(points.NORMAL, "FLOAT_VECTOR")
    facing = tree.add("FunctionNodeAlignRotationToVector", {"Vector": normal}, axis="Z")
    radius = tree.attribute(points.RADIUS, "FLOAT")
    placing = {
        "Selection": tree.math("GREATER_THAN", radius, -0.5),
        "Points": tree.store(surfels, points.COLOR, "FLOAT_COLOR", _color(tree)),
        "Instance": cone,
        "Rotation": facing.outputs[0],
        "Scale": radius,
    }
    placed = tree.geometry("InstanceOnPoints", placing)
    placed = tree.geometry("RemoveAttribute", {"Geometry": placed, "Name": points.RGB})
    return tree.geometry("RealizeInstances", {"Geometry": placed})


@shared(".Structsurfel Points", "Surfels")
def sparse_points(tree: Tree, surfels: Socket) -> Socket:
    """Enough of the surfels for Blender to select and frame the model."""
    total = tree.geometry("AttributeDomainSize", {"Geometry": surfels}, component="MESH")
    count = tree.math("MINIMUM", total, points.MARKERS)
    row = tree.math("MULTIPLY", tree.geometry("InputIndex"), tree.math("DIVIDE", total, count))
    radius = tree.read(surfels, points.RADIUS, "FLOAT", row)
    cloud = {
        "Count": count,
        "Position": tree.read(surfels, "position", "FLOAT_VECTOR", row),
        "Radius": tree.math("MULTIPLY", tree.math("MAXIMUM", radius, 0), _POINT_SIZE),
    }
    block = tree.read(surfels, points.BLOCK, "INT", row)
    return tree.store(tree.geometry("Points", cloud), points.BLOCK, "INT", block)


def by_block(tree: Tree, cloud: Socket) -> Socket:
    inputs = {"Geometry": cloud, "Group ID": tree.attribute(points.BLOCK, "INT")}
    split = tree.add("GeometryNodeSplitToInstances", inputs)
    return tree.store(split.outputs[0], points.BLOCK, "INT", split.outputs[1], "INSTANCE")


@shared(".Structsurfel Block Points", "Surfels")
def block_points(tree: Tree, surfels: Socket) -> Socket:
    return by_block(tree, tree.call(sparse_points(), surfels))


@shared(".Structsurfel Block Discs", "Surfels")
def block_discs(tree: Tree, surfels: Socket, *, two_sided: bool) -> Socket:
    """An instance for each block. Splitting one mesh of discs would cost its size for each."""
    blocks = by_block(tree, tree.geometry("MeshToPoints", {"Mesh": surfels}))
    sizes = tree.add("GeometryNodeAttributeDomainSize", {0: blocks}, component="INSTANCES")
    start, end = tree.add("GeometryNodeRepeatInput"), tree.add("GeometryNodeRepeatOutput")
    start.pair_with_output(end)
    end.repeat_items.new("INT", "Turn")
    tree.feed(start, {"Iterations": sizes.outputs["Instance Count"]})
    iteration = start.outputs["Turn"]
    is_current = tree.math("COMPARE", tree.geometry("InputIndex"), iteration, 0.5)
    one = tree.geometry("SeparateGeometry", {0: blocks, "Selection": is_current}, domain="INSTANCE")
    made = tree.call(discs(two_sided=two_sided), tree.geometry("RealizeInstances", {0: one}))
    block = tree.sample(blocks, tree.attribute(points.BLOCK, "INT"), "INT", iteration, "INSTANCE")
    made = tree.geometry("GeometryToInstance", {0: made})
    made = tree.store(made, points.BLOCK, "INT", block, "INSTANCE")
    joined = tree.geometry("JoinGeometry", {0: [start.outputs["Geometry"], made]})
    tree.feed(end, {"Geometry": joined, "Turn": tree.math("ADD", iteration, 1)})
    return end.outputs["Geometry"]


def block_matrix(tree: Tree, matrices: Socket) -> Socket:
    entries, block = dict[int, Socket](), tree.attribute(points.BLOCK, "INT")
    for column, name in enumerate(points.COLUMNS):
        vector = tree.add(
            "ShaderNodeSeparateXYZ", {0: tree.read(matrices, name, "FLOAT_VECTOR", block)}
        )
        entries |= {4 * column + row: vector.outputs[row] for row in range(3)}
    return tree.add("FunctionNodeCombineMatrix", entries).outputs[0]


@shared(".Structsurfel Pose", "Matrices", "Blocks", "Soft")
def pose(tree: Tree, matrices: Socket, blocks: Socket, soft: Socket) -> Socket:
    matrix = block_matrix(tree, matrices)
    transformed = tree.geometry("SetInstanceTransform", {"Instances": blocks, "Transform": matrix})
    return tree.geometry("JoinGeometry", {0: [transformed, soft]})
