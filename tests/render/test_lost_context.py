"""Resets of the graphics driver, simulated by destroying the context after some call."""

import itertools

import gaussian_models
import numpy as np
import pytest
import shapes
from drawn_frames import bake_capsule, picture, pulled

import structsurfel as ss
from structsurfel import _core
from structsurfel._base.device import Renderer
from structsurfel._pose import poser

pytestmark = pytest.mark.usefixtures("opengl")


def lose_context():
    _core.gl_simulate_loss(1)
    _core.gl_lower_limits(0, 0, 0)


@pytest.fixture(autouse=True)
def no_loss_afterwards():
    yield
    _core.gl_simulate_loss(0)


@pytest.fixture(scope="module", params=["discs", "Gaussians"])
def small(request):
    if request.param == "discs":
        return bake_capsule(1500)
    splats = gaussian_models.tube(0.06)
    return ss.bake(splats, gaussian_models.two_blocks(splats, 0.4))


def assert_survives_a_loss_in_each_call(work):
    expected = work()
    for call in itertools.count(1):
        before = _core.gl_losses()
        _core.gl_simulate_loss(call)
        assert np.array_equal(work(), expected)
        if _core.gl_losses() == before:
            break
    assert call > 1


@pytest.mark.parametrize("posed_on", ["cpu", "gpu"])
def test_a_picture_survives_a_loss_at_any_moment(small, posed_on):
    player = ss.Player(small, posed_on)
    assert_survives_a_loss_in_each_call(lambda: picture(player.pose(pulled(1)), None))


def test_arrays_survive_a_loss_at_any_moment(small):
    assert_survives_a_loss_in_each_call(
        lambda: ss.Player(small, "gpu").pose(pulled(1)).surfels().positions
    )


def test_subdivision_survives_a_loss():
    assert_survives_a_loss_in_each_call(
        lambda: ss.subdivide(shapes.CUBE_VERTICES, shapes.CUBE_QUADS, 2, device="gpu")[0]
    )


def test_frames_and_models_from_before_a_loss_are_drawn_after_it(small):
    frame = ss.Player(small, "gpu").pose(pulled(1))
    uses = lambda: ss.Camera.framing(frame).eye, lambda: picture(frame), lambda: picture(small)
    for use in uses:
        expected, before = use(), _core.gl_losses()
        with pytest.raises(ss.DeviceError, match="driver was reset"):
            lose_context()
        assert np.array_equal(use(), expected)
        assert _core.gl_losses() == before + 1


def test_auto_goes_on_posing_on_the_gpu(small, monkeypatch):
    monkeypatch.setattr(poser, "renderer", lambda: Renderer("a card", True))
    monkeypatch.setattr(poser, "_LEAST_SOFT_FOR_GPU", 0)
    player = ss.Player(small)
    expected = picture(player.pose(pulled(1)))
    _core.gl_simulate_loss(1)
    assert np.array_equal(picture(player.pose(pulled(1))), expected)
    assert player.device == "gpu"


def test_work_that_always_resets_the_driver_fails_and_the_next_call_works(small, monkeypatch):
    expected, before = picture(small), _core.gl_losses()
    with monkeypatch.context() as patch:
        for name in ("render", "render_gaussians"):
            patch.setattr(_core, name, lambda *_: lose_context())
        with pytest.raises(ss.DeviceError, match="try again"):
            picture(small)
    assert _core.gl_losses() == before + 2
    assert np.array_equal(picture(small), expected)
