"""Pictures of bare Gaussians."""

import numpy as np
import pytest
from gaussian_pictures import brute_force, cloud, premultiplied

import structsurfel as ss

pytestmark = pytest.mark.usefixtures("gpu")

SIZE = (80, 56)
CAMERA = ss.Camera((1.5, 2, 4), (0.1, 0, 0))


def assert_as_brute_force(splats, camera=CAMERA, size=SIZE):
    expected = brute_force(splats, camera, size)
    errors = np.abs(premultiplied(ss.render(splats, camera=camera, size=size)) - expected)
    assert expected[..., 3].mean() > 5
    # A faint rim that falls on the other side of the cut-off is worth one level.
    assert errors.max() < 3
    assert errors.mean() < 0.3


@pytest.mark.parametrize("terms", [1, 4, 9, 16])
def test_the_picture_is_that_of_brute_force(terms):
    assert_as_brute_force(cloud(terms=terms))


def test_thousands_are_sorted():
    assert_as_brute_force(cloud(3000, 1, sigma=0.02), size=(32, 32))


@pytest.mark.parametrize("scales", [(0.1, 0.1, 0), (0.5, 0, 0), (0, 0, 0), (40, 1e-4, 1e-4)])
def test_flat_discs_needles_and_points(scales):
    assert_as_brute_force(cloud(scales=np.tile(scales, (300, 1))))


@pytest.mark.parametrize("fov", [30, 120])
def test_gaussians_behind_and_around_the_eye(fov):
    assert_as_brute_force(cloud(), ss.Camera((0.1, 0, 0.2), (1, 1, -1), fov=fov))
