"""The elastic blend keeps a soft part's volume and its detail."""

import pickle
from functools import cache

import bumpy_tubes as tubes
import numpy as np
import pytest
import shapes
from gaussian_models import covariances, on_surface, opacity_at
from measures import as_bytes, escaped_share
from scipy.spatial import cKDTree

import structsurfel as ss

LENGTHS = pytest.mark.parametrize("length", [2, 4, 10])


@cache
def baked(length, blend=None):
    tube = tubes.bumpy_tube(length)
    return tube, ss.bake(tube.mesh, tube.labels, spacing=0.022, blend=blend)


@cache
def player(length, blend=None):
    return ss.Player(baked(length, blend)[1], "cpu")


def measured(length, pose, blend=None):
    return tubes.measures(baked(length)[0], player(length, blend).pose(pose).mesh().vertices)


@cache
def captured(kind):
    """A model of points or Gaussians on the tube of length 4."""
    tube, _ = baked(4)
    surfels = ss.bake(tube.mesh, tube.labels, spacing=0.035).surfels
    source = ss.Points(surfels.positions)
    if kind == "gaussians":
        source = on_surface(surfels.positions, surfels.normals, 0.035, terms=1)
    return ss.bake(source, surfels.block)


def test_dual_quaternions_show_the_faults_that_these_measures_look_for():
    old = "dual-quaternion"
    assert measured(2, tubes.arc(2, 135), old).volume > 1.45
    assert measured(2, tubes.arc(2, 210), old).volume < 0
    assert measured(2, tubes.shift(y=1), old).shear > 35
    assert measured(2, tubes.shift(-1.4), old).advance < 0


@LENGTHS
@pytest.mark.parametrize("degrees", [60, 135, 179, 181, 210, -200])
def test_an_arc_keeps_its_volume(length, degrees):
    assert abs(measured(length, tubes.arc(length, degrees)).volume - 1) < 0.05


@LENGTHS
def test_an_arc_makes_no_jump_on_its_way_past_a_half_turn(length):
    soft = baked(length)[1].report.counts["soft"]
    poses = (tubes.arc(length, degrees) for degrees in range(1, 216, 2))
    places = np.array([player(length).pose(pose).soft.positions[:soft:50] for pose in poses])
    assert np.abs(np.diff(places, 2, axis=0)).max() < 0.002 * length


@pytest.mark.parametrize("degrees", [60, 120, 180])
def test_a_slender_arc_is_round(degrees):
    tube, radius = baked(10)[0], 10 / np.radians(degrees)
    vertices = player(10).pose(tubes.arc(10, degrees)).mesh().vertices[: len(tube.labels)]
    centres = vertices[tube.labels < 0].reshape(-1, tubes.AROUND, 3).mean(axis=1)
    assert np.abs(np.linalg.norm(centres - (-5, radius, 0), axis=1) - radius).max() < 0.08


def test_a_sparse_cloud_is_elastic_too():
    random = np.random.default_rng(0)
    x, angles = random.uniform(-2.6, 2.6, 200), random.uniform(0, 2 * np.pi, 200)
    points = ss.Points(np.column_stack([x, np.cos(angles) / 2, np.sin(angles) / 2]))
    model = ss.bake(points, np.where(np.abs(x) < 2, -1, x > 0))
    places = ss.Player(model).pose(tubes.arc(4, 150)).soft.positions[:, :2]
    radius = 4 / np.radians(150)
    assert np.abs(np.linalg.norm(places - (-2, radius), axis=1) - radius).max() < 0.75


@LENGTHS
@pytest.mark.parametrize("pose", [tubes.hinge(90), tubes.hinge(135), tubes.twist(170)])
def test_a_hinge_or_a_twist_keeps_the_volume_and_every_slice(length, pose):
    found = measured(length, pose)
    assert abs(found.volume - 1) < 0.1 and found.thinnest > 0.95


@LENGTHS
def test_bumps_turn_with_a_tube_that_is_moved_sideways(length):
    assert measured(length, tubes.shift(y=1)).shear < 15


@LENGTHS
def test_a_tube_that_is_pushed_in_bulges_and_does_not_fold(length):
    found = measured(length, tubes.shift(-0.7 * length))
    assert found.widest > 1.5 and found.advance > 0.1


