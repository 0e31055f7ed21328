# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes the armatures of the auto-rig, of cages and of imported files, and edits their bones."""

import contextlib
from collections.abc import Collection, Iterator
from typing import Any

import bpy
from bpy.types import Context, Object

import structsurfel as ss

from ..base import temporary
from ..base.bones import MADE_BY, armature_of
from ..motion.parenting import with_parents
from ..surfaces import baked
from ..ui.commands import enter_object_mode

AUTO_RIG, CAGE, FILE = "auto-rig", "cage", "file"


def made_by(maker: str, thing: Object | None) -> Object | None:
    """The armature of `thing`, if that maker made it."""
    armature = armature_of(thing)
    return armature if armature and armature.data.get(MADE_BY) == maker else None


def new(context: Context, thing: Object, maker: str) -> Object:
    """An empty armature with the world's axes and no scale, as X-Mirror and most exporters want."""
    name = f"{thing.name} rig"
    armature = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    armature.data[MADE_BY], armature.show_in_front = maker, True
    armature.location = thing.matrix_world.translation
    layer = context.view_layer
    homes = [each for each in thing.users_collection if not each.library]
    for home in homes[:1] if thing.visible_get() else ():
        home.objects.link(armature)
    layer.update()
    if not armature.visible_get():
        for home in armature.users_collection:
            home.objects.unlink(armature)
        context.scene.collection.objects.link(armature)
        layer.update()
    return armature


def attach(context: Context, thing: Object, armature: Object) -> None:
    """Adds an Armature modifier and parents, as Ctrl-P does. An animated object is the parent."""
    if armature_of(thing) == armature:
        return
    modifier = next((each for each in thing.modifiers if each.type == "ARMATURE"), None)
    if modifier is None:
        kinds = [each.type for each in thing.modifiers]
        modifier = thing.modifiers.new("Armature", "ARMATURE")
        if kinds[-1:] == ["SUBSURF"]:
            thing.modifiers.move(len(kinds), len(kinds) - 1)
    modifier.object = armature
    if not (thing.parent or thing.animation_data or thing.constraints or thing.rigid_body):
        _adopt(armature, thing)
    elif (
        armature.parent is None
        and armature not in with_parents(thing.parent)
        and not armature.children
    ):
        _adopt(thing, armature)
    context.view_layer.update()


def _adopt(parent: Object, child: Object) -> None:
    if child not in with_parents(parent.parent):
        child.parent, child.matrix_parent_inverse = parent, parent.matrix_world.inverted_safe()


@contextlib.contextmanager
def editing(context: Context, armature: Object) -> Iterator[Any]:
    """Yields the edit bones, and afterwards restores the selection and visibility."""
    if armature.library or armature.data.library:
        raise ss.InputError(f'"{armature.name}" is linked from another file; make it local')
    was_posing = context.mode == "POSE"
    enter_object_mode(context)
    objects = context.view_layer.objects
    active, selected = objects.active, list(objects.selected)
    with contextlib.ExitStack() as stack:
        if armature not in set(objects):
            context.scene.collection.objects.link(armature)
            stack.callback(context.scene.collection.objects.unlink, armature)
        changes = [(armature, "hide_viewport", False), (armature.data, "use_mirror_x", False)]
        stack.enter_context(temporary.changed(changes))
        baked.select_only(context, armature)
        stack.callback(armature.hide_set, armature.hide_get())
        armature.hide_set(False)
        if context.area and context.area.type == "VIEW_3D" and context.space_data.local_view:
            armature.local_view_set(context.space_data, True)
        try:
            bpy.ops.object.mode_set(mode="EDIT")
            yield armature.data.edit_bones
        finally:
            enter_object_mode(context)
            armature.select_set(False)
            objects.active = active
            for thing in selected:
                thing.select_set(True)
    if was_posing:
        bpy.ops.object.mode_set(mode="POSE")


def keep_only(bones: Any, names: Collection[str]) -> list[str]:
    """Gives each name an edit bone, and tells which are new.

    The artist's own bones stay, and so do those that a mesh has a vertex group for.
    """
    users = (each for each in bpy.data.objects if (own := armature_of(each)) and own.mode == "EDIT")
    kept = {*names, *(group.name for thing in users for group in thing.vertex_groups)}
    for bone in [each for each in bones if MADE_BY in each and each.name not in kept]:
        bones.remove(bone)
    fresh = [name for name in names if name not in bones]
    for name in fresh:
        bones.new(name)[MADE_BY] = True
    return fresh


def use_euler(armature: Object, names: Collection[str]) -> None:
    for name in names:
        armature.pose.bones[name].rotation_mode = "XYZ"
