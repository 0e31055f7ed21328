"""Real motions on real characters: bends, footholds, and rest poses that differ."""

import numpy as np
import pytest
from figures import (
    BIPEDS,
    BVH,
    QUADRUPEDS,
    as_captured,
    baked,
    mesh_of,
    model_of,
    motion_of,
    restated,
    stance,
)
from motion_measures import angles, bends, carried, clip_errors, limbs_of
from scipy.spatial.transform import Rotation

import structsurfel as ss

pytestmark = pytest.mark.usefixtures("data")

# In degrees, and in shares of the model's height.
BEND, SLIDE, SINKING = 8, 0.01, 0.004
FOX_CLIPS = (
    *("Bark", "Bite", "Death", "Fall", "Fetch", "Howl", "Idle", "Idle Alert", "Jump"),
    *("Rest Pose", "Run", "Sit", "Sneak", "Walk"),
)


@pytest.mark.long
@pytest.mark.parametrize("name", BIPEDS)
@pytest.mark.parametrize("file", BVH)
def test_a_biped_keeps_the_bends_and_footholds(file, name):
    model, motion = model_of(name), motion_of(file)
    errors = clip_errors(model, ss.Clip(model, motion), motion)
    assert errors.footholds
    assert errors.bend < BEND and errors.sinking < SINKING
    assert max(errors.slide, errors.ankle_slide, errors.hovering) < SLIDE


@pytest.mark.long
@pytest.mark.parametrize("name", QUADRUPEDS)
@pytest.mark.parametrize("clip", FOX_CLIPS)
def test_a_quadruped_keeps_the_bends_and_footholds(clip, name):
    model, motion = model_of(name), motion_of(clip)
    errors = clip_errors(model, ss.Clip(model, motion), motion, feet=4)
    assert errors.bend < BEND and errors.sinking < SINKING
    # That one is in mid-air throughout, so its lowest paw is not planted.
    assert errors.slide < SLIDE or clip == "Fall"


def captured(name, pose_name, seed, *, has_floor=True, **options):
    """The character at rest in another stance and place, what took it there, and its floor."""
    mesh, placement = mesh_of(name), as_captured(seed)
    pose = stance(mesh.skin.skeleton, pose_name)
    up = placement[:3, 1] / np.linalg.norm(placement[:3, 1])
    floor = (*up, (restated(mesh, pose, placement).vertices @ up).min())
    model = baked(restated(mesh, pose, placement, floor=floor if has_floor else None, **options))
    return model, placement, pose, floor


@pytest.mark.long
@pytest.mark.parametrize("name", ["mannequin", "sintel", "boxes"])
@pytest.mark.parametrize(("seed", "pose_name"), list(enumerate(["a_pose", "arms_down", "stride"])))
def test_the_rest_pose_and_place_make_no_difference(name, seed, pose_name):
    model, placement, pose, floor = captured(name, pose_name, seed)
    for file in BVH:
        motion = motion_of(file)
        clip = ss.Clip(model, motion)
        errors = clip_errors(model, clip, motion, up=np.array(floor[:3]), floor=floor[3])
        assert errors.bend < BEND and errors.sinking < SINKING, file
        assert max(errors.slide, errors.hovering) < SLIDE, file

        # Every bone faces as it does from the T-pose: palms, knees, soles and the head too.
        plain = ss.Clip(model_of(name), motion)
        joints = [joint for limb in limbs_of(model.skeleton.names) for joint in limb[:3]]
        # A head that is turned shows only in the axes of its joint, and the boxes have none.
        joints += [model.skeleton.names.index("head")] * (name != "boxes")
        for seconds in np.linspace(0, motion.duration, 12):
            undone = np.linalg.inv(placement) @ clip.transforms(seconds) @ placement @ pose
            turns = (undone @ np.linalg.inv(plain.transforms(seconds)))[joints, :3, :3]
            apart = np.degrees(Rotation.from_matrix(turns).magnitude())
            assert apart.max() < 12, (file, seconds, apart.round())


