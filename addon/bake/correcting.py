# SPDX-License-Identifier: GPL-3.0-or-later
"""Sculpt Correction, Keep, and the list of corrections."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Mesh, Object, Panel, UILayout
from mathutils import Matrix

import structsurfel as ss
from structsurfel._host import Doubles, Floats, matching_pose, posed_near

from ..base import poses, registry, temporary
from ..base.arrays import positions_of
from ..base.matrices import doubles, transformed
from ..motion import corrections, rest_shape
from ..motion.driver_base import MOST_ROWS
from ..sources import captures, render_settings
from ..surfaces import baked, hidden_objects, storage
from ..ui import jobs
from ..ui.commands import SurfaceCommand, enter_object_mode
from ..ui.widgets import SurfaceSection, large_row
from . import baking, proxies

_PROXY_FACES = 20_000
_REPLACES = "structsurfel_replaces"
"""A custom property of what is being sculpted: the mesh of the correction that it edits."""


def _sculpted(surface: Object) -> Object | None:
    thing = surface.structsurfel_motion.sculpted
    return thing if thing and thing.users_collection else None


def _is_riding(motion: Any) -> bool:
    return bool(motion.driver == "MESH" and motion.follow == "EXACT")


def _active(surface: Object) -> Any:
    motion = surface.structsurfel_motion
    return motion.corrections[min(motion.active_correction, len(motion.corrections) - 1)]


class _Command(SurfaceCommand):
    needs_sculpting = False
    needs_correction = False

    @classmethod
    def obstacle(cls, context: Context, surface: Object) -> str | None:
        bake, motion = surface.structsurfel_bake, surface.structsurfel_motion
        if cls.needs_sculpting != bool(_sculpted(surface)):
            return (
                "Nothing is being sculpted"
                if cls.needs_sculpting
                else "Press Keep or Discard first"
            )
        if bake.frozen:
            return baked.FROZEN
        if bake.source is None:
            return "The source of this bake is deleted; undo to get it back"
        if cls.needs_correction:
            return None if motion.corrections else "There are no corrections yet"
        return "The model rides on a mesh; sculpt that instead" if _is_riding(motion) else None


class STRUCTSURFEL_OT_sculpt_correction(jobs.Stepped, _Command):
    bl_idname = "structsurfel.sculpt_correction"
    bl_label = "Sculpt Correction"
    bl_description = (
        "Sculpt how the surface should look in the pose that it has now, such as a muscle that "
        "swells. Other poses blend towards it"
    )
    bl_options = {"UNDO"}

    def steps(self, context: Context, surface: Object) -> jobs.Steps:
        context.view_layer.update()
        model, transforms = storage.model_of(surface), poses.stored(surface.data).transforms
        motion, place = surface.structsurfel_motion, rest_shape.place_of(surface)
        known = [
            (row, pose)
            for row, each in enumerate(motion.corrections)
            if corrections.is_whole(each.mesh)
            if (pose := corrections.pose_of(each.mesh, model, place)) is not None
        ]
        match = matching_pose(model, [pose for _, pose in known], transforms)
        if match == -1:
            raise ss.InputError("pose the model first: at rest it stays as its source is")
        find_surface = jobs.surface_finder(surface, "sculpt")
        yield "Posing the mesh", 0
        if match is not None:
            find_surface().structsurfel_motion.active_correction = known[match][0]
            _edit(bpy.context, find_surface())
        else:
            mesh, rest = yield from _mesh_at_rest(find_surface())
            before, shown = posed_near(model, rest, transforms)
            corrections.prepare(mesh, find_surface(), model, transforms, rest, before)
            mesh.attributes["position"].data.foreach_set("vector", shown.ravel())
            mesh.update()
            _begin(bpy.context, find_surface(), mesh, np.eye(4))
        return [], "Sculpt or edit it, and press Keep"


def _mesh_at_rest(surface: Object) -> jobs.Progress[tuple[Mesh, Floats]]:
    """The source's own or a capture's proxy, and its vertices in the model's space."""
    bake, context = surface.structsurfel_bake, bpy.context
    source, name, origin = bake.source, f"{bake.source.name} correction", doubles(bake.origin)
    if captures.is_capture(source):
        baked_at = doubles(surface.structsurfel_motion.rest_matrix)
        light, matrix = yield from proxies.light_mesh(source, surface, _PROXY_FACES)
        yield from jobs.wait_until_editable("Posing the mesh", 0.9)
        # The source may have been moved since the bake.
        rest = (
            transformed(
                baked_at @ np.linalg.pinv(matrix), light.vertices + light.origin + matrix[:3, 3]
            )
            - origin
        )
        return proxies.new_mesh(name, light), rest.astype(np.float32)
    with (
        rest_shape.as_baked(context, surface, source, at_baked_frame=True) as to_model,
        temporary.changed(render_settings.for_bake(source, context.scene)),
    ):
        evaluated = source.evaluated_get(context.evaluated_depsgraph_get())
        mesh = bpy.data.meshes.new_from_object(evaluated)
    mesh.name = name
    if np.linalg.det(to_model) < 0:
        mesh.flip_normals()
    return mesh, transformed(to_model, positions_of(mesh)).astype(np.float32)


def _edit(context: Context, surface: Object) -> None:
    kept = _active(surface).mesh
    if not corrections.is_whole(kept):
        raise ss.InputError("this correction has lost its mesh; remove it, and sculpt it again")
    matrix = corrections.to_model(kept, rest_shape.place_of(surface))
    _begin(context, surface, kept.copy(), matrix)[_REPLACES] = kept


