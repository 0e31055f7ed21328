"""No holes, no cheating by size, no webs, and a crisp outline."""

from functools import cache

import numpy as np
import pytest
import shapes
from measures import disc_rims, escaped_share, points_on, uncovered_share
from shapes import ASKEW, motion, moved

import structsurfel as ss

MOST_HOLES = 0.0005
SPACING = 0.025
GAP = 0.5
TURNS = pytest.mark.parametrize("turn", [(0, 0, 0), ASKEW], ids=["on the grid", "askew"])

# The second block's motion, for a gap at x = 0.
POSES = {
    "pulled": motion(move=(3 * GAP, 0, 0)),
    "bent": motion(turn=(0, 0, np.pi / 2), about=(0, 0.6, 0)),
    "bent in place": motion(turn=(0, 0, np.pi / 2)),
    "twisted": motion(turn=(np.radians(150), 0, 0)),
    "sheared": motion(move=(0, 2 * GAP, 0)),
    "all at once": motion(turn=(1.2, 0.3, 0.6), move=(2 * GAP, GAP, 0)),
}
HAIRLINE_POSES = {
    "pulled": motion(move=(30 * SPACING, 0, 0)),
    "bent": POSES["bent"],
    "twisted": motion(turn=(np.radians(150), 0, 0), move=(10 * SPACING, 0, 0)),
    "sheared": motion(move=(2 * SPACING, 15 * SPACING, 0)),
}


@cache
def capsule(turn, gap):
    return ss.bake(shapes.capsule(turn), shapes.two_blocks(gap / 3), spacing=SPACING)


@cache
def sheet(turn, gap, spacing=SPACING):
    return ss.bake(shapes.sheet(3, 1.5, turn), shapes.two_blocks(gap / 3), spacing=spacing)


def pose(model, turn, second, device="cpu"):
    """Moves the second block, by a motion given in the shape's own axes."""
    axes = motion(turn)
    return ss.Player(model, device).pose([np.eye(4), axes @ second @ np.linalg.inv(axes)])


def assert_closed(model, turn, second, gap, device="cpu"):
    surfels = pose(model, turn, second, device).surfels()
    beside = gap / 2 + 0.1
    for inside in ((-beside, 0.03, 0.02), moved(second, (beside, 0.03, 0.02))):
        assert escaped_share(surfels, moved(motion(turn), inside)) <= MOST_HOLES
    assert surfels.radii.max() <= 1.5 * model.spacing


@TURNS
@pytest.mark.parametrize("name", POSES)
def test_no_ray_escapes_through_a_gap(turn, name):
    assert_closed(capsule(turn, GAP), turn, POSES[name], GAP)


@TURNS
@pytest.mark.parametrize("gap", [SPACING, 0], ids=["hairline", "touching"])
@pytest.mark.parametrize("name", HAIRLINE_POSES)
@pytest.mark.long
def test_no_ray_escapes_through_a_hairline_gap(turn, gap, name):
    assert_closed(capsule(turn, gap), turn, HAIRLINE_POSES[name], gap)


@pytest.mark.usefixtures("gpu")
def test_no_ray_escapes_on_the_gpu():
    assert_closed(capsule(ASKEW, GAP), ASKEW, POSES["all at once"], GAP, "gpu")


def test_the_measure_sees_a_gap_that_is_not_filled():
    surfels = pose(capsule(ASKEW, GAP), ASKEW, POSES["pulled"]).surfels()
    fields = ("positions", "normals", "radii", "colors", "block", "generated")
    baked = ss.Surfels(*(getattr(surfels, name)[~surfels.generated] for name in fields))
    assert escaped_share(baked, moved(motion(ASKEW), (-0.35, 0, 0))) > 0.02


@TURNS
def test_no_ray_escapes_from_a_pulled_box(turn):
    model = ss.bake(shapes.cube(turn), shapes.two_blocks(0.3), spacing=0.0213)
    surfels = pose(model, turn, motion(move=(0.9, 0, 0))).surfels()
    assert escaped_share(surfels, moved(motion(turn), (0.9, 0.45, 0.55))) <= MOST_HOLES


def test_blocks_that_meet_at_a_crease_stay_joined():
    uvs = np.full((6, 4, 2), 0.25)
    uvs[1] = 0.75
    mesh = ss.Mesh(shapes.CUBE_VERTICES, shapes.CUBE_QUADS, uvs=uvs)
    model = ss.bake(mesh, shapes.two_blocks(0), spacing=0.03)
    surfels = pose(model, (0, 0, 0), motion(move=(0.5, 0, 0))).surfels()
    assert escaped_share(surfels, (1.2, 0.45, 0.55)) <= MOST_HOLES


