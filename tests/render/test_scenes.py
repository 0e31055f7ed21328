"""Several subjects in one picture."""

from copy import copy
from dataclasses import replace

import numpy as np
import pytest
import shapes
from discs import BLUE, GREEN, RED, ball, joined, sheet
from drawn_frames import pulled
from gaussian_pictures import brute_force, cloud, premultiplied
from shapes import motion

import structsurfel as ss

FRONT = ss.Camera((0, 0, 8), (0, 0, 0))
SIZE = (120, 90)


def picture(subject, camera=FRONT, size=SIZE, **options):
    return premultiplied(ss.render(subject, camera=camera, size=size, **options))


def over(front, back):
    return front + (1 - front[..., 3:] / 255) * back


def test_discs_of_several_subjects_hide_each_other(each_disc_renderer):
    parts = ball(3000, RED), ball(3000, BLUE, center=(0.8, 0, 0.4))
    assert np.abs(picture(parts) - picture(joined(*parts))).max() <= 1
    assert np.abs(picture(parts, None) - picture(joined(*parts), None)).mean() < 3


def test_frames_of_one_model_stand_side_by_side(model, each_renderer):
    player, camera = ss.Player(model), ss.Camera((0, 0, 16), (0, 0, 0))
    frames = [player.pose(motion(move=(0, y, 0)) @ pulled(y + 2)) for y in (-2, 0, 2)]
    for options in ({}, {"color_by": "block"}):
        apart = sum(picture(frame, camera, **options) for frame in frames)
        assert np.abs(picture(frames, camera, **options) - apart).max() <= 2


def test_several_models_share_a_detail(model, each_renderer):
    camera, detail = ss.Camera((0, 0, 16), (0, 0, 0)), ss.Detail()
    frames = [
        ss.Player(copy(model)).pose(motion(move=(0, y, 0)) @ pulled(y + 2)) for y in (-2, 0, 2)
    ]
    other = ball(500, center=(-4, 0, 0))
    apart = sum(picture(frame, camera, detail=ss.Detail()) for frame in frames)
    together = picture([*frames, other], camera, detail=detail)
    assert np.abs(together - apart - picture(other, camera)).mean() < 0.1
    assert 0 < detail.drawn < 2 * len(model.surfels)


def test_gaussians_of_several_subjects_are_sorted_together(each_renderer):
    whole = cloud(terms=4)
    assert np.abs(picture([whole[:100], whole[100:]]) - brute_force(whole, FRONT, SIZE)).max() < 3


@pytest.mark.parametrize("size", [SIZE, (900, 600)])
@pytest.mark.parametrize("background", [None, (20, 90, 200, 128)])
def test_discs_lie_between_the_gaussians_before_and_behind_them(size, background):
    # No colour is so bright that a picture of a part would clip it.
    splats = cloud(harmonics=np.random.default_rng(0).uniform(-1.7, 1.7, (300, 1, 3)))
    card = replace(sheet(30, GREEN), positions=sheet(30).positions * (0.5, 1, 1))
    splats = splats[np.abs(splats.positions[:, 2]) > 0.02]
    is_before = splats.positions[:, 2] > 0
    before, behind = (picture(splats[it], size=size) for it in (is_before, ~is_before))
    expected = over(before, over(picture(card, size=size), behind))
    if background:
        expected = over(expected, premultiplied(np.array([[background]])))
    assert np.abs(picture([card, splats], size=size, background=background) - expected).max() < 4


def test_opengl_says_that_it_cannot_mix_them(opengl):
    scene = [sheet(3), cloud()]
    assert np.array_equal(picture(scene), picture(scene, device="cpu"))
    with pytest.raises(ss.InputError, match="only the CPU"):
        ss.render(scene, device="gpu")


@pytest.mark.parametrize("make", [lambda: ball(2000, BLUE), lambda: ss.stages.sample(cloud())])
def test_subjects_meet_at_their_own_origins(each_renderer, make):
    site, step = np.array([5e5, 4e6, 0]), np.array([1.5, 0.5, 0])
    surfels = make()
    first, second = replace(surfels, origin=site), replace(surfels, origin=site + step)
    moved = replace(first, positions=(surfels.positions + step).astype(np.float32))
    for camera in (FRONT, None):
        assert (
            np.abs(picture([first, second], camera) - picture([first, moved], camera)).mean() < 0.05
        )


Z_TO_Y = motion((-np.pi / 2, 0, 0))


def lopsided(kind, up):
    if kind == "gaussians":
        splats = cloud(up=up)
        return ss.bake(splats, (splats.positions[:, 0] > 0).astype(int))
    mesh = shapes.capsule(texture=shapes.checkers(4, 4), up=up)
    return ss.bake(mesh, shapes.two_blocks(0.2), count=20_000)


@pytest.mark.parametrize("kind", ["discs", "gaussians"])
def test_each_subject_stands_as_it_says(cpu_pictures, kind):
    first, bent = ball(2000, RED, 0.3), motion(move=(0.3, 0.5, 1.2)) @ pulled(0.5)
    players = [ss.Player(lopsided(kind, up)) for up in ("+z", "+y")]
    cases = [(1, FRONT, False), (1, None, False)]
    if kind == "discs":
        far = ss.Camera((0, 0, 20), (0, 0, 0))
        cases += [(1, far, True), (3, far, True)]
    for count, camera, has_detail in cases:
        own, turned = (
            picture(
                [first, *(player.pose(turn @ motion(move=(0, 0, k)) @ bent) for k in range(count))],
                camera,
                detail=ss.Detail() if has_detail else None,
            )
            for player, turn in zip(players, (np.eye(4), Z_TO_Y), strict=True)
        )
        assert (own[..., 3] > 0).mean() > 0.01
        assert np.abs(own - turned).mean() < 0.1


def test_a_subject_that_states_no_up_shares_the_scenes_axes(each_renderer):
    first, other = replace(ball(2000, RED, 0.3), up="+z"), ball(2000, BLUE, center=(0.5, 1, 0))
    assert other.up is None
    assert np.array_equal(picture([first, other]), picture([first, replace(other, up="+z")]))
    assert np.abs(picture([first, other]) - picture([first, replace(other, up="+y")])).mean() > 2


def test_a_mesh_looks_like_its_bake(each_renderer):
    mesh = shapes.capsule(texture=shapes.checkers(4, 4))
    model = ss.bake(mesh, shapes.two_blocks(0.2), count=100_000)
    camera = ss.Camera.framing(mesh)
    assert np.abs(picture(mesh, camera) - picture(model, camera)).mean() < 0.5