def _begin(context: Context, surface: Object, mesh: Mesh, to_model: Doubles) -> Object:
    thing = bpy.data.objects.new(f"{surface.name} correction", mesh)
    surface.users_collection[0].objects.link(thing)
    thing.matrix_world = surface.matrix_world @ Matrix(to_model.tolist())
    thing.hide_render = True
    surface.structsurfel_motion.sculpted = thing
    surface.hide_set(True)
    enter_object_mode(context)
    baked.select_only(context, thing)
    if not bpy.app.background:
        bpy.ops.object.mode_set(mode="SCULPT")
    return thing


def _end(context: Context, surface: Object) -> None:
    motion = surface.structsurfel_motion
    thing, motion.sculpted = motion.sculpted, None
    mesh = thing.data
    bpy.data.objects.remove(thing)
    hidden_objects.discard([mesh])
    surface.hide_set(False)
    baked.select_only(context, surface)


class STRUCTSURFEL_OT_keep_correction(jobs.Stepped, _Command):
    bl_idname = "structsurfel.keep_correction"
    bl_label = "Keep"
    bl_description = "Keep what was sculpted as the surface's shape in that pose, and bake"
    bl_options = {"UNDO"}
    needs_sculpting = True
    when_cancelled = "was cancelled; the next Bake takes the correction"

    def steps(self, context: Context, surface: Object) -> jobs.Steps:
        motion = surface.structsurfel_motion
        thing, listed = motion.sculpted, motion.corrections
        if not corrections.is_whole(thing.data):
            raise ss.InputError(
                "the mesh has lost its faces or its attributes; undo, or press Discard"
            )
        earlier = thing.get(_REPLACES)
        row = next(
            (row for row, each in enumerate(listed) if earlier and each.mesh == earlier), None
        )
        if row is None:
            names = (f"Correction {number}" for number in range(1, len(listed) + 2))
            name, row = next(each for each in names if each not in listed), len(listed)
            listed.add().name = name
        listed[row].mesh, motion.active_correction = thing.data, row
        _end(context, surface)
        hidden_objects.discard([earlier])
        return baking.steps_again(surface)


class STRUCTSURFEL_OT_discard_correction(_Command):
    bl_idname = "structsurfel.discard_correction"
    bl_label = "Discard"
    bl_description = "Stop sculpting, and keep things as they were"

    @classmethod
    def obstacle(cls, context: Context, surface: Object) -> str | None:
        return None if _sculpted(surface) else "Nothing is being sculpted"

    def run(self, context: Context, surface: Object) -> None:
        _end(context, surface)


class STRUCTSURFEL_OT_edit_correction(_Command):
    bl_idname = "structsurfel.edit_correction"
    bl_label = "Edit Correction"
    bl_description = "Go on sculpting this correction, in its own pose"
    needs_correction = True

    def run(self, context: Context, surface: Object) -> None:
        _edit(context, surface)


class STRUCTSURFEL_OT_remove_correction(jobs.Stepped, _Command):
    bl_idname = "structsurfel.remove_correction"
    bl_label = "Remove Correction"
    bl_description = "Remove this correction, and bake"
    bl_options = {"UNDO"}
    needs_correction = True
    when_cancelled = "was cancelled; the next Bake leaves the correction out"

    def steps(self, context: Context, surface: Object) -> jobs.Steps:
        motion, mesh = surface.structsurfel_motion, _active(surface).mesh
        motion.active_correction = min(motion.active_correction, len(motion.corrections) - 1)
        motion.corrections.remove(motion.active_correction)
        motion.active_correction = max(motion.active_correction - 1, 0)
        hidden_objects.discard([mesh])
        return baking.steps_again(surface)


class STRUCTSURFEL_PT_corrections(SurfaceSection, Panel):
    bl_label = "Corrections"
    bl_parent_id = "STRUCTSURFEL_PT_animate"

    @classmethod
    def is_shown(cls, surface: Object) -> bool:
        motion = surface.structsurfel_motion
        return len(motion.blocks) > 1 and not _is_riding(motion)

    def draw_for(self, context: Context, layout: UILayout, surface: Object) -> None:
        motion = surface.structsurfel_motion
        layout.operator("structsurfel.sculpt_correction", icon="SCULPTMODE_HLT")
        if motion.corrections:
            row, rows = layout.row(), min(max(len(motion.corrections), 2), MOST_ROWS)
            row.template_list(
                "UI_UL_list",
                "corrections",
                motion,
                "corrections",
                motion,
                "active_correction",
                rows=rows,
            )
            column = row.column(align=True)
            column.operator("structsurfel.edit_correction", text="", icon="GREASEPENCIL")
            column.operator("structsurfel.remove_correction", text="", icon="REMOVE")


def draw_sculpting(layout: UILayout, surface: Object | None) -> bool:
    """Keep and Discard, if a correction is being sculpted."""
    if surface is None or not _sculpted(surface):
        return False
    row = large_row(layout)
    row.operator("structsurfel.keep_correction", icon="CHECKMARK", depress=True)
    row.operator("structsurfel.discard_correction")
    return True


register, unregister = registry.of(
    STRUCTSURFEL_OT_sculpt_correction,
    STRUCTSURFEL_OT_keep_correction,
    STRUCTSURFEL_OT_discard_correction,
    STRUCTSURFEL_OT_edit_correction,
    STRUCTSURFEL_OT_remove_correction,
    STRUCTSURFEL_PT_corrections,
)
