"""Many frames of one model with a `Detail`, beside the picture of every surfel of each."""

import pickle
from functools import cache

import numpy as np
import pytest
import shapes
from gaussian_pictures import premultiplied
from scipy.ndimage import distance_transform_edt
from shapes import motion

import structsurfel as ss
from structsurfel._render import imposters

CAMERA, SIZE = ss.Camera((3, 26, 34), (0, 0, 0)), (320, 180)


@cache
def player():
    texture = shapes.checkers(2, 1)
    return ss.Player(
        ss.bake(shapes.capsule(), shapes.two_blocks(0.2), texture=texture, count=20_000)
    )


def crowd(bends, scale=1):
    """A frame for each angle, in rows of six, each with its own heading."""
    random = np.random.default_rng(0)
    return [
        player().pose(
            motion(
                (0, random.uniform(0, 6), 0),
                (4.5 * (at % 6) - 11, 0, 4.5 * (at // 6) - 7),
                scale=np.array(scale),
            )
            @ np.array([np.eye(4), motion((0, 0, bend))])
        )
        for at, bend in enumerate(bends)
    ]


def picture(frames, detail=None, camera=CAMERA, **options):
    return premultiplied(ss.render(frames, camera=camera, size=SIZE, detail=detail, **options))


def error(image, full):
    """Over the covered pixels, of which there must be some."""
    covered = (image[..., 3] > 0) | (full[..., 3] > 0)
    assert covered.sum() > 200
    return np.abs(image - full)[covered].mean() / full[covered].mean()


@pytest.fixture
def made(monkeypatch):
    """Gets an entry for each imposter that is posed."""
    calls, make = [], imposters._Cache._made
    monkeypatch.setattr(imposters._Cache, "_made", lambda *args: calls.append(1) or make(*args))
    return calls


@pytest.mark.parametrize("color_by", ["color", "block"])
def test_a_crowd_looks_the_same_from_far_fewer_surfels(each_disc_renderer, color_by):
    frames, detail = crowd(np.linspace(-1, 1, 24)), ss.Detail()
    assert error(*(picture(frames, it, color_by=color_by) for it in (detail, None))) < 0.08
    assert detail.drawn < len(frames) * len(player().model.surfels) / 10


@pytest.mark.parametrize("scale", [0.6, 1.4, (1, 1, -1), (1, 2, 0.5)])
def test_frames_may_be_scaled_or_mirrored(scale):
    frames = crowd(np.linspace(-1, 1, 12), scale=scale) + crowd([0.5] * 24)[12:]
    assert error(picture(frames, ss.Detail()), picture(frames)) < 0.08


def test_like_poses_share_an_imposter_until_they_change(made):
    detail = ss.Detail()
    picture(crowd([0.3] * 24), detail)
    level_count = len(made)
    assert 1 <= level_count <= 3
    picture(crowd([0.31] * 24), detail, ss.Camera((-3, 26, 34), (0, 0, 0)))
    assert len(made) == level_count
    bent = crowd([1.2] * 24)
    assert error(picture(bent, detail), picture(bent)) < 0.08
    assert len(made) == 2 * level_count


def test_an_outline_stays_within_the_tolerance_through_a_motion():
    detail = ss.Detail()
    for start in np.linspace(-1, 1, 9):
        frames = crowd(start + np.linspace(0, 0.5, 12))
        ours, full = (picture(frames, it)[..., 3] > 127 for it in (detail, None))
        assert distance_transform_edt(~full)[ours].max() <= detail.tolerance
        assert distance_transform_edt(~ours)[full].max() <= detail.tolerance


def test_a_full_cache_gives_way(monkeypatch):
    monkeypatch.setattr(imposters, "_MOST_IMPOSTERS", 3)
    detail = ss.Detail()
    for bends in (np.linspace(-1.5, 1.5, 18), [0.7] * 18, np.linspace(1.5, -1.5, 18), [-0.2] * 18):
        frames = crowd(bends)
        assert error(picture(frames, detail), picture(frames)) < 0.08


def test_an_open_sheet_shows_its_back(cloth):
    places = [motion((turn, 0, 0), (6 * turn - 9, 0, 0), scale=np.array(2)) for turn in range(4)]
    frames = [ss.Player(cloth).pose(place @ shapes.at_rest(cloth)) for place in places]
    for eye in (CAMERA.eye, -CAMERA.eye):
        camera = ss.Camera(eye, (0, 0, 0))
        ours, full = (picture(frames, it, camera)[..., 3].sum() for it in (ss.Detail(), None))
        assert ours == pytest.approx(full, rel=0.15)


def test_frames_beside_and_behind_the_eye_cost_nothing_and_near_ones_stay_sharp():
    frames, detail = crowd([0.4] * 24), ss.Detail()
    assert not picture(frames, detail, ss.Camera((0, 0, 30), (0, 0, 60))).any()
    assert detail.drawn == 0
    among = ss.Camera((-2, 1, 4.5), (-2, 0, -7))
    assert error(picture(frames, detail, among), picture(frames, None, among)) < 0.03


def test_a_flattened_pose_is_still_refused_as_it_is_given():
    picture(crowd([0.4] * 6), ss.Detail())
    with pytest.raises(ss.InputError, match="singular"):
        crowd([0.4], scale=(1, 0, 1))


def test_a_budget_holds_for_the_whole_crowd():
    detail = ss.Detail(0.5, budget=20_000)
    assert picture(crowd([0.4] * 24), detail).any()
    assert 0 < detail.drawn <= 20_000


def test_a_pickled_detail_leaves_its_imposters_behind():
    frames, detail = crowd([0.4] * 12), ss.Detail()
    image, stored = picture(frames, detail), pickle.dumps(detail)
    assert len(stored) < 2000
    assert np.array_equal(picture(frames, pickle.loads(stored)), image)
