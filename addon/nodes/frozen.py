# SPDX-License-Identifier: GPL-3.0-or-later
"""The Geometry Nodes that play stored frames.

Each block of each frame is a vertex of the frozen object's mesh. It holds the block's matrix, and
which rows of the soft mesh and of the carried one are that frame's.
"""

from dataclasses import dataclass
from typing import Any

from bpy.types import Object

from ..base import points
from . import builder, embedded, primitives
from .builder import Socket, Tree


def row_names(part: str) -> tuple[str, str]:
    """The attributes with a frame's first row in the "soft" or "carried" mesh, and its count."""
    return f"{part}_first", f"{part}_count"


def rate_name(name: str) -> str:
    """The attribute with `name`'s change per second. Cycles takes motion blur from "velocity"."""
    return "velocity" if name == "position" else f"{name}_rate"


@dataclass(frozen=True)
class Timing:
    frames: range
    shutter_middle: float
    """The middle of the exposure, in frames after the current one."""
    fps: float
    time_stretch: float


def playing(timing: Timing, bake: Any, holders: dict[str, Object]) -> builder.Posing:
    """`holders` have the names of the bake's: "hard" and "soft", "triangles" and "carried"."""
    block_count = len(bake.blocks)

    def build(tree: Tree, table: Socket) -> tuple[Socket, Socket]:
        now = tree.add("GeometryNodeInputSceneTime").outputs["Frame"]
        since = tree.math("MULTIPLY_ADD", now, 1 / timing.time_stretch, -timing.frames[0])
        nearest = tree.math("FLOOR", tree.math("ADD", since, 0.5 - timing.shutter_middle))
        shown = tree.math("MINIMUM", tree.math("MAXIMUM", nearest, 0), len(timing.frames) - 1)
        seconds = tree.math("DIVIDE", tree.math("SUBTRACT", since, nearest), timing.fps)
        row = tree.math("MULTIPLY", shown, block_count)
        kinds = dict.fromkeys(points.COLUMNS, "FLOAT_VECTOR")
        matrices = _rows(tree, table, row, block_count, kinds, points.COLUMNS, seconds)

        def picked(part: str) -> Socket:
            first, count = (tree.read(table, each, "INT", row) for each in row_names(part))
            holder = holders[part]
            kinds = {it.name: it.data_type for it in holder.data.attributes if it.name[0] != "."}
            return _rows(tree, tree.contents(holder), first, count, kinds, ("position",), seconds)

        primitive = primitives.of(bake)
        soft = None if primitive.is_mesh else primitive.from_cloud(tree, picked("soft"))
        if triangles := holders.get("triangles"):
            parts = tree.contents(triangles), picked("carried")
            if primitive.is_mesh:
                linear = points.linear_of(triangles.data)
                return matrices, embedded.pose(tree, matrices, *parts, linear)
            soft = embedded.shaded_discs(tree, soft, matrices, *parts, triangles.data)
        hard = tree.contents(holders["hard"])
        return matrices, primitives.posed(tree, bake, matrices, hard, soft)

    return build


def _rows(
    tree: Tree,
    table: Socket,
    first: Socket,
    count: Socket,
    kinds: dict[str, str],
    moving: tuple[str, ...],
    seconds: Socket,
) -> Socket:
    # A running sum is the only integer addition that Blender 4.2 has, and floats end at 2**24.
    is_later = tree.math("GREATER_THAN", tree.geometry("InputIndex"), 0)
    step = tree.geometry("Switch", {0: is_later, 1: first, 2: 1}, input_type="INT")
    row = tree.geometry("AccumulateField", {"Value": step}, data_type="INT")
    cloud = tree.geometry("Points", {"Count": count})
    for name, kind in kinds.items():
        value = tree.read(table, name, kind, row)
        if name in moving:
            change = tree.scaled(tree.read(table, rate_name(name), kind, row), seconds)
            value = tree.add("ShaderNodeVectorMath", {0: value, 1: change}).outputs[0]
        cloud = tree.store(cloud, name, kind, value)
    return cloud
