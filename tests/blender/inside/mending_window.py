"""Mends a pose with simulated mouse and keys, in a real window."""

import bpy
import mending
import numpy as np
import scan_stage as scans
import stage
import window
from mending import ON_SHARD
from painting_window import do, seen
from scan_stage import ops
from scan_window import drag, on_screen, source, use_tool


def shows_shard():
    yield from window.until(lambda: not stage.module("ui.jobs").running)
    return seen((yield from window.pixels()), *ON_SHARD)[3] > 200


def undo():
    yield from window.press("Z", ctrl=True, **on_screen(0, 0))


def mend(folder, kind):
    with bpy.context.temp_override(window=window.view()["window"]):
        stage.empty_scene()
        mending.with_shard(folder, kind)
    wrong, plain = scans.painted(source()), (yield from window.pixels())
    yield from do(ops.paint_pose, "INVOKE_DEFAULT", True)
    tinted = seen((yield from window.pixels()), *ON_SHARD)
    assert tinted[1] > seen(plain, *ON_SHARD)[1] + 30

    yield from use_tool("flood")
    yield from drag((-0.5, 0), shift=True)
    assert source().structsurfel_paint.active_block == 0
    yield from drag(ON_SHARD, end="ESC")
    assert (yield from shows_shard()) and (scans.painted(source()) == wrong).all()
    yield from drag(ON_SHARD)
    assert not (yield from shows_shard())
    assert stage.module("paint.toolbar").current(bpy.context) == "structsurfel.flood"
    yield from undo()
    assert (yield from shows_shard()) and (scans.painted(source()) == wrong).all()

    yield from use_tool("box")
    yield from do(ops.paint_delete, "INVOKE_DEFAULT", True)
    box = (-1.9, 0.4), (-0.5, 1.3)
    yield from drag(*box)
    assert not (yield from shows_shard()) and not mending.is_shard(source()).any()
    yield from undo()
    assert (yield from shows_shard()) and (scans.painted(source()) == wrong).all()
    yield from interrupt(box, wrong)
    yield from do(ops.finish_painting, "INVOKE_DEFAULT", True)
    assert np.allclose(
        seen((yield from window.pixels()), *ON_SHARD), seen(plain, *ON_SHARD), atol=3
    )


def interrupt(box, wrong):
    """Esc and Ctrl-Z, during a bake that does not end."""
    bakers = stage.module("capture_paint.posed").bakers
    bakers.insert(0, lambda *_: (("Waiting", 0) for _ in iter(int, 1)))
    for is_escaped in (True, False):
        yield from drag(*box)
        assert stage.module("ui.jobs").running
        assert seen((yield from window.pixels()), *ON_SHARD)[0] < 100
        yield from drag((1, 0), (2, 2))
        assert len(source().data.vertices) > len(wrong) * 0.85
        if is_escaped:
            yield from window.press("ESC", **on_screen(0, 0))
            assert not mending.is_shard(source()).any()
        yield from undo()
        assert (yield from shows_shard()) and (scans.painted(source()) == wrong).all()
        assert source().structsurfel_paint.active_block == stage.module("paint.state").DELETE
    del bakers[0]


def steps(folder):
    space = window.view()["area"].spaces.active
    space.overlay.show_overlays = space.show_gizmo = False
    bpy.context.preferences.system.viewport_aa = "OFF"
    view = space.region_3d
    view.view_rotation, view.view_location, view.view_distance = (1, 0, 0, 0), (1, 0, 0), 8
    view.view_perspective = "ORTHO"
    yield from window.open_panel()
    for kind in scans.KINDS:
        yield from mend(folder, kind)


def main(folder):
    window.drive(steps(folder))
