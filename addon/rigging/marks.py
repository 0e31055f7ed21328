# SPDX-License-Identifier: GPL-3.0-or-later
"""Shows the auto-rig's head and extremities, and takes the clicks that pick places."""

from typing import Any

import bpy
import gpu
import numpy as np
from bpy.props import EnumProperty
from bpy.types import Context, Event, Object
from bpy_extras import view3d_utils
from gpu_extras.batch import batch_for_shader
from mathutils import Vector

from structsurfel._host import Outline, pick

from ..base import registry
from ..capture_paint import display, strokes
from ..paint import feature_points, session
from ..sources import captures
from ..surfaces import baked
from ..ui.commands import enter_object_mode
from .auto_rig import AutoRigCommand
from .state import state_of

_COLORS = {"END": (0.1, 0.55, 1.0), "HEAD": (1.0, 0.55, 0.05)}
_DOT_PIXELS, _POINT_REACH, _MARK_REACH = 6, 6, 30
_PICKS = [
    ("HEAD", "Pick Head", "Click on the head"),
    ("ADD", "Add Extremity", "Click on the end of a limb that has no bones"),
    ("REMOVE", "Remove Extremity", "Click on the blue dot of a limb that should have no bones"),
]
_PROMPTS = {name: prompt for name, _, prompt in _PICKS}


class _Click:
    """Mixed into a `Command` that waits for a click on the model, and then starts a job."""

    # The job is the undo step.
    bl_options = {"INTERNAL"}
    report: Any
    subject: Any

    def prompt(self) -> str:
        raise NotImplementedError

    def find(self, context: Context, event: Event, source: Object) -> Vector | None:
        return under_mouse(context, event, source)

    def start(self, place: Vector) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        self.report({"ERROR"}, "This takes a click; scripts call auto_rig() or isolate()")
        return {"CANCELLED"}

    def invoke(self, context: Context, event: Event) -> set[str]:
        if context.area is None or context.area.type != "VIEW_3D":
            return self.execute(context)
        source: Object = self.subject(context)
        self._hid_surfels = source.hide_viewport
        enter_object_mode(context)
        session.show(context, source)
        source.structsurfel_rig.show_marks = True
        context.area.header_text_set(f"{self.prompt()}. Esc cancels")
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        source, key = self.subject(context), event.type if event.value == "PRESS" else ""
        if key in ("ESC", "RIGHTMOUSE") or source is None or context.area is None:
            self.cancel(context)
            if self._hid_surfels and (surface := baked.active_surface(context)):
                surface.structsurfel_bake.show_source = False
            return {"CANCELLED"}
        if feature_points.is_navigation(event):
            return {"PASS_THROUGH"}
        if key != "LEFTMOUSE" or (place := self.find(context, event, source)) is None:
            return {"RUNNING_MODAL"}
        self.cancel(context)
        try:
            self.start(place)
        except RuntimeError as error:
            self.report({"ERROR"}, str(error))
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        if context.window is not None:
            context.window.cursor_modal_restore()
        if context.area is not None:
            context.area.header_text_set(None)


class STRUCTSURFEL_OT_pick_extremity(_Click, AutoRigCommand):
    bl_idname = "structsurfel.pick_extremity"
    bl_label = "Pick Extremity"
    bl_description = "Click on the model, to rig it with another head or other limbs"

    kind: EnumProperty(name="Kind", description="What the click marks", items=_PICKS)

    @classmethod
    def description(cls, _: Context, properties: Any) -> str:
        prompt = _PROMPTS[properties.kind]
        return f"{prompt}. The model is then rigged again, which replaces its paint"

    def prompt(self) -> str:
        return _PROMPTS[self.kind]

    def find(self, context: Context, event: Event, source: Object) -> Vector | None:
        return (_mark_under_mouse if self.kind == "REMOVE" else under_mouse)(context, event, source)

    def start(self, place: Vector) -> None:
        bpy.ops.structsurfel.auto_rig("INVOKE_DEFAULT", True, **{self.kind.lower(): place})


class IsolateCommand(strokes.CaptureCommand):
    @classmethod
    def obstacle(cls, context: Context, subject: Object) -> str | None:
        return baked.frozen_obstacle(context) or super().obstacle(context, subject)


class STRUCTSURFEL_OT_pick_subject(_Click, IsolateCommand):
    bl_idname = "structsurfel.pick_subject"
    bl_label = "Pick Subject"
    bl_description = "Click on the thing to isolate, if it is not the one in the middle"

    def prompt(self) -> str:
        return "Click on the thing to isolate"

    def start(self, place: Vector) -> None:
        bpy.ops.structsurfel.isolate("INVOKE_DEFAULT", True, at=place)


