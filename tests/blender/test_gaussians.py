"""Baked Gaussians in Blender. The scenes are in inside/gaussians.py."""

import json
import shutil

import numpy as np
import pytest
import sog_files
from capture_files import random_splats
from gaussian_pictures import premultiplied
from PIL import Image
from scipy import ndimage

import structsurfel as ss

X = (np.arange(100) + 0.5) / 20 - 2.5


def picture(folder, name):
    return premultiplied(np.array(Image.open(folder / f"{name}.png"), float))


def both_pictures(folder, name):
    """Ours is four times the size, since Blender widens no Gaussian to a pixel."""
    theirs, ours = picture(folder, name), premultiplied(np.load(folder / f"{name}.npy"))
    # Squares of 4 x 4 of Blender's pixels even its noise out.
    return (
        each.reshape(14, n, 24, n, 4).mean(axis=(1, 3)) for each, n in ((theirs, 4), (ours, 16))
    )


def assert_as_our_own_picture(folder, name):
    assert_alike(*both_pictures(folder, name))


def assert_alike(theirs, ours):
    errors = np.abs(theirs - ours)[np.maximum(theirs, ours)[..., 3] > 0]
    print(f"mean error {errors.mean():.2f} levels, and at most {errors.max():.1f}")
    assert len(errors) > 80
    assert errors.mean() < 3
    assert errors.max() < 25


def test_cycles_shows_what_we_render(any_blender, tmp_path):
    any_blender.run("gaussians.in_cycles", tmp_path)
    assert_as_our_own_picture(tmp_path, "perspective")
    assert_as_our_own_picture(tmp_path, "parallel")


def test_specks_that_were_trained_with_anti_aliasing_cover_as_much(any_blender, tmp_path):
    any_blender.run("gaussians.specks", tmp_path)
    theirs, ours = picture(tmp_path, "specks"), np.load(tmp_path / "specks.npy")
    assert theirs[..., 3].sum() == pytest.approx(ours[..., 3].sum(), rel=0.12)


def test_a_sog_is_imported_and_keeps_its_anti_aliasing_flag(blender, tmp_path):
    splats = random_splats(100, 1)
    files, meta = sog_files.encoded(splats, 2)
    files["meta.json"] = json.dumps(meta | {"model": "antialiased"}).encode()
    (tmp_path / "a.sog").write_bytes(sog_files.zipped(files))
    shutil.unpack_archive(tmp_path / "a.sog", tmp_path / "scene", "zip")
    blender.run("gaussians.imported_sog", tmp_path)
    again = ss.load_splats(tmp_path / "out.ply")
    assert again.antialiased
    assert np.allclose(again.positions, splats.positions, atol=1e-3)


def test_faint_ones_are_as_faint_and_an_edit_of_the_material_reaches_all(any_blender, tmp_path):
    any_blender.run("gaussians.faint_and_edited", tmp_path)
    theirs, ours = both_pictures(tmp_path, "edited")
    assert 80 < np.median(ours[ours[..., 3] > 20, 3]) < 200
    assert_alike(theirs, ours[..., 3:] * (0, 1, 0, 1))


@pytest.mark.slow
def test_eevee_shows_what_we_render(blender, tmp_path):
    blender.run("gaussians.in_eevee", tmp_path)
    assert_as_our_own_picture(tmp_path, "perspective")


@pytest.mark.slow
def test_a_pulled_point_cloud_is_whole_and_has_its_colours(blenders, tmp_path):
    blenders[-1].run("gaussians.pulled_cloud", tmp_path)
    for engine in ("cycles", "eevee"):
        theirs, ours = both_pictures(tmp_path, engine)
        inside = ndimage.binary_erosion(ours[..., 3] > 250)
        assert inside.sum() > 100
        assert theirs[inside, 3].min() > 250
        assert theirs[~ndimage.binary_dilation(ours[..., 3] > 0), 3].max() == 0
        # Our lights are not the sun, so only the hues can agree.
        hues = [each[inside, :3] / each[inside, :3].mean(1)[:, None] for each in (theirs, ours)]
        assert np.abs(hues[0] - hues[1]).max() < 0.06


def test_250_frames_with_a_changing_count_each_have_their_pose(any_blender, tmp_path):
    # Each is far from the two before it, so that a late pose would show.
    pulls = 1.2 * (0.382 * np.arange(250) % 1)
    np.save(tmp_path / "pulls.npy", pulls)
    any_blender.run("gaussians.many_frames", tmp_path)
    alphas = np.array([picture(tmp_path, f"frame-{n}")[..., 3] for n in range(1, 251)]) / 255
    widths = alphas.mean(axis=1).sum(axis=1) / 20
    assert widths - widths[0] == pytest.approx(2 * pulls, abs=0.2)


def test_motion_blur_live_and_frozen_with_no_addon(any_blender, tmp_path):
    any_blender.run("gaussians.blurred_and_frozen", tmp_path)
    any_blender.run_without_addon("farm.render", tmp_path)
    live, frozen = (picture(tmp_path, name).mean(axis=0) for name in ("live", "farm-2"))
    assert np.abs(live - frozen).mean() < 2
    assert_blurred_and_whole(live)


@pytest.mark.slow
def test_motion_blur_in_eevee(blenders, tmp_path):
    blenders[-1].run("gaussians.blurred_in_eevee", tmp_path)
    sharp, blurred = (picture(tmp_path, name).mean(axis=0) for name in ("sharp", "blurred"))
    assert_blurred_and_whole(blurred)
    assert np.abs(sharp - blurred)[np.abs(X) < 1.4].mean() < 5


def assert_blurred_and_whole(live):
    # Without blur, the sheet's edge fades within 0.25.
    fading = (live[:, 3] > 12) & (live[:, 3] < 230) & (np.abs(X) > 1.4)
    assert fading.sum() / 40 > 0.4
    assert live[np.abs(X) < 1.4, 3].min() > 200


def test_copies_undo_and_a_file_that_passes_between_versions(
    blenders, blender_with_splats, tmp_path
):
    blenders[0].run("gaussians.copy_undo_and_save", tmp_path)
    for blender in (blender_with_splats, blenders[-1]):
        blender.run("gaussians.reopen", tmp_path)
        assert_as_our_own_picture(tmp_path, "reopened")


def test_the_viewport_shows_what_we_render(windowed, tmp_path):
    windowed.run_in_window("gaussians_window.look", tmp_path)
