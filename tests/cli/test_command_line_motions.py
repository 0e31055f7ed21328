import shutil

import numpy as np
import pytest
from figures import as_captured, baked, box_figure, model_of, restated
from PIL import Image

import structsurfel as ss


@pytest.fixture
def figure(cli):
    model_of("boxes").save("a.ssf")


def test_the_camera_follows_a_capture_upright_and_from_its_front(cli):
    mesh, placement = box_figure(), as_captured(2)
    up = placement[:3, 1] / np.linalg.norm(placement[:3, 1])
    turned = restated(
        mesh, mesh.skin.skeleton.pose(), placement, floor=(*up, up @ placement[:3, 3])
    )
    baked(turned).save("turned.ssf")
    baked(mesh).save("plain.ssf")
    masks = []
    for name in ("plain", "turned"):
        cli(f"render {name}.ssf -o {name}-#.png --motion walk --seconds 9 --frames 3 --size 96")
        masks.append([np.array(Image.open(f"{name}-{k}.png"))[..., 3] > 128 for k in range(3)])
    for plain, mask in zip(*masks, strict=True):
        rows, columns = np.nonzero(mask)
        assert np.ptp(rows) > 75 and rows.min() > 0 and abs(columns.mean() - 48) < 8
        assert (plain & mask).sum() > 0.85 * (plain | mask).sum()


def test_an_export_holds_the_clip(cli, figure):
    cli("export a.ssf -o b.ssf --motion walk --in-place --match upper_arm.L none --seconds 2")
    clip = ss.Clip(model_of("boxes"), "walk", in_place=True, joints={"upper_arm.L": None})
    played = ss.load_animation("b.ssf").transforms(1.6)
    np.testing.assert_allclose(played, clip.transforms(1.6), atol=1e-5)


def test_files_play_and_info_shows_their_matching(cli, figure, data):
    shutil.copy(data / "motion" / "wave_hello.bvh", "w.bvh")
    shutil.copy(data / "motion" / "fox_clips.glb", "f.glb")
    model_of("fox").save("fox.ssf")
    assert "6.99 seconds" in cli("info w.bvh")
    assert "forearm.L    LeftForeArm" in cli("info a.ssf --motion w.bvh")
    cli("render a.ssf -o a.gif --motion w.bvh --frames 2 --size 32")
    cli("render fox.ssf -o b.gif --motion f.glb --clip Run --frames 2 --size 32 --direction 0 -1 0")
    assert "name a clip; f.glb has 'Bark'" in cli("render fox.ssf -o c.gif --motion f.glb", 1)
    assert "is a motion" in cli("render w.bvh -o c.gif", 1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--motion run", "a file, or one of walk, wave, idle"),
        ("--motion run.bvh", "no such file"),
        ("--motion walk --rotate head 0 0 9", "give --motion or --rotate, not both"),
        ("--in-place", "are for a --motion"),
    ],
)
def test_bad_flags_are_refused(cli, figure, flags, message):
    assert message in cli(f"render a.ssf -o a.gif {flags}", 1)
