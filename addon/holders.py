# SPDX-License-Identifier: GPL-3.0-or-later
"""The two objects behind a surface, which are in no scene, and the modifier that shows them.

hard: the blocks' surfels at rest, written once
soft: the soft and new surfels, written for each pose
surface: a vertex for each block's matrix, written for each pose
"""

from collections.abc import Iterable

import bpy
from bpy.types import ID, Mesh, Modifier, NodeTree, Object

from .nodes import kit, surfels

_DISCS, _POINTS, _POSE = "Discs", "Points", "Structsurfel"
_MARK = "structsurfel_pose"


def new_hidden(name: str, mesh: Mesh) -> Object:
    hidden = bpy.data.objects.new(f".{name}", mesh)
    # Append puts every object that comes along into the scene.
    hidden.hide_render = True
    return hidden


def new_holder(name: str, mesh: Mesh, *, by_block: bool) -> Object:
    """Gives discs to renders, and a few points to the Solid viewport."""
    holder = new_hidden(name, mesh)
    holder.modifiers.new(_DISCS, "NODES").node_group = (
        surfels.block_discs() if by_block else surfels.discs()
    )
    holder.modifiers.new(_POINTS, "NODES").node_group = (
        surfels.block_points() if by_block else surfels.sparse_points()
    )
    holder.modifiers[_POINTS].show_render = False
    show_discs(holder, False)
    return holder


def shows_discs(holder: Object) -> bool:
    return bool(holder.modifiers[_DISCS].show_viewport)


def show_discs(holder: Object, wanted: bool) -> None:
    holder.modifiers[_DISCS].show_viewport = wanted
    holder.modifiers[_POINTS].show_viewport = not wanted


def replace(surface: Object, soft: Mesh, hard: Mesh) -> list[ID]:
    """Gives the surface holders of its own. Returns the earlier ones, to discard."""
    bake = surface.structsurfel_bake
    earlier = [bake.soft, bake.hard]
    bake.soft = new_holder(f"{surface.name} soft", soft, by_block=False)
    bake.hard = new_holder(f"{surface.name} hard", hard, by_block=True)
    for holder in (bake.soft, bake.hard):
        show_discs(holder, bake.use_discs)
    return earlier


def pose_modifier(thing: Object) -> Modifier | None:
    for modifier in thing.modifiers:
        if modifier.type == "NODES" and modifier.node_group and _MARK in modifier.node_group:
            return modifier
    return None


def named_by(thing: Object) -> list[Object]:
    """The objects that its modifier's nodes name."""
    modifier = pose_modifier(thing)
    nodes = modifier.node_group.nodes if modifier else ()
    named = [node.inputs["Object"].default_value for node in nodes if node.type == "OBJECT_INFO"]
    return list(filter(None, named))


def set_pose_group(thing: Object, group: NodeTree) -> None:
    modifier = pose_modifier(thing)
    if modifier is None:
        modifier = thing.modifiers.new(_POSE, "NODES")
        thing.modifiers.move(len(thing.modifiers) - 1, 0)
    group[_MARK] = True
    earlier, modifier.node_group = modifier.node_group, group
    discard([earlier])


def connect(surface: Object, followed: Iterable[Object]) -> None:
    """Blender evaluates a hidden object only if a node names it, so `followed` get one each."""
    bake = surface.structsurfel_bake

    def build(tree: kit.Tree, matrices: kit.Socket) -> kit.Socket:
        for thing in followed:
            tree.contents(thing)
        parts = tree.contents(bake.hard), tree.contents(bake.soft)
        return tree.call(surfels.pose(), matrices, *parts)

    set_pose_group(surface, kit.group(f".{surface.name}", build, "Matrices"))


def discard(things: Iterable[ID | None]) -> None:
    """Removes those that nothing uses any more, and their meshes likewise."""
    for thing in things:
        if isinstance(thing, Object) and thing.users == len(thing.users_collection):
            mesh = thing.data
            bpy.data.objects.remove(thing)
            discard([mesh])
        elif thing is not None and thing.users == 0:
            bpy.data.batch_remove([thing])
