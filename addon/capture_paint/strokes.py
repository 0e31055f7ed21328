# SPDX-License-Identifier: GPL-3.0-or-later
"""Brush, box, lasso and flood, which paint or delete points. Each stroke is one undo step."""

import math
from typing import Any

import bpy
import gpu
import numpy as np
from bpy.props import BoolProperty, CollectionProperty, FloatProperty
from bpy.types import Context, Event, Object, OperatorMousePath, SpaceView3D
from gpu_extras.batch import batch_for_shader

import structsurfel as ss
from structsurfel._host import Indices, Outline, Screen, pick, pick_at

from ..base import registry, screens
from ..base.problems import explain
from ..paint import blocks, point_labels, session
from ..paint.operators import PaintCommand
from ..paint.state import SOFT, active_color
from ..sources import captures
from ..surfaces import baked
from ..ui import jobs
from . import display, posed

Pixel = tuple[float, float]

_SHORTEST_STEP = 2
"""Pixels. A tablet sends many more places than a shape needs."""


class CaptureCommand(PaintCommand):
    without_subject = "Select a capture: an imported point cloud or Gaussian splats"
    needs_object_mode = True

    @classmethod
    def subject(cls, context: Context) -> Object | None:
        source = baked.active_source(context)
        return source if captures.is_capture(source) else None


def begin(context: Context, source: Object) -> None:
    if posed.surface(context) is None:
        session.reveal(context, source)
    state = source.structsurfel_paint
    if not state.blocks and state.active_block > SOFT:
        blocks.add(source)


def in_sight(context: Context, source: Object) -> display.Shown:
    """The capture at rest, or its model in the pose that is being painted."""
    context.view_layer.update()
    surface = posed.surface(context)
    return posed.shown(surface) if surface else display.of(source)


def screen_of(context: Context, source: Object) -> Screen:
    """The projection of the calling 3D view, or else of the scene's camera."""
    world = np.array(source.matrix_world, np.float64)
    if (view := context.region_data) is not None:
        size = context.region.width, context.region.height
        return Screen(np.array(view.view_matrix) @ world, np.array(view.window_matrix), *size)
    camera, render = context.scene.camera, context.scene.render
    if camera is None:
        raise ss.InputError("call this from a 3D view, or give the scene a camera to look through")
    projection = camera.calc_matrix_camera(
        context.evaluated_depsgraph_get(),
        x=render.resolution_x,
        y=render.resolution_y,
        scale_x=render.pixel_aspect_x,
        scale_y=render.pixel_aspect_y,
    )
    to_view = np.array(camera.matrix_world.normalized().inverted_safe()) @ world
    return Screen(to_view, np.array(projection), render.resolution_x, render.resolution_y)


def draw_loop(corners: list[Pixel], color: tuple[float, ...]) -> None:
    """Draws a closed polyline with a dark outline, which shows on any colour."""
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    places = [(x, y, 0) for x, y in (*corners, corners[0])]
    batch = batch_for_shader(shader, "LINE_STRIP", {"pos": places})
    gpu.state.blend_set("ALPHA")
    for shade, width in (((0, 0, 0, 0.6), 3.5), ((*color, 1), 1.5)):
        shader.bind()
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", width * bpy.context.preferences.system.pixel_size)
        shader.uniform_float("color", shade)
        batch.draw(shader)
    gpu.state.blend_set("NONE")


