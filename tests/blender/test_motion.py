"""The drivers' tests that need real files, SciPy or a second Blender."""

import json
import shutil

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation


def test_blocks_move_as_blender_skins_real_characters(blender, tmp_path, data):
    for name in ("CesiumMan.glb", "Fox.glb", "RiggedFigure.glb"):
        shutil.copy(data / "rigged" / name, tmp_path)
    blender.run("following.characters", tmp_path)


def _check_fit(saved):
    """Against SciPy's fit to the mesh under all of a block's surfels."""
    rest, posed = saved["rest"][saved["triangles"]], saved["posed"][saved["triangles"]]
    assert np.abs(posed - rest).max() > 0.8
    for block, matrix in enumerate(saved["matrices"]):
        points = saved["positions"][saved["block"] == block]
        pairs = np.tile(rest, (len(points), 1, 1)), points.repeat(len(rest), axis=0)
        weights = trimesh.triangles.points_to_barycentric(*pairs).reshape(len(points), -1, 3)
        under = weights.min(axis=2).argmax(axis=1)
        moved = np.einsum("nk,nki->ni", weights[np.arange(len(points)), under], posed[under])
        turn, _ = Rotation.align_vectors(moved - moved.mean(axis=0), points - points.mean(axis=0))
        wanted = turn.apply(points - points.mean(axis=0)) + moved.mean(axis=0)
        ours = points @ matrix[:3, :3].T + matrix[:3, 3]
        assert np.abs(ours - wanted).max() < 0.03 * saved["radii"].max()


def test_blocks_fit_blenders_cloth(blender, tmp_path):
    blender.run("following.cloth", tmp_path)
    _check_fit(dict(np.load(tmp_path / "fit.npz")))


def test_blocks_fit_an_alembic_cache(blender, tmp_path):
    blender.run("following.alembic", tmp_path)
    if not json.loads((tmp_path / "built.json").read_text()):
        pytest.skip("this Blender was built without Alembic")
    _check_fit(dict(np.load(tmp_path / "fit.npz")))


def test_the_springs_give_one_answer_in_any_order_and_process(blender, tmp_path):
    blender.run("simulating.save_scrubbed", tmp_path)
    blender.call(*blender.script("simulating.check_scrubbed", tmp_path))


def test_blocks_follow_a_bone_while_it_is_dragged(windowed, tmp_path):
    windowed.run_in_window("motion_window.drag", tmp_path)


def test_a_correction_is_sculpted_with_the_mouse(windowed, tmp_path):
    windowed.run_in_window("correcting_window.sculpt", tmp_path)
