# SPDX-License-Identifier: GPL-3.0-or-later
"""The objects behind a surface, which are in no scene, and the modifier that shows them.

hard: the blocks' surfels at rest, written once
soft: the soft and new surfels, written for each pose
triangles, carried: what the Mesh look renders, as embedded.py has it
surface: a vertex for each block's matrix, written for each pose
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy
from bpy.types import ID, Mesh, Modifier, NodeTree, Object

from ..base import points
from ..materials.shader_graphs import trees_of
from ..nodes import builder, disc_shading, embedded, primitives, realizing, surfels

_DISCS, _POINTS, _POSE = "Discs", "Points", "Structsurfel"
_MARK, _HIDDEN = "structsurfel_pose", "structsurfel_hidden"
_IS_NATIVE, _IS_USED = "structsurfel_is_native", "structsurfel_is_used"
IS_WHOLE, IS_OURS = "structsurfel_is_whole", "structsurfel_is_ours"
"""Custom properties: triangles whose materials need one object, and what was made for those."""
_REALIZING = "structsurfel_realizing"
_NAMING_NODES = ("OBJECT_INFO", "COLLECTION_INFO")


def new_hidden(name: str, mesh: Mesh) -> Object:
    hidden = bpy.data.objects.new(f".{name}", mesh)
    # Append puts every object that comes along into the scene.
    hidden.hide_render = hidden[_HIDDEN] = True
    return hidden


def _new_holder(name: str, mesh: Mesh, rendered: NodeTree, solid: NodeTree) -> Object:
    holder = new_hidden(name, mesh)
    holder.modifiers.new(_DISCS, "NODES").node_group = rendered
    holder.modifiers.new(_POINTS, "NODES").node_group = solid
    holder.modifiers[_POINTS].show_render = False
    show_discs(holder, False)
    return holder


def new_holder(name: str, mesh: Mesh, primitive: primitives.Primitive, *, by_block: bool) -> Object:
    """A hidden object that makes renderable geometry of surfels, and a few points in Solid mode."""
    solid = surfels.block_points() if by_block else surfels.sparse_points()
    holder = _new_holder(name, mesh, primitive.for_render(by_block=by_block), solid)
    holder[_IS_NATIVE] = primitive.is_native
    return holder


def shade_discs(hard: Object, triangles: Object) -> None:
    """Gives the discs of a holder the normals and UVs of those triangles."""
    plain = hard.modifiers[_DISCS].node_group

    def build(tree: builder.Tree, mesh: builder.Socket) -> builder.Socket:
        discs = tree.call(plain, mesh)
        return disc_shading.shaded(tree, discs, tree.contents(triangles), triangles.data)

    hard.modifiers[_DISCS].node_group = group = builder.group(hard.name, build, "Surfels")
    group[IS_OURS] = True


def new_triangle_holder(name: str, mesh: Mesh, *, is_used: bool) -> Object:
    holder = _new_holder(name, mesh, embedded.nothing(), embedded.nothing())
    holder[_IS_USED] = is_used
    choose_parts(holder)
    return holder


def choose_parts(holder: Object) -> None:
    """Without free normals, each part would get other normals along its border."""
    is_split = holder.get(_IS_USED) and points.HAS_FREE_NORMALS and not holder.data.get(IS_WHOLE)
    holder.modifiers[_DISCS].node_group = embedded.parts(whole=not is_split)


def is_as_wanted(bake: Any) -> bool:
    """False after a change of look, or if the bake's nodes were made by too unlike a Blender."""
    primitive = primitives.of(bake)
    is_used = bool(bake.triangles and bake.triangles.get(_IS_USED))
    return (bool(bake.hard.get(_IS_NATIVE)), is_used) == (primitive.is_native, primitive.is_mesh)


def _realizing(surface: Object) -> str:
    """Where its blocks are no instances: Convert to Mesh drops those, and modifiers part them."""
    bake = surface.structsurfel_bake
    if bake.triangles and len(surface.modifiers) > bool(pose_modifier(surface)):
        return "RENDER"
    return "VIEWPORT" if bake.use_discs and not points.terms_of(bake.hard.data) else ""


def is_connected(surface: Object) -> bool:
    modifier = pose_modifier(surface)
    return not modifier or modifier.node_group.get(_REALIZING, "") == _realizing(surface)


