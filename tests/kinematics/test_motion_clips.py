"""`ss.Clip` with a motion: the built-in ones, loops, the matching, and what is refused."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from figures import (
    as_captured,
    baked,
    box_figure,
    mesh_of,
    model_of,
    motion_of,
    restated,
    turned_at,
)
from motion_measures import angles, bends, carried, limbs_of, runs
from scipy.spatial.transform import Rotation

import structsurfel as ss


@pytest.fixture
def model():
    return model_of("boxes")


def places_of(model, clip, times):
    return carried(np.array([clip.transforms(t) for t in times]), model.skeleton.joints)


def recorded(model, name, seconds=None, **options):
    """A built-in motion as that of the boxes' own skeleton."""
    clip = ss.Clip(model, name, **options)
    times = np.arange(0, (seconds or clip.duration) + 1e-6, 1 / 50)
    return ss.Motion(model.skeleton, [clip.transforms(t) for t in times], 50, name=name)


@pytest.mark.parametrize(
    ("figure", "name"),
    [*(("boxes", name) for name in ("walk", "wave", "idle")), ("dog", "walk"), ("fox", "idle")],
)
def test_a_built_in_motion_loops_with_no_jump(figure, name, request):
    if figure != "boxes":
        request.getfixturevalue("data")
    model = model_of(figure)
    clip, size = ss.Clip(model, name), np.ptp(model.skeleton.joints, axis=0).max()
    assert clip.name == name
    times = np.arange(-clip.duration, 2 * clip.duration, 1 / 60)
    places = places_of(model, clip, times)
    assert np.ptp(places - places[:, :1], axis=0).max() > 0.02 * size
    jolts = np.linalg.norm(np.diff(places, 2, axis=0), axis=2).max(axis=1)
    at_seams = np.abs(times[1:-1, None] - (0, clip.duration)).min(axis=1) < 1 / 50
    assert jolts.max() < 0.008 * size and jolts[at_seams].max() <= 1.05 * jolts[~at_seams].max()


def test_the_walk_rolls_its_feet_shifts_its_weight_and_swings_its_arms(model):
    clip, skeleton = ss.Clip(model, "walk"), model.skeleton
    times = np.arange(0, 3 * clip.duration, 0.01)
    poses, limbs = np.array([clip.transforms(t) for t in times]), limbs_of(skeleton.names)
    places, (ankle, wrist) = carried(poses, skeleton.joints), (limbs[0][2], limbs[2][2])
    heel, toe = (poses[:, ankle, :3] @ (0.09, 0, along, 1) for along in (-0.06, 0.18))
    assert min(heel[:, 1].min(), toe[:, 1].min()) > -0.004
    assert (toe - heel)[:, 1].max() > 0.04 and (heel - toe)[:, 1].max() > 0.1
    for point in (heel, toe):
        holds = runs(point[:, 1] < 0.001, 20)
        assert len(holds) >= 3
        assert all(np.ptp(point[hold], axis=0).max() < 0.01 * 1.78 for hold in holds)
    knees = bends(places, limbs)[:, 0]
    assert knees.min() < 10 and 50 < knees.max() < 75
    ahead = places[:, :, 2] - places[:, :1, 2]
    assert np.corrcoef(ahead[:, ankle], ahead[:, wrist])[0, 1] < -0.8
    assert np.corrcoef(places[:, 0, 0], places[:, limbs[1][2], 1])[0, 1] > 0.3


def test_a_cycle_travels_on_unless_it_is_in_place(model):
    clip, held = ss.Clip(model, "walk"), ss.Clip(model, "walk", in_place=True)
    stride = clip.travel(clip.duration)
    assert angles(stride, np.array([0, 0, 1])) < 1 and 0.9 < stride[2] < 1.3
    for seconds in (0.3, 1000 * clip.duration + 0.3, 0.3 - 2 * clip.duration):
        moved = clip.transforms(seconds)
        moved[:, :3, 3] -= clip.travel(seconds)
        np.testing.assert_allclose(moved, held.transforms(0.3), atol=2e-3)
        np.testing.assert_allclose(
            clip.travel(seconds), stride * seconds / clip.duration, atol=1e-3
        )
    once = ss.Clip(model, "walk", loop=False)
    np.testing.assert_array_equal(once.transforms(50), once.transforms(60))


def test_a_walk_on_the_spot_gets_its_travel_back(model):
    walk = ss.Clip(model, "walk")
    again = ss.Clip(model, recorded(model, "walk", in_place=True))
    np.testing.assert_allclose(again.travel(5), walk.travel(5), atol=0.15)


