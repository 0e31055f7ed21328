"""Bakes and plays the real test files, and saves what Blender then holds."""

import bpy
import numpy as np
import stage
import waves


def spot(folder):
    stage.empty_scene()
    source = stage.imported(folder / "spot_triangulated.obj", folder / "hardness.png")
    bpy.ops.structsurfel.bake()
    blocks = stage.bake_of(source).blocks
    assert len(blocks) == 8
    head = blocks["#3cb44b"]
    ears = [block.control for block in blocks if block != head and block.rest.z > 0.3]
    stage.select(*ears, head.control)
    bpy.ops.object.parent_set()
    stage.key(head.control, 1, location=(0, 0, 0), rotation_euler=(0, 0, 0))
    stage.key(head.control, 10, location=(0, 0.25, 0.35), rotation_euler=(0, 0, 0.7))
    for frame in (1, 10):
        bpy.context.scene.frame_set(frame)
        np.savez(folder / f"{frame}.npz", **stage.shown(source, space=source))


def cloth(folder):
    stage.empty_scene()
    source = stage.imported(folder / "sheet.obj", folder / "hardness.png", folder / "softness.png")
    source.rotation_euler = (0, 0, 0)
    settings = source.structsurfel
    settings.count = round(6 / waves.SPACING**2)
    bpy.ops.structsurfel.bake()
    model = stage.model_of(source)
    for block, transform in zip(
        stage.bake_of(source).blocks, waves.wave_transforms(model), strict=True
    ):
        stage.key_transform(block, 1, np.eye(4))
        stage.key_transform(block, 10, transform)
    bpy.context.scene.frame_set(10)
    model.save(folder / "cloth.ssf")
    np.save(folder / "positions.npy", stage.shown(source)["positions"])
