"""Each kind of subject in the live view, and several in one."""

from dataclasses import replace
from types import SimpleNamespace

import gaussian_models
import numpy as np
import pytest
import shapes
from discs import BLUE, GREEN, ball, sheet
from gaussian_pictures import cloud, premultiplied
from shapes import motion
from viewing import CAMERA, MARKUP, SIZE, assert_draws, opened

import structsurfel as ss

FAR = ss.Camera((1.5, 1.5, 9), (0, 0, 0))


def bent(arm, height, degrees, **turns):
    pose = arm.skeleton.pose({"lower": (0, 0, degrees), **turns})
    return ss.Player(arm).pose(motion(move=(0, height, 0)) @ pose)


def bending(arm, height, rate):
    return SimpleNamespace(transforms=lambda t: bent(arm, height, rate * t).transforms)


def asked_for(cell):
    return [[subject for subject, _, _ in request["subjects"]] for request in cell.answer()]


def unchecked_surfels():
    """Their blocks are no model's, and their normals are not of unit length."""
    surfels = ball(3000, BLUE)
    return replace(surfels, block=np.arange(3000) % 9 - 1, normals=3 * surfels.normals)


SUBJECTS = {
    "frame": lambda arm: bent(arm, 0, 60),
    "posed surfels": lambda arm: bent(arm, 0, 60).surfels(),
    "unchecked surfels": lambda _: unchecked_surfels(),
    "points": lambda arm: ss.Points(arm.surfels.positions, colors=arm.surfels.colors),
    "splats": lambda _: cloud(terms=1),
    "mesh": lambda _: shapes.capsule(),
}


@pytest.mark.parametrize("kind", SUBJECTS)
def test_each_kind_of_subject_is_drawn_and_framed_as_by_render(page, arm, kind, monkeypatch):
    monkeypatch.setattr("structsurfel._render.draw_list._MESH_SURFELS", 5000)
    subject = SUBJECTS[kind](arm)
    cell = opened(page, subject, camera=None)
    assert_draws(cell, subject, None)
    assert page.get_by_role("slider").count() == 0
    assert page.get_by_label("Colour by block").is_visible() == (kind == "frame")


def test_empty_subjects_draw_nothing(page):
    nothing = ball(9)[:0]
    assert not opened(page, nothing, camera=None).pixels(SIZE).any()
    assert page.get_by_role("alert").all_inner_texts() == []
    assert_draws(opened(page, [nothing, ball(3000), nothing]), ball(3000))


def test_frames_of_one_model_and_other_discs_hide_each_other(page, arm):
    scene = [ball(3000, BLUE, 0.8), bent(arm, 0.4, 50), bent(arm, -0.4, -70)]
    assert_draws(opened(page, scene, camera=None), scene, None)
    count = len(scene[0]) + sum(len(frame.surfels()) for frame in scene[1:])
    assert page.locator(".counts").inner_text() == f"{count:,} surfels"


def test_gaussians_of_several_subjects_are_sorted_together_each_with_its_own_filter(page):
    tube = gaussian_models.tube(0.05, terms=1)
    model = ss.bake(tube, gaussian_models.two_blocks(tube, 0.6))
    frames = [ss.Player(model).pose([motion(move=(0, y, 0))] * 2) for y in (-0.2, 0.2)]
    fine = cloud(5000, terms=1, seed=1, sigma=0.004, antialiased=True)
    scene = [cloud(terms=1), frames[0], fine, frames[1]]
    assert_draws(opened(page, scene), scene)


@pytest.mark.parametrize("facing", [1, -1])
def test_discs_lie_between_the_gaussians_before_and_behind_them(page, facing):
    splats = cloud(harmonics=np.random.default_rng(0).uniform(-1.7, 1.7, (300, 1, 3)))
    card = sheet(30, GREEN, facing=facing)
    scene = [splats, replace(card, positions=card.positions * (0.5, 1, 1))]
    assert_draws(opened(page, scene), scene)


def test_gaussians_are_no_sharper_for_having_discs_beside_them(page):
    specks, unseen = cloud(terms=1, sigma=0.002), ball(9, center=(0, 0, 50))
    shown = premultiplied(opened(page, [specks, unseen]).pixels(SIZE))
    expected = premultiplied(ss.render(specks, camera=CAMERA, size=SIZE))
    assert shown.sum() == pytest.approx(expected.sum(), rel=0.04)