@TURNS
@pytest.mark.parametrize(("gap", "pull"), [(GAP, 0.3), (GAP, 3 * GAP), (SPACING, 29 * SPACING)])
def test_a_pulled_sheet_is_covered_without_waste_or_overhang(turn, gap, pull):
    frame = pose(sheet(turn, gap), turn, motion(move=(pull, 0, 0)))
    surfels = frame.surfels()
    low, high = (1.5 - gap / 2, 0, 0), (1.5 + gap / 2 + pull, 1.5, 0)
    points = moved(motion(turn), np.random.default_rng(0).uniform(low, high, (60_000, 3)))
    assert uncovered_share(surfels, points, 0.1 * SPACING) <= MOST_HOLES
    assert surfels.generated.sum() <= 3 * (gap + pull) * 1.5 / SPACING**2
    rims = moved(motion(turn).T, disc_rims(surfels))
    outside = np.linalg.norm(rims - np.clip(rims, 0, (3 + pull, 1.5, 0)), axis=1)
    assert outside.max() < 0.35 * SPACING


@TURNS
@pytest.mark.parametrize(
    "second",
    [
        motion(turn=(0, np.pi / 2, 0), about=(1.5, 0, 0), move=(0.3, 0, -0.3)),
        motion(turn=(np.radians(150), 0, 0), about=(1.5, 0.75, 0)),
        motion(move=(0, 0, 2 * GAP)),
        motion(move=(0, 2 * GAP, 0)),
    ],
    ids=["bent", "twisted", "sheared across", "sheared along"],
)
@pytest.mark.long
def test_open_cloth_is_covered(turn, second):
    finer = pose(sheet(turn, GAP, SPACING / 3.3), turn, second).soft
    surfels = pose(sheet(turn, GAP), turn, second).surfels()
    assert uncovered_share(surfels, finer.positions.astype(float), SPACING) <= MOST_HOLES


@TURNS
def test_a_pulled_tube_wastes_no_surfels(turn):
    frame = pose(capsule(turn, GAP), turn, POSES["pulled"])
    assert frame.soft.generated.sum() <= 3 * (4 * GAP * np.pi) / SPACING**2


@TURNS
@pytest.mark.parametrize("spacing", [0.05, 0.0371, 1 / 20.5])
def test_a_cube_is_crisp_and_whole(turn, spacing):
    mesh = shapes.cube(turn)
    surfels = ss.stages.sample(mesh, spacing=spacing)
    rims = moved(motion(turn).T, disc_rims(surfels))
    assert np.linalg.norm(rims - np.clip(rims, 0, 1), axis=1).max() < 0.35 * spacing
    assert np.abs(surfels.normals @ motion(turn)[:3, :3]).max(axis=1).min() > 0.9999
    assert uncovered_share(surfels, points_on(mesh, 60_000), 0.01 * spacing) <= MOST_HOLES


@pytest.mark.parametrize("joined", [False, True], ids=["loose parts", "lips"])
def test_close_surfaces_part_cleanly(joined):
    """Two layers a fifth of a spacing apart, each with its own block at the far end."""
    apart = 0.2 * SPACING
    profile = np.array([(2, 0), (0, 0), (0, apart), (2, apart)])
    vertices = np.array([(x, y, z) for x, z in profile for y in (0, 1)])
    quads = [(0, 1, 3, 2), (4, 5, 7, 6)] + joined * [(2, 3, 5, 4)]
    uvs = np.stack([np.repeat([0, 0.499, 0.501, 1], 2), np.full(8, 0.5)], axis=1)
    mesh = ss.Mesh(moved(motion(ASKEW), vertices), quads, uvs=uvs)
    model = ss.bake(mesh, shapes.two_blocks(0.6), spacing=SPACING)
    points = moved(motion(ASKEW).T, pose(model, ASKEW, motion(move=(0, 0, 1))).surfels().positions)
    between = (points[:, 0] > 1) & (points[:, 2] > 0.2) & (points[:, 2] < 0.8)
    assert (points[:, 2] > 0.9).any()
    assert not between.any()


def test_spot_with_a_stretched_neck_has_no_holes(spot, device):
    transforms = shapes.at_rest(spot)
    head = spot.blocks.centers[spot.blocks.names.index("#3cb44b")]
    pull = motion(turn=(0, 0.7, 0), about=head, move=(0, 0.35, -0.25))
    transforms[spot.blocks.centers[:, 1] > 0.3] = pull
    surfels = ss.Player(spot, device).pose(transforms).surfels()
    assert surfels.generated.sum() > 5000
    for inside in ((0, 0.1, -0.1), (0, 0.35, -0.35), moved(pull, head)):
        assert escaped_share(surfels, inside) <= MOST_HOLES
