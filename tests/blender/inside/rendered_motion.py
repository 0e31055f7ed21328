"""A Cycles render of each driver gets the pose that scrubbing does."""

import bpy
import movers
import numpy as np
import stage

FRAME, PIXELS, WIDTH = 12, 48, 8


def _check_render(folder, surface, tolerance=0):
    scene = bpy.context.scene
    scene.frame_set(1)
    still = stage.shown(surface)["positions"]
    scrubbed, points = movers.at(surface, FRAME), stage.shown(surface)["positions"]
    count = np.count_nonzero(stage.model_of(surface).surfels.block < 0)
    assert np.abs(points[:count] - still[:count]).max() > 0.3
    middle = points.mean(axis=0)
    bpy.ops.object.camera_add(location=middle + (10, -10, 3))
    scene.camera = camera = bpy.context.object
    camera.rotation_euler, camera.data.type, camera.data.ortho_scale = (
        (1.35, 0, 0.8),
        "ORTHO",
        WIDTH,
    )
    scene.frame_set(1)
    scene.frame_start = scene.frame_end = FRAME
    scene.render.engine, scene.render.filepath = "CYCLES", str(folder / "#")
    scene.render.resolution_x = scene.render.resolution_y = PIXELS
    scene.render.film_transparent, scene.cycles.samples, scene.cycles.use_denoising = (
        True,
        64,
        False,
    )

    rendered = []

    def note(*_):
        rendered.append(stage.values(surface.data, "position", "vector", 3))

    bpy.app.handlers.render_post.append(note)
    bpy.ops.render.render(animation=True)
    bpy.app.handlers.render_post.remove(note)
    assert np.abs(rendered[0] - scrubbed[:, :3, 3]).max() <= tolerance

    picture = bpy.data.images.load(str(folder / f"{FRAME}.png"))
    alpha = np.reshape(picture.pixels[:], (PIXELS, PIXELS, 4))[..., 3]
    seen = movers.moved(camera.matrix_world.inverted(), points)[:, :2]
    columns, rows = ((seen / WIDTH + 0.5) * PIXELS).astype(int).T
    wanted = np.zeros((PIXELS, PIXELS), bool)
    wanted[rows, columns] = True
    assert (alpha[rows, columns] > 0).mean() > 0.97 and wanted[alpha > 0.7].all()


def _check_both_modes(folder, surface, tolerance=0):
    for surface.structsurfel_motion.follow in ("EXACT", "BLOCKS"):
        _check_render(folder, surface, tolerance)


def story_controls(folder):
    surface = movers.bake(movers.grid(2))
    stage.key(stage.controls(surface)[1], FRAME, location=(0.5, 0, 1))
    stage.key(stage.controls(surface)[1], 1, location=(0, 0, 0))
    _check_render(folder, surface)


def story_a_hidden_armature(folder):
    source, armature = movers.rigged_sheet()
    surface = movers.bake(source)
    stage.key(armature, 1, location=(0, 1, 1))
    stage.key(armature, FRAME, location=(0, 1, 2))
    armature.hide_render = True
    _check_render(folder, surface)


def story_a_mesh_with_finer_subdivision_in_renders(folder):
    source = movers.grid(cuts=2)
    movers.add_bend(source)
    smoothing = source.modifiers.new("Subdivision", "SUBSURF")
    smoothing.levels, smoothing.render_levels = 1, 3
    _check_both_modes(folder, movers.bake(source), 1e-5)


def story_a_baked_cloth(folder):
    source = movers.cloth()
    surface, cache = movers.bake(source), source.modifiers[0].point_cache
    cache.frame_end = FRAME
    with bpy.context.temp_override(point_cache=cache, object=source):
        bpy.ops.ptcache.bake(bake=True)
    _check_both_modes(folder, surface)


def story_a_carried_flag(folder):
    surface, *_ = movers.carried_flag()
    _check_render(folder, surface)
