"""An example gives the surface a shape in one pose, and other poses blend."""

import pickle
from functools import cache

import bumpy_tubes as tubes
import creatures
import numpy as np
import pytest
import shapes
from gltf_files import arm
from measures import as_bytes, escaped_share
from scipy.spatial import cKDTree
from warps import KINDS, baked, bump, own_surfels, tube_of

import structsurfel as ss

BICEPS, FOLD = (-0.8, 0.5, 0), (0.1, 0.5, 0)


def posed(model, places, pose, device="cpu"):
    """Where the source's vertices or points are."""
    frame = ss.Player(model, device).pose(pose)
    if not model._source:
        rows = cKDTree(model.surfels.positions).query(places)[1]
        assert np.array_equal(frame.points(), own_surfels(frame).positions[rows])
    return frame.points()


@cache
def plain(kind):
    source, _, labels = tube_of(kind)
    return baked(source, labels)


@cache
def flexed(kind):
    """A muscle swells on one block, and the gap gets a fold."""
    places, pose = tube_of(kind)[1], tubes.hinge(90)
    change = bump(places, BICEPS, 0.55) * (0, 0.3, 0) + bump(places, FOLD, 0.35) * (0.1, -0.08, 0)
    goals = posed(plain(kind), places, pose) + change
    return plain(kind).with_example(pose, goals), goals


def swelling(model, base, places, pose, where=BICEPS):
    row = np.linalg.norm(places - where, axis=1).argmin()
    return posed(model, places, pose)[row] - posed(base, places, pose)[row]


@pytest.mark.parametrize("kind", KINDS)
def test_the_pose_gives_the_shape_and_rest_stays_exact(kind, device):
    (model, goals), places = flexed(kind), tube_of(kind)[1]
    misses = np.linalg.norm(posed(model, places, tubes.hinge(90), device) - goals, axis=1)
    assert misses.max() < 0.5 * model.spacing
    rest = ss.Player(model).pose(shapes.at_rest(model)).surfels()
    assert np.array_equal(rest.positions, model.surfels.positions)
    assert not cKDTree(plain(kind).surfels.positions).query(rest.positions)[0].any()


@pytest.mark.parametrize("kind", ["mesh", "cloud"])
def test_a_swollen_block_has_no_holes(kind):
    frame = ss.Player(flexed(kind)[0]).pose(tubes.hinge(110))
    assert escaped_share(frame.surfels(), (-0.8, 0, 0)) < 5e-4


def test_poses_between_and_beyond_blend_smoothly():
    model, places = flexed("cloud")[0], tube_of("cloud")[1]
    angles = np.arange(-60, 151, 10)
    heights = np.array(
        [swelling(model, plain("cloud"), places, tubes.hinge(it))[1] for it in angles]
    )
    shares = heights / heights[angles == 90]
    assert np.abs(shares[angles <= 0]).max() < 1e-4
    assert (np.diff(shares[angles >= 0]) > 0).all() and shares[-1] < 1.6
    assert np.abs(np.diff(shares, 2)).max() < 0.05


def test_an_example_turns_with_its_joints_and_ignores_other_bends():
    model, places = flexed("cloud")[0], tube_of("cloud")[1]
    turn = shapes.motion((2, -1, 0.5), (3, 1, 0), scale=1.5)
    here, there = (posed(model, places, it @ tubes.hinge(70)) for it in (np.eye(4), turn))
    assert np.abs(there - shapes.moved(turn, here)).max() < 0.05 * model.spacing
    assert np.abs(swelling(model, plain("cloud"), places, tubes.twist(90))).max() < 1e-4


def test_each_of_several_examples_holds_and_none_overshoots():
    model, places = plain("cloud"), tube_of("cloud")[1]
    wanted = {40: 0.2, 80: 0.1, 90: 0.3, -70: -0.1}
    for degrees, height in wanted.items():
        goals = posed(plain("cloud"), places, tubes.hinge(degrees))
        model = model.with_example(
            tubes.hinge(degrees), goals + bump(places, BICEPS, 0.5) * (0, height, 0)
        )
    assert len(model.examples) == 4
    heights = {
        it: swelling(model, plain("cloud"), places, tubes.hinge(it))[1] for it in range(-70, 91, 10)
    }
    assert all(abs(heights[it] - wanted[it]) < 0.5 * model.spacing for it in wanted)
    assert min(heights.values()) > -0.11 and max(heights.values()) < 0.31
    again = model.with_example(tubes.hinge(80), posed(plain("cloud"), places, tubes.hinge(80)))
    assert len(again.examples) == 4
    assert abs(swelling(again, plain("cloud"), places, tubes.hinge(80))[1]) < 0.1 * model.spacing


