# SPDX-License-Identifier: GPL-3.0-or-later
"""The marks on a figure's chin, wrists, elbows, knees and groin, as gizmos to drag."""

from itertools import pairwise

import bpy
import numpy as np
from bpy.props import StringProperty
from bpy.types import Context, Event, GizmoGroup, Object, OperatorProperties
from bpy_extras import view3d_utils
from mathutils import Matrix, Vector

from ..base import registry
from ..paint import toolbar
from ..ui import jobs
from .auto_rig import AutoRigCommand
from .marks import draw_bones, draw_dot, marked_source, under_mouse

_LIMBS = {"hand": "wrist", "forearm": "elbow", "shin": "knee"}
_TITLES = {"chin": "chin", "groin": "groin"} | {
    f"{bone}.{side[0].upper()}": f"{side} {joint}"
    for bone, joint in _LIMBS.items()
    for side in ("left", "right")
}
_CHAINS = (
    ("groin", "spine", "chest", "neck", "chin"),
    *(("neck", f"upper_arm{side}", f"forearm{side}", f"hand{side}") for side in (".L", ".R")),
    *(("groin", f"thigh{side}", f"shin{side}", f"foot{side}") for side in (".L", ".R")),
)
_DEEPEST = 0.12
"""Of the figure's size: how far behind the surface a mark can lie, and still be in the model."""
_COLORS = {".L": (0.2, 0.9, 0.3), ".R": (1.0, 0.25, 0.3)}
_MIDDLE_COLOR, _BLACK = (1.0, 0.9, 0.2), (0.0, 0.0, 0.0)
_PIXELS, _SHORTEST_DRAG = 8, 3

_dragged: dict[str, Vector] = {}
"""The place in the world of a mark that the rig has yet to follow."""


def _place(source: Object, name: str) -> Vector | None:
    mark = source.structsurfel_rig.joint_marks.get(name)
    return mark and source.matrix_world @ mark.location


def _in_model(context: Context, event: Event, source: Object, place: Vector) -> Vector:
    """A mark that was dropped in the air goes to the surface that the artist sees there."""
    if (seen := under_mouse(context, event, source)) is None:
        return place
    places = [source.matrix_world @ mark.location for mark in source.structsurfel_rig.joint_marks]
    ahead = context.region_data.view_rotation @ Vector((0, 0, -1))
    depth = (place - seen).dot(ahead)
    return place if 0 <= depth <= _DEEPEST * np.ptp(places, axis=0).max() else seen


class STRUCTSURFEL_OT_drag_mark(AutoRigCommand):
    bl_idname = "structsurfel.drag_mark"
    bl_label = "Drag Mark"
    bl_description = "Drag a mark to its place on the model, which is then rigged again"
    # The auto-rig that it starts is the undo step.
    bl_options = {"INTERNAL", "BLOCKING"}
    is_dragging = False

    mark: StringProperty(name="Mark", description="The mark's name", options={"HIDDEN"})

    @classmethod
    def description(cls, _: Context, properties: OperatorProperties) -> str:
        title = _TITLES.get(properties.mark, "joint")
        return f"Drag this to the {title}. The model is then rigged again, which replaces its paint"

    def execute(self, context: Context) -> set[str]:
        self.report({"ERROR"}, "This takes a drag in the 3D view; scripts call auto_rig()")
        return {"CANCELLED"}

    def invoke(self, context: Context, event: Event) -> set[str]:
        self._start = _place(self.subject(context), self.mark)
        if context.region_data is None or self._start is None:
            return self.execute(context)
        self._pressed = Vector((event.mouse_region_x, event.mouse_region_y))
        type(self).is_dragging = True
        context.area.header_text_set(f"Drop it on the {_TITLES.get(self.mark)}. Esc cancels")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type in ("ESC", "RIGHTMOUSE") or context.region_data is None:
            self.cancel(context)
            return {"CANCELLED"}
        mouse = Vector((event.mouse_region_x, event.mouse_region_y))
        before, now = (
            view3d_utils.region_2d_to_location_3d(
                context.region, context.region_data, pixel, self._start
            )
            for pixel in (self._pressed, mouse)
        )
        place = _dragged[self.mark] = self._start + now - before
        context.area.tag_redraw()
        if (event.type, event.value) != ("LEFTMOUSE", "RELEASE"):
            return {"RUNNING_MODAL"}
        self.cancel(context)
        if (mouse - self._pressed).length < _SHORTEST_DRAG:
            return {"CANCELLED"}
        place = _dragged[self.mark] = _in_model(context, event, self.subject(context), place)
        try:
            marks = [{"name": self.mark, "location": place}]
            bpy.ops.structsurfel.auto_rig("INVOKE_DEFAULT", True, marks=marks)
        except RuntimeError as error:
            self.report({"ERROR"}, str(error))
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        type(self).is_dragging = False
        if context.area is not None:
            context.area.header_text_set(None)
            context.area.tag_redraw()


def _shown_place(source: Object, name: str) -> Vector | None:
    if not (STRUCTSURFEL_OT_drag_mark.is_dragging or jobs.running):
        _dragged.clear()
    return _dragged.get(name, _place(source, name))


def _draw() -> None:
    """Over the gizmos, with rims that show on any paint. One that the artist gave is filled."""
    context = bpy.context
    source = marked_source(context)
    if not (source and context.space_data.show_gizmo and STRUCTSURFEL_GGT_marks.poll(context)):
        return
    # The bones follow the pointer at once, and the paint when the rig has been found again.
    if _shown_place(source, "groin") is not None and _dragged:
        bones = (pair for chain in _CHAINS for pair in pairwise(chain))
        ends = [[_shown_place(source, name) for name in bone] for bone in bones]
        draw_bones(context, [end for two in ends if None not in two for end in two])
    for name in _TITLES:
        if (place := _shown_place(source, name)) is not None:
            discs = [((1, 1, 1), _PIXELS + 3), (_BLACK, _PIXELS + 1.5)]
            hole = [] if source.structsurfel_rig.joint_marks[name].is_given else [(_BLACK, 3.0)]
            draw_dot(
                context, place, *discs, (_COLORS.get(name[-2:], _MIDDLE_COLOR), _PIXELS), *hole
            )


class STRUCTSURFEL_GGT_marks(GizmoGroup):
    bl_label = "Auto-Rig Marks"
    bl_space_type, bl_region_type = "VIEW_3D", "WINDOW"
    bl_options = {"PERSISTENT", "SCALE", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return marked_source(context) is not None and not toolbar.is_painting(context)

    def setup(self, _: Context) -> None:
        for name in _TITLES:
            gizmo = self.gizmos.new("GIZMO_GT_button_2d")
            gizmo.draw_options, gizmo.scale_basis = {"BACKDROP"}, _PIXELS + 2
            gizmo.target_set_operator(STRUCTSURFEL_OT_drag_mark.bl_idname).mark = name

    def draw_prepare(self, context: Context) -> None:
        if (source := marked_source(context)) is None:
            return
        for name, gizmo in zip(_TITLES, self.gizmos, strict=True):
            place, pixel = _shown_place(source, name), None
            if place is not None:
                pixel = view3d_utils.location_3d_to_region_2d(
                    context.region, context.region_data, place
                )
            gizmo.hide = pixel is None
            if pixel is not None:
                gizmo.matrix_basis = Matrix.Translation((*pixel, 0))


register, unregister = registry.of(
    STRUCTSURFEL_OT_drag_mark,
    STRUCTSURFEL_GGT_marks,
    registry.draw_handler(_draw, "POST_PIXEL"),
)
