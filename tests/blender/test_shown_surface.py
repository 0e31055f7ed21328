"""A bake in Blender shows what a bake of the same file in Python does."""

import shutil

import numpy as np
import pytest

import structsurfel as ss


@pytest.mark.parametrize(
    "name",
    [
        *("gltf/leaf_mask.glb", "gltf/clear_shell.glb", "gltf/outline_hull.glb"),
        *("gltf/emissive_only.glb", "obj/cutout/card.obj"),
    ],
)
def test_imported_materials_show_the_same(blender, data, tmp_path, name):
    path = data / "as_saved" / name
    shutil.copytree(path.parent, tmp_path / "files")
    blender.run("see_through.imported_materials", tmp_path / "files" / path.name)
    colors = np.load(tmp_path / "files" / "colors.npy")
    wanted = ss.stages.sample(ss.load_mesh(path), count=3000).colors
    assert np.allclose(colors.mean(axis=0), wanted.mean(axis=0), atol=3)
    assert np.allclose(colors.std(axis=0), wanted.std(axis=0), atol=3)