@pytest.mark.parametrize("pose", [tubes.arc(4, 200), tubes.hinge(90), tubes.shift(-1, 2)])
def test_the_surface_leaves_a_rim_with_no_crease(pose):
    model, soft = baked(4)[1], player(4).pose(pose).soft
    count = model.report.counts["soft"]
    is_at_rim = model.surfels.positions[:count, 0] < model.surfels.positions[:count, 0].min() + 0.02
    cosines = (soft.normals[:count] * model.surfels.normals[:count]).sum(axis=1)[is_at_rim]
    is_level = np.abs(model.surfels.normals[:count][is_at_rim, 0]) < 0.02
    assert is_level.sum() > 20 and cosines[is_level].min() > np.cos(np.radians(3))
    # The flanks of a bump also tilt as the surface under them is stretched.
    assert cosines.min() > np.cos(np.radians(8))


def test_a_bulging_arc_has_no_holes():
    pose = tubes.arc(4, 200)
    pose[1, 1, 3] -= 0.5
    assert escaped_share(player(4).pose(pose).surfels(), (-1.9, 0.03, 0.02)) <= 5e-4


@pytest.mark.parametrize("outer", [shapes.motion(shapes.ASKEW, (3, -2, 1)), np.diag([-3, 3, 3, 1])])
def test_it_moves_scales_and_mirrors_with_the_whole_pose(outer):
    pose, count = tubes.arc(4, 200) @ tubes.shift(-0.3), baked(4)[1].report.counts["soft"]
    own, moved = (player(4).pose(each).soft.positions[:count] for each in (pose, outer @ pose))
    assert np.abs(moved - shapes.moved(outer, own)).max() < 2e-3


@pytest.mark.parametrize("kind", ["points", "gaussians"])
@pytest.mark.parametrize("pose", [tubes.arc(4, 205), tubes.hinge(120), tubes.shift(y=1.5)])
def test_a_capture_bends_as_the_mesh_does(kind, pose, device):
    ours = ss.Player(captured(kind), device).pose(pose).soft.positions
    assert cKDTree(player(4).pose(pose).surfels().positions).query(ours)[0].max() < 0.08


@pytest.mark.parametrize("pose", [tubes.arc(4, 205), tubes.shift(6, 2), tubes.shift(-2)])
@pytest.mark.usefixtures("gpu")
def test_the_gpu_agrees(pose):
    for model in (baked(4)[1], captured("gaussians")):
        count = model.report.counts["soft"]
        cpu, gpu = (ss.Player(model, device).pose(pose).soft for device in ("cpu", "gpu"))
        assert np.abs(cpu.positions[:count] - gpu.positions[:count]).max() < 0.01 * model.spacing
        assert abs(len(cpu) - len(gpu)) <= 0.005 * len(cpu)


def test_gaussians_on_an_arc_grow_no_whiskers_and_stay_opaque_when_pulled():
    model = captured("gaussians")
    count = model.report.counts["soft"]
    bent = ss.Player(model).pose(tubes.arc(4, 205)).soft
    sizes = [np.linalg.eigvalsh(covariances(each)[:count])[:, 2] for each in (bent, model.surfels)]
    assert np.sqrt(sizes[0] / sizes[1]).max() < 1.6
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 300)
    rays = np.column_stack([np.linspace(-3, 3, 300), np.cos(angles), np.sin(angles)])
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    pulled = ss.Player(model).pose(tubes.shift(8)).surfels()
    for x in (-1.5, 4, 9.5):
        assert np.quantile(opacity_at(pulled, (x, 0, 0), rays), 0.02) > 0.8


def test_a_gap_whose_blocks_move_as_one_ignores_the_others():
    tube, _ = baked(4)
    x = tube.mesh.vertices[:, 0]
    model = ss.bake(tube.mesh, np.where(np.abs(x) < 0.3, 2, tube.labels), spacing=0.04)
    soft = ss.Player(model).pose([*tubes.hinge(70), np.eye(4)]).soft
    is_left = model.surfels.positions[: model.report.counts["soft"], 0] < -0.3
    rows = np.flatnonzero(is_left)
    assert np.abs(soft.positions[rows] - model.surfels.positions[rows]).max() < 1e-6


@pytest.mark.parametrize("blend", ["elastic", "dual-quaternion"])
def test_a_stored_model_keeps_its_blend(blend):
    pose, loaded = tubes.hinge(90), pickle.loads(pickle.dumps(baked(2, blend)[1]))
    frame = as_bytes(ss.Player(loaded, "cpu").pose(pose).soft)
    assert loaded.blend == blend and frame == as_bytes(player(2, blend).pose(pose).soft)
    assert (frame == as_bytes(player(2).pose(pose).soft)) == (blend == "elastic")


def test_a_cage_cannot_be_elastic(data):
    cloth = data / "cloth"
    maps = cloth / "hardness.png", cloth / "softness.png"
    with pytest.raises(ss.InputError, match="make a cage"):
        ss.bake(ss.load_mesh(cloth / "sheet.obj"), *maps, count=20_000, blend="elastic")
