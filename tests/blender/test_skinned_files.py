"""Rigged glTF files, against the meshes that Blender makes of them."""

import json
import shutil

import numpy as np
import pytest
from scipy.spatial import cKDTree

import structsurfel as ss
from structsurfel._base.geometry import nearest_on_mesh


def assert_on_the_mesh(frame, triangles, spacing):
    positions, vertices = frame.surfels().positions, triangles.reshape(-1, 3)
    faces = np.arange(len(vertices)).reshape(-1, 3)
    some = positions[:: len(positions) // 5000]
    corners, weights = nearest_on_mesh(some, vertices, faces)
    distances = np.linalg.norm(np.einsum("nk,nki->ni", weights, vertices[corners]) - some, axis=1)
    assert np.mean(distances < spacing) >= 0.99
    tree = cKDTree(positions, balanced_tree=False, compact_nodes=False)
    assert tree.query(triangles.mean(axis=1))[0].max() < 2 * spacing


@pytest.mark.parametrize("name", ["CesiumMan", "Fox"])
def test_surfels_follow_the_mesh_that_blender_skins(blender, tmp_path, data, name):
    mesh = ss.load_mesh(shutil.copy(data / f"rigged/{name}.glb", tmp_path / "character.glb"))
    random = np.random.default_rng(0)
    times = {
        name: [0, clip.duration, *random.uniform(0, clip.duration, 4)]
        for name, clip in mesh.skin.clips.items()
    }
    (tmp_path / "wanted.json").write_text(json.dumps(times))
    blender.run("skinned_files.imported", tmp_path)
    posed = np.load(tmp_path / "posed.npz")
    for blend in ("linear", "dual-quaternion"):
        model = ss.bake(mesh, mesh.skin, count=100_000, blend=blend)
        player = ss.Player(model)
        for clip in times:
            for seconds, triangles in zip(times[clip], posed[f"{clip} {blend}"], strict=True):
                frame = player.pose(ss.Clip(model, clip).transforms(seconds))
                assert_on_the_mesh(frame, triangles, model.spacing)


def test_what_blender_exports_moves_as_it_did_there(blender, tmp_path):
    blender.run("skinned_files.exported", tmp_path)
    posed = np.load(tmp_path / "posed.npy")
    for name in ("sampled", "curves", "posed"):
        mesh = ss.load_mesh(tmp_path / f"{name}.glb")
        assert np.count_nonzero(mesh.skin.weights, axis=1).max() == 6
        model = ss.bake(mesh, mesh.skin, count=30_000)
        for seconds, triangles in zip((0, 1, 0.5), posed, strict=True):
            frame = ss.Player(model).pose(ss.Clip(model).transforms(seconds))
            assert_on_the_mesh(frame, triangles, model.spacing)