def test_an_example_acts_only_through_the_joints_near_it():
    """Five blocks in a row. The example bends both end joints, and swells both ends."""
    source, places, _ = tube_of("cloud")
    along = (places[:, 0] + 1.5) / 0.6
    is_gap = (abs(along - along.round()) < 0.15) & (abs(places[:, 0]) < 1.2)
    base = ss.bake(source, np.where(is_gap, -1, along.clip(0, 4.9).astype(int)))

    def pose(left=0, right=0, middle=0):
        outer = shapes.motion((0, 0, middle), about=(0.3, 0, 0))
        ends = (
            shapes.motion((0, 0, left), about=(-0.9, 0, 0)),
            shapes.motion((0, 0, right), about=(0.9, 0, 0)),
        )
        return np.array([ends[0], np.eye(4), np.eye(4), outer, outer @ ends[1]])

    sides = (-1.3, 0, 0.5), (1.3, 0, 0.5)
    change = sum(bump(places, side, 0.25) for side in sides) * (0, 0, 0.2)
    model = base.with_example(pose(0.6, 0.6), posed(base, places, pose(0.6, 0.6)) + change)

    def heights(**angles):
        return [swelling(model, base, places, pose(**angles), side)[2] for side in sides]

    both = heights(left=0.6, right=0.6)
    assert min(both) > 0.15
    assert np.allclose(heights(left=0.6), (both[0], 0), atol=1e-3)
    assert np.allclose(heights(right=0.6, middle=-0.5), (0, both[1]), atol=1e-3)
    assert (model.surfels.block == 2).sum() == base.report.block_sizes["2"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_smooth_example_is_stored_in_a_twentieth_of_its_size(kind, tmp_path):
    model, goals = flexed(kind)
    model.save(tmp_path / "flexed.ssf")
    plain(kind).save(tmp_path / "plain.ssf")
    growth = (tmp_path / "flexed.ssf").stat().st_size - (tmp_path / "plain.ssf").stat().st_size
    assert growth < 0.05 * 12 * len(goals)
    wanted = as_bytes(ss.Player(model).pose(tubes.hinge(60)).surfels())
    for loaded in (ss.load_model(tmp_path / "flexed.ssf"), pickle.loads(pickle.dumps(model))):
        assert as_bytes(ss.Player(loaded).pose(tubes.hinge(60)).surfels()) == wanted


def test_a_rough_example_is_kept_too():
    places, pose = tube_of("cloud")[1], tubes.hinge(60)
    noise = np.random.default_rng(0).normal(0, 0.05, places.shape) * (places[:, :1] > 0)
    goals = posed(plain("cloud"), places, pose) + noise
    model = plain("cloud").with_example(pose, goals)
    assert np.abs(posed(model, places, pose) - goals).max() < 0.5 * model.spacing


def test_an_example_on_a_skin(tmp_path):
    mesh = ss.load_mesh(arm().save(tmp_path / "arm.glb"))
    base = ss.bake(mesh, mesh.skin, count=30_000)
    pose = base.clips["bend"].transforms(2)
    goals = posed(base, mesh.vertices, pose) + np.random.default_rng(1).normal(0, 0.1, (16, 3))
    found = posed(base.with_example(pose, goals), mesh.vertices, pose)
    assert np.abs(found - goals).max() < 0.5 * base.spacing


def test_an_auto_rigged_capture_takes_the_positions_of_the_points_that_it_was_given():
    figure = ss.stages.sample(creatures.person()[0], count=15_000).positions
    places = np.vstack([figure.max(axis=0) * 3 + np.eye(3), figure])
    cloud = ss.Points(places)
    base = ss.bake(cloud, ss.auto_rig(cloud))
    pose = base.skeleton.pose({"forearm.L": (60, 0, 0)})
    elbow = base.skeleton.joints[base.skeleton.names.index("forearm.L")]
    size = np.ptp(figure, axis=0).max()
    goals = posed(base, places, pose) + bump(places, elbow, 0.15 * size) * 0.03 * size
    model = base.with_example(pose, goals)
    assert np.abs(posed(model, places, pose) - goals)[3:].max() < 0.5 * base.spacing
    assert np.isfinite(ss.MassSpring(model, [0]).transforms(0.1)).all()
    assert np.allclose(
        ss.Clip(model, "walk").transforms(0.3),
        ss.Clip(base, "walk").transforms(0.3),
        atol=0.02 * size,
    )


def test_bad_examples_are_refused():
    model, places = plain("cloud"), tube_of("cloud")[1]
    with pytest.raises(ss.InputError, match="rest stays"):
        model.with_example(shapes.motion((1, 0, 0)) @ shapes.at_rest(model), places)
    with pytest.raises(ss.InputError, match="positions"):
        model.with_example(tubes.hinge(30), places[1:])
    with pytest.raises(ss.InputError, match="NaN"):
        model.with_example(tubes.hinge(30), places * np.nan)


def test_points_that_a_bake_left_out_are_nan_and_count_for_nothing():
    source, places, labels = tube_of("cloud")
    model, pose = ss.bake(source, labels, count=len(places) // 3), tubes.hinge(90)
    goals = ss.Player(model).pose(pose).points() + bump(places, BICEPS, 0.55) * (0, 0.3, 0)
    assert np.isfinite(goals).all(axis=1).sum() == len(model.surfels) < len(places) / 2
    found = ss.Player(model.with_example(pose, goals)).pose(pose).points()
    np.testing.assert_allclose(found, goals, atol=0.3 * model.spacing)


def test_an_example_is_removed():
    model, pose = pickle.loads(pickle.dumps(flexed("mesh")[0])), tubes.hinge(90)
    bare = model.with_example(model.examples[0], None)
    assert not len(bare.examples)
    assert as_bytes(ss.Player(bare).pose(pose).surfels()) == as_bytes(
        ss.Player(plain("mesh")).pose(pose).surfels()
    )
