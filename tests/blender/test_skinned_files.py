"""Rigged glTF files, against the meshes that Blender makes of them."""

import json
import shutil

import numpy as np
import pytest
import trimesh
from scipy.spatial import cKDTree

import structsurfel as ss


def distances(points, triangles):
    """To the nearest of the triangles round each point, so never less than to the whole mesh."""
    samples = np.einsum("sk,tki->tsi", [(4, 1, 1), (1, 4, 1), (1, 1, 4), (2, 2, 2)], triangles) / 6
    near = cKDTree(samples.reshape(-1, 3)).query(points, k=10)[1].ravel() // 4
    repeated = points.repeat(10, axis=0)
    offsets = trimesh.triangles.closest_point(triangles[near], repeated) - repeated
    return np.linalg.norm(offsets, axis=1).reshape(-1, 10).min(axis=1)


def assert_on_the_mesh(frame, triangles, spacing):
    positions = frame.surfels().positions
    assert np.mean(distances(positions[:: len(positions) // 1500], triangles) < spacing) >= 0.99
    assert cKDTree(positions).query(triangles.mean(axis=1))[0].max() < 2 * spacing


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
