"""Sculpt Correction and Keep, on meshes and captures."""

import bpy
import movers
import numpy as np
import scan_stage as scans
import stage
from scan_stage import each_kind, ops


def swell(centre, radius, move):
    """Sculpts the active object. The arguments are in the world."""
    thing = bpy.context.object
    places = movers.vertices(thing)
    shares = np.cos(np.pi / 2 * (np.linalg.norm(places - centre, axis=1) / radius).clip(0, 1)) ** 2
    moved = movers.moved(thing.matrix_world.inverted(), places + np.outer(shares, move))
    thing.data.vertices.foreach_set("co", moved.astype(np.float32).ravel())
    thing.data.update()


def extreme(surface, way):
    assert not stage.problem(surface), stage.problem(surface)
    return (stage.shown(surface)["positions"] @ way).max()


def story_a_correction_is_sculpted_edited_and_removed(folder):
    source = movers.grid(2, cuts=40, count=6000, location=(3, 0, 1))
    surface, down = movers.bake(source), np.array((0, 0, -1))
    objects, meshes = len(bpy.data.objects), len(bpy.data.meshes)
    assert "Pose the model first" in stage.refusal(ops.sculpt_correction)
    stage.key(stage.controls(surface)[1], 1, rotation_euler=(0, 0, 0), location=(0, 0, 0))
    stage.key(stage.controls(surface)[1], 11, rotation_euler=(0, -1, 0), location=(0, 0, 0.5))
    bpy.context.scene.frame_set(11)
    ops.sculpt_correction()
    assert not surface.visible_get() and "Keep or Discard" in stage.refusal(ops.sculpt_correction)
    swell((2.4, 0, 1), 0.35, 0.3 * down)
    ops.keep_correction()
    listed = surface.structsurfel_motion.corrections
    assert listed.keys() == ["Correction 1"] and surface.visible_get()

    def depths(*frames):
        return [
            (bpy.context.scene.frame_set(frame), extreme(surface, down) + 1)[1] for frame in frames
        ]

    assert np.allclose(depths(1, 11), (0, 0.3), atol=0.02) and 0.08 < depths(6)[0] < 0.2
    surface = movers.reopen(folder)
    source = surface.structsurfel_bake.source
    source.structsurfel.count = 9000
    movers.bake(surface)
    assert np.allclose(depths(1, 11), (0, 0.3), atol=0.02)

    ops.sculpt_correction()
    swell((2.4, 0, 0.7), 1, down)
    ops.discard_correction()
    bpy.context.scene.frame_set(3)
    ops.edit_correction()
    swell((2.4, 0, 0.7), 0.3, 0.2 * down)
    ops.keep_correction()
    assert len(surface.structsurfel_motion.corrections) == 1
    assert np.allclose(depths(1, 11), (0, 0.5), atol=0.03)
    ops.remove_correction()
    ops.sculpt_correction()
    bpy.ops.object.delete()
    bpy.context.view_layer.update()
    assert surface.visible_get()
    bpy.data.orphans_purge(do_recursive=True)
    assert depths(11)[0] < 0.05 and not surface.structsurfel_motion.corrections
    assert (len(bpy.data.objects), len(bpy.data.meshes)) == (objects, meshes)


def story_a_correction_on_a_skin_stays_with_a_source_that_is_moved(folder):
    source, armature = movers.rigged_sheet()
    bpy.context.scene.frame_set(10)
    stage.select(source)
    ops.bake_skin()
    surface, left = stage.surface_of(source), np.array((-1, 0, 0))
    ops.sculpt_correction()
    misses = np.abs(movers.vertices(bpy.context.object) - movers.vertices(source)).max(axis=1)
    assert np.quantile(misses, 0.9) < 0.01
    swell((-0.5, 0, 1), 0.6, 0.4 * left)
    ops.keep_correction()
    assert abs(extreme(surface, left) - 0.9) < 0.03
    armature.location.x += 2
    movers.bake(surface)
    assert abs(extreme(surface, left) + 1.1) < 0.03
    bpy.context.scene.frame_set(1)
    assert abs(extreme(surface, left) + 1.5) < 0.03


def story_a_correction_for_blocks_that_are_gone_is_named(folder):
    source = movers.grid(2)
    surface = movers.bake(source)
    stage.controls(surface)[1].location.z = 0.5
    ops.sculpt_correction()
    swell((-0.5, 0, 0), 0.4, (0, 0, 0.3))
    ops.keep_correction()
    source.structsurfel.hardness = movers.grid(5).structsurfel.hardness
    movers.bake(surface)
    assert '"Correction 1" was sculpted for other blocks' in surface.structsurfel_bake.warnings


@each_kind
def story_a_capture_is_sculpted_through_a_proxy(folder, kind):
    _, surface = scans.baked(folder, kind)
    control, up = stage.controls(surface)[1], np.array((0, 0, 1))
    control.rotation_euler.z = 0.8
    ops.sculpt_correction()
    assert 100 < len(bpy.context.object.data.polygons) <= 20_000
    swell((-1, 0, 0.25), 0.45, 0.3 * up)
    ops.keep_correction()
    assert abs(extreme(surface, up) - 0.55) < 0.04
    control.rotation_euler.z = 0
    assert abs(extreme(surface, up) - 0.25) < 0.01
