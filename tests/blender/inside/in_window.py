"""The add-on in a real window, driven by simulated keys and judged by the viewport's pixels."""

import bpy
import numpy as np
import pictures
import stage
import window
from mathutils import Quaternion

_AROUND = ((0, 4), (0, -4), (4, 0), (-4, 0))


def _count(pixels, color, tolerance=45):
    """Of the pixels with this hue, however they are lit."""
    scaled = pixels[..., :3] * 255 / pixels[..., :3].max(axis=2, keepdims=True).clip(90)
    return int((np.abs(scaled - color).max(axis=2) < tolerance).sum())


def _press_bake():
    with bpy.context.temp_override(**window.view()):
        assert bpy.ops.structsurfel.bake("INVOKE_DEFAULT", True) == {"RUNNING_MODAL"}


def _levels_of_detail(source, space):
    settings, views = bpy.context.scene.structsurfel_detail, stage.module("viewport.detail")._views
    stage.bake_of(source).color_by, stage.controls(source)[1].location.x = "COLOR", 1
    space.region_3d.view_rotation = Quaternion((0, 1, 0), -1.1)
    space.region_3d.view_distance, settings.use = 9, False
    full = yield from window.pixels()
    inside = np.minimum.reduce([np.roll(full[..., 3], s, (0, 1)) for s in _AROUND]) == 255
    total, drawn = len(stage.model_of(source).surfels), []
    assert inside.sum() > 2000
    # Both levels, each in its part of the sheet, and then the coarse one alone.
    spanned = (
        2 * stage.model_of(source).spacing * space.region_3d.window_matrix[1][1] * len(full) / 2
    )
    for settings.tolerance, settings.budget in ((1.1 * spanned / 9, 0), (1, total - 1)):
        settings.use = True
        pixels = yield from window.pixels()
        assert pixels[inside, 3].min() == 255
        assert 0 < np.abs(pixels - full)[inside].mean() < 4
        drawn += [view.detail.drawn for view in views.values()]
    assert drawn[1] < total / 2 < drawn[0] != total
    settings.budget = 0


def _steps(folder):
    jobs, region = stage.module("ui.jobs").running, window.view()["region"]
    middle = {"x": region.x + region.width // 3, "y": region.y + region.height // 2}
    with bpy.context.temp_override(**window.view()):
        stage.empty_scene()
        source = stage.sheet(count=1500)
        bpy.ops.ed.undo_push(message="Paint")
    space = window.view()["area"].spaces.active
    space.region_3d.view_rotation, space.region_3d.view_distance = Quaternion(), 7
    yield from window.open_panel()
    _press_bake()
    yield from window.until(lambda: not jobs)
    name = source.name
    for keys, count in (({}, 0), ({"shift": True}, 1)):
        yield from window.press("Z", ctrl=True, **keys, **middle)
        assert len(stage.module("surfaces.baked").all_surfaces()) == count
    source = bpy.data.objects[name]
    token = stage.bake_of(source).stored["token"]

    source.structsurfel.count = 3_000_000
    _press_bake()
    assert "is running" in stage.refusal(bpy.ops.structsurfel.bake)
    yield from window.until(lambda: jobs[0].fraction > 0)
    yield from window.press("RIGHT_ARROW", **middle)
    yield from window.until(lambda: bpy.context.scene.frame_current == 2)
    assert jobs
    yield from window.press("ESC", **middle)
    yield from window.until(lambda: not jobs)
    assert stage.bake_of(source).stored["token"] == token

    space.overlay.show_overlays = False
    rest = yield from window.pixels()
    uploads = stage.module("viewport.uploads")._uploads
    uploaded = uploads[token, "hard", 0][1]
    stage.select(stage.controls(source)[1])
    yield from window.press("G", **middle)
    yield from window.press("X", **middle)
    yield from window.press("ONE", unicode="1", **middle)
    pulled = yield from window.pixels()
    assert window.view()["window"].modal_operators
    yield from window.press("RET", **middle)
    assert uploads[token, "hard", 0][1] is uploaded

    for pixels, length in ((rest, 2), (pulled, 3)):
        red, _, blue, _ = pixels.transpose(2, 0, 1)
        # Blender 4 draws the axis of the move as a thin red line.
        colored = np.abs(red - blue) > 60
        rows, columns = (np.flatnonzero(colored.sum(axis=axis) > 10) for axis in (1, 0))
        assert abs(np.ptp(columns) / np.ptp(rows) - length / 2) < 0.08
        strip = np.s_[rows.min() + 10 : rows.max() - 10, columns.min() + 10 : columns.max() - 10]
        assert (red + blue)[strip].min() > 150
        assert np.median(red[strip][:, 0]) > 120 > np.median(red[strip][:, -1])
        # Discs that were not blended would change colour in steps.
        assert np.abs(np.diff(red[strip], axis=1)).max() < 45

    stage.bake_of(source).color_by = "BLOCK"
    pixels = yield from window.pixels()
    for block in stage.bake_of(source).blocks:
        assert _count(pixels, np.multiply(block.color, 255 / max(block.color))) > 1000
    stage.bake_of(source).color_by = "GENERATED"
    orange = (255, 149, 39)
    assert _count((yield from window.pixels()), orange) > 1000
    stage.controls(source)[1].location.x = 0
    assert _count((yield from window.pixels()), orange) == 0
    assert not stage.problem(source)

    yield from _levels_of_detail(source, space)

    for frame in (1, 3):
        stage.key(stage.controls(source)[1], frame, location=(frame / 2 - 0.5, 0, 0))
    with bpy.context.temp_override(**window.view()):
        scene = pictures.from_above()
    scene.frame_end, scene.render.filepath = 3, str(folder / "frame-#")
    bpy.context.preferences.view.render_display_type = "NONE"
    yield from window.press("F12", ctrl=True, **middle)
    yield from window.until((folder / "frame-3.png").exists)
    yield from window.until(lambda: not bpy.app.is_job_running("RENDER"))
    yield from window.pixels()
    assert abs(stage.shown(source)["positions"][:, 0].max() - 1.5) < 0.05


def bake_drag_look_and_render(folder):
    window.drive(_steps(folder))
