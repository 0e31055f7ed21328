"""Each coarser level is a model that keeps the baked one's promises, in its own spacing."""

import gc
import weakref
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
import shapes
import waves
from measures import disc_rims, escaped_share, points_on, uncovered_share
from records import arrays_in
from scipy.spatial import cKDTree
from shapes import ASKEW, motion, moved

import structsurfel as ss
from structsurfel._model.checks import check_model
from structsurfel._pose.levels import Levels, levels_of

MOST_HOLES = 0.0005
AXES = motion(ASKEW)
TURNS = pytest.mark.parametrize("turn", [(0, 0, 0), ASKEW], ids=["on the grid", "askew"])


def coarser(model):
    return levels_of(model).coarser


def posed(model, second, device="cpu"):
    """Moves the second block of a shape that lies askew, by a motion in the shape's own axes."""
    return ss.Player(model, device).pose([np.eye(4), AXES @ second @ AXES.T])


@cache
def capsule(gap=0.5):
    mesh, texture = shapes.capsule(ASKEW), shapes.checkers(6, 4)
    return ss.bake(mesh, shapes.two_blocks(gap / 3), texture=texture, spacing=0.0125)


def test_each_level_is_a_sound_model_of_about_a_quarter_the_size():
    models = [capsule(), *coarser(capsule())]
    assert len(models[-1].surfels) <= 1000
    for fine, coarse in pairwise(models):
        check_model(coarse)
        assert coarse.spacing == 2 * fine.spacing
        assert 3 < len(fine.surfels) / len(coarse.surfels) < 5.5
        assert 2.5 < fine._structure.soft_count / coarse._structure.soft_count < 5.5
        assert coarse.surfels.radii.max() <= 1.5 * coarse.spacing
        assert not posed(coarse, np.eye(4)).soft.generated.any()


def test_levels_are_the_same_bytes_for_any_thread_count(configure):
    found = []
    for threads in (1, 5):
        configure(threads)
        found.append([it.tobytes() for m in Levels(capsule()).coarser for it in arrays_in(m)])
    assert found[0] == found[1]


def test_levels_go_with_their_model():
    model = ss.bake(shapes.sheet(), shapes.two_blocks(0.2), count=5000)
    assert levels_of(model) is levels_of(model)
    level = weakref.ref(levels_of(model).engine(1).model)
    del model
    gc.collect()
    assert level() is None


def test_colour_is_averaged_in_linear_light():
    stripes = np.zeros((4, 128, 3), np.uint8)
    stripes[:, ::2] = 255
    model = ss.bake(shapes.sheet(1, 1), shapes.two_blocks(0), texture=stripes, spacing=1 / 256)
    assert np.ptp(model.surfels.colors) > 100
    # Half of white's light is 188 in sRGB.
    assert np.median(coarser(model)[2].surfels.colors) == pytest.approx(188, abs=2)


@TURNS
def test_a_cube_stays_whole_and_keeps_its_edges(turn):
    mesh = shapes.cube(turn)
    points = points_on(mesh, 20_000)
    for level in coarser(ss.bake(mesh, shapes.two_blocks(0.3), spacing=0.0093)):
        rims = moved(motion(turn).T, disc_rims(level.surfels, 8))
        overhangs = np.linalg.norm(rims - np.clip(rims, 0, 1), axis=1) / level.spacing
        assert overhangs.max() < 0.7
        assert np.median(overhangs[overhangs > 0.001]) < 0.25
        assert np.abs(level.surfels.normals @ motion(turn)[:3, :3]).max(axis=1).min() > 0.9999
        assert uncovered_share(level.surfels, points, 0.01 * level.spacing) == 0


@pytest.mark.parametrize(
    ("gap", "second"),
    [
        (0.5, motion(move=(1.5, 0, 0))),
        (0.5, motion(turn=(0, 0, np.pi / 2), about=(0, 0.6, 0))),
        (0.5, motion(turn=(1.2, 0.3, 0.6), move=(1, 0.5, 0))),
        (0.5, motion(move=(0.1, 0.05, 0))),
        (0.0125, motion(move=(0.4, 0, 0))),
        (0.0125, motion(move=(0.04, 0.02, 0))),
        (0, motion(turn=(np.radians(150), 0, 0), move=(0.3, 0, 0))),
    ],
)
def test_no_ray_escapes_through_a_gap_at_any_level(gap, second):
    inside = moved(AXES, (-gap / 2 - 0.1, 0.03, 0.02))
    for level in coarser(capsule(gap)):
        assert escaped_share(posed(level, second).surfels(), inside, 10_000) <= MOST_HOLES


def test_a_level_poses_on_either_device(device):
    frame = posed(coarser(capsule())[1], motion(move=(1.5, 0, 0)), device)
    assert escaped_share(frame.surfels(), moved(AXES, (0, 0.03, 0.02)), 10_000) <= MOST_HOLES


def test_a_ribbon_narrower_than_a_cell_is_still_filled():
    model = ss.bake(shapes.sheet(40, 0.03, ASKEW), shapes.two_blocks(0.2), spacing=0.01)
    middle = moved(AXES, np.linspace((16, 0.015, 0), (40, 0.015, 0), 2000))
    assert coarser(model)[-1].spacing > 0.1
    for level in coarser(model):
        surfels = posed(level, motion(move=(16, 0, 0))).surfels()
        assert uncovered_share(surfels, middle, 0.1 * level.spacing) <= 0.01


@pytest.mark.parametrize("second", [(4, 5, 7, 6), (4, 6, 7, 5)], ids=["back to back", "layers"])
def test_close_surfaces_keep_their_sides_and_part_cleanly(second):
    """Two sheets a fifth of a spacing apart, each with its own block at the far end."""
    profile = [(2, 0), (0, 0), (0, 0.003), (2, 0.003)]
    vertices = np.array([(x, y, z) for x, z in profile for y in (0, 1)])
    uvs = np.stack([np.repeat([0, 0.499, 0.501, 1], 2), np.full(8, 0.5)], axis=1)
    mesh = ss.Mesh(moved(AXES, vertices), [(0, 1, 3, 2), second], uvs=uvs)
    for level in coarser(ss.bake(mesh, shapes.two_blocks(0.6), spacing=0.015)):
        surfels = posed(level, motion(move=(0, 0, 1))).surfels()
        heights = surfels.positions @ AXES[:3, 2]
        assert np.abs(surfels.normals @ AXES[:3, 2]).min() > 0.999
        assert np.abs(heights - heights.round()).max() < 0.01
        assert (heights > 0.5).mean() == pytest.approx(0.5, abs=0.05)


def test_cloth_rides_its_cage_at_every_level():
    model = ss.bake(shapes.sheet(), *ss.paint.cloth_grid(6, 4), spacing=waves.SPACING)
    transforms = waves.wave_transforms(model)
    full = ss.Player(model).pose(transforms).surfels()
    tree = cKDTree(full.positions)
    for level in coarser(model)[:2]:
        soft = ss.Player(level).pose(transforms).soft
        _, nearest = tree.query(soft.positions)
        normals = full.normals[nearest]
        heights = np.einsum("ij,ij->i", soft.positions - full.positions[nearest], normals)
        assert np.sqrt(np.mean(heights**2)) < 0.05 * level.spacing
        assert np.einsum("ij,ij->i", soft.normals, normals).mean() > np.cos(0.1)
