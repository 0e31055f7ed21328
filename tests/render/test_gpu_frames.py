"""A frame on the GPU is one submission, and loses nothing to guesses or to culling."""

import warnings
from dataclasses import replace

import gaussian_models
import numpy as np
import pytest
import shapes
from discs import discs
from drawn_frames import bake_capsule, picture, pulled
from gpu_counts import counted
from shapes import motion

import structsurfel as ss
from structsurfel import _core

pytestmark = pytest.mark.usefixtures("opengl")


@pytest.fixture(scope="module", params=["discs", "Gaussians"])
def small(request):
    if request.param == "discs":
        return bake_capsule(6000)
    splats = gaussian_models.tube(0.06)
    return ss.bake(splats, gaussian_models.two_blocks(splats, 0.4))


def first_picture(model, pose, **options):
    """A player's first frame is counted before it is drawn."""
    return picture(ss.Player(model, "gpu", **options).pose(pose))


def test_nothing_is_waited_for_before_the_picture(small, monkeypatch):
    player = ss.Player(small, "gpu")
    picture(player.pose(pulled(1)))
    name = "render_gaussians" if "opacity" in small.surfels.attributes else "render"
    draw, seen = getattr(_core, name), []
    with monkeypatch.context() as patch:
        patch.setattr(_core, name, lambda *given: seen.append(counted(lambda: draw(*given))))
        whole = counted(lambda: picture(player.pose(pulled(1.02))))
    assert [(it.hand_offs, it.flushes, it.read_backs) for it in seen] == [(1, 0, 1)]
    # One more poses the frame, and one then reads its count.
    assert (whole.hand_offs, whole.flushes, whole.read_backs) == (3, 0, 2)
    frame = player.pose(pulled(1.04))
    assert not any(counted(lambda: player.pose(pulled(1.06))))
    assert np.array_equal(picture(frame), first_picture(small, pulled(1.04)))


def test_guesses_that_are_too_high_or_too_low_change_no_picture(small):
    player = ss.Player(small, "gpu")
    for distance in (0, 0.05, 3, 3.1, 0.5, 0, 6):
        frame = player.pose(pulled(distance))
        assert np.array_equal(picture(frame), first_picture(small, pulled(distance)))
        expected = ss.Camera.framing(ss.Player(small, "gpu").pose(pulled(distance)))
        assert np.array_equal(ss.Camera.framing(frame).eye, expected.eye)


def test_frames_of_one_player_are_guessed_apart(small):
    poses = [motion((0, 0, 0), (0, k - 1, 0)) @ pulled(far) for k, far in enumerate((0.5, 4, 0.6))]
    player = ss.Player(small, "gpu")
    picture(player.pose(pulled(0.6)))
    expected = picture([ss.Player(small, "gpu").pose(pose) for pose in poses])
    assert np.array_equal(picture([player.pose(pose) for pose in poses]), expected)


def test_the_budget_holds_and_warns_when_the_frame_is_drawn(small):
    player = ss.Player(small, "gpu", budget=50)
    picture(player.pose(shapes.at_rest(small)))
    frame = player.pose(pulled(5))
    with pytest.warns(ss.BudgetWarning):
        image = picture(frame)
    with warnings.catch_warnings(action="ignore"):
        assert np.array_equal(image, first_picture(small, pulled(5), budget=50))


def test_a_model_with_no_soft_surface_needs_no_guess():
    mesh = shapes.capsule()
    model = ss.bake(mesh, np.zeros(len(mesh.vertices), int), count=3000)
    player = ss.Player(model, "gpu")
    for _ in range(2):
        assert np.array_equal(picture(player.pose([np.eye(4)])), picture(model))


def patches(random):
    """Flat clusters in a slab that is a few radii thick, so that their bounds are tight."""
    patch = np.stack(np.meshgrid(np.arange(16), np.arange(16), 0), -1).reshape(-1, 3) / 128
    places = random.uniform(-1, 1, (1500, 1, 3)) * (1, 1, 0.02) + patch
    normals = np.repeat(random.choice([-1, 1], (1500, 1)) * (0, 0, 1), 256, axis=0)
    colors = np.repeat(random.integers(256, size=(1500, 3)), 256, axis=0)
    return discs(places, normals, 2**-7, colors)


def bent_capsule(_):
    surfels = ss.Player(bake_capsule(60_000), "cpu").pose(pulled(1, (1, 2, 0.5))).surfels()
    return replace(surfels, radii=np.full_like(surfels.radii, 2**-6))


@pytest.mark.parametrize("make", [patches, bent_capsule])
@pytest.mark.parametrize("distance", [0.1, 0.5, 2])
def test_culling_clusters_changes_no_picture(make, distance):
    """A cluster that has discs of several blocks is never culled."""
    random = np.random.default_rng(round(10 * distance))
    surfels = make(random)
    target = surfels.positions[random.integers(len(surfels))]
    camera = ss.Camera(target + (random.normal(0, 0.2, 3) + (0, 0, 1)) * distance, target)
    culled, whole = (
        ss.render(replace(surfels, block=block), camera=camera, size=(40, 30))
        for block in np.arange(len(surfels), dtype=np.int32) % np.int32([[1], [2]])
    )
    assert whole[..., 3].mean() > 100
    assert np.array_equal(culled, whole)