def under_mouse(context: Context, event: Event, source: Object) -> Vector | None:
    if not captures.is_capture(source):
        hit = feature_points.under_mouse(context, event, source)
        return None if hit is None else source.matrix_world.translation + Vector(hit)
    if (region := feature_points.region_under_mouse(context, event)) is None:
        return None
    with context.temp_override(region=region):
        screen = strokes.screen_of(context, source)
    surfels = display.of(source).surfels
    mouse = (event.mouse_x - region.x, event.mouse_y - region.y)
    reach = _POINT_REACH * context.preferences.system.ui_scale
    outline = Outline.stroke([mouse], reach)
    rows = pick(surfels, screen, outline, visible_only=True)
    # A backdrop's few large Gaussians can hide all the rest.
    places = surfels.positions[
        rows if len(rows) else pick(surfels, screen, outline, visible_only=False)
    ]
    if not len(places):
        return None
    nearest = np.linalg.norm(places - np.median(places, axis=0), axis=1).argmin()
    return source.matrix_world @ Vector(places[nearest])


def _mark_under_mouse(context: Context, event: Event, source: Object) -> Vector | None:
    if (region := feature_points.region_under_mouse(context, event)) is None:
        return None
    mouse = Vector((event.mouse_x - region.x, event.mouse_y - region.y))
    found, least = None, _MARK_REACH * context.preferences.system.ui_scale
    for place in _places(source, "END"):
        pixel = view3d_utils.location_3d_to_region_2d(region, region.data, place)
        if pixel is not None and (pixel - mouse).length < least:
            found, least = place, (pixel - mouse).length
    return found


def _places(source: Object, kind: str) -> list[Vector]:
    marks = source.structsurfel_rig.marks
    return [source.matrix_world @ mark.location for mark in marks if mark.name == kind]


def marked_source(context: Context) -> Object | None:
    """The source whose marks this 3D view shows."""
    source, space = context.view_layer.objects.active, context.space_data
    state = state_of(source)
    if not (state and state.show_marks and space.overlay.show_overlays):
        return None
    return source if source.mode == "OBJECT" and source.visible_get(viewport=space) else None


def _draw() -> None:
    """Draws the marks with no depth test, so that those on the far side can be picked too."""
    context = bpy.context
    if (source := marked_source(context)) is None:
        return
    for kind, color in _COLORS.items():
        for place in _places(source, kind):
            draw_dot(context, place, ((0, 0, 0), _DOT_PIXELS + 1.5), (color, _DOT_PIXELS))


def draw_bones(context: Context, ends: list[Vector]) -> None:
    """A line between each two of these places in the world."""
    region = context.region
    pixels = [view3d_utils.location_3d_to_region_2d(region, region.data, end) for end in ends]
    if not pixels or any(pixel is None for pixel in pixels):
        return
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    batch = batch_for_shader(shader, "LINES", {"pos": [(*pixel, 0) for pixel in pixels]})
    for shade, width in ((0, 6), (1, 3)):
        shader.bind()
        shader.uniform_float("viewportSize", (region.width, region.height))
        shader.uniform_float("lineWidth", width * context.preferences.system.ui_scale)
        shader.uniform_float("color", (shade, shade, shade, 1))
        batch.draw(shader)


def draw_dot(context: Context, place: Vector, *discs: tuple[tuple[float, ...], float]) -> None:
    """Each disc is a colour, and a radius in pixels."""
    pixel = view3d_utils.location_3d_to_region_2d(context.region, context.region_data, place)
    turns = np.linspace(0, 2 * np.pi, 21)
    ring = np.column_stack([np.cos(turns), np.sin(turns)]) * context.preferences.system.ui_scale
    fan = np.stack([0 * ring[1:], ring[:-1], ring[1:]], axis=1).reshape(-1, 2)
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    for color, radius in discs if pixel is not None else ():
        shader.bind()
        shader.uniform_float("color", (*color, 1))
        corners = (radius * fan + pixel).astype(np.float32)
        batch_for_shader(shader, "TRIS", {"pos": corners}).draw(shader)


register, unregister = registry.of(
    STRUCTSURFEL_OT_pick_extremity,
    STRUCTSURFEL_OT_pick_subject,
    registry.draw_handler(_draw, "POST_PIXEL"),
)