def set_pose_nodes(thing: Object, surface: Object, build: builder.Posing, first: str) -> None:
    """For a surface or its frozen copy. `build` gives the blocks' matrices and the posed model."""
    where = _realizing(surface)

    def whole(tree: builder.Tree, given: builder.Socket) -> builder.Socket:
        matrices, posed = build(tree, given)
        if not where:
            return posed
        return tree.call(realizing.realized(in_renders=where == "RENDER"), matrices, posed)

    group = builder.group(f".{thing.name}", whole, first)
    group[_REALIZING] = where
    _set_pose_group(thing, group)


def holders(bake: Any) -> list[Object]:
    return list(filter(None, (bake.soft, bake.hard, bake.triangles)))


def shows_discs(holder: Object) -> bool:
    return bool(holder.modifiers[_DISCS].show_viewport)


def show_discs(holder: Object, wanted: bool) -> None:
    holder.modifiers[_DISCS].show_viewport = wanted
    holder.modifiers[_POINTS].show_viewport = not wanted


class Contents(NamedTuple):
    """The meshes of a bake's hidden objects."""

    soft: Mesh
    hard: Mesh
    triangles: Mesh | None = None
    carried: Mesh | None = None

    @classmethod
    def of(cls, bake: Any) -> "Contents":
        return cls(*(getattr(bake, name) and getattr(bake, name).data for name in cls._fields))


def replace(surface: Object, contents: Contents) -> None:
    """Gives the surface new hidden objects. `connect` shows them and removes the old."""
    bake, name, (soft, hard, triangles, carried) = surface.structsurfel_bake, surface.name, contents
    is_mesh = bake.look == "MESH" and triangles is not None
    primitive = primitives.of_mesh(hard, is_open=bake.is_open, is_mesh=is_mesh)
    bake.soft = new_holder(f"{name} soft", soft, primitive, by_block=False)
    bake.hard = new_holder(f"{name} hard", hard, primitive, by_block=True)
    bake.triangles = triangles and new_triangle_holder(
        f"{name} triangles", triangles, is_used=is_mesh
    )
    bake.carried = carried and new_hidden(f"{name} carried", carried)
    if triangles and not is_mesh:
        shade_discs(bake.hard, bake.triangles)
    for holder in holders(bake):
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
    # The holder of hard discs refers to that of the triangles, and so must go first.
    named = sorted(hidden_among(named_by(thing)), key=lambda each: _IS_USED in each)
    return [thing.data, modifier and modifier.node_group, *named]


def unused_pose_groups() -> list[NodeTree]:
    return [group for group in bpy.data.node_groups if not group.users and _MARK in group]


def _set_pose_group(thing: Object, group: NodeTree) -> None:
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
        hard, soft = tree.contents(bake.hard), tree.contents(bake.soft)
        if not bake.has_triangles:
            return primitives.posed(tree, bake, matrices, hard, soft)
        parts = tree.contents(bake.triangles), tree.contents(bake.carried)
        if not primitives.of(bake).is_mesh:
            shaded = embedded.shaded_discs(tree, soft, matrices, *parts, bake.triangles.data)
            soft = embedded.if_shown(tree, parts[0], soft, shaded)
            return primitives.posed(tree, bake, matrices, hard, soft)
        posed = primitives.posed(tree, bake, matrices, hard, soft)
        triangles = embedded.pose(tree, matrices, *parts, points.linear_of(bake.triangles.data))
        return embedded.if_shown(tree, parts[0], posed, triangles)

    set_pose_nodes(surface, surface, lambda tree, given: (given, build(tree, given)), "Matrices")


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


def made_for(mesh: Mesh) -> list[ID]:
    """The materials and node groups that only a bake's triangles need, each before what it uses."""
    ours = [each for each in mesh.materials if each and IS_OURS in each]
    return [*ours, *(tree for each in ours for tree in trees_of(each.node_tree) if IS_OURS in tree)]


def _groups_made_for(holder: Object) -> list[NodeTree]:
    groups = (each.node_group for each in holder.modifiers if each.type == "NODES")
    return [group for group in groups if group and IS_OURS in group]


def discard(things: Iterable[ID | None]) -> None:
    """Removes the data-blocks that have no users, and their meshes and materials likewise."""
    for thing in things:
        if thing is not None and thing.users == 0:
            inner = [thing.data, *_groups_made_for(thing)] if isinstance(thing, Object) else []
            inner += made_for(thing) if isinstance(thing, Mesh) else []
            bpy.data.batch_remove([thing])
            discard(inner)