class _Stroke(jobs.Worker):
    """Mixed into a `CaptureCommand`. On a pose it goes on as a bake, within the same undo step."""

    path: CollectionProperty(
        type=OperatorMousePath,
        name="Path",
        description="Pixels from the lower left of the 3D view, or of the camera's picture",
        options={"HIDDEN", "SKIP_SAVE"},
    )
    soft: BoolProperty(
        name="Soft",
        description="Make the points soft, whichever block is picked",
        options={"SKIP_SAVE"},
    )
    places: list[Pixel]
    when_cancelled = "is kept, and its bake was cancelled"
    _is_baking = _has_changed = False

    def outline(self, context: Context, places: list[Pixel]) -> Outline:
        raise NotImplementedError

    def select(
        self, context: Context, source: Object, screen: Screen, places: list[Pixel]
    ) -> Indices:
        """The rows of the shown surfels that the stroke takes."""
        outline, is_through = self.outline(context, places), source.structsurfel_paint.paint_through
        return pick(self._known.surfels, screen, outline, visible_only=not is_through)

    def follow(self, context: Context, source: Object, known: display.Shown) -> None:
        """Called after the mouse has moved."""

    def end(self, context: Context, source: Object, known: display.Shown) -> None:
        assert known.stroke is not None
        self.paint(context, source, known.stroke, self.places)

    def corners(self) -> list[Pixel]:
        """The corners of the outline to draw during the stroke."""
        return []

    def paint(self, context: Context, source: Object, codes: Indices, places: list[Pixel]) -> bool:
        """Paints `codes` in place. Returns whether any changed."""
        screen = screen_of(context, posed.surface(context) or source)
        rows = self._known.points_of(self.select(context, source, screen, places))
        code = captures.SOFT_CODE if self.soft else point_labels.active_code(source)
        has_changed = bool((codes[rows] != code).any())
        codes[rows] = code
        self._has_changed |= has_changed
        return has_changed

    def steps(self, context: Context, source: Object) -> jobs.Steps:
        return posed.bakers[0](source, posed.surface(context), "PAINT")

    def _begin(self, context: Context, source: Object) -> None:
        if reason := jobs.obstacle():
            raise ss.InputError(reason)
        begin(context, source)
        self._known = in_sight(context, source)

    def _is_bake_due(self, context: Context, source: Object) -> bool:
        is_wanted = self._has_changed and source.structsurfel_paint.auto_bake
        return bool(is_wanted and posed.surface(context))

    def run(self, context: Context, source: Object) -> None:
        if not self.path:
            raise ss.InputError("give a path: the pixels that the stroke goes through")
        self._begin(context, source)
        codes = captures.codes(source.data)
        self.paint(context, source, codes, [each.loc[:] for each in self.path])
        point_labels.store(source, codes)
        if self._is_bake_due(context, source):
            try:
                super().run(context, source)
            except ss.Error as error:  # The stroke stands, and needs its undo step.
                self.report({"WARNING"}, explain(error))

    def invoke(self, context: Context, event: Event) -> set[str]:
        source = self.subject(context)
        try:
            if context.region_data is None or context.mode != "OBJECT":
                raise ss.InputError("points are painted in the 3D viewport, in Object Mode")
            self._begin(context, source)
        except Exception as error:
            self.report({"WARNING" if jobs.running else "ERROR"}, explain(error))
            return {"CANCELLED"}
        self._known.stroke, self._button = captures.codes(source.data), event.type
        self.places = [(event.mouse_x - context.region.x, event.mouse_y - context.region.y)]
        color = (1, 1, 1) if self.soft else active_color(source)
        self._handle = SpaceView3D.draw_handler_add(
            self._draw, (context.region, color), "WINDOW", "POST_PIXEL"
        )
        result = self._step(context, is_last=False)
        if result == {"RUNNING_MODAL"}:
            context.window_manager.modal_handler_add(self)
        return result

    def modal(self, context: Context, event: Event) -> set[str]:
        if self._is_baking:
            return self._bake_on(context, event)
        is_last = event.type == self._button and event.value == "RELEASE"
        if not is_last and event.type in ("ESC", "RIGHTMOUSE", "WINDOW_DEACTIVATE"):
            self.cancel(context)
            return {"CANCELLED"}
        if is_last or event.type in ("MOUSEMOVE", "INBETWEEN_MOUSEMOVE"):
            place = event.mouse_x - context.region.x, event.mouse_y - context.region.y
            if is_last or math.dist(place, self.places[-1]) >= _SHORTEST_STEP:
                self.places.append(place)
            # The places in between are painted together, however slow the last redraw was.
            if event.type != "INBETWEEN_MOUSEMOVE":
                return self._step(context, is_last=is_last)
        return {"RUNNING_MODAL"}

    def _bake_on(self, context: Context, event: Event) -> set[str]:
        """The stroke is stored, so it needs its undo step however the bake ends."""
        if (event.type, event.value) == ("Z", "PRESS") and (event.ctrl or event.oskey):
            self.cancel(context)
            return {"FINISHED", "PASS_THROUGH"}
        result = super().modal(context, event)
        return {"FINISHED"} if result == {"CANCELLED"} else result

    def _step(self, context: Context, *, is_last: bool) -> set[str]:
        source, known = self.subject(context), self._known
        try:
            (self.end if is_last else self.follow)(context, source, known)
            if is_last and known.stroke is not None:
                point_labels.store(source, known.stroke)
                known.codes = known.stroke
        except Exception as error:
            self.report({"ERROR"}, explain(error))
            self.cancel(context)
            return {"CANCELLED"}
        if not is_last:
            context.region.tag_redraw()
            return {"RUNNING_MODAL"}
        known.tint(known.codes, has_changed=True)
        self.cancel(context)
        if self._is_bake_due(context, source):
            self._is_baking = self.launch(context) == {"RUNNING_MODAL"}
        return {"RUNNING_MODAL" if self._is_baking else "FINISHED"}

    def cancel(self, context: Context) -> None:
        if self._is_baking:
            super().cancel(context)
        else:
            SpaceView3D.draw_handler_remove(self._handle, "WINDOW")
            self._known.stroke = None
        screens.redraw_views(context)

    def _draw(self, region: Any, color: tuple[float, ...]) -> None:
        if bpy.context.region == region and len(corners := self.corners()) > 1:
            draw_loop(corners, color)


