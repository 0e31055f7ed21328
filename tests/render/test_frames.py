"""A frame is drawn from its model at rest and its soft part, and looks like its surfels."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapes
from drawn_frames import (
    CAMERA,
    assert_alike,
    bake_capsule,
    layer,
    picture,
    picture_of,
    pulled,
    rippled,
)
from shapes import ASKEW, motion

import structsurfel as ss

pytestmark = pytest.mark.usefixtures("each_renderer")


@pytest.mark.parametrize(
    "pose",
    [
        pulled(1),
        pulled(0.5, (1.3, 0.8, 1.1)),
        motion(ASKEW, scale=np.array([-1, 1, 1])) @ pulled(1),
        motion(move=(300, 0, 0), scale=20) @ pulled(1),
        motion(scale=1e-4) @ pulled(1),
    ],
    ids=["rigid", "stretched", "mirrored", "large and far", "small"],
)
def test_a_frame_looks_like_its_surfels(model, device, pose):
    frame = ss.Player(model, device).pose(pose)
    assert_alike(picture(frame, None), picture(frame.surfels(), None))


def test_with_no_new_surfels_the_pictures_are_the_same(cloth, device):
    frame = ss.Player(cloth, device).pose(motion(ASKEW, (3, 1, 2), scale=2) @ shapes.at_rest(cloth))
    assert np.abs(picture(frame, None) - picture(frame.surfels(), None)).max() <= 1


def test_a_caged_frame_looks_like_its_surfels_in_every_colouring(cloth, device):
    frame = ss.Player(cloth, device).pose(rippled(cloth))
    surfels, camera = frame.surfels(), ss.Camera.framing(frame)
    assert np.linalg.norm(camera.eye - ss.Camera.framing(surfels).eye) < 0.1
    for color_by in ("color", "generated"):
        assert_alike(*(picture(it, camera, color_by=color_by) for it in (frame, surfels)))
    colors = np.vstack([cloth.blocks.colors, (214, 214, 214)])[surfels.block]
    painted = ss.Surfels(**{**vars(surfels), "colors": colors})
    assert_alike(picture(frame, camera, color_by="block"), picture(painted, camera))


def test_a_frame_past_its_budget_looks_like_its_surfels(model, device):
    with pytest.warns(ss.BudgetWarning):
        frame = ss.Player(model, device, budget=500).pose(pulled(2))
    # Hard and soft discs differ in size here, and bare surfels have one typical radius for both.
    assert np.abs(picture(frame) - picture(frame.surfels())).mean() < 0.3


def test_frames_are_drawn_the_same_in_any_order_and_from_any_thread(model, device):
    player = ss.Player(model, device)
    expected = [picture(player.pose(pulled(distance))) for distance in (0, 2, 1)]
    frames = [player.pose(pulled(distance)) for distance in (0, 2, 1)]
    frames[1].velocities(pulled(3), 1)
    frames[2] = pickle.loads(pickle.dumps(frames[2]))
    with ThreadPoolExecutor(3) as threads:
        assert np.array_equal(list(threads.map(picture, frames * 2)), expected * 2)


def test_layers_of_a_frame_add_up_to_it(model, device):
    player = ss.Player(model, device)
    frame, later = player.pose(pulled(1)), player.pose(pulled(2))
    soft, count = model._structure.soft_count, len(model.surfels)
    layers = [
        layer(frame, []),
        layer(later, []),
        layer(frame, [(soft, soft + 700), (count - 1, count)], soft=False),
        layer(frame, [(soft + 700, count - 1)], soft=False),
    ]
    assert not np.array_equal(picture_of(layers), picture(frame))
    del layers[1]
    assert np.array_equal(picture_of(layers), picture(frame))
    with pytest.raises(ss.InputError, match="no surfels from 0 to"):
        picture_of([layer(frame, [(0, count + 1)])])


def test_layers_fade_into_each_other(model):
    coarse = bake_capsule(3000)
    steps = [
        picture_of([layer(model, fade=(1 - w, 0, 1, 0)), layer(coarse, fade=(w, 0, 1, 0))])
        for w in (0, 0.002, 0.5, 0.998, 1)
    ]
    assert np.array_equal(steps[0], picture(model))
    assert_alike(steps[1], steps[0])
    assert_alike(steps[3], picture(coarse))
    apart = np.abs(steps[0] - steps[-1]).mean()
    assert all(0.2 * apart < np.abs(steps[2] - end).mean() < 0.9 * apart for end in steps[::4])

    depth = np.linalg.norm(CAMERA.eye - CAMERA.target)
    cut = picture_of([layer(model, fade=(100 * (depth - 1), -100, 1, 0))])
    assert (cut == cut[0, 0]).all()
    assert np.array_equal(
        picture_of([layer(model, fade=(100 * (depth + 1), -100, 1, 0))]), steps[0]
    )
