"""Pictures of bare Gaussians."""

import numpy as np
import pytest
from gaussian_pictures import brute_force, cloud, premultiplied

import structsurfel as ss

pytestmark = pytest.mark.usefixtures("gpu")

SIZE = (80, 56)
CAMERA = ss.Camera((1.5, 2, 4), (0.1, 0, 0))


def both_ways(splats, **options):
    return [ss.render(splats, device=device, **options) for device in ("cpu", "gpu")]


def assert_as_brute_force(splats, camera=CAMERA, size=SIZE):
    expected = brute_force(splats, camera, size)
    assert expected[..., 3].mean() > 5
    for image in both_ways(splats, camera=camera, size=size):
        errors = np.abs(premultiplied(image) - expected)
        # A faint rim that falls on the other side of the cut-off is worth one level.
        assert errors.max() < 3
        assert errors.mean() < 0.3


@pytest.mark.parametrize("terms", [1, 4, 9, 16])
def test_the_picture_is_that_of_brute_force(terms):
    assert_as_brute_force(cloud(terms=terms))


def test_opacity_makes_up_for_the_widening_of_those_trained_with_anti_aliasing():
    plain, filtered = (cloud(2000, sigma=0.015, antialiased=flag) for flag in (False, True))
    assert_as_brute_force(filtered)
    covers = [ss.render(it, camera=CAMERA, size=SIZE)[..., 3].mean() for it in (plain, filtered)]
    assert covers[1] < 0.8 * covers[0]


def test_thousands_are_sorted():
    assert_as_brute_force(cloud(3000, 1, sigma=0.02), size=(32, 32))


@pytest.mark.parametrize("scales", [(0.1, 0.1, 0), (0.5, 0, 0), (0, 0, 0), (40, 1e-4, 1e-4)])
def test_flat_discs_needles_and_points(scales):
    assert_as_brute_force(cloud(scales=np.tile(scales, (300, 1))))


@pytest.mark.parametrize("fov", [30, 120])
def test_gaussians_behind_and_around_the_eye(fov):
    assert_as_brute_force(cloud(), ss.Camera((0.1, 0, 0.2), (1, 1, -1), fov=fov))


@pytest.mark.parametrize("size", [(1, 1), (13, 37), (3, 600)])
def test_sizes_that_fill_no_whole_run_or_strip(size):
    assert_as_brute_force(cloud(60), ss.Camera((0, 0, 4), (0, 0, 0), fov=0.2), size)


def test_a_picture_of_several_bands_and_batches_is_the_same_both_ways():
    splats = cloud(17_000, 1, sigma=0.0005)
    usual, rasterised = both_ways(splats, camera=CAMERA, size=(2100, 2000), background="black")
    assert (usual[..., :3].max(axis=(1, 2)) > 50).mean() > 0.9
    assert (np.maximum(usual, rasterised) - np.minimum(usual, rasterised)).max() < 3


@pytest.mark.parametrize("background", [(10, 200, 30, 255), (255, 0, 90, 100)])
def test_the_background_lies_behind(background):
    splats, behind = cloud(40), premultiplied(np.array([[background]]))
    bare = brute_force(splats, CAMERA, SIZE, colors=np.full((40, 3), 0.5))
    grey = cloud(40, harmonics=np.zeros((40, 1, 3)))
    for image in both_ways(grey, camera=CAMERA, size=SIZE, background=background):
        assert np.abs(premultiplied(image) - bare - (1 - bare[..., 3:] / 255) * behind).max() < 3


def test_with_none_in_sight_there_is_only_the_background():
    away = ss.Camera((0, 0, 9), (0, 0, 10))
    for image in both_ways(cloud(), camera=away, size=9, background=(1, 2, 3)):
        assert (image == (1, 2, 3, 255)).all()
