# SPDX-License-Identifier: GPL-3.0-or-later
"""Placing feature points by clicking on the model, or from a script."""

import math
from typing import Any

from bpy.props import CollectionProperty, FloatVectorProperty, IntProperty
from bpy.types import Context, Event, Object, PropertyGroup, Region
from bpy_extras import view3d_utils
from mathutils import Vector

import structsurfel as ss

from ..base import registry
from ..base.problems import explain
from ..surfaces import baked
from ..ui.commands import enter_object_mode
from . import cage, maps, overlay, session
from .cage import Cage, Place, Position
from .operators import PaintCommand

_MOST_IN_LINE, _MOST_GRIDS = 52, 33
# As a share of the model's size. Closer dots would run together in the map.
_CLOSEST = 0.005
_KEYS = (
    ("MOUSE_LMB", "Place"),
    ("EVENT_R", "Next Row"),
    ("EVENT_S", "Skip"),
    ("EVENT_G", "New Grid"),
    ("EVENT_Z", "Take Back"),
    ("EVENT_X", "Clear"),
    ("EVENT_RETURN", "Done"),
    ("EVENT_ESC", "Cancel"),
)
_NAVIGATION = (
    "MIDDLEMOUSE",
    "WHEEL",
    "TRACKPAD",
    "MOUSEROTATE",
    "MOUSESMARTZOOM",
    "NDOF",
    "NUMPAD",
    "HOME",
    "ACCENT_GRAVE",
    "TIMER",
)


class Draft:
    """The points so far and the place of the next, with a history for taking steps back."""

    def __init__(self, start: Cage, least_distance: float) -> None:
        self.cage, self.least_distance = start, least_distance
        self.history: list[tuple[dict[Place, Position], Place]] = []
        self.next: Place = (0, 0, 0)
        if start.points:
            self.advance(max(start.points, key=lambda place: place[::-1]))

    def remember(self) -> None:
        self.history.append((dict(self.cage.points), self.next))

    def advance(self, place: Place) -> None:
        """Later rows end by themselves, at the length of the first."""
        column, row, grid = place
        width = max((c for c, r, g in self.cage.points if (r, g) == (0, grid)), default=-1)
        self.next = (0, row + 1, grid) if row and column == width else (column + 1, row, grid)

    def add(self, position: Position | None) -> None:
        """None leaves the place empty."""
        if max(self.next[:2]) >= _MOST_IN_LINE or self.next[2] >= _MOST_GRIDS:
            raise ss.LimitError(
                f"a map holds {_MOST_GRIDS} grids of {_MOST_IN_LINE} by {_MOST_IN_LINE} points"
            )
        others = self.cage.points.values()
        if position and any(math.dist(position, other) < self.least_distance for other in others):
            raise ss.InputError("there is a feature point here already")
        self.remember()
        if position is not None:
            self.cage.points[self.next] = position
        self.cage.seams.clear()
        self.advance(self.next)

    def next_row(self) -> None:
        column, row, grid = self.next
        if column:
            self.remember()
            self.next = (0, row + 1, grid)

    def new_grid(self) -> None:
        if self.next[:2] != (0, 0):
            self.remember()
            self.next = (0, 0, self.next[2] + 1)

    def clear(self) -> None:
        self.remember()
        self.cage.points, self.next = {}, (0, 0, 0)

    def take_back(self) -> None:
        if self.history:
            self.cage.points, self.next = self.history.pop()
        elif self.cage.points:
            self.next = max(self.cage.points, key=lambda place: place[::-1])
            del self.cage.points[self.next]


class StructsurfelFeaturePoint(PropertyGroup):
    location: FloatVectorProperty(
        name="Location", description="A place in the world, on or near the mesh", subtype="XYZ"
    )
    column: IntProperty(name="Column", description="The point's column in its grid", min=0)
    row: IntProperty(name="Row", description="The point's row in its grid", min=0)
    grid: IntProperty(name="Grid", description="Which grid the point is in", min=0)


def _show_keys(header: Any, context: Context) -> None:
    for icon, text in _KEYS:
        # The icon of Esc is wider than its place.
        header.layout.label(text=f"   {text}" if icon == "EVENT_ESC" else text, icon=icon)


