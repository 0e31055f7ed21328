# SPDX-License-Identifier: GPL-3.0-or-later
"""The buttons that choose what strokes act on, and what they do."""

from bpy.types import Context, Object

from ..base import registry
from ..paint import toolbar
from ..paint.state import DELETE
from ..surfaces import baked
from . import posed
from .strokes import CaptureCommand


class STRUCTSURFEL_OT_paint_pose(CaptureCommand):
    bl_idname = "structsurfel.paint_pose"
    bl_label = "Paint the Pose"
    bl_description = (
        "Paint or delete the capture's points where they are in the model's pose, "
        "to mend parts that follow the wrong block"
    )

    @classmethod
    def obstacle(cls, context: Context, subject: Object) -> str | None:
        return posed.obstacle(baked.active_surface(context)) or super().obstacle(context, subject)

    def run(self, context: Context, subject: Object) -> None:
        surface, state = baked.active_surface(context), subject.structsurfel_paint
        assert surface is not None
        if surface.structsurfel_bake.show_source:
            surface.structsurfel_bake.show_source = False
        state.on_pose, state.show_paint, state.revealed = True, True, False
        toolbar.take(context)


class STRUCTSURFEL_OT_paint_delete(CaptureCommand):
    bl_idname = "structsurfel.paint_delete"
    bl_label = "Delete"
    bl_description = (
        "Have the tools delete points, until you pick a block or Soft. "
        "The imported file stays as it is"
    )

    def run(self, context: Context, subject: Object) -> None:
        subject.structsurfel_paint.active_block = DELETE


register, unregister = registry.of(STRUCTSURFEL_OT_paint_pose, STRUCTSURFEL_OT_paint_delete)
