"""Models that stay on the device: what crosses to it, and that the pictures are the same."""

import gc
import sys
import weakref

import numpy as np
import pytest
import shapes
from drawn_frames import (
    SIZE,
    assert_alike,
    bake_capsule,
    layer,
    picture,
    pulled,
    rippled,
)
from gpu_counts import counted

import structsurfel as ss
from structsurfel import _core
from structsurfel._base.device import Renderer
from structsurfel._pose import poser

MODE_BYTES = 4 * 144
"""The motions of an elastic gap."""
pytestmark = pytest.mark.usefixtures("opengl")

PICTURE_BYTES = 4 * SIZE * SIZE


def traffic(work):
    """The bytes that `work` sends to the device, and those that it receives."""
    return counted(work)[:2]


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
    alive, resident = weakref.ref(model), layer(model).resident
    holders = sys.getrefcount(resident)
    model = frame = None
    gc.collect()
    assert alive() is None
    assert sys.getrefcount(resident) == holders - 1 == 2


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
    assert (sent < 2000 + MODE_BYTES) == (drawn_on == "gpu")
    assert player.pose(pulled(1)).soft.positions.tobytes() == expected.soft.positions.tobytes()
    assert player.device == "cpu"
