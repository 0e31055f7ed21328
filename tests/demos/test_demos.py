import numpy as np
import pytest
from scipy.spatial import KDTree
from spring_models import centers

import structsurfel as ss
from structsurfel._demos import DEMOS
from structsurfel._demos.face import SCHEDULE
from structsurfel._demos.face_surface import Block


@pytest.fixture(scope="module")
def demos():
    return {name: make() for name, make in DEMOS.items()}


def frame_at(demo, seconds):
    return ss.Player(demo.model, device="cpu").pose(demo.driver.transforms(seconds))


@pytest.mark.parametrize(("name", "surfels", "blocks"), [("cloth", 6000, 24), ("face", 30_000, 16)])
def test_the_models_are_the_papers(demos, name, surfels, blocks):
    model = demos[name].model
    assert len(model.surfels) == pytest.approx(surfels, rel=0.05)
    assert len(model.blocks) == blocks
    assert model.report.warnings == ()


def test_progress_is_reported():
    fractions = []
    DEMOS["cloth"](progress=lambda stage, fraction: fractions.append(fraction))
    assert len(fractions) > 1


@pytest.mark.parametrize("name", DEMOS)
def test_the_camera_holds_the_motion(demos, name):
    demo = demos[name]
    images = [
        ss.render(frame_at(demo, seconds), camera=demo.camera, size=64)
        for seconds in np.linspace(0, demo.seconds, 12)
    ]
    covered = np.array(images)[..., 3] > 0
    assert covered.mean(axis=(1, 2)).min() > 0.12
    assert not covered[:, 0].any()
    assert not covered[:, :, [0, -1]].any()
    assert len({image.tobytes() for image in images}) > 8


def test_the_cloth_billows_smoothly_through_its_cage(demos):
    demo = demos["cloth"]
    assert set(demo.model.features.block) == set(range(24))
    for seconds in (1.5, 2.5, 5):
        surfels = frame_at(demo, seconds).surfels()
        assert np.ptp(surfels.positions[:, 2]) > 0.1
        _, near = KDTree(surfels.positions).query(surfels.positions, [4])
        cosines = np.abs((surfels.normals * surfels.normals[near[:, 0]]).sum(axis=1))
        assert np.quantile(cosines, 0.99) > np.cos(np.radians(15))


def test_the_face_makes_its_expressions(demos):
    demo = demos["face"]
    rest, index = demo.model.blocks.centers, demo.model.blocks.names.index

    def rise(expression, block):
        transforms = demo.driver.transforms(np.mean(SCHEDULE[expression]))
        on_skull = np.linalg.inv(transforms[index(str(Block.SKULL))]) @ transforms
        return (centers(demo.model, on_skull) - rest)[index(str(block)), 1]

    for side in (0, 1):
        assert rise("smile", Block.CORNER + side) > 0.05 > -0.05 > rise("sad", Block.CORNER + side)
        assert rise("smile", Block.CHEEK + side) > 0.03
        assert rise("surprise", Block.BROW + side) > 0.05
        assert rise("frown", Block.BROW + side) < -0.03
    assert rise("surprise", Block.JAW) < -0.1


def test_the_mouth_opens_onto_a_dark_inside(demos):
    demo = demos["face"]
    camera = ss.Camera((0, -0.62, 6), (0, -0.62, 0), fov=5)

    def dark_share(seconds):
        image = ss.render(frame_at(demo, seconds), camera=camera, size=64)
        assert image[..., 3].min() == 255
        return (image[..., :3].max(axis=2) < 90).mean()

    assert dark_share(0) < 0.04 < 0.1 < dark_share(np.mean(SCHEDULE["surprise"]))
