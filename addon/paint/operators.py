# SPDX-License-Identifier: GPL-3.0-or-later
"""Starting and finishing, and the buttons of the block list."""

import bpy
import numpy as np
from bpy.types import Context, Object
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._host import face_mask, tells_places_apart

from ..base import registry
from ..base.problems import explain
from ..sources import captures
from ..surfaces import baked
from ..ui.commands import SourceCommand, enter_object_mode
from . import blocks, canvases, fills, meshes, session, toolbar
from .state import SOFT, active_color, state_of


class PaintCommand(SourceCommand):
    """Leaves the mode as it is, and can be undone in any."""

    bl_options = {"UNDO"}
    needs_object_mode = False

    @classmethod
    def obstacle(cls, context: Context, subject: Object) -> str | None:
        if subject.data.library:
            return "The mesh is linked from another file; make it local"
        return None

    def execute(self, context: Context) -> set[str]:
        result = super().execute(context)
        fills.include_in_undo()
        for area in context.screen.areas if context.screen else ():
            area.tag_redraw()
        return result

    def warn_of_modifiers(self, context: Context, source: Object) -> None:
        may_repeat = any(each.type in ("ARRAY", "MIRROR", "NODES") for each in source.modifiers)
        if may_repeat and not tells_places_apart(meshes.evaluated_shape(context, source)):
            self.report(
                {"WARNING"},
                "A modifier repeats the UVs, so its copies share their paint. "
                "Apply it and clear the maps to give each its own blocks",
            )


class STRUCTSURFEL_OT_start_painting(PaintCommand):
    bl_idname = "structsurfel.start_painting"
    bl_label = "Start Painting"
    bl_description = (
        "Paint the parts that stay rigid, each in its own color, with a hard brush. "
        "A mesh gets its maps, and a UV map if it needs one. Materials stay as they are"
    )

    def run(self, context: Context, subject: Object) -> None:
        is_new = subject.structsurfel.hardness is None
        session.reveal(context, subject)
        canvases.of(subject).start_painting(context)
        if is_new and subject.structsurfel.hardness:
            self.warn_of_modifiers(context, subject)


class STRUCTSURFEL_OT_finish_painting(PaintCommand):
    bl_idname = "structsurfel.finish_painting"
    bl_label = "Finish Painting"
    bl_description = "Go back to Object Mode and to your own brush settings. The paint is kept"

    @classmethod
    def obstacle(cls, context: Context, subject: Object) -> str | None:
        state = state_of(subject)
        is_painting = state and (state.is_painting or captures.is_capture(subject))
        return None if is_painting or toolbar.is_painting(context) else "Press Start Painting first"

    def run(self, context: Context, subject: Object) -> None:
        state = subject.structsurfel_paint
        enter_object_mode(context)
        session.finish(context, subject)
        if subject.structsurfel.hardness is not None:
            try:
                blocks.list_from_map(context, subject)
            except ss.Error as error:
                self.report({"WARNING"}, explain(error))
        if state.revealed and (surface := baked.surface_of(subject)):
            surface.structsurfel_bake.show_source = False
        state.revealed = False


class STRUCTSURFEL_OT_add_block(PaintCommand):
    bl_idname = "structsurfel.add_block"
    bl_label = "Add Block"
    bl_description = "Add a rigid block with a color of its own, and pick it to paint or fill with"

    def run(self, context: Context, subject: Object) -> None:
        if subject.structsurfel.hardness is not None and not blocks.is_current(subject):
            blocks.list_from_map(context, subject)
        blocks.add(subject)


class STRUCTSURFEL_OT_find_blocks(PaintCommand):
    bl_idname = "structsurfel.find_blocks"
    bl_label = "Find Blocks"
    bl_description = "List the blocks that the hardness map has now, and estimate their surfels"

    @classmethod
    def obstacle(cls, context: Context, subject: Object) -> str | None:
        return None if subject.structsurfel.hardness else "Paint or choose a hardness map first"

    def run(self, context: Context, subject: Object) -> None:
        session.reveal(context, subject)
        meshes.require_uvs(subject)
        blocks.list_from_map(context, subject)


class STRUCTSURFEL_OT_remove_block(PaintCommand):
    bl_idname = "structsurfel.remove_block"
    bl_label = "Remove Block"
    bl_description = "Remove the picked block. Its paint becomes soft"

    @classmethod
    def obstacle(cls, context: Context, subject: Object) -> str | None:
        state = state_of(subject)
        is_picked = state and 0 <= state.active_block < len(state.blocks)
        return None if is_picked else "Pick a block in the list first"

    def run(self, context: Context, subject: Object) -> None:
        state = subject.structsurfel_paint
        canvases.of(subject).erase_block(context, state.active_block)
        state.blocks.remove(state.active_block)
        state.active_block = max(state.active_block - 1, 0)


class STRUCTSURFEL_OT_paint_soft(PaintCommand):
    bl_idname = "structsurfel.paint_soft"
    bl_label = "Soft"
    bl_description = (
        "Paint or fill soft surface, which stretches between the blocks. "
        "Holding Ctrl while you paint does the same"
    )

    def run(self, context: Context, subject: Object) -> None:
        subject.structsurfel_paint.active_block = SOFT


class STRUCTSURFEL_OT_fill_faces(PaintCommand):
    bl_idname = "structsurfel.fill_faces"
    bl_label = "Fill Selected Faces"
    bl_description = (
        "Give the selected faces to the picked block, or make them soft. "
        "Select them in Edit Mode, or with Texture Paint's face mask"
    )

    @classmethod
    def obstacle(cls, context: Context, subject: Object) -> str | None:
        is_masked = subject.mode == "TEXTURE_PAINT" and subject.data.use_paint_mask
        if subject.mode != "EDIT" and not is_masked:
            return "Select faces in Edit Mode, or turn on Texture Paint's face mask"
        return super().obstacle(context, subject)

    def run(self, context: Context, subject: Object) -> None:
        mode, state = subject.mode, subject.structsurfel_paint
        if not self.selected(subject)[1].any():
            raise ss.InputError("no face is selected; select some first")
        try:
            session.ensure_maps(context, subject)
        finally:
            if subject.mode != mode:
                bpy.ops.object.mode_set(mode=mode)
        if not state.blocks and state.active_block != SOFT:
            blocks.add(subject)
        width, height = subject.structsurfel.hardness.size
        mask = face_mask(*self.selected(subject), height, width)
        fills.fill(subject, mask, active_color(subject))
        state.show_paint = True

    @staticmethod
    def selected(source: Object) -> tuple[ss.Mesh, NDArray[np.bool_]]:
        # Only a copy gives the arrays of a mesh in Edit Mode.
        source.update_from_editmode()
        mesh = source.data.copy()
        try:
            chosen = meshes.face_values(mesh, ".select_poly", np.bool_)
            hidden = meshes.face_values(mesh, ".hide_poly", np.bool_)
            return meshes.shape(source, mesh), chosen & ~hidden
        finally:
            bpy.data.meshes.remove(mesh)


register, unregister = registry.of(
    STRUCTSURFEL_OT_start_painting,
    STRUCTSURFEL_OT_finish_painting,
    STRUCTSURFEL_OT_add_block,
    STRUCTSURFEL_OT_find_blocks,
    STRUCTSURFEL_OT_remove_block,
    STRUCTSURFEL_OT_paint_soft,
    STRUCTSURFEL_OT_fill_faces,
)
