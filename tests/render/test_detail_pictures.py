"""Pictures drawn by level of detail, beside those of every surfel."""

from functools import cache

import numpy as np
import pytest
import shapes
from scipy import ndimage
from shapes import motion

import structsurfel as ss

pytestmark = pytest.mark.usefixtures("each_disc_renderer")

PULL = np.array([np.eye(4), motion((0.5, 0, 0.3), (0.8, 0.1, 0))])


@cache
def capsule(blend=None):
    texture = shapes.checkers(3, 2)
    return ss.bake(
        shapes.capsule(), shapes.two_blocks(0.15), texture=texture, count=60_000, blend=blend
    )


def picture(subject, distance, size, detail=None, **options):
    """Over black, with its alpha."""
    camera = ss.Camera((0.4 + 0.1 * distance, 0.2 * distance, distance), (0.4, 0, 0))
    image = ss.render(subject, camera=camera, size=size, detail=detail, **options) / 255
    image[..., :3] *= image[..., 3:]
    return image


def mean_error(image, full):
    covered = (image[..., 3] > 0) | (full[..., 3] > 0)
    return np.abs(image - full)[covered].mean() / full[covered].mean()


@pytest.mark.parametrize(("device", "color_by"), [("cpu", "color"), ("gpu", "block")])
def test_a_small_frame_looks_the_same_from_far_fewer_surfels(device, color_by):
    frame, detail = ss.Player(capsule(), device).pose(PULL), ss.Detail(1.3)
    full = picture(frame, 12, (130, 70), color_by=color_by)
    assert mean_error(picture(frame, 12, (130, 70), detail, color_by=color_by), full) < 0.02
    assert detail.drawn < len(capsule().surfels) / 10


def test_a_large_model_keeps_every_surfel():
    detail = ss.Detail(0.5)
    assert (picture(capsule(), 6, (150, 80), detail) == picture(capsule(), 6, (150, 80))).all()


def test_spot_is_framed_and_drawn_within_two_percent(spot):
    detail = ss.Detail()
    full, coarse = (ss.render(spot, size=96, detail=each) / 255 for each in (None, detail))
    for image in (full, coarse):
        image[..., :3] *= image[..., 3:]
    assert mean_error(coarse, full) < 0.02
    assert detail.drawn < len(spot.surfels) / 3


def test_no_pixel_jumps_as_one_level_gives_way_to_the_next():
    frame = ss.Player(capsule("dual-quaternion")).pose(PULL)
    spanned = 8 * capsule().spacing * 24 / np.tan(np.radians(15)) / 5.1
    details = [ss.Detail(spanned * factor) for factor in np.geomspace(1, 1.4, 35)]
    images = np.array([picture(frame, 5, (96, 48), detail) for detail in details])
    assert details[-1].drawn < details[0].drawn / 1.5
    swap, steps = np.abs(images[-1] - images[0]), np.abs(np.diff(images, axis=0))
    assert steps.max() < swap.max() / 2
    assert steps.mean(axis=(1, 2, 3)).max() < swap.mean() / 10


def test_nothing_pops_in_a_slow_dolly():
    """The motion itself changes every pixel, so this follows the distance from full detail."""
    frame, detail = ss.Player(capsule()).pose(PULL), ss.Detail(2.2)
    errors, drawn = [], []
    for distance in np.geomspace(6.1, 4.7, 12):
        coarse, full = (picture(frame, distance, (96, 48), each) for each in (detail, None))
        errors.append(mean_error(coarse, full))
        drawn.append(detail.drawn)
    assert errors[0] > 2 * errors[-1]
    assert np.abs(np.diff(errors)).max() < np.ptp(errors) / 4


@pytest.mark.parametrize("tolerance", [4, 14])
def test_levels_meet_without_cracks(tolerance):
    """A long, stretched sheet seen along its length shows several levels at once."""
    model = ss.bake(shapes.sheet(12, 3, cells=2), shapes.two_blocks(0.1), spacing=0.025)
    frame = ss.Player(model).pose([np.eye(4), motion((0, -0.15, 0), (2, 0, 0), about=(6, 0, 0))])
    camera = ss.Camera((-0.5, 1.5, 1.5), (4, 1.5, 0), up=(0, 0, 1), fov=50)
    detail = ss.Detail(tolerance)
    full, alpha = (
        ss.render(frame, camera=camera, size=128, detail=d)[..., 3] for d in (None, detail)
    )
    inside = ndimage.binary_erosion(full == 255, iterations=tolerance // 3, border_value=1)
    assert inside.sum() > 4000
    assert alpha[inside].min() == 255
    assert detail.drawn < 0.6 * len(model.surfels)


def test_frames_that_are_drawn_coarsely_skip_the_baked_level_but_still_warn(monkeypatch):
    player = ss.Player(capsule(), budget=200_000)
    expected = player.pose(PULL).soft.positions
    picture(player.pose(PULL), 30, 16, ss.Detail())
    with monkeypatch.context() as patch:
        patch.setattr(player._poser.engine, "_player", None)
        frame = player.pose(PULL)
        picture(frame, 30, 16, ss.Detail())
        with pytest.raises(ss.InputError, match="singular"):
            player.pose([np.eye(4), np.diag([1, 0, 1, 1])])
    with pytest.warns(ss.BudgetWarning):
        player.pose([np.eye(4), motion(move=(40, 0, 0))])
    assert np.array_equal(frame.soft.positions, expected)


def test_a_model_out_of_sight_draws_no_hard_surfel():
    detail, camera = ss.Detail(), ss.Camera((0, 0, 50), (0, 0, 60))
    assert not ss.render(capsule(), camera=camera, size=16, detail=detail).any()
    assert detail.drawn < 500


def test_only_a_detail_and_a_model_will_do():
    with pytest.raises(TypeError, match=r"ss\.Detail"):
        ss.render(capsule(), detail=2)
    with pytest.raises(TypeError, match="baked model or its frame"):
        ss.render(capsule().surfels, detail=ss.Detail())