def test_a_motion_that_is_no_cycle_starts_again_where_it_began(model):
    clip = ss.Clip(model, recorded(model, "walk", seconds=2.8))
    assert clip.duration == pytest.approx(2.8) and clip.travel(2.7)[2] > 2
    np.testing.assert_allclose(
        clip.transforms(clip.duration + 0.5), clip.transforms(0.5), atol=1e-4
    )


def test_a_time_has_one_answer_on_any_number_of_threads_and_in_a_pickle(model, configure):
    clips = []
    for threads in (1, 3):
        configure(threads)
        clips.append(ss.Clip(model, pickle.loads(pickle.dumps(recorded(model, "wave")))))
    clips.append(pickle.loads(pickle.dumps(clips[0])))
    clips[0].transforms(2)[:] = 0
    for clip in clips:
        np.testing.assert_array_equal(clip.transforms(0.71), clips[0].transforms(0.71))


def test_joints_may_come_in_any_order(model):
    mesh, order = box_figure(), np.random.default_rng(0).permutation(len(model.skeleton))
    old, rank = mesh.skin.skeleton, np.append(np.argsort(order), -1)
    skeleton = ss.Skeleton(old.joints[order], rank[old.parents[order]], np.array(old.names)[order])
    mesh.skin = ss.Skin(skeleton, rank[mesh.skin.joint_indices], mesh.skin.weights)
    shuffled = ss.Clip(baked(mesh), "walk").transforms(0.4)
    np.testing.assert_allclose(shuffled, ss.Clip(model, "walk").transforms(0.4)[order], atol=0.02)


def test_arms_swing_clear_of_a_stout_trunk(model):
    slim, stout = (
        places_of(it, ss.Clip(it, "idle"), [1]) for it in (model, baked(box_figure(girth=2.2)))
    )
    limbs = limbs_of(model.skeleton.names)
    assert 0.03 < (stout - slim)[0, limbs[2][2], 0] < 0.08
    np.testing.assert_allclose(bends(stout, limbs), bends(slim, limbs), atol=0.1)


def test_the_user_can_overrule_the_matching(model):
    wave = recorded(model, "wave")
    assert ss.Clip(model, wave).joints == {name: name for name in model.skeleton.names}
    still = ss.Clip(model, wave, joints={"upper_arm.R": None, "head": "hand.R"})
    assert still.joints["head"] == "hand.R" and "forearm.R" not in still.joints
    pose, names = still.transforms(1.5), model.skeleton.names
    np.testing.assert_allclose(pose[names.index("hand.R")], pose[names.index("chest")], atol=1e-6)


def test_pairs_of_joints_make_a_body_of_what_was_not_found(model):
    """Its limbs start at different joints, so they are no twins."""
    mesh, old = box_figure(), model.skeleton
    parents = [*old.parents, old.names.index("chest"), len(old), len(old) + 1]
    parents[old.names.index("upper_arm.L")] = len(old) + 2
    joints = [*old.joints, (0, 1.3, 0), (0, 1.31, 0), (0, 1.32, 0)]
    skeleton = ss.Skeleton(joints, parents, [f"j{row}" for row in range(len(joints))])
    mesh.skin = ss.Skin(skeleton, mesh.skin.joint_indices, mesh.skin.weights)
    odd = baked(mesh)
    with pytest.raises(ss.InputError, match=r"plain skeleton.*joints="):
        ss.Clip(odd, "walk")
    pairs = {f"j{row}": name for row, name in enumerate(old.names) if "." in name or name == "head"}
    pose = ss.Clip(odd, "walk", joints=pairs).transforms(0.4)
    np.testing.assert_allclose(pose[: len(old)], ss.Clip(model, "walk").transforms(0.4), atol=0.03)


def test_a_stated_up_that_cannot_be_is_passed_over(model):
    placement = as_captured(0)
    upside_down = replace(baked(restated(box_figure(), model.skeleton.pose(), placement)), up="+y")
    assert angles(ss.Clip(upside_down, "walk").travel(1), placement[:3, 2]) < 6


@pytest.mark.parametrize("degrees", [(0, 0, 0), (4, 0, 5), (-6, 0, -3)])
def test_two_flat_feet_show_a_tilted_floor(model, degrees):
    placement = np.eye(4)
    placement[:3, :3] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    tilted = replace(baked(restated(box_figure(), model.skeleton.pose(), placement)), up="+y")
    assert angles(ss.Clip(tilted, "walk").travel(5), placement[:3, 2]) < 1


