"""Posed Gaussians: exact at rest and in blocks, and the same answer everywhere."""

import pickle
import warnings

import numpy as np
import pytest
from gaussian_models import covariances, four_blocks, sheet, tube, two_blocks
from gaussian_pictures import basis, cloud, premultiplied
from gpu_counts import counted
from records import with_field
from scipy.spatial import KDTree
from shapes import at_rest, motion, moved

import structsurfel as ss

FIELDS = ("positions", "normals", "radii", "colors", "block", "generated")
STRAINED = np.array([motion((0.1, 0, 0)), motion((0.9, 0.3, 0.5), (0.6, 0.1, 0))])
STRETCHED = STRAINED @ np.array([motion(scale=np.array([1.2, 1, 0.7])), np.eye(4)])
MIRRORED = motion(scale=np.array([-2, 2, 2])) @ STRAINED


def as_bytes(surfels):
    arrays = [getattr(surfels, name) for name in FIELDS] + list(surfels.attributes.values())
    return [array.tobytes() for array in arrays]


def seen(harmonics, rays):
    return np.einsum("nk,nkc->nc", basis(rays, harmonics.shape[1]), harmonics)


@pytest.fixture(scope="module")
def model():
    splats = tube(0.05)
    return ss.bake(splats, two_blocks(splats, 0.4))


def test_at_rest_nothing_of_the_capture_changes(data, device):
    splats = ss.load_splats(data / "splats" / "playbot.ply")
    splats.attributes["row"] = np.arange(len(splats))
    model = ss.bake(splats, four_blocks(splats, 0.3))
    rows = model.surfels.attributes["row"]
    assert np.array_equal(np.sort(rows), np.arange(len(splats)))
    assert np.array_equal(model.surfels.block, four_blocks(splats, 0.3)[rows])
    frame = ss.Player(model, device).pose(at_rest(model)).surfels()
    assert np.array_equal(frame.positions, splats.positions[rows])
    assert np.array_equal(frame.colors, splats.colors[rows])
    for name in ("opacity", "scales", "rotations", "harmonics"):
        assert np.array_equal(frame.attributes[name], splats.attributes[name][rows])


@pytest.mark.parametrize("scale", [1, 3, 0.01, (-1, 1, 1), (3, 1, 0.5)])
def test_one_matrix_for_all_blocks_moves_the_capture_and_adds_nothing(model, device, scale):
    common = motion((0.3, 1, -0.4), (1, 2, 3), scale=np.array(scale))
    frame = ss.Player(model, device).pose(common @ at_rest(model)).surfels()
    linear, largest = common[:3, :3], np.abs(scale).max()
    assert len(frame) == len(model.surfels)
    assert np.abs(frame.positions - moved(common, model.surfels.positions)).max() < 1e-5 * max(
        largest, 1
    )
    expected = linear @ covariances(model.surfels) @ linear.T
    assert np.abs(covariances(frame) - expected).max() < 2e-3 * np.abs(expected).max()


@pytest.mark.parametrize("terms", [1, 4, 9, 16])
@pytest.mark.parametrize("scale", [1, (2, 0.5, 1), (1, -1, 1)])
def test_hard_gaussians_move_by_their_matrix_with_their_harmonics(terms, scale):
    splats = cloud(203, terms)
    model = ss.bake(splats, two_blocks(splats, 0.3))
    turns = np.array([motion((2, -1, 0.5)), motion((-0.3, 0.2, 1.1), (1, 0, 0))])
    transforms = turns @ motion(scale=np.array(scale))
    frame = ss.Player(model).pose(transforms).surfels()
    rays = np.random.default_rng(0).normal(size=(1, 3))
    rays /= np.linalg.norm(rays)
    for block, matrix in enumerate(transforms):
        rest, posed, linear = model.surfels.block == block, frame.block == block, matrix[:3, :3]
        assert np.allclose(
            frame.positions[posed], moved(matrix, model.surfels.positions[rest]), atol=1e-5
        )
        assert np.allclose(
            covariances(frame)[posed],
            linear @ covariances(model.surfels)[rest] @ linear.T,
            atol=1e-6,
        )
        turned = rays @ (turns[block, :3, :3] * np.sign(scale)).T
        assert np.allclose(
            seen(frame.attributes["harmonics"][posed], turned),
            seen(model.surfels.attributes["harmonics"][rest], rays),
            atol=1e-5,
        )


