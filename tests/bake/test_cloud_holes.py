"""A baked cloud is closed, at rest and pulled, and parts where it is not joined."""

import numpy as np
import pytest
import shapes
from clouds import ball, box, grid, halves, pulled, scattered, shaken
from measures import escaped_share, uncovered_share
from scipy.spatial import cKDTree

import structsurfel as ss

MOST_ESCAPES = 0.005
RAYS = 10_000


@pytest.fixture(scope="module")
def cat(data):
    return ss.load_mesh(data / "unrigged" / "cat-low-resolution.obj")


def deep_inside(mesh, axis, middle):
    """The point of a cross section that is furthest from the surface."""
    vertices = mesh.vertices
    tries = np.random.default_rng(0).uniform(vertices.min(0), vertices.max(0), (1000, 3))
    tries[:, axis] = middle
    depths, nearest = cKDTree(vertices).query(tries)
    a, b, c = vertices[mesh.faces].swapaxes(0, 1)
    normals = np.zeros_like(vertices)
    np.add.at(normals, mesh.faces, np.cross(b - a, c - a)[:, None])
    is_behind = ((tries - vertices[nearest]) * normals[nearest]).sum(axis=1) < 0
    return tries[(depths * is_behind).argmax()]


@pytest.mark.parametrize("gap", [0.07, 0.28])
@pytest.mark.parametrize(
    ("axis", "middle"),
    [(0, -1.05), (0, -0.6), (0, 0), (0, 0.65), (1, 0.5), (1, 1.7), (1, 2.4), (2, -0.1)],
)
def test_no_ray_escapes_from_the_pulled_cat(cat, axis, middle, gap):
    model = ss.bake(ss.Points(cat.vertices), halves(cat.vertices[:, axis], middle, gap))
    step = gap * np.eye(3)[axis]
    surfels = pulled(model, 2 * step).surfels()
    assert escaped_share(surfels, deep_inside(cat, axis, middle) + step, RAYS) <= MOST_ESCAPES
    assert surfels.radii.max() < 1.5 * model.surfels.radii.max()


def test_the_cat_would_leak_without_its_new_surfels(cat):
    surfels = pulled(
        ss.bake(ss.Points(cat.vertices), halves(cat.vertices[:, 0], 0, 0.28)), (0.56, 0, 0)
    ).surfels()
    fields = ("positions", "normals", "radii", "colors", "block", "generated")
    baked = ss.Surfels(*(getattr(surfels, name)[~surfels.generated] for name in fields))
    assert escaped_share(baked, deep_inside(cat, 0, 0) + np.array([0.28, 0, 0]), RAYS) > 0.05


def uneven():
    dense = ball(40_000, 1)
    return np.vstack([ball(2000), dense[dense[:, 1] > 0]])


def with_copies():
    points = ball(4000)
    return np.vstack([points, points[::2], shaken(points, 1e-5)])


def with_outliers():
    strays = np.random.default_rng(1).uniform(-2, 2, (400, 3))
    return np.vstack([ball(8000), strays[np.abs(np.linalg.norm(strays, axis=1) - 1) > 0.25]])


BALLS = {
    "random": lambda: ball(8000),
    "noisy": lambda: shaken(ball(8000), 0.02),
    "uneven": uneven,
    "copies": with_copies,
    "outliers": with_outliers,
}
POSES = {
    "at rest": np.eye(4),
    "pulled": shapes.motion(move=(0.8, 0, 0)),
    "bent and twisted": shapes.motion(turn=(1.2, 0, 0.6), move=(0.6, 0, 0)),
}


@pytest.mark.parametrize("name", BALLS)
def test_a_flawed_scan_stays_closed(name, device):
    points = BALLS[name]()
    player = ss.Player(ss.bake(ss.Points(points), halves(points[:, 0], gap=0.4)), device)
    for second in POSES.values():
        surfels = player.pose([np.eye(4), second]).surfels()
        assert escaped_share(surfels, second[:3, 3] / 2, RAYS) <= MOST_ESCAPES


def test_blocks_that_touch_are_linked():
    points = ball(6000)
    surfels = pulled(ss.bake(ss.Points(points), halves(points[:, 0])), (0.5, 0, 0)).surfels()
    assert escaped_share(surfels, (0.25, 0, 0), RAYS) <= MOST_ESCAPES


def test_radii_follow_the_local_density():
    points = uneven()
    radii = ss.stages.sample(ss.Points(points)).radii
    nearby = cKDTree(points).query(points, 7)[0][:, -1]
    for side in (points[:, 1] > 0.2, points[:, 1] < -0.2):
        assert 0.6 < np.median(radii[side] / nearby[side]) < 1.1
        assert (radii[side] < 3 * nearby[side]).all()


