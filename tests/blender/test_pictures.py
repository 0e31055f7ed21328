"""What Cycles and EEVEE make of a bake. The scenes are in inside/pictures.py."""

import shutil

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

X = (np.arange(200) + 0.5) / 40 - 2.5


def picture(folder, name):
    return np.array(Image.open(folder / f"{name}.png"), float) / 255


def over_black(pixels):
    return pixels[..., :3] * pixels[..., 3:]


@pytest.fixture(scope="module", params=["MESH", "DISCS"])
def look(request):
    return request.param


@pytest.fixture
def with_look(tmp_path, look):
    (tmp_path / "look").write_text(look)


@pytest.fixture(scope="module", params=["cycles", "eevee"])
def sheet(blender, look, tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("sheet")
    (folder / "look").write_text(look)
    blender.run(f"pictures.in_{request.param}", folder)
    return folder


@pytest.mark.parametrize(("frame", "reach"), [(1, 1.0), (3, 1.8)])
def test_each_frame_of_an_animation_is_whole_lit_and_coloured(sheet, frame, reach):
    pixels = picture(sheet, f"frame-{frame}")
    assert pixels[:, np.abs(X) < reach - 0.1, 3].min() > 0.95
    assert pixels[:, np.abs(X) > reach + 0.1, 3].max() < 0.05
    # A white sun of strength pi, 45 degrees off the normal, gives 0.707, or 0.858 in sRGB.
    for side, channel in ((-1, 0), (1, 2)):
        half = pixels[:, (side * X > 0.4) & (side * X < reach - 0.1)]
        assert half[..., channel].mean() == pytest.approx(0.858, abs=0.03)
        assert half[..., 2 - channel].mean() < 0.25


@pytest.mark.parametrize("side", [-1, 1], ids=["hard", "soft"])
def test_motion_blur_spreads_an_edge_over_its_path(sheet, side):
    coverage = picture(sheet, "blur")[..., 3].mean(axis=0)
    edge = side * X > 1.4
    expected = np.clip((2.0 - side * X) / 0.4, 0, 1)
    assert np.abs(coverage - expected)[edge].mean() < 0.04
    assert coverage[np.abs(X) < 1.4].min() > 0.95


def test_the_shadow_has_no_holes(sheet):
    light = picture(sheet, "shadow")[..., 0]
    assert light[:, np.abs(X) < 1.6].max() < 0.1
    assert light[:, np.abs(X) > 2].min() > 0.6


@pytest.mark.usefixtures("with_look")
def test_an_edit_of_the_material_reaches_hard_and_soft_surfels(blender, tmp_path):
    blender.run("pictures.edited", tmp_path)
    red, green, blue, _ = picture(tmp_path, "edited")[:, np.abs(X) < 1.7].T
    assert green.min() > 0.8
    assert max(red.max(), blue.max()) < 0.25


def test_the_back_of_a_sheet_is_as_sharp_and_bright_as_its_front(blender, tmp_path):
    blender.run("pictures.both_sides", tmp_path)
    front, back = (over_black(picture(tmp_path, name)).mean(axis=0) for name in ("front", "back"))
    assert np.ptp(front[np.abs(X) < 0.8]) > 0.6
    assert np.abs(front - back).max() < 0.05


@pytest.mark.usefixtures("with_look")
def test_frozen_frames_render_the_same_with_no_addon(blender, tmp_path):
    blender.run("pictures.freeze", tmp_path)
    blender.run_without_addon("farm.render", tmp_path)
    for frame in (1, 3):
        live, farm = (over_black(picture(tmp_path, f"{name}-{frame}")) for name in ("live", "farm"))
        assert live.mean() > 0.1
        assert np.abs(live - farm).mean(axis=0).max() < 0.05
        assert np.abs(live - farm).mean() < 0.003


def test_spot_at_rest_looks_like_its_mesh(blender, data, tmp_path):
    for name in ("spot_triangulated.obj", "hardness.png", "spot_texture.png"):
        shutil.copyfile(data / "spot" / name, tmp_path / name)
    blender.run("pictures.spot", tmp_path)
    mesh, surfels = picture(tmp_path, "mesh"), picture(tmp_path, "surfels")
    covered = (mesh[..., 3] > 0) | (surfels[..., 3] > 0)
    error = np.abs(over_black(mesh) - over_black(surfels))[covered].mean()
    print(f"mean error {error / over_black(mesh)[covered].mean():.2%} of the mean brightness")
    assert error < 0.03 * over_black(mesh)[covered].mean()
    darkest_nearby = ndimage.minimum_filter(over_black(mesh).mean(axis=2), 3)
    assert (over_black(surfels).mean(axis=2) > 0.6 * darkest_nearby - 0.05).all()


def test_gaussians_take_the_scenes_light_and_shadows_as_a_mesh_does(any_blender, tmp_path):
    any_blender.run("looks.lit_gaussians", tmp_path)
    pictures = {name: own[..., 0] for name, own in np.load(tmp_path / "lit.npz").items()}
    y, x = np.mgrid[:120, :60]
    is_inner = np.hypot(x - 29.5, y - 59.5) < 21
    ours, theirs = pictures["lit"][:, :60][is_inner], pictures["lit"][:, 60:][is_inner]
    assert np.abs(pictures["captured"][:, :60][is_inner] - 0.735).max() < 0.05
    assert np.ptp(theirs) > 0.3 and np.abs(ours - theirs).mean() < 0.04
    grain = pictures["lit"] - pictures["again"]
    assert grain[:, :60][is_inner].std() < 1.1 * grain[:, 60:][is_inner].std()
    assert np.abs(pictures["frozen"] - pictures["again"]).mean() < 0.003
