"""Normals that are estimated for a cloud, against those of its true surface."""

import numpy as np
import pytest
import shapes
from clouds import ball, box, grid, scattered, shaken
from scipy.spatial import cKDTree

import structsurfel as ss


def normals_of(points, **given):
    return ss.stages.sample(ss.Points(points, **given)).normals


def errors(found, true):
    """Degrees, which pass 90 where a normal faces the wrong way."""
    return np.degrees(np.arccos(np.clip((found[: len(true)] * true).sum(axis=1), -1, 1)))


def flipped(points, true):
    return (errors(normals_of(points), true) > 90).mean()


def principal_normals(points, count):
    near = points[cKDTree(points).query(points, count)[1]]
    near -= near.mean(axis=1, keepdims=True)
    return np.linalg.eigh(near.swapaxes(1, 2) @ near)[1][:, :, 0]


@pytest.mark.parametrize("noise", [0, 0.3, 1], ids="noise of {} pitches".format)
def test_normals_face_out_and_are_no_worse_than_plain_plane_fits(noise):
    true = ball(12_000)
    points = shaken(true, noise * np.sqrt(4 * np.pi / len(true)))
    ours, plain = errors(normals_of(points), true), errors(principal_normals(points, 30), true)
    assert ours.mean() <= 1.05 * np.minimum(plain, 180 - plain).mean()
    assert (ours > 90).mean() <= 0.005


@pytest.mark.parametrize("name", ["unrigged/cat-low-resolution.obj", "bob/bob_tri.obj"])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_normals_of_real_shapes_face_out(data, name, noise):
    points, true, pitch = scattered(ss.load_mesh(data / name), 30_000)
    missed = errors(normals_of(shaken(points, noise * pitch)), true)
    assert np.median(missed) < 8
    assert (missed > 90).mean() < 0.005


def test_creases_stay_sharp():
    points, true, _ = scattered(box(1), 12_000)
    assert (errors(normals_of(points), true) < 2).mean() > 0.98


@pytest.mark.parametrize(("pitches", "most"), [(4, 0.002), (2, 0.005), (1, 0.05)])
def test_the_two_sides_of_a_thin_plate_face_apart(pitches, most):
    points, true, _ = scattered(box((1, 1, 0.01 * pitches)), 20_000)
    assert flipped(points, true) < most


def test_the_two_levels_of_a_step_face_alike():
    points = np.random.default_rng(0).uniform(0, 80, (6400, 3))
    points[:, 2] = 1.0 * (points[:, 0] > 40)
    assert (normals_of(points)[:, 2] > 0).mean() > 0.995


@pytest.mark.parametrize("seed", range(8))
def test_terraces_agree_across_cliffs_that_were_not_scanned(seed):
    x, y = np.random.default_rng(seed).uniform(0, 150, (2, 22_000))
    z = 3 * np.sin(x / 9) * np.cos(y / 13) + 4 * (x > 50) - 7 * (y > 90) + 2 * (x + y > 170)
    assert (normals_of(shaken(np.column_stack([x, y, z]), 0.1))[:, 2] < 0).mean() < 0.01


def house_with_ledges(seed):
    """Storeys under a flat roof. Only the tops of the ledges were seen, and not the floor."""
    parts = []
    for half, low, high in [
        (5, 0, 3),
        (5.6, 3, 3.1),
        (4.9, 3.1, 6),
        (5.5, 6, 6.5),
        (4.2, 6.9, 7.5),
    ]:
        unit = shapes.CUBE_VERTICES - shapes.CUBE_VERTICES.min(axis=0)
        corners = unit / unit.max() * (2 * half, 3 * half, high - low) - (half, 1.5 * half, -low)
        area = 12 * half**2 + 10 * half * (high - low)
        points, true, _ = scattered(ss.Mesh(corners, shapes.CUBE_QUADS), int(40 * area), seed=seed)
        is_covered = (np.abs(points[:, :2]) < (4.9, 7.35)).all(axis=1) & (high < 7)
        parts.append(np.hstack([points, true])[(true[:, 2] > -0.5) & ~is_covered])
    points, true = np.hsplit(np.vstack(parts), 2)
    return shaken(points, 0.02), true


