"""Sculpts a correction with the mouse in a real window, and makes a proxy there."""

import bpy
import movers
import numpy as np
import stage
import window
from mathutils import Quaternion


def _press(operator):
    with bpy.context.temp_override(**window.view()):
        assert operator("INVOKE_DEFAULT", True) == {"RUNNING_MODAL"}
    yield from window.until(lambda: not stage.module("ui.jobs").running)
    yield from window.pixels()


def _height(thing):
    return round(max(abs(vertex.co.z) for vertex in thing.data.vertices), 4)


def _steps():
    with bpy.context.temp_override(**window.view()):
        stage.empty_scene()
        source = movers.grid(2, cuts=40, count=6000)
        surface = movers.bake(source)
    view, drawn = window.view(), []
    bpy.types.STRUCTSURFEL_PT_corrections.append(lambda *_: drawn.append(True))
    looking = view["area"].spaces.active.region_3d
    looking.view_rotation, looking.view_distance, looking.view_location = Quaternion(), 3, (0, 0, 0)
    stage.controls(surface)[1].location.x = 0.3
    yield from window.open_panel()
    yield from window.until(lambda: drawn)

    yield from _press(bpy.ops.structsurfel.sculpt_correction)
    sculpted, region = surface.structsurfel_motion.sculpted, view["region"]
    assert sculpted.mode == "SCULPT"
    x, y = region.x + region.width // 3, region.y + region.height // 2
    view["window"].event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    yield from window.pixels()
    view["window"].event_simulate("LEFTMOUSE", "PRESS", x=x, y=y)
    for step in range(1, 7):
        view["window"].event_simulate("MOUSEMOVE", "NOTHING", x=x + 64 * (step % 2), y=y)
        yield from window.pixels()
    view["window"].event_simulate("LEFTMOUSE", "RELEASE", x=x, y=y)
    yield from window.pixels()
    height = _height(sculpted)
    assert height > 0.02
    yield from _press(bpy.ops.structsurfel.keep_correction)
    assert abs(np.abs(stage.shown(surface)["positions"][:, 2]).max() - height) < 0.01

    # Undo goes back through the stroke, and redo keeps it again.
    name = surface.name
    for is_redo, sculpted_height in ((0, height), (0, height), (0, 0), (1, height), (1, height)):
        yield from window.press("Z", ctrl=True, shift=bool(is_redo), x=x, y=y)
        yield from window.pixels()
        motion = bpy.data.objects[name].structsurfel_motion
        assert not motion.corrections and _height(motion.sculpted) == sculpted_height
    yield from window.press("Z", ctrl=True, shift=True, x=x, y=y)
    yield from window.until(lambda: bpy.data.objects[name].structsurfel_motion.corrections)
    surface = bpy.data.objects[name]
    stage.select(surface)
    yield from _press(bpy.ops.structsurfel.make_proxy)
    bpy.context.view_layer.objects.active.location.z += 1
    yield from window.until(lambda: stage.shown(surface)["positions"][:, 2].min() > 0.9)


def sculpt(folder):
    window.drive(_steps())
