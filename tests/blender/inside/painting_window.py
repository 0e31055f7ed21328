"""Paints and places feature points with simulated mouse and keys, in a real window."""

import bpy
import numpy as np
import stage
import window
from bpy_extras.view3d_utils import location_3d_to_region_2d
from painting import grid, names_in, pixels


def do(operator, *arguments):
    with bpy.context.temp_override(**window.view()):
        operator(*arguments)
    yield from window.pixels()


def in_view(x, y):
    region = window.view()["region"]
    return np.rint(location_3d_to_region_2d(region, region.data, (x, y, 0))).astype(int)


def click(x, y):
    region = window.view()["region"]
    where = dict(zip("xy", (in_view(x, y) + (region.x, region.y)).tolist(), strict=True))
    window.view()["window"].event_simulate("MOUSEMOVE", "NOTHING", **where)
    yield from window.press("LEFTMOUSE", **where)
    yield


def seen(picture, x, y):
    column, row = in_view(x, y)
    return picture[-1 - row, column]


def source():
    return bpy.data.objects["Grid"]


def steps():
    ops, canvas = bpy.ops.structsurfel, stage.module("paint.canvases").of
    stage.empty_scene()
    grid()
    space = window.view()["area"].spaces.active
    # Software OpenGL is slow.
    space.overlay.show_floor = space.show_gizmo = False
    bpy.context.preferences.system.viewport_aa = "OFF"
    view = space.region_3d
    view.view_rotation, view.view_location, view.view_distance = (1, 0, 0, 0), (0, 0, 0), 5
    yield from do(ops.start_painting, "INVOKE_DEFAULT", True)
    fingerprint = canvas(source()).fingerprint()
    yield from click(-0.5, 0.5)
    assert names_in(source().structsurfel.hardness) == {"#e6194b"}
    assert canvas(source()).is_newer(fingerprint)
    picture = yield from window.pixels()
    red, green, blue, _ = seen(picture, -0.5, 0.5)
    assert red > 2 * green and red > 2 * blue
    assert seen(picture, 0.5, 0.5)[:3].min() > 150
    yield from do(ops.add_block, "INVOKE_DEFAULT", True)
    yield from do(bpy.ops.ed.undo)
    assert names_in(source().structsurfel.hardness) == {"#e6194b"}
    yield from do(bpy.ops.ed.undo)
    assert not canvas(source()).is_newer(fingerprint)
    source().structsurfel.hardness.update_tag()
    bpy.context.view_layer.update()
    assert not canvas(source()).is_newer(fingerprint)

    # Blender builds a stroke's undo from the stroke before it, which knows nothing of the removal.
    yield from click(-0.5, 0.5)
    assert canvas(source()).is_newer(fingerprint)
    yield from do(ops.remove_block, "INVOKE_DEFAULT", True)
    yield from do(ops.add_block, "INVOKE_DEFAULT", True)
    yield from click(0.5, -0.5)
    assert pixels(source().structsurfel.hardness).min() < 255
    yield from do(bpy.ops.ed.undo)
    assert pixels(source().structsurfel.hardness).min() == 255

    if "save_auto_save" in dir(bpy.ops.wm):
        yield from click(-0.5, 0.5)
        yield from do(bpy.ops.wm.save_auto_save)
        yield from window.until(lambda: source().structsurfel.hardness.packed_file, 20)
        yield from do(ops.add_block, "INVOKE_DEFAULT", True)
        yield from click(0.5, -0.5)
        yield from do(ops.finish_painting, "INVOKE_DEFAULT", True)
        yield from do(bpy.ops.ed.undo)
        assert len(names_in(source().structsurfel.hardness)) == 2

    yield from do(ops.place_feature_points, "INVOKE_DEFAULT", True)
    for step in (
        *((0, 0), "X", (-0.5, 0.5), (0.5, 0.5), (0.5, 0.5), (0.8, 0.5), "Z", "R"),
        *((-0.5, 0), (0.5, 0), "S", (0.5, -0.5), "G", (0, -0.8), "RET"),
    ):
        yield from window.press(step) if isinstance(step, str) else click(*step)
    wanted = {
        (0, 0, 0): (-0.5, 0.5, 0),
        (1, 0, 0): (0.5, 0.5, 0),
        (0, 1, 0): (-0.5, 0, 0),
        (1, 1, 0): (0.5, 0, 0),
        (1, 2, 0): (0.5, -0.5, 0),
        (0, 0, 1): (0, -0.8, 0),
    }
    overlay = stage.module("paint.overlay")
    yield from window.until(lambda: (cage := overlay.cage_of(source())[0]) and cage.points, 20)
    found = overlay.cage_of(source())[0].points
    assert found.keys() == wanted.keys()
    assert all(np.allclose(found[place], wanted[place], atol=0.02) for place in wanted)
    picture = yield from window.pixels()
    column, row = in_view(0, 0.5)
    edge = picture[-4 - row : 2 - row, column]
    assert (edge[:, 0] - edge[:, 2]).max() > 60


def main(_):
    window.drive(steps())
