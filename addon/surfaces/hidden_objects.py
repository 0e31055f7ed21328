# SPDX-License-Identifier: GPL-3.0-or-later
"""The two objects behind a surface, which are in no scene, and the modifier that shows them.

hard: the blocks' surfels at rest, written once
soft: the soft and new surfels, written for each pose
surface: a vertex for each block's matrix, written for each pose
"""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import ID, Mesh, Modifier, NodeTree, Object

from ..nodes import builder, primitives, surfels

_DISCS, _POINTS, _POSE = "Discs", "Points", "Structsurfel"
_MARK, _HIDDEN = "structsurfel_pose", "structsurfel_hidden"
_IS_NATIVE = "structsurfel_is_native"
_NAMING_NODES = ("OBJECT_INFO", "COLLECTION_INFO")


def new_hidden(name: str, mesh: Mesh) -> Object:
    hidden = bpy.data.objects.new(f".{name}", mesh)
    # Append puts every object that comes along into the scene.
    hidden.hide_render = hidden[_HIDDEN] = True
    return hidden


def new_holder(name: str, mesh: Mesh, primitive: primitives.Primitive, *, by_block: bool) -> Object:
    """A hidden object that makes renderable geometry of surfels, and a few points in Solid mode."""
    holder = new_hidden(name, mesh)
    holder.modifiers.new(_DISCS, "NODES").node_group = primitive.for_render(by_block=by_block)
    holder[_IS_NATIVE] = primitive.is_native
    holder.modifiers.new(_POINTS, "NODES").node_group = (
        surfels.block_points() if by_block else surfels.sparse_points()
    )
    holder.modifiers[_POINTS].show_render = False
    show_discs(holder, False)
    return holder


def suits_this_blender(bake: Any) -> bool:
    """False if the bake's nodes assume native splats and this Blender has none, or the reverse."""
    return bool(bake.hard.get(_IS_NATIVE)) == primitives.of(bake).is_native


def shows_discs(holder: Object) -> bool:
    return bool(holder.modifiers[_DISCS].show_viewport)


def show_discs(holder: Object, wanted: bool) -> None:
    holder.modifiers[_DISCS].show_viewport = wanted
    holder.modifiers[_POINTS].show_viewport = not wanted


def replace(surface: Object, soft: Mesh, hard: Mesh) -> None:
    """Gives the surface new hard and soft objects. `connect` shows them and removes the old."""
    bake = surface.structsurfel_bake
    primitive = primitives.of_mesh(hard, is_open=bake.is_open)
    bake.soft = new_holder(f"{surface.name} soft", soft, primitive, by_block=False)
    bake.hard = new_holder(f"{surface.name} hard", hard, primitive, by_block=True)
    for holder in (bake.soft, bake.hard):
        show_discs(holder, bake.use_discs)


def pose_modifier(thing: Object) -> Modifier | None:
    for modifier in thing.modifiers:
        if modifier.type == "NODES" and modifier.node_group and _MARK in modifier.node_group:
            return modifier
    return None


def named_in(group: NodeTree) -> list[Any]:
    """The objects and collections that the group's nodes refer to."""
    named = [node.inputs[0].default_value for node in group.nodes if node.type in _NAMING_NODES]
    return list(filter(None, named))


def named_by(thing: Object) -> list[Any]:
    modifier = pose_modifier(thing)
    return named_in(modifier.node_group) if modifier else []


def hidden_among(things: list[ID]) -> list[ID]:
    return [each for each in things if _HIDDEN in each]


def parts_of(thing: Object) -> list[ID | None]:
    """What may be left unused once a surface, or its frozen copy, is removed."""
    modifier = pose_modifier(thing)
    return [thing.data, modifier and modifier.node_group, *hidden_among(named_by(thing))]


def unused_pose_groups() -> list[NodeTree]:
    return [group for group in bpy.data.node_groups if not group.users and _MARK in group]


def set_pose_group(thing: Object, group: NodeTree) -> None:
    modifier, earlier = pose_modifier(thing), parts_of(thing)
    if modifier is None:
        modifier = thing.modifiers.new(_POSE, "NODES")
        thing.modifiers.move(len(thing.modifiers) - 1, 0)
    group[_MARK] = True
    modifier.node_group = group
    discard(earlier[1:])


def connect(surface: Object, followed: Iterable[Object]) -> None:
    """Rebuilds the surface's node group, whose references make Blender evaluate hidden objects."""
    bake = surface.structsurfel_bake
    # A node for each control would take minutes to add where there are thousands.
    controls = bpy.data.collections.new(f".{surface.name} controls")
    controls[_HIDDEN] = True
    own = {block.control for block in bake.blocks if block.control}
    for control in own:
        controls.objects.link(control)

    def build(tree: builder.Tree, matrices: builder.Socket) -> builder.Socket:
        tree.add("GeometryNodeCollectionInfo", {"Collection": controls})
        for thing in set(followed) - own:
            tree.contents(thing)
        parts = tree.contents(bake.hard), tree.contents(bake.soft)
        return tree.call(primitives.of(bake).posing(), matrices, *parts)

    set_pose_group(surface, builder.group(f".{surface.name}", build, "Matrices"))


def take_out_of_scenes(parts: Iterable[ID | None]) -> None:
    """Unlinks objects and collections from every scene. Append links all that it brings in."""
    wanted: set[Any] = set(parts)
    for parent in [*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)]:
        for part in wanted.intersection(parent.children):
            parent.children.unlink(part)
            for control in set(part.objects) - set(parent.all_objects):
                parent.objects.link(control)
        for part in wanted.intersection(parent.objects):
            parent.objects.unlink(part)


def discard(things: Iterable[ID | None]) -> None:
    """Removes the data-blocks that have no users, and their meshes likewise."""
    for thing in things:
        if thing is not None and thing.users == 0:
            mesh = thing.data if isinstance(thing, Object) else None
            bpy.data.batch_remove([thing])
            discard([mesh])