@pytest.mark.parametrize("seed", range(3))
def test_a_house_faces_out_across_its_ledges(seed):
    assert flipped(*house_with_ledges(seed)) < 0.03


def test_a_real_building_faces_out(data):
    scan = ss.load_points(data / "points" / "building.ply")
    is_opposite = errors(normals_of(scan.positions), scan.normals) > 90
    assert is_opposite.mean() < 0.15
    # The file's own normals point into the walls along cornices, ridges and window frames.
    nearest = cKDTree(scan.positions).query(scan.positions, 9)[1][:, 1:]
    agreement = (scan.normals[nearest].mean(axis=1) * scan.normals).sum(axis=1)
    assert (agreement < 0).mean() > 0.05
    assert is_opposite[agreement > 0.9].mean() < 0.05


def test_the_two_sides_of_a_noisy_plate_face_apart():
    points, true, pitch = scattered(box((1, 1, 0.02)), 20_000)
    assert flipped(shaken(points, 0.15 * pitch), true) < 0.01


def test_each_separate_part_faces_out():
    true = np.vstack([ball(1500, seed) for seed in range(3)])
    points = true * np.repeat([1, 0.1, 3], 1500)[:, None] + np.repeat([0, 2, 9], 1500)[:, None]
    assert flipped(points, true) == 0


def test_roofs_face_as_the_ground_does():
    roofs = [grid(12, 12, z) + np.array([x, 20, 0]) for x, z in ((0, 9), (40, -9))]
    points = np.vstack([grid(60, 60), *roofs])
    assert normals_of(points)[:, 2].min() > 0.999


@pytest.mark.parametrize("crowding", [5, 20])
def test_scan_lines_are_seen_as_a_surface(crowding):
    down, around = np.meshgrid(np.linspace(0.05, 3.09, 40), np.arange(0, 1, 1 / (80 * crowding)))
    ring, turn = np.sin(down).ravel(), 2 * np.pi * around.ravel()
    true = np.column_stack([ring * np.cos(turn), ring * np.sin(turn), np.cos(down).ravel()])
    missed = errors(normals_of(shaken(true, 1e-4)), true)
    # The rings round the poles are smaller than the step between lines, and pass for wires.
    assert (missed[ring > 0.15] < 10).mean() > 0.99


def test_outliers_turn_nothing_over():
    true = ball(8000)
    strays = np.random.default_rng(1).uniform(-3, 3, (800, 3))
    assert flipped(np.vstack([true, strays]), true) == 0


def test_given_normals_are_kept_and_the_missing_ones_follow_them():
    points = ball(4000).astype(np.float32)
    given = -points
    given[::2] = 0
    found = normals_of(points, normals=given)
    assert np.array_equal(found[1::2], given[1::2])
    assert errors(found, -points).max() < 15
    assert errors(normals_of(points, normals=-7 * points), -points).max() < 0.1


def test_a_real_scan_gets_the_normals_of_its_scanner(data):
    scan = ss.load_points(data / "points" / "hippo1.ply")
    missed = errors(normals_of(scan.positions), scan.normals)
    assert np.median(missed) < 10
    assert (missed > 90).mean() < 0.01


def test_an_aerial_scan_faces_up(data):
    scan = ss.load_points(data / "points" / "b9_training.ply")
    assert (ss.stages.sample(scan).normals[:, 2] > 0).mean() > 0.95


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_units_and_axes_do_not_matter(scale):
    true = shapes.moved(shapes.motion(shapes.ASKEW), ball(3000))
    assert errors(normals_of(true * scale), true).max() < 15


def test_a_ball_above_a_floor_faces_out_and_the_floor_up():
    floor = np.random.default_rng(0).uniform(-2.5, 2.5, (6000, 3)) * (1, 1, 0)
    true = np.vstack([ball(3000), np.tile([0, 0, 1], (len(floor), 1))])
    assert flipped(np.vstack([true[:3000] + np.array([0, 0, 1.2]), floor]), true) < 0.005