@pytest.mark.parametrize("name", ["mannequin", "boxes"])
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("pose_name", ["arms_down", "stride"])
def test_with_no_names_and_no_floor_the_shape_is_enough(name, seed, pose_name):
    """At worst the nearest axis is taken for up, and these lean from it by up to 7 degrees."""
    known, motion = mesh_of(name).skin.skeleton.names, motion_of("jumping_jacks")
    numbers = [f"j{row}" for row in range(len(known))]
    bare = captured(name, pose_name, seed, has_floor=False, names=numbers)[0]
    clip, told = ss.Clip(bare, motion), ss.Clip(captured(name, pose_name, seed)[0], motion)
    assert {known[int(own[1:])]: other for own, other in clip.joints.items()} == told.joints
    turns = (clip.transforms(1) @ np.linalg.inv(told.transforms(1)))[limbs_of(known)[0][0], :3, :3]
    assert np.degrees(Rotation.from_matrix(turns).magnitude()) < 8


@pytest.mark.parametrize("name", QUADRUPEDS)
def test_a_quadruped_can_be_turned_any_way_and_have_no_names(name):
    mesh, placement = mesh_of(name), as_captured(3)
    placement[:3, :3] = Rotation.random(rng=1).as_matrix() @ placement[:3, :3]
    skeleton, motion = mesh.skin.skeleton, motion_of("Walk")
    numbers = list(map(str, range(len(skeleton))))
    model = baked(restated(mesh, skeleton.pose(), placement, names=numbers))
    clip, limbs = ss.Clip(model, motion), limbs_of(skeleton.names)
    times = np.linspace(0.1, 1, 20)
    places, source = (
        carried(np.array([it.transforms(t) for t in times]), its.joints)
        for it, its in ((clip, model.skeleton), (motion, motion.skeleton))
    )
    assert (
        np.abs(bends(places, limbs) - bends(source, limbs_of(motion.skeleton.names))).max() < BEND
    )
    assert angles(clip.travel(1), placement[:3, 2]) < 5


@pytest.mark.parametrize("name", BIPEDS)
def test_limbs_point_as_in_the_motion_and_bend_about_their_own_hinges(name):
    model, motion = model_of(name), motion_of("cmu_01_01")
    clip, times = ss.Clip(model, motion), np.linspace(0.1, motion.duration, 60)
    poses = np.array([clip.transforms(t) for t in times])
    source = carried(np.array([motion.transforms(t) for t in times]), motion.skeleton.joints)
    own, other = (
        np.diff(places[:, [limb[:3] for limb in limbs_of(its.names)]], axis=2)
        for places, its in (
            (carried(poses, model.skeleton.joints), model.skeleton),
            (source, motion.skeleton),
        )
    )
    # The motion starts out facing a few degrees away from +z.
    yaw = Rotation.align_vectors(own.reshape(-1, 3), other.reshape(-1, 3))[0]
    assert np.quantile(angles(own, yaw.apply(other.reshape(-1, 3)).reshape(own.shape)), 0.98) < 9
    # Taken back to rest, a shin swings behind its thigh, and a forearm ahead of its upper arm.
    for number, limb in enumerate(limbs_of(model.skeleton.names)):
        upper, lower = np.einsum("fba,fkb->kfa", poses[:, limb[0], :3, :3], own[:, number])
        swing = lower - upper * ((lower * upper).sum(1) / (upper**2).sum(1))[:, None]
        is_bent = angles(upper, lower) > 40
        assert is_bent.any()
        assert angles(swing[is_bent], np.array([0, 0, -1 if number < 2 else 1])).max() < 20


def test_joints_with_the_same_names_follow_too():
    joints = ss.Clip(model_of("dog"), motion_of("Bark")).joints
    assert all(own == other for own, other in joints.items() if own[:5] != "Spine")
    assert {"Chin", "Ear_L", "Tail_End", "Back_Leg_Foot_1_R"} <= joints.keys()
