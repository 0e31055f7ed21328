"""Gaps between blocks of Gaussians stay opaque, grow no needles, and do not flicker."""

import numpy as np
import pytest
from gaussian_models import four_blocks, opacity_at, sheet, tube, two_blocks
from gaussian_pictures import premultiplied
from shapes import motion

import structsurfel as ss

GAP = 0.3
POSES = {
    "pulled to 3 times": (GAP, motion(move=(2 * GAP, 0, 0))),
    "pulled to 10 times": (GAP, motion(move=(9 * GAP, 0, 0))),
    "bent": (GAP, motion((0, 0, np.pi / 2), about=(0, 0.7, 0))),
    "twisted": (GAP, motion((np.radians(150), 0, 0))),
    "sheared": (GAP, motion(move=(GAP, GAP, 0))),
    "one Gaussian wide": (0.05, motion(move=(0.5, 0, 0))),
    "no gap, just opened": (0, motion(move=(0.06, 0, 0))),
    "no gap": (0, motion(move=(0.5, 0, 0))),
}


def hole_share(surfels, eye, targets):
    return np.mean(opacity_at(surfels, eye, targets - eye) < 0.5)


def on_plane(half_width, half_height):
    return np.random.default_rng(0).uniform(-1, 1, (600, 3)) * (half_width, half_height, 0)


@pytest.mark.parametrize(("gap", "matrix"), POSES.values(), ids=POSES)
def test_a_joint_stays_opaque_and_grows_no_needles(gap, matrix):
    splats = tube(0.05, terms=1)
    model = ss.bake(splats, two_blocks(splats, gap))
    frame = ss.Player(model).pose([np.eye(4), matrix])
    soft = frame.soft
    # From the middle of the joint towards places between its Gaussians.
    random = np.random.default_rng(0)
    targets = random.choice(soft.positions, 600) + random.normal(0, 0.05, (600, 3))
    assert hole_share(frame.surfels(), soft.positions.mean(axis=0), targets) <= 0.005
    sigmas = np.sort(soft.attributes["scales"])
    rest = np.sort(model.surfels.attributes["scales"][soft.attributes.source])
    assert (sigmas[:, 2] <= 1.6 * rest[:, 2]).all()
    assert np.percentile(sigmas[:, 2] / sigmas[:, 1], 99) < 2.5 * (rest[:, 2] / rest[:, 1]).max()


@pytest.mark.parametrize("flat", [False, True])
def test_a_single_layer_stays_opaque_with_few_new_gaussians(flat):
    splats = sheet(0.025, terms=1, flat=flat)
    model = ss.bake(splats, two_blocks(splats, GAP))
    frame = ss.Player(model).pose([motion(move=(-GAP, 0, 0)), motion(move=(GAP, 0, 0))])
    assert hole_share(frame.soft, np.array([0, 0, 9]), on_plane(1.3 * GAP, 0.45)) <= 0.002
    assert frame.soft.generated.sum() < 3 * np.sum(model.surfels.block < 0)


def test_a_crossing_that_is_pulled_both_ways_stays_opaque():
    splats = sheet(0.025, width=1, terms=1)
    model = ss.bake(splats, four_blocks(splats, 0.2))
    frame = ss.Player(model).pose(
        [motion(move=0.2 * np.sign(at) * (1, 1, 0)) for at in model.blocks.centers]
    )
    assert hole_share(frame.surfels(), np.array([0, 0, 9]), on_plane(0.45, 0.45)) <= 0.005


@pytest.mark.parametrize("gap", [0, GAP])
def test_blocks_that_are_apart_leave_no_web(gap):
    splats = sheet(0.05, terms=1)
    model = ss.bake(splats, two_blocks(splats, gap), apart=[(0, 1)])
    frame = ss.Player(model).pose([motion(move=(-1, 0, 0)), motion(move=(1, 0, 0))]).surfels()
    assert len(frame) == len(splats)
    assert np.abs(frame.positions[:, 0]).min() > 0.9


@pytest.mark.parametrize("gap", [0, GAP])
def test_a_small_motion_changes_the_picture_little(gap, each_renderer):
    splats = sheet(0.05, terms=1)
    player = ss.Player(ss.bake(splats, two_blocks(splats, gap)))
    camera = ss.Camera((0.3, -1, 2), (0.3, 0, 0))
    for pull in np.linspace(0, 0.7, 8):
        frames = [
            player.pose([np.eye(4), motion((0, 0, pull), (pull + nudge, 0, 0))])
            for nudge in (0, 0.01 * 0.05)
        ]
        # Opacity alone, since Gaussians that change places in depth flicker in any viewer.
        before, after = (
            premultiplied(ss.render(frame, camera=camera, size=160))[..., 3] for frame in frames
        )
        assert np.sum(np.abs(after - before) > 8) < 0.001 * np.count_nonzero(before)
