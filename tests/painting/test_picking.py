"""Brush, box, lasso and click, against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import structsurfel as ss
from structsurfel._painting.picking import Outline, Screen, pick, pick_at

WIDTH, HEIGHT, NEAR, FAR = 200, 150, 0.5, 20
EVERYTHING = Outline.box(-10, 500, -10, 500)


def screen(is_perspective=True, distance=4, turn=(0.3, 0.5, 0.1), scale=1):
    to_view = np.eye(4)
    to_view[:3, :3], to_view[2, 3] = Rotation.from_rotvec(turn).as_matrix() * scale, -distance
    if is_perspective:
        projection = np.diag([2.0, 2.0 * WIDTH / HEIGHT, (FAR + NEAR) / (NEAR - FAR), 0])
        projection[2, 3], projection[3, 2] = 2 * FAR * NEAR / (NEAR - FAR), -1
    else:
        projection = np.diag([0.5, 0.5 * WIDTH / HEIGHT, 2 / (NEAR - FAR), 1])
        projection[2, 3] = (FAR + NEAR) / (NEAR - FAR)
    return Screen(to_view, projection, WIDTH, HEIGHT)


def projected(positions, view):
    """Pixels, depths, and which points are in the view."""
    seen = np.column_stack([positions, np.ones(len(positions))]) @ view.to_view.T
    clip = seen @ view.projection.T
    pixels = (clip[:, :2] / clip[:, 3:] + 1) / 2 * (WIDTH, HEIGHT)
    return pixels, -seen[:, 2], (np.abs(clip[:, :3]) <= clip[:, 3:]).all(axis=1)


def discs(positions, normals, radius):
    count = len(positions)
    arrays = (np.array(each, np.float32) for each in (positions, normals, np.full(count, radius)))
    rest = np.zeros((count, 3), np.uint8), np.full(count, -1, np.int32), np.zeros(count, bool)
    return ss.Surfels(*arrays, *rest)


def gaussians(positions, normals, sigma, opacity):
    """Flat ones, across the normals."""
    normals, count = np.asarray(normals, float), len(positions)
    turns = np.column_stack([1 + normals[:, 2], np.cross((0, 0, 1), normals)])
    return ss.Splats(
        positions,
        scales=np.tile((sigma, sigma, sigma / 20), (count, 1)),
        rotations=turns,
        opacity=np.broadcast_to(opacity, count),
        colors=np.zeros((count, 3)),
    )._surfels()


def ball(count):
    steps = np.arange(count) + 0.5
    z, angles = 1 - 2 * steps / count, np.pi * (1 + 5**0.5) * steps
    ring = np.sqrt(1 - z**2)
    return np.column_stack([ring * np.cos(angles), ring * np.sin(angles), z])


def sheet(height, half=1.0, pitch=0.02):
    x, y = np.mgrid[-half:half:pitch, -half:half:pitch].reshape(2, -1)
    return np.column_stack([x, y, np.full(len(x), height)])


def mask(surfels, view, outline, visible_only):
    rows = pick(surfels, view, outline, visible_only=visible_only)
    assert (np.diff(rows) > 0).all()
    return np.isin(np.arange(len(surfels)), rows)


def distances_to_path(pixels, path):
    along, offsets = np.diff(path, axis=0), pixels[:, None] - path[:-1]
    shares = ((offsets * along).sum(axis=2) / (along**2).sum(axis=1).clip(1e-12)).clip(0, 1)
    return np.linalg.norm(offsets - shares[..., None] * along, axis=2).min(axis=1)


@pytest.mark.parametrize("is_perspective", [True, False])
@pytest.mark.parametrize("corners", [1, 2, 3, 7, 40])
def test_strokes_and_lassos_hold_what_brute_force_finds(is_perspective, corners):
    random = np.random.default_rng(corners)
    positions = random.normal(size=(20_000, 3)) * 2
    cloud, view = discs(positions, ball(len(positions)), 0.01), screen(is_perspective)
    pixels, _, is_in_view = projected(cloud.positions, view)
    path = random.uniform(-20, 170, (corners, 2)).round()

    distances = distances_to_path(pixels, path[[*range(corners), -1]])
    found = mask(cloud, view, Outline.stroke(path, 30), False)
    assert found.any()
    assert (found == (is_in_view & (distances < 30)))[np.abs(distances - 30) > 0.01].all()

    closed = path[[*range(corners), 0]]
    spokes = (closed - pixels[:, None]) @ (1, 1j)
    windings = np.angle(spokes[:, 1:] / spokes[:, :-1]).sum(axis=1) / (2 * np.pi)
    found = mask(cloud, view, Outline.lasso(path), False)
    is_clear = distances_to_path(pixels, closed) > 0.01
    assert (found == (is_in_view & (np.abs(windings) > 0.5)))[is_clear].all()


def test_a_box_may_be_drawn_from_any_corner_or_off_the_screen():
    cloud, view = discs(ball(3000), ball(3000), 0.05), screen()
    x, y = projected(cloud.positions, view)[0].T
    for box in ((80, 130, 40, 90), (130, 80, 40, 90)):
        found = mask(cloud, view, Outline.box(*box), False)
        assert (found == ((x > 80) & (x < 130) & (y > 40) & (y < 90))).all()
    for box in ((300, 400, 0, 100), (-50, -20, -50, -20), (90, 90, 60, 60)):
        assert not mask(cloud, view, Outline.box(*box), True).any()


@pytest.mark.parametrize("is_gaussian", [False, True])
@pytest.mark.parametrize(
    "view", [screen(), screen(False), screen(distance=15), screen(scale=0.4, distance=1.2)]
)
def test_the_visible_side_of_two_balls_is_what_rays_reach(is_gaussian, view):
    normals, centers = np.tile(ball(20_000), (2, 1)), np.array([(0, 0, 0), (0.2, 0.1, 1.5)])
    radii = np.array([1, 0.3])
    positions = normals * radii.repeat(20_000)[:, None] + centers.repeat(20_000, axis=0)
    cloud = (
        gaussians(positions, normals, 0.02, 0.8) if is_gaussian else discs(positions, normals, 0.02)
    )
    from_view = np.linalg.inv(view.to_view)
    rays = from_view[:3, 3] - positions if view.projection[3, 2] else from_view[None, :3, 2]
    rays = rays / np.linalg.norm(rays, axis=1, keepdims=True)
    _, depths, is_in_view = projected(positions, view)
    # Within two pixels and a footprint of an outline, either answer is right.
    slack = 0.07 + depths / WIDTH / np.linalg.norm(view.to_view[0, :3]) * 2
    is_hidden, is_seen = np.zeros(len(positions), bool), is_in_view.copy()
    for center, radius in zip(centers, radii, strict=True):
        offsets = center - positions
        ahead, aside = (offsets * rays).sum(axis=1), np.linalg.norm(np.cross(offsets, rays), axis=1)
        is_hidden |= (ahead > 0) & (aside < radius - slack)
        is_seen &= (ahead < 0) | (aside > radius + slack)
    found = mask(cloud, view, EVERYTHING, True)
    assert min(is_seen.sum(), is_hidden.sum()) > 4000
    assert found[is_seen].all()
    assert not found[is_hidden].any()
    for dab in (Outline.stroke([(95, 70)], 9), Outline.box(103.5, 130, 20, 80)):
        assert (mask(cloud, view, dab, True) == (found & mask(cloud, view, dab, False))).all()


@pytest.mark.parametrize("is_gaussian", [False, True])
def test_ground_at_a_grazing_angle_does_not_hide_itself(is_gaussian):
    positions = sheet(0, pitch=0.01)
    positions[:, 2] += np.random.default_rng(1).uniform(-0.002, 0.002, len(positions))
    up = np.tile((0, 0, 1), (len(positions), 1))
    cloud = gaussians(positions, up, 0.008, 1) if is_gaussian else discs(positions, up, 0.01)
    assert mask(cloud, screen(turn=(-1.35, 0, 0)), EVERYTHING, True).mean() > 0.999


def test_gaussians_hide_what_they_let_too_little_light_through_to():
    random, view = np.random.default_rng(2), screen(False, turn=(0, 0, 0))
    haze = random.uniform((-1, -1, 1), (1, 1, 2), (700, 3))
    scales, turns = random.uniform(0.02, 0.12, (700, 3)), Rotation.random(700, random)
    opacity, wall = random.uniform(0.1, 0.9, 700), sheet(-1, pitch=0.06) + 0.003
    cloud = ss.Splats(
        np.concatenate([haze, wall]),
        scales=np.concatenate([scales, np.full((len(wall), 3), 0.001)]),
        rotations=np.roll(np.concatenate([turns.as_quat(), np.eye(4)[[3] * len(wall)]]), 1, axis=1),
        opacity=np.concatenate([opacity, np.ones(len(wall))]),
        colors=np.zeros((700 + len(wall), 3)),
    )._surfels()
    axes = (turns.as_matrix() * scales[:, None])[:, :2]
    inverses = np.linalg.inv(axes @ axes.swapaxes(1, 2))
    # The middles of the four pixels round each point; 50 of them make a unit.
    pixels = np.floor(wall[:, None, :2] * 50 - 0.5) + 0.5 + np.array(list(np.ndindex(2, 2)))
    offsets = pixels[:, :, None] / 50 - haze[:, :2]
    squares = np.einsum("wpgi,gij,wpgj->wpg", offsets, inverses, offsets)
    light = (1 - opacity * np.exp(-squares / 2) * (squares < 9)).prod(axis=2).max(axis=1)
    found = mask(cloud, view, EVERYTHING, True)[700:]
    assert min(found.sum(), (~found).sum()) > 100
    assert (found == (light > 0.05))[np.abs(light - 0.05) > 0.002].all()


def test_what_is_behind_the_eye_hides_nothing():
    positions = np.concatenate([sheet(0, 0.5), sheet(3.8), sheet(5)])
    cloud = discs(positions, np.tile((0, 0, 1), (len(positions), 1)), 0.03)
    found = mask(cloud, screen(turn=(0, 0, 0)), EVERYTHING, True)
    assert (found == (positions[:, 2] == 0)).all()


def test_bad_shapes_are_refused():
    cloud, view = discs(ball(10), ball(10), 0.1), screen()
    for make, message in (
        (lambda: Outline.stroke([(0, 0)], 0), "radius"),
        (lambda: Outline.lasso([(0, np.nan)]), "NaN"),
        (lambda: Outline.lasso(np.empty((0, 2))), "no points"),
        (lambda: Outline.lasso([(0, 1e30)]), "pixels"),
        (lambda: Outline.lasso(np.zeros((70_000, 2))), "shorter"),
    ):
        with pytest.raises(ss.InputError, match=message):
            pick(cloud, view, make(), visible_only=True)
    with pytest.raises(ss.LimitError, match="pixels wide"):
        pick(cloud, Screen(np.eye(4), view.projection, 10**5, 9), EVERYTHING, visible_only=True)


@pytest.mark.parametrize("is_perspective", [True, False])
def test_a_click_takes_what_shows_most_there_wherever_its_centre_is(is_perspective):
    view, wall = screen(is_perspective, turn=(0, 0, 0)), sheet(0)
    up, middle = np.tile((0, 0, 1), (len(wall) + 1, 1)), (WIDTH / 2, HEIGHT / 2)
    places = np.vstack([wall, (0.12, 0, 1)])
    assert pick_at(discs(places, up, [*[0.02] * len(wall), 0.2]), view, middle) == len(wall)
    for opacity in (0.9, 0.05):
        splats = gaussians(places, up, 0.02, [*[0.9] * len(wall), opacity])
        scales = splats.attributes["scales"].copy()
        scales[-1] *= 10
        splats = replace(
            splats, radii=2 * scales[:, 0], attributes={**splats.attributes, "scales": scales}
        )
        row = pick_at(splats, view, middle)
        assert row == len(wall) if opacity > 0.5 else np.linalg.norm(places[row]) < 0.05


def test_a_click_just_beside_a_speck_takes_it_and_one_further_off_takes_nothing():
    view, speck = screen(turn=(0, 0, 0)), discs([(0, 0, 0)], [(0, 0, 1)], 1e-4)
    found = [pick_at(speck, view, (WIDTH / 2 + off, HEIGHT / 2)) for off in (2, 10, 1000)]
    assert found == [0, None, None]