def test_soft_gaussians_stretch_as_the_space_around_them_does():
    # Small against the gap, so that the Jacobian of the centres' motion is the right answer.
    splats = sheet(0.0125, width=1.2, height=0.5)
    model = ss.bake(splats, two_blocks(splats, 0.8))
    pose = np.array([np.eye(4), motion((0.2, 0.3, 0.2), (0.15, 0.1, 0.05))])
    soft = ss.Player(model).pose(pose).soft
    assert soft.generated.mean() < 0.01
    rest, errors, changes = model.surfels.positions[: np.sum(model.surfels.block < 0)], [], []
    for row in np.flatnonzero((abs(rest[:, :2]) < (0.3, 0.15)).all(axis=1))[::15]:
        near = np.flatnonzero(np.linalg.norm(rest - rest[row], axis=1) < 0.05)
        offsets = np.column_stack([rest[near, :2] - rest[row, :2], np.ones(len(near))])
        jacobian = np.linalg.lstsq(offsets, soft.positions[near], rcond=None)[0][:2].T
        before = covariances(model.surfels)[row]
        expected = jacobian @ before[:2, :2] @ jacobian.T
        errors.append(np.linalg.norm(covariances(soft)[row] - expected) / np.linalg.norm(expected))
        changes.append(np.linalg.norm(before - expected) / np.linalg.norm(expected))
    assert np.median(errors) < 0.04 < 0.3 < np.median(changes)


def test_turning_the_model_and_the_camera_together_keeps_the_picture(model, device, each_renderer):
    player, turn = ss.Player(model, device), motion((1.3, -2, 0.4), (3, 1, 2))
    # From here no two Gaussians that overlap are equally far, which rounding would then decide.
    eye, target, up = np.array([(0.43, 0.5, 4), (0.3, 0, 0), (0, 1, 0)])
    camera = ss.Camera(moved(turn, eye), moved(turn, target), up=turn[:3, :3] @ up)
    before = ss.render(player.pose(STRAINED), camera=ss.Camera(eye, target, up=up), size=128)
    frame = player.pose(turn @ STRAINED)
    assert frame.soft.generated.sum() > 500
    # The frame is drawn from its turns, and its surfels from their turned harmonics.
    for subject in (frame, frame.surfels()):
        after = ss.render(subject, camera=camera, size=128)
        assert np.abs(premultiplied(after) - premultiplied(before)).max() <= 3


def test_the_bytes_depend_on_the_pose_alone(model, configure):
    poses = [STRAINED, STRETCHED]
    splats = tube(0.05)
    results = []
    for threads, simd in [(1, False), (3, True)]:
        configure(threads, simd)
        player = ss.Player(ss.bake(splats, two_blocks(splats, 0.4)), "cpu")
        frames = [player.pose(pose) for pose in poses[:: 1 if simd else -1]]
        results.append([as_bytes(frame.surfels()) for frame in frames[:: 1 if simd else -1]])
    assert results[0] == results[1]


@pytest.mark.parametrize("gap", [0, 0.4])
@pytest.mark.parametrize("pose", [STRAINED, STRETCHED, MIRRORED])
def test_the_gpu_poses_as_the_cpu_does(gap, pose, gpu):
    splats = tube(0.05, terms=4)
    model = ss.bake(splats, two_blocks(splats, gap))
    expected, found = (ss.Player(model, device).pose(pose).soft for device in ("cpu", "gpu"))
    assert expected.generated.sum() > 200
    assert abs(len(found) - len(expected)) <= 0.005 * expected.generated.sum()
    distances, rows = KDTree(found.positions).query(expected.positions)
    rows[~expected.generated] = np.flatnonzero(~found.generated)
    agree = distances < 0.01 * model.spacing
    sizes = np.linalg.norm(covariances(expected), axis=(1, 2))
    errors = np.linalg.norm(covariances(found)[rows] - covariances(expected), axis=(1, 2))
    agree &= errors < 0.01 * sizes
    agree &= (found.colors[rows] == expected.colors).all(axis=1)
    agree &= abs(np.vecdot(found.normals[rows], expected.normals)) > 0.999
    agree &= np.isclose(found.radii[rows], expected.radii, rtol=0.01)
    for name in ("opacity", "harmonics"):
        errors = abs(found.attributes[name][rows] - expected.attributes[name])
        agree &= errors.reshape(len(rows), -1).max(axis=1) < 0.002
    assert agree[~expected.generated].all()
    assert agree[expected.generated].mean() >= 0.995


def test_a_frame_that_the_gpu_poses_is_drawn_without_being_sent_to_it(model, opengl):
    camera, player = ss.Camera((0.3, 0.5, 4), (0.3, 0, 0)), ss.Player(model, "gpu")
    expected = ss.render(ss.Player(model, "cpu").pose(STRAINED), camera=camera, size=64)
    images = []
    counts = counted(
        lambda: images.append(ss.render(player.pose(STRAINED), camera=camera, size=64))
    )
    assert counts.bytes_sent < 2000
    assert np.abs(premultiplied(images[0]) - premultiplied(expected)).max() <= 2


