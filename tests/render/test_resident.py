"""Models that stay on the device: what crosses to it, and that the pictures are the same."""

import gc
import pickle
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import shapes
from shapes import ASKEW, motion

import structsurfel as ss
from structsurfel import _core
from structsurfel._base.device import Renderer
from structsurfel._pose import poser
from structsurfel._render.draw_list import Fade, draw_list
from structsurfel._render.render import draw

pytestmark = pytest.mark.usefixtures("gpu")

SIZE = 96
PICTURE_BYTES = 4 * SIZE * SIZE
CAMERA = ss.Camera((1, 2, 8), (0.5, 0, 0))


def pulled(distance, scale=1):
    return np.array([np.eye(4), motion((0, 0, 0.4), (distance, 0, 0), scale=np.array(scale))])


def bake_capsule(count=12_000):
    mesh = shapes.capsule(texture=shapes.checkers(12, 8))
    return ss.bake(mesh, shapes.two_blocks(0.2), count=count)


@pytest.fixture(scope="module")
def model():
    return bake_capsule()


@pytest.fixture(scope="module")
def cloth():
    mesh = shapes.sheet(turn=ASKEW, texture=shapes.checkers(9, 6))
    return ss.bake(mesh, *ss.paint.cloth_grid(6, 4), count=12_000)


def rippled(cloth):
    random = np.random.default_rng(0)
    return [motion(random.normal(0, 0.1, 3), 0.2 * at, at) for at in cloth.blocks.centers]


def picture(subject, camera=CAMERA, **options):
    return ss.render(subject, camera=camera, size=SIZE, background="grey", **options).astype(int)


def layer(subject, runs=None, soft=True, fade=(1, 0, 1, 0)):
    runs = None if runs is None else np.array(runs, np.int32).reshape(-1, 2)
    return replace(draw_list(subject), hard_runs=runs, has_soft=soft, fade=Fade(*fade))


def picture_of(layers):
    image = np.empty((SIZE, SIZE, 4), np.uint8)
    draw(layers, CAMERA, (SIZE, SIZE), background=(128, 128, 128, 255), image=image)
    return image.astype(int)


def traffic(work):
    """The bytes that `work` sends to the device, and those that it receives."""
    before = _core.gl_traffic()
    work()
    return tuple(np.subtract(_core.gl_traffic(), before))


def assert_alike(actual, expected):
    """Bare surfels measure their typical radius with the new ones, so blends differ a little."""
    assert (expected != expected[0, 0]).any(axis=2).mean() > 0.1
    assert np.abs(actual - expected).mean() < 0.1
    assert (np.abs(actual - expected).max(axis=2) > 8).mean() < 0.002


@pytest.mark.parametrize("color_by", ["color", "block", "generated"])
def test_a_gpu_frame_sends_matrices_and_receives_its_picture(cloth, color_by):
    player = ss.Player(cloth, "gpu")
    picture(cloth)
    sent, received = traffic(lambda: picture(player.pose(rippled(cloth)), None, color_by=color_by))
    assert 0 < sent < 400 * len(cloth.blocks) + 32 * len(cloth.features)
    assert PICTURE_BYTES <= received < PICTURE_BYTES + 64


def test_framing_and_printing_gpu_frames_reads_no_surfels(model):
    player = ss.Player(model, "gpu")
    frames = [player.pose(pulled(distance)) for distance in (0, 1, 2)]
    _, received = traffic(lambda: (ss.Camera.framing(frames), repr(frames)))
    assert received < 200
    actual = ss.Camera.framing(frames, (1, -1, -2))
    expected = ss.Camera.framing([frame.surfels() for frame in frames], (1, -1, -2))
    np.testing.assert_allclose(actual.eye, expected.eye, atol=1e-4)
    assert frames[0].soft is frames[0].soft


