"""A flight over a terrain with a `Detail`, beside the pictures of every surfel."""

import numpy as np
import pytest
from gaussian_pictures import premultiplied
from shapes import hills

import structsurfel as ss

SIZE = (160, 90)


@pytest.fixture(scope="module")
def terrain():
    mesh = hills(65)
    return ss.bake(mesh, np.zeros(len(mesh.vertices), int), count=600_000)


def picture(terrain, place, detail=None, ahead=(0.3, -0.35, 1)):
    eye = np.array([0, 9, place])
    camera = ss.Camera(eye, eye + ahead, fov=50)
    return premultiplied(ss.render(terrain, camera=camera, size=SIZE, detail=detail))


def test_a_flight_has_no_cracks_or_pops(terrain, cpu_pictures):
    detail, errors = ss.Detail(), []
    for place in np.linspace(-45, -35, 12):
        ours, full = (picture(terrain, place, it) for it in (detail, None))
        assert (full[50:, :, 3] == 255).all()
        assert (ours[50:, :, 3] == 255).all()
        errors.append(np.abs(ours - full).mean() / full.mean())
        assert detail.drawn < len(terrain.surfels) / 4
    assert max(errors) < 0.01
    assert np.abs(np.diff(errors)).max() < 0.001


def test_only_what_is_in_view_is_drawn(terrain):
    inward, outward = ss.Detail(0.01), ss.Detail(0.01)
    for detail, ahead in ((inward, (0, -0.35, 1)), (outward, (0, -1, -0.2))):
        ours, full = (picture(terrain, -40, it, ahead) for it in (detail, None))
        assert np.abs(ours - full).max() <= 1
    assert outward.drawn < inward.drawn / 10
