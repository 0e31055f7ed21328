"""Pictures of Gaussian models and their frames, of bare points, and cameras for them."""

import gc
import weakref

import gaussian_models
import numpy as np
import pytest
from gaussian_pictures import brute_force, cloud, premultiplied
from gpu_counts import counted
from shapes import motion

import structsurfel as ss
from structsurfel import _core
from structsurfel._render.gaussians import DepthPart

pytestmark = pytest.mark.usefixtures("each_renderer")

SIZE = (80, 56)
CAMERA = ss.Camera((1.5, 2, 5), (0.1, 0, 0))


@pytest.fixture(scope="module")
def model():
    splats = gaussian_models.sheet(0.08)
    return ss.bake(splats, gaussian_models.two_blocks(splats, 0.4))


def bent(scale=1):
    return np.array(
        [motion((0.1, 0, 0)), motion((0.3, 0.9, 0), (0.5, 0, 0), scale=np.array(scale))]
    )


def picture(subject, camera=CAMERA, **options):
    return premultiplied(ss.render(subject, camera=camera, size=SIZE, **options))


@pytest.mark.parametrize("whole", [np.eye(4), np.diag([-1, 1, 1, 1])], ids=["plain", "mirrored"])
@pytest.mark.parametrize("scale", [1, (1.5, 0.7, 1)])
def test_a_frame_is_drawn_as_its_surfels_are(model, whole, scale):
    frame = ss.Player(model).pose(whole @ bent(scale))
    assert frame.soft.generated.any()
    assert np.abs(picture(frame) - brute_force(frame.surfels(), CAMERA, SIZE)).max() < 3


def test_turning_the_model_and_the_camera_together_changes_nothing(model):
    turn, player = motion((1, -2, 0.5), (3, 1, 2)), ss.Player(model)
    eye, target = (turn[:3] @ (*point, 1) for point in (CAMERA.eye, CAMERA.target))
    camera = ss.Camera(eye, target, turn[:3, 1])
    for pose, still in ((np.array([np.eye(4)] * 2), model), (bent(), player.pose(bent()))):
        assert np.abs(picture(player.pose(turn @ pose), camera) - picture(still)).max() < 3


def test_blocks_and_new_gaussians_can_be_coloured(model):
    frame = ss.Player(model).pose(bent())
    surfels, grey = frame.surfels(), (214, 214, 214)
    painted = np.vstack([model.blocks.colors, grey])[surfels.block]
    ages = np.array([(120, 140, 170), grey, (255, 110, 20)])[
        1 * (surfels.block < 0) + surfels.generated
    ]
    for color_by, colors in (("block", painted), ("generated", ages)):
        expected = brute_force(surfels, CAMERA, SIZE, colors / 255)
        assert np.abs(picture(frame, color_by=color_by) - expected).max() < 3
    with pytest.raises(ss.InputError, match="no blocks to colour by"):
        ss.render(cloud(), color_by="block")


def test_only_the_soft_part_is_sent_for_a_frame_and_only_once(model, opengl):
    frame = ss.Player(model).pose(bent())
    picture(model)
    sent = [counted(lambda: picture(frame)).bytes_sent for _ in range(2)]
    assert sent[0] - sent[1] == 64 * len(frame.soft)
    assert sent[1] < 600


def test_drawing_keeps_no_capture_or_model_alive():
    splats = gaussian_models.sheet(0.1)
    model = ss.bake(splats, gaussian_models.two_blocks(splats, 0.4))
    for subject in (splats, model, ss.Player(model).pose(bent())):
        ss.render(subject, size=8)
    watched = weakref.ref(splats), weakref.ref(model)
    del splats, model, subject
    gc.collect()
    assert [each() for each in watched] == [None, None]


def test_a_detail_is_refused(model):
    for subject in (cloud(), model, ss.Player(model).pose(bent())):
        with pytest.raises(ss.InputError, match="Gaussians have no levels of detail"):
            picture(subject, detail=ss.Detail())


def test_framing_leaves_floaters_out():
    splats = cloud()
    positions, scales, opacity = (
        splats.positions.copy(),
        splats.scales.copy(),
        splats.opacity.copy(),
    )
    positions[:5] *= 500
    scales[5], opacity[:6] = 100, 0.5
    expected, littered = (
        ss.Camera.framing(each, (0, 0, -1))
        for each in (splats, cloud(positions=positions, scales=scales, opacity=opacity))
    )
    assert littered.eye == pytest.approx(expected.eye, abs=0.5)


def test_framing_stands_gaussians_up_as_their_files_have_them():
    assert ss.Camera.framing(cloud()).up.tolist() == [0, -1, 0]
    assert ss.Camera.framing(cloud(), up=(0, 0, 1)).up.tolist() == [0, 0, 1]
    assert ss.Camera.framing(cloud(), (0, 1, 0)).up[1] == 0


def test_framing_holds_a_small_block_that_has_flown_away():
    splats = gaussian_models.sheet(0.08)
    model = ss.bake(splats, 1 * (splats.positions[:, 0] > 0.85), apart=[(0, 1)])
    frame = ss.Player(model).pose([np.eye(4), motion(move=(20, 0, 0))])
    alpha = ss.render(frame, size=200)[..., 3]
    assert np.ptp(np.flatnonzero(alpha.max(axis=0) > 100)) > 170
    assert alpha[:, [0, -1]].max() < 10


def test_bare_points_are_drawn_as_their_discs():
    directions = np.random.default_rng(0).normal(size=(3000, 3))
    points = ss.Points(directions / np.linalg.norm(directions, axis=1, keepdims=True))
    image = ss.render(points, size=64)
    assert np.array_equal(image, ss.render(ss.stages.sample(points), size=64))
    assert image[16:48, 16:48, 3].mean() > 250


def test_the_order_for_a_viewport_is_that_of_depth():
    random = np.random.default_rng(0)
    positions = random.normal(size=(150_000, 3)).astype(np.float32)
    block = random.integers(-1, 2, len(positions), np.int32)
    planes = random.normal(size=(3, 4)).astype(np.float32)
    parts = (
        DepthPart(positions[:9], block[:9], planes, 0),
        DepthPart(positions[9:], block[9:], planes, 9),
    )
    order = np.empty(len(positions), np.float32)
    order = order[: _core.depth_order(parts, order)].astype(int)
    depths = (planes[block + 1, :3] * positions).sum(axis=1) + planes[block + 1, 3]
    assert np.array_equal(np.sort(order), np.flatnonzero(depths > 0))
    assert np.diff(depths[order]).max() < 1e-6