def test_subjects_meet_at_their_own_origins(page, arm):
    site, step = np.array([5e5, 4e6, 0]), np.array([0.5, 0.7, 0])
    scene = [
        replace(ball(3000, BLUE, 0.6), origin=site),
        replace(arm, origin=site + step),
        replace(ss.stages.sample(cloud(terms=1)), origin=site - step),
    ]
    assert_draws(opened(page, scene, camera=FAR), scene, FAR)
    # Far from the first subject, which the camera is relative to, float32 would blur them.
    scene, camera = [ball(9), *scene], ss.Camera(site + FAR.eye, site)
    assert_draws(opened(page, scene, camera=camera), scene[1:], FAR)


def test_each_subject_stands_as_it_says(page, arm):
    scene = [
        arm,
        replace(ball(3000, BLUE, 0.5, center=(0.8, 0, 1)), up="+z"),
        ss.stages.sample(cloud(terms=1, up="-y")),
    ]
    assert_draws(opened(page, scene, camera=FAR), scene, FAR)


def test_models_play_on_one_clock_and_only_they_are_sent(page, arm):
    still = [ball(2000, BLUE, 0.5), bent(arm, 0, 0)]
    pairs = [(arm, bending(arm, 1.2, 20)), (arm, bending(arm, -1.2, -30))]
    cell = opened(page, [pairs[0], *still, pairs[1]], camera=FAR)
    cell.slide("Time", 2)
    assert asked_for(cell) == [[0, 3]]
    frames = [bent(arm, 1.2, 40), bent(arm, -1.2, -60)]
    assert_draws(cell, frames + still, FAR)
    sizes = [size for frame in frames for size in (48 * (2 + 3), 32 * len(frame.soft))]
    assert [len(part) for part in cell.replies[0][1]] == sizes


def test_sliders_turn_the_subject_that_the_menu_names(page, arm):
    middle = ball(2000, BLUE, 0.5)
    scene = [middle, (arm, bending(arm, 1.2, 0)), (arm, bending(arm, -1.2, 0))]
    cell, menu = opened(page, scene, camera=FAR), page.get_by_role("combobox")
    choices = ["subject 1 (3 joints)", "subject 2 (3 joints)"]
    assert menu.locator("option").all_inner_texts() == choices
    cell.slide("lower, about z", 50)
    menu.select_option(choices[1])
    assert page.locator("output").all_inner_texts()[2] == "(0, 0, 0)"
    cell.slide("upper, about y", 40)
    assert [asked_for(cell) for _ in range(3)] == [[[1]], [[2]], []]
    assert_draws(cell, [middle, bent(arm, 1.2, 50), bent(arm, -1.2, 0, upper=(0, 40, 0))], FAR)
    menu.select_option(choices[0])
    assert page.locator("output").all_inner_texts()[2] == "(0, 0, 50)"
    page.get_by_role("button", name="Reset").click()
    assert asked_for(cell) == [[1, 2]]
    assert_draws(cell, [middle, bent(arm, 1.2, 0), bent(arm, -1.2, 0)], FAR)


def test_an_error_names_its_subject_and_no_other_subjects_change_is_lost(page, arm):
    def transforms(seconds):
        if seconds > 3:
            raise KeyError(MARKUP)
        return bent(arm, 1.2, 0).transforms

    cell = opened(page, [arm, (arm, SimpleNamespace(transforms=transforms))], camera=FAR)
    cell.slide("Time", 4)
    cell.answer()
    cell.slide("lower, about z", -60)
    cell.answer()
    assert page.get_by_role("alert").inner_text().startswith("Subject 1: The driver raised")
    cell.slide("Time", 1)
    cell.answer()
    assert_draws(cell, [bent(arm, 0, -60), bent(arm, 1.2, 0)], FAR)


def test_models_are_colored_by_block_and_other_subjects_keep_their_colors(page, arm):
    capsule = ss.bake(shapes.capsule(), shapes.two_blocks(0.2), count=4000)
    frames = [bent(arm, 1.4, 0), ss.Player(capsule).pose([np.eye(4)] * 2), bent(arm, -1.4, 0)]
    cell = opened(page, [ball(9, center=(0, 0, 50)), *frames], camera=FAR)
    page.get_by_label("Colour by block").check()
    assert_draws(cell, frames, FAR, color_by="block")
    names = [*arm.blocks.names, *capsule.blocks.names]
    assert page.locator(".legend span").all_inner_texts() == names

    cell = opened(page, [bent(arm, 50, 0), ball(3000, BLUE)])
    page.get_by_label("Colour by block").check()
    assert_draws(cell, ball(3000, BLUE))