def test_a_rest_pose_with_every_bone_on_one_axis_is_not_believed(model):
    skeleton, walk = model.skeleton, recorded(model, "walk")
    lengths = np.linalg.norm(skeleton.local[:, :3, 3], axis=1)
    local = np.tile(np.eye(4), (len(skeleton), 1, 1))
    local[:, 0, 3] = lengths
    to_stick = skeleton.pose_local(local)
    stick = ss.Skeleton(
        carried(to_stick[None], skeleton.joints)[0], skeleton.parents, skeleton.names
    )
    poses = [walk.transforms(t) @ np.linalg.inv(to_stick) for t in np.arange(0, 1.121, 0.02)]
    times, limbs = np.linspace(0, 1, 9), limbs_of(skeleton.names)
    found, wanted = (
        places_of(model, ss.Clip(model, it), times) for it in (ss.Motion(stick, poses, 50), walk)
    )
    assert np.abs(bends(found, limbs) - bends(wanted, limbs)).max() < 8
    assert np.abs(found - wanted).max() < 0.15


def test_a_figure_that_sits_at_rest_stands_up(model):
    left, right, *arms = limbs_of(model.skeleton.names)
    turns = {leg[k]: (degrees, 0, 0) for leg in (left, right) for k, degrees in ((0, -85), (1, 60))}
    turns |= {
        arms[0][0]: (0, 0, -75),
        arms[1][0]: (0, 0, 75),
        left[2]: (25, 0, 0),
        right[2]: (25, 0, 0),
    }
    seated = restated(
        box_figure(), turned_at(model.skeleton, turns), np.eye(4), floor=(0, 1, 0, 0.4)
    )
    found, wanted = (places_of(it, ss.Clip(it, "idle"), [1]) for it in (baked(seated), model))
    np.testing.assert_allclose(found - (0, 0.4, 0), wanted, atol=0.06)


def test_one_frame_is_a_pose(model):
    pose = ss.Clip(model, "wave").transforms(1.5)
    clip = ss.Clip(model, ss.Motion(model.skeleton, [pose]))
    assert clip.duration == 0
    places, wanted = (carried(it[None], model.skeleton.joints) for it in (clip.transforms(3), pose))
    assert np.abs(places - wanted).max() < 0.06


def test_a_clip_of_the_model_wins_over_a_built_in_one(data):
    fox = model_of("fox")
    renamed = replace(fox, clips=replace(fox.clips, _names=("Survey", "walk", "Run")))
    assert ss.Clip(renamed, "walk").duration == ss.Clip(fox, "Walk").duration
    assert not ss.Clip(renamed, "walk").joints and ss.Clip(fox, "walk").joints


def test_the_wrong_kind_of_body_is_refused(model, data):
    with pytest.raises(ss.InputError, match="motion is a biped's, and the model is a quadruped"):
        ss.Clip(model_of("dog"), motion_of("zombie"))
    with pytest.raises(ss.InputError, match="motion is a quadruped's, and the model is a biped"):
        ss.Clip(model, motion_of("Walk"))
    with pytest.raises(ss.InputError, match="quadruped, which has no built-in 'wave'"):
        ss.Clip(model_of("dog"), "wave")
    with pytest.raises(ss.InputError, match="own clips play as they are"):
        ss.Clip(model_of("fox"), "Walk", in_place=True)


def test_a_plain_skeleton_or_none_is_refused(model):
    mesh = mesh_of("boxes")
    chain = ss.Skeleton(
        model.skeleton.joints, range(-1, len(model.skeleton) - 1), model.skeleton.names
    )
    snake = ss.bake(mesh, ss.Skin(chain, mesh.skin.joint_indices, mesh.skin.weights), count=2000)
    with pytest.raises(ss.InputError, match="the model has a plain skeleton"):
        ss.Clip(snake, "walk")
    with pytest.raises(ss.InputError, match="the motion has a plain skeleton"):
        ss.Clip(model, ss.Motion(chain, [chain.pose()]))
    with pytest.raises(ss.InputError, match="no skeleton"):
        ss.Clip(replace(model, skeleton=None), "walk")


@pytest.mark.parametrize(
    ("joints", "message"),
    [
        ({"heed": "head"}, "'heed', which is no joint of the model; the closest are 'head'"),
        ({"head": "heed"}, "no joint of the motion"),
        ({"thigh.L": None}, "cannot leave out a leg"),
        ({"hips": None}, "cannot change 'hips'"),
        ({"shin.L": "shin.R"}, "pair all three joints"),
        (["head"], "must map names"),
    ],
)
def test_bad_pairs_are_refused(model, joints, message):
    with pytest.raises(ss.InputError, match=message):
        ss.Clip(model, "walk", joints=joints)
