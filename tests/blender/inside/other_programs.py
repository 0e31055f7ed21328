"""Files that other programs saved: captures through our importer, and meshes through Blender's."""

import json

import bpy
import numpy as np
import stage

ops = bpy.ops.structsurfel


def captures(folder):
    """Imports each file of names.json, and saves its points as the add-on then holds them."""
    for number, name in enumerate(json.loads((folder / "names.json").read_text())):
        assert ops.import_capture(filepath=str(folder / name)) == {"FINISHED"}, name
        capture = stage.module("sources.captures").read(bpy.context.view_layer.objects.active)
        colors = () if capture.colors is None else capture.colors
        np.savez(folder / f"{number}.npz", positions=capture.positions, colors=colors)


def story_fbx_and_usd_meshes_come_in_through_blender(folder):
    ways = {"a.fbx": (bpy.ops.export_scene.fbx, bpy.ops.import_scene.fbx)}
    if bpy.app.build_options.usd:
        ways["a.usdc"] = bpy.ops.wm.usd_export, bpy.ops.wm.usd_import
    for name, (write, read) in ways.items():
        stage.empty_scene()
        hardness = stage.sheet().structsurfel.hardness
        hardness.use_fake_user = True
        write(filepath=str(folder / name))
        stage.empty_scene()
        try:
            ops.import_capture(filepath=str(folder / name))
        except RuntimeError as error:
            assert "File > Import" in str(error)
        else:
            raise AssertionError(f"{name} was taken for a capture")
        read(filepath=str(folder / name))
        (source,) = (each for each in bpy.context.scene.objects if each.type == "MESH")
        stage.select(source)
        source.structsurfel.hardness, source.structsurfel.count = hardness, 3000
        assert ops.bake() == {"FINISHED"}
        assert len(stage.model_of(source).blocks) == 2
        size = np.ptp(stage.shown(source)["positions"], axis=0)
        assert np.allclose(size, (2, 2, 0), atol=0.05), size


def label_images(folder):
    for name in ("8.png", "16.png"):
        stage.empty_scene()
        source = stage.sheet()
        source.structsurfel.hardness = bpy.data.images.load(str(folder / name))
        assert ops.bake() == {"FINISHED"}
        assert len(stage.bake_of(source).blocks) == 4, name