class STRUCTSURFEL_OT_place_feature_points(PaintCommand):
    bl_idname = "structsurfel.place_feature_points"
    bl_label = "Place Feature Points"
    bl_description = (
        "Click on the blocks to place feature points, row by row. "
        "They make a cage, which bends the soft surface as one smooth sheet"
    )

    points: CollectionProperty(
        type=StructsurfelFeaturePoint,
        name="Points",
        description="For scripts: all the feature points, which replace the present ones",
        options={"HIDDEN", "SKIP_SAVE"},
    )
    draft: Draft | None = None
    hid_surfels = False

    def prepare(self, context: Context, source: Object) -> None:
        # Rays miss a mesh in Edit Mode.
        if source.mode == "EDIT":
            enter_object_mode(context)
        session.reveal(context, source)
        session.ensure_maps(context, source)

    def run(self, context: Context, subject: Object) -> None:
        if self.draft is not None:
            cage.write(context, subject, self.draft.cage)
            return
        origin = subject.matrix_world.translation
        points = {(p.column, p.row, p.grid): (p.location - origin)[:] for p in self.points}
        if not points or len(points) < len(self.points):
            raise ss.InputError("give points, each with its own column, row and grid")
        self.prepare(context, subject)
        cage.write(context, subject, Cage(points))

    def invoke(self, context: Context, event: Event) -> set[str]:
        if context.area is None or context.area.type != "VIEW_3D":
            self.report({"ERROR"}, "Feature points are placed in the 3D viewport")
            return {"CANCELLED"}
        source: Object = self.subject(context)
        self.hid_surfels = source.hide_viewport
        try:
            self.prepare(context, source)
            self.draft = Draft(cage.read(context, source), _CLOSEST * source.dimensions.length)
        except Exception as error:
            self.report({"ERROR"}, explain(error))
            return {"CANCELLED"}
        context.window.cursor_modal_set("CROSSHAIR")
        context.workspace.status_text_set(_show_keys)
        context.window_manager.modal_handler_add(self)
        self.show(context, None)
        return {"RUNNING_MODAL"}

    def show(self, context: Context, hover: Position | None) -> None:
        assert self.draft is not None
        column, row, grid = self.draft.next
        text = f"Next feature point: row {row + 1}, column {column + 1}, grid {grid + 1}"
        context.area.header_text_set(text)
        points = self.draft.cage.points | ({self.draft.next: hover} if hover else {})
        overlay.show_draft(Cage(points, self.draft.cage.seams))
        context.area.tag_redraw()

    def modal(self, context: Context, event: Event) -> set[str]:
        source, draft = self.subject(context), self.draft
        key = event.type if event.value == "PRESS" else ""
        if key == "ESC" or source is None or draft is None or context.area is None:
            self.cancel(context)
            if self.hid_surfels and (surface := baked.active_surface(context)):
                surface.structsurfel_bake.show_source = False
            return {"CANCELLED"}
        if key in ("RET", "NUMPAD_ENTER", "SPACE"):
            # After an error the points are still there to be mended.
            if self.execute(context) == {"CANCELLED"}:
                return {"RUNNING_MODAL"}
            self.cancel(context)
            return {"FINISHED"}
        if is_navigation(event):
            return {"PASS_THROUGH"}
        hit = under_mouse(context, event, source)
        steps = {
            "R": draft.next_row,
            "S": lambda: draft.add(None),
            "G": draft.new_grid,
            "Z": draft.take_back,
            "BACK_SPACE": draft.take_back,
            "X": draft.clear,
        }
        try:
            if key == "LEFTMOUSE" and hit is not None:
                draft.add(hit)
                hit = None
            elif key in steps:
                steps[key]()
        except ss.Error as error:
            self.report({"WARNING"}, explain(error))
        if key or event.type == "MOUSEMOVE":
            self.show(context, hit)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        overlay.show_draft(None)
        if context.window is not None:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)
        if context.area is not None:
            context.area.header_text_set(None)
            context.area.tag_redraw()


def is_navigation(event: Event) -> bool:
    return bool(event.type.startswith(_NAVIGATION) or (event.type == "LEFTMOUSE" and event.alt))


def region_under_mouse(context: Context, event: Event) -> Region | None:
    regions = [
        region
        for region in context.area.regions
        if 0 <= event.mouse_x - region.x < region.width
        and 0 <= event.mouse_y - region.y < region.height
    ]
    # The sidebar lies over the view.
    if not regions or any(region.type == "UI" for region in regions):
        return None
    return next((region for region in regions if region.type == "WINDOW"), None)


def under_mouse(context: Context, event: Event, source: Object) -> Position | None:
    """Relative to the source's origin, along the world's axes."""
    if (region := region_under_mouse(context, event)) is None:
        return None
    where = region, region.data, (event.mouse_x - region.x, event.mouse_y - region.y)
    to_local = source.matrix_world.inverted_safe()
    was_hit, location, *_ = source.ray_cast(
        to_local @ view3d_utils.region_2d_to_origin_3d(*where),
        to_local.to_3x3() @ view3d_utils.region_2d_to_vector_3d(*where),
    )
    return (source.matrix_world.to_3x3() @ Vector(location))[:] if was_hit else None


class STRUCTSURFEL_OT_clear_feature_points(PaintCommand):
    bl_idname = "structsurfel.clear_feature_points"
    bl_label = "Clear Feature Points"
    bl_description = "Remove all feature points, and with them the cage"

    @classmethod
    def obstacle(cls, context: Context, subject: Object) -> str | None:
        return None if subject.structsurfel.softness else "There are no feature points yet"

    def run(self, context: Context, subject: Object) -> None:
        maps.replace(subject, "softness")


register, unregister = registry.of(
    StructsurfelFeaturePoint,
    STRUCTSURFEL_OT_place_feature_points,
    STRUCTSURFEL_OT_clear_feature_points,
)