def test_a_frame_stays_as_it_was_after_later_ones(model):
    player = ss.Player(model, "cpu")
    soft, whole = player.pose(STRAINED).soft, player.pose(STRAINED).surfels()
    expected = as_bytes(ss.Player(model, "cpu").pose(STRAINED).soft)
    for pull in (5, 0, 20):
        assert len(player.pose([np.eye(4), motion(move=(pull, 0, 0))]).surfels()) >= len(
            model.surfels
        )
    assert as_bytes(soft) == expected == as_bytes(pickle.loads(pickle.dumps(soft)))
    assert whole.attributes["harmonics"][: len(soft)].tobytes() == expected[-1]
    assert not any(array.flags.writeable for array in soft.attributes.values())


def test_past_the_budget_gaussians_grow_and_there_is_one_warning(model, device):
    player, pose = ss.Player(model, device, budget=500), [np.eye(4), motion(move=(6, 0, 0))]
    with pytest.warns(ss.BudgetWarning):
        soft = player.pose(pose).soft
    assert 0 < soft.generated.sum() <= 500
    assert soft.radii.max() > 2 * model.surfels.radii.max()
    with warnings.catch_warnings(action="error"):
        player.pose(pose)


def test_velocities_follow_the_frames_own_gaussians(model, device):
    frame = ss.Player(model, device).pose(STRAINED)
    spin = motion((0, 0, 0.1), (0.2, 0, 0))
    here = frame.surfels().positions
    assert np.allclose(
        frame.velocities(spin @ STRAINED, 0.5), 2 * (moved(spin, here) - here), atol=1e-4
    )


def test_a_saved_model_poses_as_before_and_a_damaged_one_is_refused(model, tmp_path):
    model.save(tmp_path / "tube.ssf")
    loaded = ss.load_model(tmp_path / "tube.ssf")
    frames = [ss.Player(each, "cpu").pose(STRAINED).surfels() for each in (model, loaded)]
    assert as_bytes(frames[0]) == as_bytes(frames[1])
    field = model._structure.field
    for name, fault in (("rims", field.rims + len(model.surfels)), ("levels", field.levels[1:])):
        damaged = with_field(model, f"_structure.field.{name}", fault)
        damaged.save(tmp_path / "damaged.ssf")
        with pytest.raises(ss.InputError, match="damaged"):
            ss.load_model(tmp_path / "damaged.ssf")


AWKWARD = {
    "no size": {"scales": np.zeros((60, 3))},
    "huge": {"scales": np.full((60, 3), 1e12)},
    "lines": {"scales": np.tile((0.1, 0, 0), (60, 1))},
    "clear": {"opacity": np.zeros(60)},
    "in one place": {"positions": np.ones((60, 3))},
    "on a line": {"positions": np.arange(60)[:, None] * (0.1, 0, 0)},
    "with a far floater": {"positions": np.vstack([cloud(59).positions, (1e9, 0, 0)])},
}


@pytest.mark.parametrize("changes", AWKWARD.values(), ids=AWKWARD)
@pytest.mark.parametrize("labels", [np.arange(60) // 20 - 1, np.arange(60) % 7, np.zeros(60, int)])
def test_awkward_captures_give_finite_frames(changes, labels, device):
    model = ss.bake(cloud(60, **changes), labels)
    pose = [
        motion((block, 0, 1), (block, 0, 0), scale=1 + block) for block in range(len(model.blocks))
    ]
    frame = ss.Player(model, device).pose(pose).surfels()
    for array in (frame.positions, frame.normals, frame.radii, *frame.attributes.values()):
        assert np.isfinite(array).all()
    assert np.allclose(np.linalg.norm(frame.attributes["rotations"], axis=1), 1, atol=1e-4)


@pytest.mark.parametrize("option", [{"count": 10}, {"spacing": 1}, {"softness": np.ones((20, 3))}])
def test_options_that_would_change_the_capture_are_refused(option):
    with pytest.raises(ss.InputError, match="take no"):
        ss.bake(cloud(20), np.zeros(20), **option)


def test_a_mass_spring_drives_gaussians(model):
    hanging = ss.MassSpring(model, pinned=[0]).transforms(0.5)
    frame = ss.Player(model).pose(hanging).surfels()
    pinned, free = (frame.positions[frame.block == block].mean(axis=0) for block in (0, 1))
    assert np.allclose(pinned, model.surfels.positions[model.surfels.block == 0].mean(axis=0))
    assert free[1] < -0.01
