# SPDX-License-Identifier: GPL-3.0-or-later
"""A bone for each of a cage's groups, and the buttons that set its parent and its pivot."""

import bpy
import numpy as np
from bpy.props import StringProperty
from bpy.types import Context, Menu, Object
from mathutils import Matrix, Vector

import structsurfel as ss

from ..base import bones, registry, temporary
from ..surfaces import baked
from ..ui.commands import SourceCommand, enter_object_mode
from . import armatures, cages

_SHORTEST = 0.04
"""The least length of a bone, as a share of the cage's size."""


def build(context: Context, source: Object, cage: ss.Cage, baked_at: Matrix) -> None:
    """Adds the missing bones. `baked_at` is the source's world matrix when it was read."""
    thing, skeleton = cages.cage_of(source), cage.skeleton
    enter_object_mode(context)
    with temporary.evaluated(context, source):
        armature = cages.armature_of(source) or armatures.new(context, source, armatures.CAGE)
        with temporary.evaluated(context, armature):
            to_armature = armature.matrix_world.inverted_safe() @ source.matrix_world
    to_armature @= baked_at.to_3x3().inverted_safe().to_4x4() @ Matrix.Translation(cage.origin)
    rows = {name: row for row, name in enumerate(skeleton.names) if name in thing.vertex_groups}
    with armatures.editing(context, armature) as edit_bones:
        fresh = armatures.keep_only(edit_bones, rows)
        for name in fresh:
            bone = edit_bones[name]
            bone.head = to_armature @ Vector(skeleton.joints[rows[name]])
            bone.tail = to_armature @ _tail(cage, rows[name])
            bone.align_roll((0, 0, 1) if abs(bone.vector.normalized().z) < 0.9 else (0, -1, 0))
        for name, row in rows.items():
            parent = skeleton.names[skeleton.parents[row]]
            if skeleton.parents[row] >= 0 and (name in fresh or parent in fresh):
                edit_bones[name].use_connect, edit_bones[name].parent = False, edit_bones[parent]
    armatures.use_euler(armature, fresh)
    armatures.attach(context, source, armature)
    if thing != source and bones.armature_of(thing) != armature:
        armatures.attach(context, thing, armature)
        thing.display_type, thing.hide_render = "WIRE", True


def _tail(cage: ss.Cage, row: int) -> Vector:
    """A tail that points across the vertex group, so that rotating about Y twists a limb."""
    skeleton, head = cage.skeleton, cage.skeleton.joints[row]
    own = cage.vertices[cage.groups[skeleton.names[row]]]
    points = np.vstack([own, skeleton.joints[skeleton.parents == row], head])
    along = Vector((points - head).mean(axis=0))
    shortest = _SHORTEST * float(np.linalg.norm(np.ptp(cage.vertices, axis=0)))
    along = along.normalized() if along.length > shortest / 20 else Vector((0, 0, 1))
    return Vector(head) + along * max(float(((points - head) @ along).max()), shortest)


def active_bone(source: Object) -> bpy.types.PoseBone | None:
    """The pose bone of the cage's active vertex group."""
    armature, group = cages.armature_of(source), cages.cage_of(source).vertex_groups.active
    return armature and group and armature.pose.bones.get(group.name)


class _GroupCommand(SourceCommand):
    """Works on the cage's active vertex group."""

    bl_options = {"UNDO"}
    needs_object_mode = False

    @classmethod
    def obstacle(cls, context: Context, source: Object) -> str | None:
        return None if active_bone(source) else "This group has no bone yet; press Bake with Cage"


class STRUCTSURFEL_OT_set_group_parent(_GroupCommand):
    bl_idname = "structsurfel.set_group_parent"
    bl_label = "Set Parent"
    bl_description = "Have the picked group turn with this one"

    parent: StringProperty(
        name="Parent", description="A group's name, or nothing", options={"SKIP_SAVE"}
    )

    def run(self, context: Context, source: Object) -> None:
        posed = active_bone(source)
        assert posed is not None
        name, armature = posed.name, posed.id_data
        if self.parent and self.parent not in _possible_parents(posed):
            raise ss.InputError(f'"{self.parent}" is no bone that can be the parent of "{name}"')
        with armatures.editing(context, armature) as edit_bones:
            edit_bones[name].use_connect = False
            edit_bones[name].parent = edit_bones.get(self.parent)


class STRUCTSURFEL_OT_pivot_to_cursor(_GroupCommand):
    bl_idname = "structsurfel.pivot_to_cursor"
    bl_label = "Pivot to Cursor"
    bl_description = (
        "Move the picked group's bone, so that it turns about where the 3D cursor is on the model "
        "at rest"
    )

    def run(self, context: Context, source: Object) -> None:
        posed = active_bone(source)
        assert posed is not None
        name, armature = posed.name, posed.id_data
        pivot = armature.matrix_world.inverted_safe() @ context.scene.cursor.location
        with armatures.editing(context, armature) as edit_bones:
            bone = edit_bones[name]
            for each in (bone, *bone.children):
                each.use_connect = False
            bone.translate(pivot - bone.head)


def _possible_parents(posed: bpy.types.PoseBone) -> list[str]:
    below = {posed, *posed.children_recursive}
    return [each.name for each in posed.id_data.pose.bones if each not in below]


class STRUCTSURFEL_MT_group_parents(Menu):
    bl_label = "Parent"
    bl_description = "Choose the group that the picked one turns with"

    def draw(self, context: Context) -> None:
        source = baked.active_source(context)
        if source is not None and (posed := active_bone(source)):
            self.layout.operator("structsurfel.set_group_parent", text="None", icon="X")
            for name in _possible_parents(posed):
                entry = self.layout.operator(
                    "structsurfel.set_group_parent", text=name, translate=False
                )
                entry.parent = name


register, unregister = registry.of(
    STRUCTSURFEL_OT_set_group_parent, STRUCTSURFEL_OT_pivot_to_cursor, STRUCTSURFEL_MT_group_parents
)
