# SPDX-License-Identifier: GPL-3.0-or-later
"""The ways to bake, Clear, Freeze and Unfreeze."""

from bpy.props import IntProperty
from bpy.types import Context, Object, Operator

from ..base import registry
from ..motion import drivers
from ..rigging import cages, skins
from ..sources import captures
from ..surfaces import baked, scene_objects
from ..surfaces.baked import FROZEN
from ..ui import jobs
from ..ui.commands import SourceCommand, SurfaceCommand
from . import baking, freezing


class Baking(jobs.Stepped, SourceCommand):
    basis = ""
    """Where the blocks come from. If empty, the source's settings decide."""
    needs_no_paint = False

    @classmethod
    def obstacle(cls, context: Context, source: Object) -> str | None:
        surface, basis = baked.active_surface(context), cls.basis or source.structsurfel.basis
        if surface and surface.structsurfel_bake.frozen:
            return FROZEN
        if basis != "PAINT":
            return skins.obstacle(source) if basis == "SKIN" else cages.obstacle(source)
        is_bare = not captures.is_capture(source) and source.structsurfel.hardness is None
        if is_bare and not (cls.needs_no_paint or baking.may_be_unpainted(source, surface)):
            return "There is no hardness map yet; paint some blocks, or use the Rig panel"
        return None

    def steps(self, context: Context, source: Object) -> jobs.Steps:
        basis = self.basis or source.structsurfel.basis
        return baking.steps(source, self.surface(context, source), basis)

    @staticmethod
    def surface(context: Context, source: Object) -> Object | None:
        return baked.active_surface(context) or scene_objects.cleared_surface(source)


class STRUCTSURFEL_OT_bake(Baking):
    bl_idname = "structsurfel.bake"
    bl_label = "Bake"
    bl_description = (
        "Turn the mesh or capture into surfels, with a control for each painted block. "
        "Blocks that were there before keep their controls and animation"
    )


class STRUCTSURFEL_OT_bake_skin(Baking):
    bl_idname = "structsurfel.bake_skin"
    bl_label = "Bake with Skin"
    bl_description = (
        "Turn the mesh into surfels that its armature moves as it moves the mesh, "
        "with a block for each deforming bone. Needs no paint"
    )
    basis = "SKIN"


class STRUCTSURFEL_OT_bake_cage(Baking):
    bl_idname = "structsurfel.bake_cage"
    bl_label = "Bake with Cage"
    bl_description = (
        "Make surfels that the smoothed cage carries, and a bone for each of its vertex groups. "
        "A group named 11 turns with 1, and 111 with 11. Bones that are there stay as they are"
    )
    basis = "CAGE"


class STRUCTSURFEL_OT_clear(SurfaceCommand):
    bl_idname = "structsurfel.clear"
    bl_label = "Clear"
    bl_description = (
        "Remove the bake, and show the mesh or capture again. "
        "The paint stays, and the next bake finds the whole set-up again"
    )

    @classmethod
    def obstacle(cls, context: Context, surface: Object) -> str | None:
        return FROZEN if surface.structsurfel_bake.frozen else None

    def run(self, context: Context, surface: Object) -> None:
        source = surface.structsurfel_bake.source
        scene_objects.clear(surface, drivers.belongings(surface))
        if source is not None and not source.structsurfel.is_replaced:
            if not source.users_collection:
                context.scene.collection.objects.link(source)
            if captures.is_capture(source):
                captures.show_markers(source, wanted=True)
            baked.select_only(context, source)


class STRUCTSURFEL_OT_freeze(jobs.Stepped, SurfaceCommand):
    bl_idname = "structsurfel.freeze"
    bl_label = "Freeze for Render Farm"
    bl_description = (
        "Store the scene's frame range as plain Blender data, which renders with no add-on. "
        "Turn on Motion Blur first if the render has it"
    )
    bl_options = {"UNDO"}

    frame_start: IntProperty(
        name="Start Frame", description="The first frame, if not the scene's", options={"SKIP_SAVE"}
    )
    frame_end: IntProperty(
        name="End Frame", description="The last frame, if not the scene's", options={"SKIP_SAVE"}
    )

    @classmethod
    def obstacle(cls, context: Context, surface: Object) -> str | None:
        return FROZEN if surface.structsurfel_bake.frozen else None

    def steps(self, context: Context, surface: Object) -> jobs.Steps:
        return freezing.steps(surface, self.frames(context))


class STRUCTSURFEL_OT_unfreeze(SurfaceCommand):
    bl_idname = "structsurfel.unfreeze"
    bl_label = "Unfreeze"
    bl_description = "Remove the stored frames, and go on animating"

    @classmethod
    def obstacle(cls, context: Context, surface: Object) -> str | None:
        return None if surface.structsurfel_bake.frozen else "The model is not frozen"

    def run(self, context: Context, surface: Object) -> None:
        scene_objects.thaw(surface)
        baked.select_only(context, surface)


class STRUCTSURFEL_OT_cancel(Operator):
    bl_idname = "structsurfel.cancel"
    bl_label = "Cancel"
    bl_description = "Stop the work that is running, and keep things as they were"
    bl_options = {"INTERNAL"}

    def execute(self, context: Context) -> set[str]:
        for job in jobs.running:
            job.is_cancelled = True
        return {"FINISHED"}


register, unregister = registry.of(
    STRUCTSURFEL_OT_bake,
    STRUCTSURFEL_OT_bake_skin,
    STRUCTSURFEL_OT_bake_cage,
    STRUCTSURFEL_OT_clear,
    STRUCTSURFEL_OT_freeze,
    STRUCTSURFEL_OT_unfreeze,
    STRUCTSURFEL_OT_cancel,
)