class STRUCTSURFEL_OT_paint_brush(_Stroke, CaptureCommand):
    bl_idname = "structsurfel.paint_brush"
    bl_label = "Paint Brush"
    bl_description = "Give the points under the brush to the picked block"

    radius: FloatProperty(
        name="Radius",
        description="In pixels. Unless it is set, the tool's",
        min=0.5,
        options={"SKIP_SAVE"},
    )
    _painted = 0

    def outline(self, context: Context, places: list[Pixel]) -> Outline:
        is_given = self.properties.is_property_set("radius")
        radius = self.radius if is_given else context.window_manager.structsurfel_brush_radius
        return Outline.stroke(places, radius)

    def follow(self, context: Context, source: Object, known: display.Shown) -> None:
        assert known.stroke is not None
        if self._painted < len(self.places):
            fresh = self.places[max(self._painted - 1, 0) :]
            self._painted = len(self.places)
            known.tint(known.stroke, has_changed=self.paint(context, source, known.stroke, fresh))

    end = follow


class STRUCTSURFEL_OT_paint_box(_Stroke, CaptureCommand):
    bl_idname = "structsurfel.paint_box"
    bl_label = "Paint Box"
    bl_description = "Give the points in a box, from one corner to another, to the picked block"

    def outline(self, context: Context, places: list[Pixel]) -> Outline:
        return Outline.box(places[0][0], places[-1][0], places[0][1], places[-1][1])

    def corners(self) -> list[Pixel]:
        (left, bottom), (right, top) = self.places[0], self.places[-1]
        return [(left, bottom), (right, bottom), (right, top), (left, top)]


class STRUCTSURFEL_OT_paint_lasso(_Stroke, CaptureCommand):
    bl_idname = "structsurfel.paint_lasso"
    bl_label = "Paint Lasso"
    bl_description = "Give the points that you draw a loop round to the picked block"

    def outline(self, context: Context, places: list[Pixel]) -> Outline:
        return Outline.lasso(places)

    def corners(self) -> list[Pixel]:
        return self.places


class STRUCTSURFEL_OT_paint_flood(_Stroke, CaptureCommand):
    bl_idname = "structsurfel.paint_flood"
    bl_label = "Paint Flood"
    bl_description = "Give all that is connected to the clicked point to the picked block"

    _has_flooded = False

    def select(
        self, context: Context, source: Object, screen: Screen, places: list[Pixel]
    ) -> Indices:
        known, state = self._known, source.structsurfel_paint
        if (seed := pick_at(known.surfels, screen, places[0])) is None:
            return np.empty(0, np.int32)
        is_taken = ss.paint.flood(
            known.surfels,
            seed,
            labels=None if state.flood_across else known.spread(captures.codes(source.data)),
            tolerance=state.flood_tolerance if state.flood_by_color else None,
        )
        return np.flatnonzero(is_taken).astype(np.int32)

    def follow(self, context: Context, source: Object, known: display.Shown) -> None:
        """The flood shows while the button is held, so that Esc can take it back."""
        assert known.stroke is not None
        if not self._has_flooded:
            self._has_flooded = True
            known.tint(
                known.stroke, has_changed=self.paint(context, source, known.stroke, self.places)
            )

    end = follow


register, unregister = registry.of(
    STRUCTSURFEL_OT_paint_brush,
    STRUCTSURFEL_OT_paint_box,
    STRUCTSURFEL_OT_paint_lasso,
    STRUCTSURFEL_OT_paint_flood,
)
