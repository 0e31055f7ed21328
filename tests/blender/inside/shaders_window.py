"""Draws with every program of the add-on, those for other back ends too."""

import json

import bpy
import gpu_spy
import numpy as np
import scan_stage as scans
import stage
import window
from mathutils import Euler


def _outlined(pixels):
    red, green, blue, _ = pixels.transpose(2, 0, 1)
    return (red > 220) & (green > 120) & (green < 190) & (blue < 90)


def _steps(folder):
    gpu_spy.install()
    bpy.context.preferences.system.viewport_aa = "OFF"
    space, viewport = window.view()["area"].spaces.active, stage.module("viewport")
    view = space.region_3d
    view.view_rotation, view.view_distance = Euler((0.5, 0, 0.3)).to_quaternion(), 7
    with bpy.context.temp_override(**window.view()):
        stage.empty_scene()
        rod = scans.imported(folder, "splats")
        rod.location.z = -0.5

    # The floor grid lies in front of the selected Gaussians, and adds nothing to their outline.
    with_grid = _outlined((yield from window.pixels())).sum()
    space.overlay.show_floor = space.overlay.show_axis_x = space.overlay.show_axis_y = False
    without = _outlined((yield from window.pixels())).sum()
    assert without > 500 and abs(with_grid - without) < 20, (with_grid, without)

    # A wall cuts through the Gaussians and a sheet of discs.
    with bpy.context.temp_override(**window.view()):
        source = stage.sheet(count=1500)
        source.location.y = 1.5
        bpy.ops.structsurfel.bake()
        bpy.ops.mesh.primitive_plane_add(size=9, rotation=(0, 1, 0))
        stage.select(stage.surface_of(source))
    bpy.context.scene.structsurfel_detail.use = False
    usual = yield from window.pixels()
    assert (usual[..., 3] > 200).sum() > 10_000

    stage.module("viewport.shaders").can_write_depth = lambda: False
    viewport._state.painter = None
    assert (np.abs((yield from window.pixels()) - usual) > 2).any(axis=2).sum() < 20

    gaussians = stage.module("viewport.gaussians")
    gaussians._can_read_depths = lambda: False
    gaussians._scene_depths = lambda real=gaussians._scene_depths: _zeroed(real())
    viewport._state.gaussian_painter = None
    assert (np.abs((yield from window.pixels()) - usual) > 40).any(axis=2).sum() < 200

    with bpy.context.temp_override(**window.view()):
        bpy.ops.structsurfel.start_painting()
    yield from window.pixels()
    assert not any(stage.module("base.problems").current.values())
    assert gpu_spy.drawn == set(range(len(gpu_spy.programs)))
    assert not gpu_spy.unbound, gpu_spy.unbound
    (folder / "programs.json").write_text(json.dumps(gpu_spy.programs))


def _zeroed(buffer):
    np.asarray(buffer)[...] = 0
    return buffer


def draw_with_all(folder):
    window.drive(_steps(folder))
