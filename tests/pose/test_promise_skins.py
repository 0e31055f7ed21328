"""What always holds, on characters from files. Most of their blocks are empty."""

import numpy as np
import pytest
from gltf_files import GltfFile, box, skinned
from measures import points_on, uncovered_share
from scipy.spatial import cKDTree
from shapes import motion, moved

import structsurfel as ss
from structsurfel._pose.levels import levels_of


@pytest.fixture(scope="module", params=["Fox", "CesiumMan"])
def character(request, data):
    """A mesh, its model, and a pose in mid-stride."""
    mesh = ss.load_mesh(data / f"rigged/{request.param}.glb")
    model = ss.bake(mesh, mesh.skin, count=15_000)
    assert 0 in model.report.block_sizes.values()
    clip = list(model.clips.values())[-1]
    return mesh, model, clip.transforms(0.2 * clip.duration)


def test_rest_is_exact(character, device):
    _, model, _ = character
    common = motion((2, -1, 2), (5, -3, 1))
    surfels = ss.Player(model, device).pose(common @ model.skeleton.pose()).surfels()
    assert len(surfels) == len(model.surfels)
    errors = surfels.positions - moved(common, model.surfels.positions)
    assert np.abs(errors).max() < 1e-3 * model.spacing


def test_no_level_has_holes_at_bent_joints(character):
    mesh, model, pose = character
    points = points_on(ss.Mesh(skinned(mesh, pose), mesh.faces), 10_000)
    for level in (model, *levels_of(model).coarser[:2]):
        surfels = ss.Player(level, "cpu").pose(pose).surfels()
        assert uncovered_share(surfels, points, 0.5 * level.spacing) <= 5e-4
        assert surfels.radii.max() <= 1.5 * level.spacing


def test_the_gpu_agrees_with_the_cpu(character, gpu):
    _, model, pose = character
    first, second = (ss.Player(model, device).pose(pose).soft for device in ("cpu", "gpu"))
    assert second.generated.sum() == pytest.approx(first.generated.sum(), rel=0.005)
    alike = cKDTree(first.positions).query(second.positions)[0] < 0.01 * model.spacing
    assert alike[~second.generated].all()
    assert alike[second.generated].mean() >= 0.995


def test_springs_hold_a_character_together(character):
    _, model, _ = character
    head = int(model.blocks.centers[:, 1].argmax())
    pose = ss.MassSpring(model, pinned=[head]).transforms(1)
    hanging = ss.Player(model, "cpu").pose(pose).surfels().positions
    size = np.ptp(model.surfels.positions, axis=0).max()
    assert np.abs(pose - np.eye(4)).max() > 1e-3
    assert np.abs(hanging.min(axis=0) - model.surfels.positions.min(axis=0)).max() < 0.1 * size


def test_an_exported_frame_keeps_each_surfels_bone(character, tmp_path):
    _, model, pose = character
    frame = ss.Player(model, "cpu").pose(pose)
    ss.export(frame, tmp_path / "frame.ply")
    points = ss.load_points(tmp_path / "frame.ply")
    assert np.array_equal(points.positions, frame.surfels().positions)
    sizes = np.bincount(points.attributes["block"] + 1, minlength=len(model.blocks) + 1)[1:]
    assert sizes.tolist() == list(model.report.block_sizes.values())


def test_touching_parts_on_two_bones_part_cleanly(tmp_path):
    """With vertices of their own for each triangle, as flat shading makes."""
    file, (corners, faces) = GltfFile(), box()
    mesh = file.mesh(file.primitive(corners[faces.ravel()], np.arange(36)))
    file.node(mesh=mesh)
    lid = file.node(mesh=mesh, translation=(1, 0, 0))
    file.clip("open", (lid, "translation", "STEP", (0,), [(2, 0, 0)]))
    mesh = ss.load_mesh(file.save(tmp_path / "boxes.glb"))
    model = ss.bake(mesh, mesh.skin, count=5000)
    pose = ss.Clip(model).transforms(0)
    surfels = ss.Player(model).pose(pose).surfels()
    assert not surfels.generated.any()
    points = points_on(ss.Mesh(skinned(mesh, pose), mesh.faces), 5000)
    assert uncovered_share(surfels, points, 0.5 * model.spacing) <= 5e-4
