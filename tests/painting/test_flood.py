"""Flood selection, by connection, label and colour."""

import numpy as np
import pytest

import structsurfel as ss

PITCH = 0.02


def sheet(height=0.0, pitch=PITCH):
    x, y = np.mgrid[-1:1:pitch, -1:1:pitch].reshape(2, -1)
    return np.column_stack([x, y, np.full(len(x), height)])


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize("count", [1, 3, 400])
def test_a_shard_of_any_size_is_apart_from_the_surface_beside_it(count, scale):
    random = np.random.default_rng(count)
    shard = sheet(4 * PITCH)[np.abs(sheet()).max(axis=1).argsort()[:count]]
    order = random.permutation(len(sheet()) + count)
    points = ss.Points(np.vstack([shard, sheet()])[order] * scale)
    is_shard = order < count
    assert (ss.paint.flood(points, is_shard.argmax()) == is_shard).all()
    assert (ss.paint.flood(points, is_shard.argmin()) == ~is_shard).all()


def test_it_covers_a_noisy_surface_of_uneven_density_with_duplicates():
    random = np.random.default_rng(0)
    places = random.random((30_000, 3)) ** (2, 1, 1) * (1, 1, 0.003)
    taken = ss.paint.flood(ss.Points(np.vstack([places, places[:5000], places + (0, 0, 0.2)])), 7)
    assert taken[:35_000].mean() > 0.999 and not taken[35_000:].any()


def test_it_crosses_from_one_scan_line_to_the_next():
    x, y = np.mgrid[0:1:0.001, 0:1:0.03].reshape(2, -1)
    assert ss.paint.flood(ss.Points(np.column_stack([x, y, 0 * x])), 0).all()


@pytest.mark.parametrize("count", [1, 2, 50])
def test_points_in_one_place_are_connected(count):
    assert ss.paint.flood(ss.Points(np.ones((count, 3))), count - 1).all()


def test_it_does_not_jump_a_stripe_of_another_label_or_colour():
    x = sheet()[:, 0]
    is_stripe = abs(x) < 0.1
    colors = np.where(is_stripe[:, None], (100, 100, 151), (100, 100, 100))
    points, left = ss.Points(sheet(), colors=colors), (x < 0) & ~is_stripe
    assert (ss.paint.flood(points, 0, labels=np.where(is_stripe, -1, 4)) == left).all()
    assert (ss.paint.flood(points, 0, tolerance=0.19) == left).all()
    assert (ss.paint.flood(points, is_stripe.argmax(), tolerance=0) == is_stripe).all()
    assert ss.paint.flood(points, 0, tolerance=0.2).all()
    assert (ss.paint.flood(points, 0, tolerance=0.2, labels=x < 0.5) == (x < 0.5)).all()


def test_the_tolerance_counts_from_the_seed_and_not_from_each_neighbour():
    reds = np.rint(100 * (sheet()[:, :1] + 1)).astype(int)
    points = ss.Points(sheet(), colors=reds * (1, 0, 0))
    assert (ss.paint.flood(points, 0, tolerance=0.2) == (reds[:, 0] <= 51)).all()


def test_a_frame_is_connected_as_it_is_posed():
    labels = (sheet()[:, 0] > 0).astype(int)
    player = ss.Player(ss.bake(ss.Points(sheet()), labels, apart=[(0, 1)]))
    pose = np.tile(np.eye(4), (2, 1, 1))
    assert ss.paint.flood(player.pose(pose).surfels(), 0).all()
    pose[1, 2, 3] = 0.5
    parted = player.pose(pose).surfels()
    assert (ss.paint.flood(parted, 0) == (parted.block == parted.block[0])).all()


def test_a_raw_capture_is_taken_without_its_backdrop(data):
    capture = ss.load_splats(data / "captures" / "sintel_arms_down.splat")
    is_subject = np.load(data / "captures" / "sintel_arms_down.npz")["subject"]
    taken = ss.paint.flood(capture, is_subject.argmax())
    distances = np.linalg.norm(capture.positions - capture.positions[is_subject].mean(0), axis=1)
    is_far = distances > 5 * distances[is_subject].max()
    assert taken[is_subject].mean() > 0.999 and is_far.any() and not taken[is_far].any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"points": sheet()}, "points must be"),
        ({"seed": -1}, "seed"),
        ({"seed": 0.5}, "seed"),
        ({"seed": 10**30}, "seed must be a row"),
        ({"labels": [1, 2]}, "labels must have the shape"),
        ({"tolerance": 30}, "from 0 to 1"),
        ({"tolerance": np.nan}, "tolerance"),
        ({"tolerance": 0.1}, "no colours"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ss.Error, match=message):
        ss.paint.flood(**{"points": ss.Points(sheet()), "seed": 0} | arguments)
