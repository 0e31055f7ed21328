"""Drops, paints, bakes and exports a capture with simulated mouse and keys, in a real window."""

import bpy
import numpy as np
import scan_stage as scans
import stage
import window
from painting_window import do, in_view, seen
from scan_stage import ops

import structsurfel as ss


def source():
    return bpy.data.objects["rod"]


def on_screen(x, y):
    region = window.view()["region"]
    return dict(zip("xy", (in_view(x, y) + (region.x, region.y)).tolist(), strict=True))


def drag(*places, end="LEFTMOUSE", **keys):
    send = window.view()["window"].event_simulate
    send("MOUSEMOVE", "NOTHING", **on_screen(*places[0]))
    yield
    send("LEFTMOUSE", "PRESS", **on_screen(*places[0]), **keys)
    for place in places[1:]:
        send("MOUSEMOVE", "NOTHING", **on_screen(*place), **keys)
    yield from window.pixels()
    if end != "LEFTMOUSE":
        yield from window.press(end, **on_screen(*places[-1]))
    send("LEFTMOUSE", "RELEASE", **on_screen(*places[-1]))
    yield from window.pixels()


def use_tool(name):
    yield from do(lambda: bpy.ops.wm.tool_set_by_id(name=f"structsurfel.{name}"))


def assert_painted(row, surely, at_most):
    is_painted = scans.painted(source()) == row
    assert surely.any() and is_painted[surely].all() and not is_painted[~at_most].any()


def drop(folder):
    ss.export(scans.rod("splats"), folder / "rod.spz")
    files = {"directory": str(folder), "files": [{"name": "rod.spz"}]}
    window.view()["window"].event_simulate("MOUSEMOVE", "NOTHING", **on_screen(0, 0))
    yield
    yield from do(lambda: bpy.ops.wm.drop_import_file("INVOKE_DEFAULT", True, **files))
    assert "rod" not in bpy.data.objects  # It asks for the up axis first.
    yield from window.press("RET", **on_screen(0, 0))
    yield from window.until(lambda: "rod" in bpy.data.objects, 20)


def paint():
    x, y, z = scans.in_world(source()).T
    plain = yield from window.pixels()
    yield from do(ops.start_painting, "INVOKE_DEFAULT", True)
    radius = 0.3 * (in_view(1, 0) - in_view(0, 0))[0]
    bpy.context.window_manager.structsurfel_brush_radius = round(radius)
    source().structsurfel_paint.paint_through = False
    yield from drag((-1, -0.6), (-1, 0), (-1, 0.6))
    assert_painted(0, (abs(x + 1) < 0.25) & (z > 0), (abs(x + 1) < 0.35) & (z > -0.15))

    source().structsurfel_paint.paint_through = True
    yield from use_tool("box")
    yield from drag((-2.2, -0.6), (0, 0.6))
    assert_painted(0, x < -0.05, x < 0.05)
    yield from do(ops.add_block, "INVOKE_DEFAULT", True)
    yield from use_tool("lasso")
    loop = (0.5, -1), (2.2, -1), (2.2, 1), (1.5, 1)
    yield from drag(*loop, end="ESC")
    yield from drag((1, 0))
    assert not (scans.painted(source()) == 1).any()
    yield from drag(*loop)
    assert_painted(1, x > 1.05 + y / 2, x > 0.95 + y / 2)
    red, green, blue, _ = seen((yield from window.pixels()), 1.6, -0.1)
    assert green > red and green > blue

    before = scans.painted(source())
    yield from drag(*loop, ctrl=True)
    assert not (scans.painted(source()) == 1).any()
    picture = yield from window.pixels()
    assert np.allclose(seen(picture, 1.6, -0.1), seen(plain, 1.6, -0.1), atol=3)
    yield from do(bpy.ops.ed.undo)
    assert (scans.painted(source()) == before).all()
    assert seen((yield from window.pixels()), 1.6, -0.1)[1] == green

    yield from do(ops.fill_rest, "INVOKE_DEFAULT", True)
    source().structsurfel_paint.gap, source().structsurfel_paint.show_gaps = 0.8, True
    yield from window.pixels()
    yield from window.until(lambda: stage.module("capture_paint.display").of(source()).gaps, 20)
    picture = yield from window.pixels()
    assert seen(picture, 0.2, -0.1)[:3].min() > 150
    assert np.allclose(seen(picture, 0.7, -0.1), seen(picture, 1.6, -0.1), atol=20)


def show_a_bone_in_front():
    active, overlay = bpy.context.active_object, window.view()["area"].spaces.active.overlay
    yield from do(lambda: bpy.ops.object.armature_add(location=(1.5, 1, -1), enter_editmode=True))
    overlay.show_overlays, overlay.show_floor, overlay.show_ortho_grid = True, False, False
    plain = yield from window.pixels()
    bpy.context.active_object.show_in_front = True
    picture = yield from window.pixels()
    column, row = in_view(1.5, 1)
    near = slice(-row - 4, -row + 3), slice(column - 3, column + 4)
    assert np.abs(picture[near] - plain[near]).max() > 60
    overlay.show_overlays = False
    yield from do(bpy.ops.object.editmode_toggle)
    stage.select(active)


def steps(folder):
    stage.empty_scene()
    space = window.view()["area"].spaces.active
    # Software OpenGL is slow.
    space.overlay.show_overlays = space.show_gizmo = False
    bpy.context.preferences.system.viewport_aa = "OFF"
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    view = space.region_3d
    view.view_rotation, view.view_location, view.view_distance = (1, 0, 0, 0), (1.5, 0, 0), 8
    view.view_perspective = "ORTHO"
    yield from window.open_panel()
    yield from drop(folder)
    yield from paint()

    yield from do(ops.bake, "INVOKE_DEFAULT", True)
    yield from window.until(lambda: not stage.module("ui.jobs").running)
    assert not stage.module("paint.toolbar").is_painting(bpy.context)
    stage.controls(source())[1].location.y = 1
    picture = yield from window.pixels()
    assert seen(picture, 1.6, 0)[3] < 10 and seen(picture, 1.6, 1)[3] > 240

    yield from show_a_bone_in_front()

    # Blender crashes if a file browser is confirmed before it has listed its folder.
    main, browsers = window.view()["window"], []
    bpy.types.SpaceFileBrowser.draw_handler_add(
        lambda: browsers.append(bpy.context.area), (), "WINDOW", "POST_PIXEL"
    )
    with bpy.context.temp_override(**window.view()):
        ops.export("INVOKE_DEFAULT", filepath=str(folder / "posed.ply"))
    yield from window.until(lambda: browsers, 20)
    with bpy.context.temp_override(window=main, area=browsers[0]):
        browsers[0].spaces.active.params.filename = "posed.splat"
        bpy.ops.file.execute()
    yield from window.until((folder / "posed.splat").exists, 20)
    assert abs(ss.load_splats(folder / "posed.splat").positions[:, 2].max() - 1.25) < 0.02


def main(folder):
    window.drive(steps(folder))
