import pickle

import numpy as np
import pytest
from discs import ball, discs, sheet

import structsurfel as ss


def covered(surfels, **options):
    return ss.render(surfels, **options)[..., 3] > 0


def assert_just_fits(seen):
    assert not (seen[[0, -1]].any() or seen[:, [0, -1]].any())
    assert max(seen.any(axis=0).mean(), seen.any(axis=1).mean()) > 0.8


@pytest.mark.parametrize("size", [100, (160, 90), (60, 150)])
def test_the_default_camera_frames_the_model(size):
    assert_just_fits(covered(ball(500, center=(7, -3, 2)), size=size))


@pytest.mark.parametrize("seed", range(7))
def test_the_default_camera_faces_a_sheet_in_any_plane(seed):
    tilted = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    turn = np.roll(np.eye(3), seed, axis=0) if seed < 3 else tilted
    flat = sheet(40)
    seen = covered(discs(flat.positions @ turn, flat.normals @ turn, flat.radii), size=100)
    assert_just_fits(seen)
    assert seen.mean() > 0.25


def test_one_camera_holds_a_whole_animation():
    frames = [ball(300, center=(step, step % 2, -step)) for step in range(4)]
    camera = ss.Camera.framing(frames, direction=(0, 0, -1))
    assert_just_fits(np.any([covered(frame, camera=camera, size=100) for frame in frames], axis=0))
    assert repr(ss.Camera.framing(iter(frames), direction=(0, 0, -1))) == repr(camera)
    np.testing.assert_allclose(camera.eye[:2], camera.target[:2])
    assert camera.eye[2] > camera.target[2]


def test_points_come_in_any_container():
    points = ball(12).positions
    expected = ss.Camera.framing(points, (1, 2, 3)).eye
    for same in (points.tolist(), points.reshape(3, 4, 3), [points[:5], points[5:]], iter(points)):
        np.testing.assert_allclose(ss.Camera.framing(same, (1, 2, 3)).eye, expected)


@pytest.mark.parametrize("points", [[(1, 2, 3)], [(0, 0, 0), (0, 0, 1)]])
def test_a_point_or_a_rod_seen_end_on_lies_ahead(points):
    camera = ss.Camera.framing(points, (0, 0, -1))
    assert camera.eye[2] > np.max(points, axis=0)[2]


@pytest.mark.parametrize(
    ("eye", "up", "right", "above"),
    [
        ((0, 0, 5), None, (1, 0, 0), (0, 1, 0)),
        ((0, 5, 0), None, (1, 0, 0), (0, 0, -1)),
        ((0, -5, 0), (0, 0, 3), (1, 0, 0), (0, 0, 1)),
    ],
)
def test_which_way_is_up(eye, up, right, above):
    speck = discs(np.multiply(right, 0.9) + np.multiply(above, 0.45), eye, 0.1)
    seen = covered(speck, camera=ss.Camera(eye, (0, 0, 0), up, fov=30), size=(200, 100))
    scale = 50 / (5 * np.tan(np.radians(15)))
    center = np.argwhere(seen).mean(axis=0) + 0.5
    np.testing.assert_allclose(center, (50 - 0.45 * scale, 100 + 0.9 * scale), atol=0.5)


def test_a_camera_is_immutable_and_can_be_pickled():
    camera = ss.Camera((1, 2, 3), (0, 0, 0), fov=50)
    assert repr(pickle.loads(pickle.dumps(camera))) == repr(camera)
    with pytest.raises(AttributeError):
        camera.fov = 10
    with pytest.raises(ValueError, match="read-only"):
        camera.eye[0] = 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"eye": (0, 0, 0)}, "same point"),
        ({"eye": (0, 1)}, "eye must have the shape"),
        ({"target": (0, np.nan, 0)}, r"target\[1\] is NaN"),
        ({"up": (0, 0, -2)}, "up lies along"),
        ({"up": (0, 0, 0)}, "up is a direction"),
        ({"fov": 0}, "fov must be"),
        ({"fov": 180}, "fov must be"),
        ({"fov": "wide"}, "fov must be"),
    ],
)
def test_bad_cameras(change, message):
    with pytest.raises(ss.InputError, match=message):
        ss.Camera(**{"eye": (0, 0, 5), "target": (0, 0, 0), **change})


@pytest.mark.parametrize(
    ("subject", "options", "message"),
    [
        ([], {}, "nothing to frame"),
        ([(0, 0, np.inf), (0, 0, 0)], {}, "NaN or infinite"),
        ([[[0, 0, 0], [0, 0]]], {}, "points to frame"),
        ("spot.obj", {}, "points to frame"),
        (np.eye(3), {"direction": (0, 0, 0)}, "direction"),
        (np.eye(3), {"aspect": 0}, "aspect"),
    ],
)
def test_bad_framing(subject, options, message):
    with pytest.raises(ss.InputError, match=message):
        ss.Camera.framing(subject, **options)
