"""Presses the Rig section's buttons in a real window, clicks on the model, and undoes it."""

import auto_rigging
import bpy
import caging
import numpy as np
import raw_rigging
import stage
import weighting
import window
from bpy_extras import view3d_utils
from mathutils import Vector

ops = bpy.ops.structsurfel


def press(operator, **options):
    """As its button does. Ends when the work has."""
    with bpy.context.temp_override(**window.view()):
        assert operator("INVOKE_DEFAULT", True, **options) == {"RUNNING_MODAL"}
    yield from window.until(lambda: not stage.module("ui.jobs").running)


def in_view(operator, **options):
    with bpy.context.temp_override(**window.view()):
        operator(**options)
    yield from window.pixels()


def look_from_the_front(place, distance):
    view = window.view()["region"].data
    view.view_rotation, view.view_perspective = (0.5**0.5, 0.5**0.5, 0, 0), "ORTHO"
    view.view_location, view.view_distance = place, distance
    yield from window.pixels()


def move_to(place):
    region = window.view()["region"]
    x, y = view3d_utils.location_3d_to_region_2d(region, region.data, place)
    where = {"x": region.x + round(x), "y": region.y + round(y)}
    window.view()["window"].event_simulate("MOUSEMOVE", "NOTHING", **where)
    yield from window.pixels()
    return where


def until_idle():
    yield from window.until(lambda: not window.view()["window"].modal_operators)


def click(kind, place, operator=ops.pick_extremity):
    where = yield from move_to(place)
    yield from press(operator, **({"kind": kind} if kind else {}))
    yield from window.press("LEFTMOUSE", **where)
    yield from until_idle()


def drag(start, end, last=("LEFTMOUSE", "RELEASE")):
    where = yield from move_to(start)
    window.view()["window"].event_simulate("LEFTMOUSE", "PRESS", **where)
    for share in (0.5, 1):
        where = yield from move_to(start.lerp(end, share))
    window.view()["window"].event_simulate(*last, **where)
    yield from window.pixels()
    yield from until_idle()


def open_cage_panel():
    panel = bpy.types.STRUCTSURFEL_PT_cage
    bpy.utils.unregister_class(panel)
    panel.bl_options = set()
    bpy.utils.register_class(panel)
    return panel


def _ends():
    return len(auto_rigging.marks(bpy.context.view_layer.objects.active, "END"))


def _rig_a_mesh():
    with bpy.context.temp_override(**window.view()):
        auto_rigging.figure()
    yield from in_view(bpy.ops.ed.undo_push)
    hand = np.subtract(auto_rigging.LEFT_HAND, (0.02, 0, 0))
    yield from click("HEAD", (0, 0, 1.78))
    assert _ends() == 4
    yield from click("REMOVE", hand)
    assert _ends() == 3 and "hand.L" not in bpy.data.armatures[0].bones
    yield from in_view(bpy.ops.ed.undo)
    assert _ends() == 4 and "hand.L" in bpy.data.armatures[0].bones
    yield from in_view(bpy.ops.ed.undo)
    assert not bpy.data.armatures and not bpy.context.view_layer.objects.active.parent


def _rig_a_capture(folder):
    with bpy.context.temp_override(**window.view()):
        source = auto_rigging.scanned(folder, "points")
    yield from click("ADD", (0, 0, 1.15))
    (added,) = auto_rigging.marks(source, "ADDED")
    assert _ends() == 5 and np.allclose(added, (0, -0.16, 1.15), atol=0.05)


def _steps(folder):
    stage.empty_scene()
    bpy.context.preferences.system.viewport_aa, drawn = "OFF", set()
    window.view()["area"].spaces.active.overlay.show_ortho_grid = False
    open_cage_panel().append(lambda *_: drawn.add(len(bpy.data.armatures)))
    yield from window.open_panel()
    yield from look_from_the_front((0.3, 0, 0.9), 3.5)
    yield from _rig_a_mesh()
    stage.empty_scene()
    yield from _rig_a_capture(folder)

    stage.empty_scene()
    caging.bar()
    yield from look_from_the_front((1, 0, 0), 12)
    yield from in_view(bpy.ops.ed.undo_push)
    yield from press(ops.bake_cage)
    yield from window.until(lambda: drawn >= {0, 1})
    yield from in_view(bpy.ops.ed.undo)
    assert bpy.data.objects.keys() == ["Bar"] and not bpy.data.objects["Bar"].modifiers
    yield from in_view(bpy.ops.ed.redo)
    bpy.data.objects["Bar rig"].pose.bones["11"].rotation_euler.x = 1
    assert stage.shown(bpy.data.objects["Bar"])["positions"][:, 2].max() > 2

    stage.empty_scene()
    with bpy.context.temp_override(**window.view()):
        _, surface = weighting.all_soft()
    window.view()["area"].spaces.active.overlay.show_overlays = False
    shown = yield from window.pixels()
    assert not stage.problem(surface)
    surface.hide_set(True)
    hidden = yield from window.pixels()
    assert (shown != hidden).any(axis=2).sum() > 3000


def _knee():
    return auto_rigging.joint(bpy.data.objects["raw rig"], "shin.L")


def _raw_capture_steps(folder):
    stage.empty_scene()
    bpy.context.preferences.system.viewport_aa = "OFF"
    with bpy.context.temp_override(**window.view()):
        source, truth = raw_rigging.imported(folder)
    middle = np.median(raw_rigging.in_world(source)[truth], axis=0)
    yield from window.open_panel()
    yield from look_from_the_front(middle, 3)
    yield from in_view(bpy.ops.ed.undo_push)
    yield from click(None, middle, ops.pick_subject)
    assert abs(len(source.data.vertices) / truth.sum() - 1) < 0.03
    yield from in_view(bpy.ops.ed.undo)
    assert bpy.data.objects.keys() == ["raw"]
    assert len(bpy.data.objects["raw"].data.vertices) == len(truth)

    yield from press(ops.auto_rig)
    found = _knee()
    wanted = found + Vector((0, 0, 0.08))
    yield from drag(found, wanted)
    assert (_knee() - wanted).length < 0.02
    yield from in_view(bpy.ops.ed.undo)
    assert _knee() == found
    yield from drag(found, wanted, ("ESC", "PRESS"))
    assert _knee() == found


def raw_capture(folder):
    window.drive(_raw_capture_steps(folder))


def main(folder):
    window.drive(_steps(folder))
