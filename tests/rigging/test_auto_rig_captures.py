"""The auto-rig on raw captures and posed figures, whose joints and parts are known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import shapes
from creatures import joints_of
from puppets import JOINTS, PROPS, STANCES, puppet, skinned
from raw_captures import GIVEN, SETTINGS, capture_of, given_capture
from real_data import DATA
from scipy.spatial import KDTree

import structsurfel as ss

pytestmark = pytest.mark.usefixtures("data")


def mean_miss(rig, joints, size):
    found = joints_of(rig)
    return np.linalg.norm([found[name] for name in JOINTS[:12]] - joints[:12], axis=1).mean() / size


def marks_of(joints):
    at = dict(zip(JOINTS, joints, strict=True))
    limbs = {name: at[name] for name in at if name.startswith(("hand", "forearm", "shin"))}
    return {**limbs, "chin": at["head"], "groin": (at["thigh.L"] + at["thigh.R"]) / 2}


@cache
def character(name):
    return skinned(ss.load_mesh(DATA / "characters" / f"{name}.glb"))


@cache
def rigged(name):
    splats, truth = given_capture(name)
    rig = ss.auto_rig(splats)
    return splats, truth, rig, ss.bake(splats, rig)


def true_joints(truth):
    names = truth["names"].tolist()
    return truth["joints"][[names.index(name) for name in JOINTS]]


def true_parts(truth, *wanted):
    return np.isin(truth["part"], [truth["names"].tolist().index(name) for name in wanted])


@pytest.mark.parametrize("name", GIVEN)
def test_a_given_capture_is_rigged_with_no_hint_and_no_doubt(name):
    splats, truth, rig, model = rigged(name)
    assert (rig.kind, rig.warnings) == ("quadruped" if name == "dog" else "biped", ())
    assert mean_miss(rig, true_joints(truth), truth["size"]) < 0.04
    assert (model.surfels.block >= 0).mean() > 0.6
    assert abs(len(model.surfels) / truth["subject"].sum() - 1) < 0.1
    joints = joints_of(rig)
    up = rig.skeleton.floor[:3]
    head = true_parts(truth, "head") & ((splats.positions - joints["head"]) @ up > 0)
    assert (rig.labels[head] == rig.skeleton.names.index("head")).mean() > 0.9


@pytest.mark.parametrize("name", ["sintel_arms_down", "mannequin_arms_down"])
@pytest.mark.parametrize("side", [".L", ".R"])
def test_a_raised_arm_takes_its_own_gaussians_and_no_others(name, side):
    splats, truth, rig, model = rigged(name)
    joints, skeleton = joints_of(rig), rig.skeleton
    bones = [bone + side for bone in ("upper_arm", "forearm", "hand")]
    shoulder = joints[bones[0]]
    forward = np.cross(joints["upper_arm.L"] - joints["upper_arm.R"], skeleton.floor[:3])
    turn = np.radians(80 if side == ".L" else -80) * forward / np.linalg.norm(forward)
    raised = shapes.motion(turn, about=shoulder)
    transforms = [raised if joint in bones else np.eye(4) for joint in skeleton.names]
    posed = ss.Player(model, device="cpu").pose(transforms).surfels().positions

    # Anything is wrong that lies far from the figure as the truth would have it.
    is_arm, places = true_parts(truth, *bones), splats.positions
    ideal = np.where(is_arm[:, None], shapes.moved(raised, places), places)[truth["subject"]]
    distances = KDTree(ideal).query(posed)[0]
    assert (distances > 0.025 * truth["size"]).sum() < 0.03 * is_arm.sum()


def test_what_closes_the_unseen_surface_is_hidden_at_rest():
    splats, _, rig, model = rigged("sintel_arms_down")
    subject = splats[rig.subject]
    assert len(model.surfels) > len(subject)
    for direction in ((0, 0, 1), (1, 0, 0), (-1, 0.3, -1)):
        camera = ss.Camera.framing(subject, direction=direction)
        before, after = (
            ss.render(it, camera=camera, size=(400, 400), device="cpu").astype(int)
            for it in (subject, model)
        )
        assert np.abs(after - before)[before[..., 3] > 0].mean() < 1


@pytest.mark.parametrize("seed", range(len(PROPS)), ids=PROPS)
def test_a_figure_with_a_prop_is_rigged_as_a_mesh_and_as_a_capture(seed):
    random = np.random.default_rng(seed)
    stance = list(STANCES)[(1, 1, 4, 2, 5, 5)[seed]]
    figure = puppet(random).in_stance(stance, random).with_prop(PROPS[seed])
    capture = capture_of(figure, seed, SETTINGS[seed])
    for source, joints in ((figure.mesh, figure.joints), (capture.splats, capture.joints)):
        rig = ss.auto_rig(source)
        assert rig.kind == "biped"
        assert mean_miss(rig, joints, figure.size) < 0.04


@pytest.mark.parametrize(("stance", "prop"), [("hands on hips", "shell"), ("arms down", "bag")])
def test_marks_settle_a_hard_case(stance, prop):
    capture = capture_of(character("sintel").in_stance(stance).with_prop(prop), 3, "room")
    rig = ss.auto_rig(capture.splats, marks=marks_of(capture.joints))
    assert mean_miss(rig, capture.joints, capture.size) < 0.02
    again = ss.auto_rig(capture.splats, marks={"elbow.L": rig.marks["forearm.L"]}, kind="biped")
    assert np.allclose(again.marks["forearm.L"], rig.marks["forearm.L"], atol=0.01 * capture.size)


def test_fingers_go_with_a_hand_that_lies_on_a_thigh_of_its_own_colour():
    figure = character("mannequin").in_stance("at attention")
    capture = capture_of(replace(figure, colors=np.full_like(figure.colors, 180)), 1, "nothing")
    rig = ss.auto_rig(capture.splats)
    ours = [rig.skeleton.names.index(name) for name in ("forearm.L", "hand.L")]
    is_hand = capture.parts == JOINTS.index("hand.L")
    assert np.isin(rig._ties[is_hand], ours).all(axis=1).mean() > 0.97


def test_marks_that_cannot_be_right_are_reported():
    splats, truth = given_capture("mannequin_a_pose")
    marks = marks_of(true_joints(truth))
    assert not ss.auto_rig(splats, marks=marks).warnings
    swapped = {name.translate(str.maketrans("LR", "RL")): at for name, at in marks.items()}
    (warning,) = ss.auto_rig(splats, marks=swapped).warnings
    assert "own left" in warning
    slipped = {**marks, "forearm.L": 0.4 * marks["forearm.L"] + 0.6 * marks["hand.L"]}
    assert "upper_arm.L and upper_arm.R differ" in ss.auto_rig(splats, marks=slipped).warnings[0]


def test_a_mark_that_is_nudged_moves_no_other_limb():
    splats, truth, rig, _ = rigged("sintel_arms_down")
    legs = [name.startswith(("thigh", "shin", "foot")) for name in rig.skeleton.names]
    for nudge in np.random.default_rng(0).uniform(-0.008, 0.008, (4, 3)) * truth["size"]:
        again = ss.auto_rig(splats, marks={"wrist.L": rig.marks["hand.L"] + nudge})
        moves = again.skeleton.joints[:17] - rig.skeleton.joints[:17]
        assert np.abs(moves[legs[:17]]).max() < 0.01 * truth["size"]
    with pytest.raises(ss.InputError, match="the mark of the right knee is far"):
        ss.auto_rig(splats, marks={"knee.R": rig.marks["chin"] + truth["size"]})


def test_a_mark_on_the_crotch_leaves_the_hips_over_it():
    splats, truth, rig, _ = rigged("mannequin_a_pose")
    hips = true_joints(truth)[[3, 9]]
    offsets, up = splats.positions - hips.mean(axis=0), rig.skeleton.floor[:3]
    is_under = truth["subject"] & (offsets @ up < 0)
    crotch = (np.linalg.norm(np.cross(offsets, up), axis=1) - 0.1 * offsets @ up)[is_under].argmin()
    found = joints_of(ss.auto_rig(splats, marks={"groin": splats.positions[is_under][crotch]}))
    assert abs((found["thigh.L"] - hips[0]) @ up) < 0.025 * truth["size"]


def test_a_hand_that_holds_much_is_named():
    rig = ss.auto_rig(puppet(np.random.default_rng(0)).in_stance("carrying").with_prop("bag").mesh)
    assert any(warning.startswith("hand.R takes far more") for warning in rig.warnings)


def test_a_head_that_is_marked_on_an_ear_is_doubted():
    figure = puppet(np.random.default_rng(0)).with_prop("ears").mesh
    tip = figure.vertices[figure.vertices[:, 1].argmax()]
    rig = ss.auto_rig(figure)
    assert not any("smaller than the neck" in warning for warning in rig.warnings)
    rig = ss.auto_rig(figure, marks={"head": tip - (0, 0.02, 0), "neck": rig.marks["head"]})
    assert any("smaller than the neck" in warning for warning in rig.warnings)


def test_a_users_skeleton_gets_blocks_like_its_artists_weights():
    mesh = ss.load_mesh(DATA / "characters" / "mannequin.glb")
    skeleton, figure = mesh.skin.skeleton, character("mannequin")
    rig = ss.auto_rig(mesh, skeleton=skeleton)
    assert rig.skeleton is skeleton
    for ours, theirs in (("forearm.L", "lowerarm_l"), ("shin.R", "calf_r"), ("head", "head")):
        labels = rig.labels[figure.weights[:, JOINTS.index(ours)] > 0.99]
        assert (labels == skeleton.names.index(theirs)).sum() > 0.9 * (labels >= 0).sum() > 0
    model = ss.bake(mesh, rig, count=20_000)
    assert model.blocks.names == skeleton.names and (model.surfels.block >= 0).mean() > 0.6


def test_a_rig_is_refused_for_another_capture_of_as_many_points():
    splats, _, rig, _ = rigged("sintel_arms_down")
    dog, _ = given_capture("dog")
    with pytest.raises(ss.InputError, match="another model"):
        ss.bake(dog[np.arange(len(splats)) % len(dog)], rig)


def test_a_second_figure_is_reported_and_a_mark_chooses_it():
    splats, truth = given_capture("mannequin_a_pose")
    joints = true_joints(truth)
    aside = 5 * (joints[0] - joints[6])
    both = ss.Points(np.vstack([splats.positions, splats.positions[truth["subject"]] + aside]))
    assert any("another large thing" in warning for warning in ss.auto_rig(both).warnings)
    for shift in (0, aside):
        rig = ss.auto_rig(both, head=joints[12] + shift)
        assert mean_miss(rig, joints + shift, truth["size"]) < 0.04
        assert not any("another large thing" in warning for warning in rig.warnings)


@pytest.mark.parametrize("name", GIVEN)
def test_bare_ground_has_no_subject(name):
    splats, truth = given_capture(name)
    for find in (ss.isolate, ss.auto_rig):
        with pytest.raises(ss.InputError, match="has no subject"):
            find(splats[~truth["subject"]])


def test_a_capture_with_no_figure_and_bad_hints_are_told_why():
    splats, truth = given_capture("dog")
    ball = np.random.default_rng(0).normal(size=(30_000, 3))
    ball *= 0.3 * truth["size"] / np.linalg.norm(ball, axis=1, keepdims=True)
    middle = splats.positions[truth["subject"]].mean(axis=0)
    lawn = ss.Points(np.vstack([splats.positions[~truth["subject"]], middle + ball]))
    for source, options, words in [
        (lawn, {}, "no figure in this capture"),
        (splats, {"kind": "bird"}, "kind must be"),
        (splats, {"marks": {"elbow": middle}}, "closest are 'elbow"),
        (splats, {"marks": {"elbow.L": middle, "forearm.L": middle}}, "two names"),
        (splats, {"marks": [middle]}, "must map"),
        (splats, {"kind": "plain", "marks": {"chin": middle}}, "no joints to mark"),
        (splats, {"skeleton": "rig.glb"}, "ss.Skeleton"),
    ]:
        with pytest.raises(ss.InputError, match=words):
            ss.auto_rig(source, **options)
