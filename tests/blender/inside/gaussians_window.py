"""Gaussians in a real window, judged by the viewport's pixels."""

import bpy
import gaussian_stage
import gaussians
import numpy as np
import stage
import window

import structsurfel as ss


def _camera(view, size):
    """The view's own. An orthographic one is a long lens from afar."""
    to_world = np.array(view.view_matrix.inverted(), float)
    slope = min(size) / size[1] / view.window_matrix[1][1]
    back = 0 if view.is_perspective else 1000
    eye = to_world[:3, 3] + back * to_world[:3, 2]
    fov = 2 * np.degrees(np.arctan(slope / (back or 1)))
    return ss.Camera(eye, eye - to_world[:3, 2], to_world[:3, 1], fov)


def _assert_shows(subject, view):
    pixels = yield from window.pixels()
    size = pixels.shape[1::-1]
    expected = ss.render(subject, camera=_camera(view, size), size=size).astype(int)
    dense = expected[..., 3] > 252
    assert dense.sum() > 5000
    assert np.abs(pixels - expected)[..., 3].mean() < 0.3
    assert np.abs(pixels - expected)[dense].mean() < 1
    # The points by which Blender selects a model each hide a pixel of the layers behind them.
    specks = (np.abs(pixels - expected)[dense] >= 12).any(axis=1).sum()
    assert specks <= (10 if isinstance(subject, ss.Frame) else 0), specks
    return pixels


def _steps():
    with bpy.context.temp_override(**window.view()):
        stage.empty_scene()
        surface = gaussians.folded()
    space = window.view()["area"].spaces.active
    view, space.overlay.show_overlays, space.show_gizmo = space.region_3d, False, False
    view.view_distance = 9
    for view.view_perspective in ("ORTHO", "PERSP"):
        whole = yield from _assert_shows(gaussian_stage.frame_of(surface), view)

    # A wall across the sheet hides what is behind it, and nothing in front.
    with bpy.context.temp_override(**window.view()):
        bpy.ops.mesh.primitive_plane_add(size=50, rotation=(np.pi / 2, 0, 0))
    wall = bpy.data.objects["Plane"]
    share = (yield from window.pixels())[..., 3].sum() / whole[..., 3].sum()
    assert 0.45 < share < 0.75, share
    bpy.data.objects.remove(wall)

    # While a large model plays, its soft mesh is left empty, and the view poses it.
    stage.module("playback.posing")._DRAFTED_SURFELS = 1
    soft, right = stage.bake_of(surface).soft.data, stage.controls(surface)[1]
    with bpy.context.temp_override(**window.view()):
        bpy.ops.screen.animation_play()
        right.location.x = 1
    yield from _assert_shows(gaussian_stage.frame_of(surface), view)
    assert not soft.vertices
    with bpy.context.temp_override(**window.view()):
        bpy.ops.screen.animation_cancel()
    yield from window.until(lambda: soft.vertices)
    assert not stage.problem(surface)

    viewport, surfels = stage.module("viewport"), gaussians.splats()._surfels()
    surface.hide_set(True)
    capture, source = viewport.Capture(surfels), stage.bake_of(surface).source
    source.hide_viewport = False
    viewport.providers.append(lambda _: [(source, capture)])
    plain = yield from _assert_shows(surfels, view)
    capture.tint(np.where(surfels.positions[:, 0] < -0.3, 255 << 8, 0).astype(np.int32))
    greener = ((yield from window.pixels()) - plain)[plain[..., 3] > 250, 1] > 20
    assert 0.25 < greener.mean() < 0.5

    specks = gaussians.splats(side=200, size=0.2, antialiased=True)._surfels()
    capture = viewport.Capture(specks)
    pixels = yield from window.pixels()
    size = pixels.shape[1::-1]
    expected = ss.render(specks, camera=_camera(view, size), size=size).astype(int)
    assert 20 < np.median(expected[expected[..., 3] > 0, 3]) < 128
    assert np.abs(pixels - expected)[..., 3].mean() < 0.3


def look(_):
    window.drive(_steps())
