"""A .blend with each kind of bake, as users stored it. `write` makes the present version's."""

import bpy
import caging
import numpy as np
import stage
import weighting

FRAME = 7


def _posed():
    bpy.context.scene.frame_set(FRAME)
    return {
        name: stage.shown(bpy.data.objects[name])["positions"] for name in ("Plane", "Arm", "Bar")
    }


def write(folder):
    sheet = stage.sheet(count=200)
    bpy.ops.structsurfel.bake()
    stage.key(stage.controls(sheet)[1], 1, location=(0, 0, 0))
    stage.key(stage.controls(sheet)[1], 11, location=(0, 0, 1))
    arm, _ = weighting.arm(sides=6, rings=8)
    arm.structsurfel.count = 200
    weighting.bake(arm)
    bar = caging.bar()
    bar.structsurfel.count = 200
    bone = caging.bake(bar)[1].pose.bones["11"]
    stage.key(bone, 1, rotation_euler=(0, 0, 0))
    stage.key(bone, 11, rotation_euler=(1, 0, 0.5))
    np.savez_compressed(folder / "posed.npz", **_posed())
    bpy.context.scene.frame_set(1)
    # So that the file names no folder.
    bpy.context.scene.render.filepath = "//"
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "bakes.blend"), compress=True)


def reopen(folder):
    bpy.ops.wm.open_mainfile(filepath=str(folder / "bakes.blend"))
    expected = np.load(folder / "posed.npz")
    for name, found in _posed().items():
        apart = np.linalg.norm(expected[name][:, None] - found, axis=2)
        assert max(apart.min(axis=0).max(), apart.min(axis=1).max()) < 1e-3, name
        assert not stage.problem(bpy.data.objects[name])
    stage.select(stage.surface_of(bpy.data.objects["Plane"]))
    assert bpy.ops.structsurfel.bake() == {"FINISHED"}
    bpy.context.scene.frame_set(11)
    assert abs(stage.soft_height(bpy.data.objects["Plane"]) - 1) < 0.15
