# SPDX-License-Identifier: GPL-3.0-or-later
"""The buttons that choose what strokes act on, and what they do."""

from bpy.props import FloatVectorProperty
from bpy.types import Context, Event, Object

from structsurfel._host import pick_at

from ..base import registry
from ..paint import toolbar
from ..paint.state import DELETE, SOFT
from ..sources import captures
from ..surfaces import baked
from . import posed
from .strokes import CaptureCommand, begin, in_sight, screen_of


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


class STRUCTSURFEL_OT_pick_block(CaptureCommand):
    bl_idname = "structsurfel.pick_block"
    bl_label = "Pick Block"
    bl_description = "Pick the block that the point under the mouse is painted with"

    location: FloatVectorProperty(
        name="Location",
        description="Pixels from the lower left of the 3D view, or of the camera's picture",
        size=2,
        options={"HIDDEN", "SKIP_SAVE"},
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.location = event.mouse_region_x, event.mouse_region_y
        return self.execute(context)

    def run(self, context: Context, subject: Object) -> None:
        begin(context, subject)
        known, state = in_sight(context, subject), subject.structsurfel_paint
        screen = screen_of(context, posed.surface(context) or subject)
        if (row := pick_at(known.surfels, screen, self.location)) is not None:
            code = known.spread(captures.codes(subject.data))[row]
            listed = list(map(captures.code_of, state.blocks.keys()))
            state.active_block = listed.index(code) if code in listed else SOFT


register, unregister = registry.of(
    STRUCTSURFEL_OT_paint_pose, STRUCTSURFEL_OT_paint_delete, STRUCTSURFEL_OT_pick_block
)
