"""The live view in headless Chromium, whose pixels are held against those of `ss.render`."""

from types import SimpleNamespace

import gaussian_models
import numpy as np
from scipy.spatial.transform import Rotation
from viewing import CAMERA, MARKUP, SIZE, assert_draws, opened

import structsurfel as ss


def bending(model):
    return SimpleNamespace(transforms=lambda t: model.skeleton.pose({"lower": (0, 0, 30 * t)}))


def assert_shows(cell, model, transforms, camera=CAMERA, **options):
    assert_draws(cell, ss.Player(model).pose(transforms), camera, **options)


def test_it_starts_as_render_draws_and_asks_for_nothing(page, arm):
    cell = opened(page, arm)
    assert_shows(cell, arm, arm.skeleton.pose())
    assert cell.answer() == []
    assert not page.get_by_role("button", name="Play").is_visible()


def test_scrubbing_sends_only_matrices_and_soft_surfels(page, arm):
    cell = opened(page, arm, bending(arm))
    cell.slide("Time", 2)
    cell.answer()
    transforms = bending(arm).transforms(2)
    assert_shows(cell, arm, transforms)
    soft = ss.Player(arm).pose(transforms).soft
    assert soft.generated.any()
    assert len(cell.view._scene["rests"][0]["hard"]) == 32 * (arm.surfels.block >= 0).sum() > 0
    assert [len(part) for part in cell.replies[0][1]] == [48 * (2 + 3), 32 * len(soft)]


def test_joints_turn_on_top_of_the_driver_until_a_reset(page, arm):
    cell = opened(page, arm, bending(arm))
    for label, value in (("Time", 1), ("upper, about y", 25), (f"{MARKUP}, about z", -70)):
        cell.slide(label, value)
        cell.answer()
    turns = {"upper": (0, 25, 0), "lower": (0, 0, 30), MARKUP: (0, 0, -70)}
    assert_shows(cell, arm, arm.skeleton.pose(turns))
    angles = page.locator("output").all_inner_texts()
    assert angles[1:] == ["(0, 25, 0)", "(0, 0, 0)", "(0, 0, -70)"]
    page.get_by_role("button", name="Reset").click()
    cell.answer()
    assert_shows(cell, arm, bending(arm).transforms(1))


def test_blocks_get_their_colors_and_their_names_stay_text(page, arm):
    cell = opened(page, arm)
    page.get_by_label("Colour by block").check()
    assert_shows(cell, arm, arm.skeleton.pose(), color_by="block")
    assert page.locator(".legend span").all_inner_texts() == list(arm.blocks.names)
    assert page.locator("img").count() == 0


def test_a_drag_orbits_and_the_keys_zoom(page, arm):
    cell = opened(page, arm)
    page.mouse.move(50, 50)
    page.mouse.down()
    page.mouse.move(150, 50)
    page.mouse.up()
    page.keyboard.press("+")
    eye = 0.85 * Rotation.from_rotvec((0, -0.8, 0)).apply(CAMERA.eye.copy())
    assert_shows(cell, arm, arm.skeleton.pose(), ss.Camera(eye, CAMERA.target))
    assert cell.answer() == []


def test_a_slow_kernel_gets_one_request_and_then_the_newest(page, arm):
    cell = opened(page, arm, bending(arm))
    for seconds in (0.5, 1, 1.5, 2):
        cell.slide("Time", seconds)
    asked = [[request["seconds"] for request in cell.answer()] for _ in range(3)]
    assert asked == [[0.5], [2], []]


def test_it_plays_a_frame_at_a_time_until_it_is_paused(page, arm):
    cell = opened(page, arm, bending(arm))
    page.get_by_role("button", name="Play").click()
    times = [request["seconds"] for _ in range(4) for request in cell.answer()]
    assert len(times) == 4
    assert (np.diff(times) > 0).all()
    page.get_by_role("button", name="Pause").click()
    (last,) = cell.answer()
    assert cell.answer() == []
    assert_shows(cell, arm, bending(arm).transforms(last["seconds"]))


def test_a_drivers_error_is_shown_as_text_and_the_view_goes_on(page, arm):
    def transforms(seconds):
        if seconds > 3:
            raise KeyError(MARKUP)
        return bending(arm).transforms(seconds)

    cell = opened(page, arm, SimpleNamespace(transforms=transforms))
    cell.slide("Time", 4)
    cell.answer()
    assert MARKUP in page.get_by_role("alert").inner_text()
    assert "raise KeyError(MARKUP)" in page.get_by_role("alert").inner_text()
    cell.slide("Time", 1)
    cell.answer()
    assert_shows(cell, arm, transforms(1))


def test_a_view_whose_kernel_has_stopped_says_so(page, arm):
    cell = opened(page, arm, bending(arm))
    page.evaluate("Object.freeze(requests)")  # Sending now throws, as it does in JupyterLab.
    page.get_by_role("button", name="Play").click()
    cell.pixels(SIZE)
    assert "run the cell again" in page.get_by_role("alert").inner_text()
    assert page.get_by_role("button", name="Play").is_visible()


def test_a_muscles_slider_pulls_its_block(page, arm):
    def springs(activation):
        lift = ss.Muscle(MARKUP, arm.blocks.centers[2] + (0, 0.6, 0), activation)
        return ss.MassSpring(arm, ["upper"], gravity=(0, 0, 0), muscles=[lift])

    cell = opened(page, arm, springs(0.0))
    cell.slide(MARKUP, 1)
    cell.answer()
    pulled = springs(1.0).transforms(0.5)
    assert np.abs(pulled - np.eye(4)).max() > 0.1
    assert_shows(cell, arm, pulled)


def test_gaussians_are_sorted_and_blended(page):
    splats = gaussian_models.tube(0.05, terms=1)
    model = ss.bake(splats, gaussian_models.two_blocks(splats, 0.6))
    transforms = np.tile(np.eye(4), (2, 1, 1))
    transforms[1, :3, :3] = Rotation.from_rotvec((0.5, 0, 0.5)).as_matrix()
    transforms[1, :3, 3] = (0.4, 0, 0)
    cell = opened(page, model, SimpleNamespace(transforms=lambda seconds: transforms))
    assert_shows(cell, model, transforms)


def test_gaussians_that_were_trained_with_anti_aliasing_are_drawn_so(page):
    tube = gaussian_models.tube(0.05, terms=1)
    small = tube.attributes | {"scales": tube.scales / 6}
    splats = ss.Splats(tube.positions, **small, antialiased=True)
    model = ss.bake(splats, gaussian_models.two_blocks(splats, 0.6))
    assert_shows(opened(page, model), model, np.tile(np.eye(4), (2, 1, 1)))
