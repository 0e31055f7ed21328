import numpy as np
import pytest
from figures import BIPEDS, QUADRUPEDS, as_captured, mesh_of, model_of, restated, stance
from motion_measures import angles, branch, carried, limbs_of

import structsurfel as ss


@pytest.fixture
def skeleton():
    return mesh_of("boxes").skin.skeleton


def places_in(skeleton, pose):
    return carried(pose[None], skeleton.joints)[0]


def check_whole(skeleton, pose):
    """Each bone is rigid, and still joined to its parent."""
    linear, below = pose[:, :3, :3], skeleton.parents >= 0
    np.testing.assert_allclose(linear @ linear.swapaxes(1, 2), [np.eye(3)] * len(pose), atol=1e-5)
    apart = (places_in(skeleton, pose[skeleton.parents]) - places_in(skeleton, pose))[below]
    assert np.abs(apart).max() < 1e-4 * np.ptp(skeleton.joints, axis=0).max()


@pytest.mark.parametrize("name", ["boxes", *BIPEDS, *QUADRUPEDS])
def test_limbs_reach_and_bend_the_right_way(name, request):
    if name != "boxes":
        request.getfixturevalue("data")
    skeleton, random = model_of(name).skeleton, np.random.default_rng(0)
    for number, (upper, lower, end, *_) in enumerate(limbs_of(skeleton.names)):
        rest = skeleton.joints.astype(float)
        length = np.linalg.norm(np.diff(rest[[upper, lower, end]], axis=0), axis=1).sum()
        for _ in range(10):
            way = (0, -1, 0.3) + random.uniform(-0.5, 0.5, 3)
            place = rest[upper] + way / np.linalg.norm(way) * length * random.uniform(0.5, 0.9)
            pose = skeleton.reach({skeleton.names[end]: place})
            check_whole(skeleton, pose)
            now = places_in(skeleton, pose)
            assert np.linalg.norm(now[end] - place) < 1e-4 * length
            bulge = now[lower] - (now[upper] + now[end]) / 2
            assert bulge[2] * (1 if number < 2 else -1) > 0
            # The joint is a hinge: at rest, the lower bone has swung back at a knee, or else ahead.
            swung = np.linalg.solve(pose[upper, :3, :3], now[end] - now[lower])
            assert swung[2] * (-1 if number < 2 else 1) > 0
            others = np.setdiff1d(range(len(skeleton)), branch(skeleton, upper))
            assert (pose[others] == np.eye(4)).all()
            if number < 2:
                np.testing.assert_allclose(pose[end, :3, :3], np.eye(3), atol=1e-5)


@pytest.mark.parametrize("pose_name", ["arms_down", "stride"])
def test_a_capture_reaches_as_the_upright_figure_does(skeleton, pose_name):
    placement = as_captured(1)
    turned = restated(mesh_of("boxes"), stance(skeleton, pose_name), placement).skin.skeleton
    goals = {"hand.R": (-0.2, 1.45, 0.35), "foot.L": (0.12, 0.35, 0.1)}
    pose = turned.reach({name: placement[:3] @ (*at, 1) for name, at in goals.items()})
    back = carried((np.linalg.inv(placement) @ pose)[None], turned.joints)[0]
    upright = places_in(skeleton, skeleton.reach(goals))
    rows = [skeleton.names.index(name) for name in ("forearm.R", "hand.R", "shin.L", "foot.L")]
    np.testing.assert_allclose(back[rows], upright[rows], atol=0.03)


def test_it_starts_from_a_pose_and_changes_it_no_more_than_it_must(skeleton):
    start, hand = ss.Clip(model_of("boxes"), "walk").transforms(1), skeleton.names.index("hand.R")
    there, kept = places_in(skeleton, start)[hand], start.copy()
    np.testing.assert_allclose(skeleton.reach({"hand.R": there}, start=start), start, atol=1e-4)
    path = [
        skeleton.reach({"hand.R": there + (0, step, step)}, start)
        for step in np.arange(0, 0.4, 0.005)
    ]
    assert np.abs(np.diff([places_in(skeleton, pose) for pose in path], axis=0)).max() < 0.03
    assert (start == kept).all() and (skeleton.reach({}, start) == start).all()


def test_a_limb_stretches_towards_what_is_out_of_reach(skeleton):
    for far in (5, 1e30):
        now = places_in(skeleton, skeleton.reach({"hand.L": (0.19, 1.4, far)}))
        np.testing.assert_allclose(
            now[skeleton.names.index("hand.L")], (0.19, 1.4, 0.52), atol=1e-4
        )


def test_an_elbow_points_to_its_pole(skeleton):
    for pole in ((0.19, 3, 0.2), (3, 1.4, 0.2)):
        pose = skeleton.reach({"hand.L": (0.19, 1.4, 0.4)}, poles={"hand.L": pole})
        elbow = places_in(skeleton, pose)[skeleton.names.index("forearm.L")]
        assert (
            angles(elbow[:2] @ np.eye(3)[:2] - (0.19, 1.4, 0), np.subtract(pole, (0.19, 1.4, 0.2)))
            < 0.1
        )


@pytest.mark.parametrize(
    "goals", [{"head": (0.1, 1.25, 0.3)}, {"head": (0, 1.3, 0)}, {"hips": (0, 0.6, -0.1)}]
)
def test_the_feet_stay_while_the_head_or_the_hips_go_down(skeleton, goals):
    goals = goals | {"hand.L": (0.3, 0.9, 0.2)}
    pose = skeleton.reach(goals)
    check_whole(skeleton, pose)
    now = places_in(skeleton, pose)
    for name, place in goals.items():
        np.testing.assert_allclose(now[skeleton.names.index(name)], place, atol=1e-4)
    for _, knee, ankle in limbs_of(skeleton.names)[:2]:
        np.testing.assert_allclose(pose[ankle], np.eye(4), atol=1e-4)
        assert now[knee, 2] > 0.1


@pytest.mark.parametrize("place", [(2, 2, 1), (3, 0, 0), (-2, 0, 0)])
def test_a_plain_chain_reaches_too(place):
    chain = ss.Skeleton([(x, 0, 0) for x in range(6)], range(-1, 5), ["a", "b", "c", "d", "e", "f"])
    pose = chain.reach({"f": place})
    check_whole(chain, pose)
    np.testing.assert_allclose(places_in(chain, pose)[[0, -1]], [(0, 0, 0), place], atol=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"places": {"hand": (0, 0, 0)}}, "closest are 'hand"),
        ({"places": {"hand.L": (0, np.nan, 0)}}, "must be finite"),
        ({"places": [(0, 0, 0)]}, "must map names"),
        ({"places": {}, "start": np.eye(4)}, "start must have the shape"),
        ({"places": {"head": (0, 1, 0)}, "poles": {"head": (0, 0, 1)}}, "no hand or foot"),
    ],
)
def test_bad_arguments_are_refused(skeleton, arguments, message):
    with pytest.raises(ss.InputError, match=message):
        skeleton.reach(**arguments)