def test_a_model_goes_to_the_device_once_and_leaves_with_its_last_user():
    model = bake_capsule(5000)
    assert traffic(lambda: picture(model))[0] > 32 * len(model.surfels)
    assert traffic(lambda: picture(model, None, color_by="block"))[0] < 1000
    frame = ss.Player(model, "cpu").pose(pulled(1))
    assert 0 < traffic(lambda: picture(frame))[0] - 32 * len(frame.soft) < 1000
    assert traffic(lambda: picture(frame))[0] < 1000
    alive, resident = weakref.ref(model), draw_list(model).resident
    holders = sys.getrefcount(resident)
    model = frame = None
    gc.collect()
    assert alive() is None
    assert sys.getrefcount(resident) == holders - 1 == 2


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


@pytest.fixture
def lower_limits():
    yield _core.gl_lower_limits
    _core.gl_lower_limits(0, 0, 0)


@pytest.mark.parametrize(("window_bytes", "groups"), [(80_000, 0), (0, 3)])
def test_work_past_the_devices_limits_is_split(cloth, lower_limits, window_bytes, groups):
    def results():
        frame = ss.Player(cloth, "gpu").pose(rippled(cloth))
        refined, _ = ss.subdivide(shapes.CUBE_VERTICES, shapes.CUBE_QUADS, 6, device="gpu")
        close = ss.Camera(frame.soft.positions[0] + (0.2, 0.2, 0.5), frame.soft.positions[0])
        arrays = *vars(frame.soft).values(), frame.velocities(shapes.at_rest(cloth), 1), refined
        return arrays, (picture(frame, None), picture(frame, close))

    whole, whole_pictures = results()
    assert 16 * cloth._structure.soft_count > window_bytes
    lower_limits(0, window_bytes, groups)
    split, split_pictures = results()
    assert all(map(np.array_equal, split, whole))
    # A band's samples have other coordinates, which round in another way.
    for actual, expected in zip(split_pictures, whole_pictures, strict=True):
        assert_alike(actual, expected)


def test_a_model_past_the_largest_buffer_is_drawn_from_several(lower_limits, monkeypatch):
    model, twin = bake_capsule(), bake_capsule()

    def small_picture(model, device):
        player = ss.Player(model, device)
        image = ss.render(player.pose(pulled(2)), size=16, color_by="block")
        assert player.device == "cpu"
        return image

    expected = small_picture(model, "cpu")
    lower_limits(50_000, 0, 0)
    assert np.array_equal(small_picture(twin, "cpu"), expected)
    # Its rig does not fit, which only "auto" may get round.
    with pytest.raises(ss.LimitError, match='device="cpu"'):
        ss.Player(twin, "gpu")
    monkeypatch.setattr(poser, "renderer", lambda: Renderer("a card", True))
    monkeypatch.setattr(poser, "_LEAST_SOFT_FOR_GPU", 0)
    assert np.array_equal(small_picture(twin, "auto"), expected)


def test_what_cannot_be_split_is_refused_and_the_next_picture_is_whole(model, lower_limits):
    expected = picture(model)
    lower_limits(0, 20_000, 0)
    with pytest.raises(ss.LimitError, match="allows 19 kB"):
        picture(model)
    lower_limits(0, 0, 0)
    assert np.array_equal(picture(model), expected)


@pytest.mark.parametrize(
    ("hardware", "least", "drawn_on"),
    [(True, 1000, "gpu"), (False, 1000, "cpu"), (True, 10**6, "cpu")],
)
def test_auto_poses_large_pictures_on_hardware_and_arrays_on_the_cpu(
    model, monkeypatch, hardware, least, drawn_on
):
    monkeypatch.setattr(poser, "renderer", lambda: Renderer("a card", hardware))
    monkeypatch.setattr(poser, "_LEAST_SOFT_FOR_GPU", least)
    player, expected = ss.Player(model), ss.Player(model, "cpu").pose(pulled(1))
    assert player.device == "cpu"
    assert_alike(picture(player.pose(pulled(1))), picture(expected))
    assert player.device == drawn_on
    sent, _ = traffic(lambda: picture(player.pose(pulled(2))))
    assert (sent < 2000) == (drawn_on == "gpu")
    assert player.pose(pulled(1)).soft.positions.tobytes() == expected.soft.positions.tobytes()
    assert player.device == "cpu"