def test_copies_are_counted_and_shrink_no_disc():
    model = ss.bake(ss.Points(with_copies()), np.zeros(10_000, int))
    assert len(model.surfels) == 10_000
    assert model.report.counts["duplicates"] == 2000
    assert "duplicates 2,000" in str(model.report)
    assert model.spacing == pytest.approx(ss.bake(ss.Points(ball(4000)), [0] * 4000).spacing, 0.05)


def test_outliers_are_counted_stay_small_and_grow_nothing():
    points = with_outliers()
    model = ss.bake(ss.Points(points), halves(points[:, 0], gap=0.4))
    assert model.report.counts["outliers"] == pytest.approx(len(points) - 8000, 0.1)
    assert model.surfels.radii.max() < 3 * model.spacing
    surfels = pulled(model, (0.8, 0, 0)).surfels()
    off_axis = np.linalg.norm(surfels.positions[surfels.generated, 1:], axis=1)
    assert (np.abs(off_axis - 1) < 0.1).mean() > 0.99


def test_a_few_strays_in_a_plane_hide_nothing():
    strays = shaken(grid(4, 4, 1.5), 0.01) * 15
    radii = ss.stages.sample(ss.Points(np.vstack([grid(60, 60), strays]))).radii
    assert radii.max() < 3 * np.median(radii)


def test_both_sides_of_a_thin_plate_are_filled():
    points, _, pitch = scattered(box((1, 1, 0.015)), 20_000)
    axes = shapes.motion(shapes.ASKEW)[:3, :3]
    model = ss.bake(ss.Points(points), halves((points @ axes)[:, 0], 0.5, 0.2))
    surfels = pulled(model, 0.4 * axes[:, 0]).surfels()
    for height in (0, 0.015):
        probes = np.random.default_rng(0).uniform((0.4, 0.05, height), (1, 0.95, height), (5000, 3))
        assert uncovered_share(surfels, probes @ axes.T, 0.3 * pitch) <= MOST_ESCAPES


def test_a_pulled_grid_stays_flat_and_even():
    points = grid(60, 30)
    model = ss.bake(ss.Points(points), halves(points[:, 0], 29.5, 20), blend="dual-quaternion")
    soft = pulled(model, (40, 0, 0)).soft
    assert np.abs(soft.positions[:, 2]).max() < 1e-3
    rest, posed = model.surfels.positions[model.surfels.block < 0], soft.positions[~soft.generated]
    eased = (share := (rest[:, 0] - 19) / 21) ** 2 * (3 - 2 * share)
    assert np.abs(posed[:, 0] - rest[:, 0] - 40 * eased).max() < 0.5


def test_two_sheets_close_together_grow_no_web():
    points = np.vstack([shaken(grid(40, 40), 0.05), shaken(grid(40, 40, 4), 0.05)])
    labels = np.where(points[:, 0] < 10, points[:, 2] > 2, -1)
    surfels = pulled(ss.bake(ss.Points(points), labels), (0, 0, 30)).surfels()
    assert not surfels.generated.any()
    assert np.abs(surfels.positions[:, 2] - 17).min() > 16


@pytest.mark.parametrize("gap", [0, 8])
@pytest.mark.parametrize("painted", [False, True], ids=["labels", "colours"])
def test_blocks_marked_apart_part_cleanly(gap, painted):
    points = grid(40, 30)
    labels, pair = halves(points[:, 0], 19.5, gap), (0, 1)
    if painted:
        labels = np.array([shapes.BLUE, shapes.RED, shapes.WHITE], np.uint8)[labels]
        pair = ("#1e1ec8", "#C81E1E")
    assert pulled(ss.bake(ss.Points(points), labels), (20, 0, 0)).soft.generated.any()
    surfels = pulled(ss.bake(ss.Points(points), labels, apart=[pair]), (20, 0, 0)).surfels()
    expected = points + np.outer(points[:, 0] > 19.5, (20, 0, 0))
    assert len(surfels) == len(points)
    assert cKDTree(surfels.positions).query(expected)[0].max() < 1e-3


def test_two_legs_marked_apart_both_stay_joined_to_the_body():
    points = grid(40, 60)
    labels = np.where(points[:, 1] > 40, 2, points[:, 0] > 19.5)
    cloud = ss.Points(points)
    model = ss.bake(cloud, ss.paint.gaps(cloud, labels, 8, apart=[(0, 1)]), apart=[(0, 1)])
    moves = [shapes.motion(move=move) for move in ((-10, -16, 0), (10, -16, 0), (0, 0, 0))]
    surfels = ss.Player(model).pose(moves).surfels()
    x, y = surfels.positions[:, :2].T
    assert not ((np.abs(x - 19.5) < 9) & (y < 18)).any()
    for leg in (5, 34):
        probes = np.linspace((leg, 0, 0), (leg, 55, 0), 500)
        assert uncovered_share(surfels, probes, 0.1) == 0
