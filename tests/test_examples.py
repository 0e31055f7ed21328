"""Runs the examples as users do, at a small size."""

import numpy as np
import pytest
from PIL import Image
from processes import run_example


def panels(name, source, folder, count, blocks):
    result = run_example(name, source, "-o", folder / "out.png", "--count", count, "--size", 120)
    assert result.returncode == 0, result.stderr
    assert f"{blocks} blocks" in result.stdout
    return np.hsplit(np.array(Image.open(folder / "out.png"), int), 3)


def test_spot_has_gaps_that_the_frame_fills(data, tmp_path):
    _, blocks, filled = panels("spot.py", data / "spot", tmp_path, 20_000, blocks=8)
    assert (filled[..., 3] > 127).sum() > 1.2 * (blocks[..., 3] > 127).sum() > 0


def test_the_head_changes_its_face_and_nothing_else(data, tmp_path):
    neutral, *expressions = panels("head.py", data / "head", tmp_path, 60_000, blocks=9)
    for expression in expressions:
        changed = np.abs(expression - neutral).max(axis=2) > 12
        assert changed.sum() > 100
        assert not changed[:15].any()


def test_the_arm_bends_by_its_numbered_groups(tmp_path):
    result = run_example("arm.py", "-o", tmp_path / "out.png", "--count", 10_000, "--size", 120)
    assert result.returncode == 0, result.stderr
    assert "9 blocks" in result.stdout
    covered = np.hsplit(np.array(Image.open(tmp_path / "out.png"))[..., 3] > 127, 3)
    straight, waving, pointing = (panel.any(axis=1).sum() for panel in covered)
    assert waving > pointing > 2 * straight > 0


def test_the_fox_walks(data, tmp_path):
    film = tmp_path / "fox.gif"
    result = run_example(
        "fox.py", data / "rigged/Fox.glb", "-o", film, "--count", 2000, "--size", 40
    )
    assert result.returncode == 0, result.stderr
    with Image.open(film) as image:
        assert image.n_frames == 18  # Pillow would merge frames that are the same.


def test_the_herd_walks_on_its_terrain(data, tmp_path):
    small = "--animals", 300, "--count", 2000, "--seconds", 0.1, "--size", 120
    result = run_example("herd.py", data / "rigged/Fox.glb", "-o", tmp_path / "a.gif", *small)
    assert result.returncode == 0, result.stderr
    with Image.open(tmp_path / "a.gif") as image:
        assert image.n_frames == 3
        red, green, blue = np.array(image.convert("RGB"), int).T
    assert (green > np.maximum(red, blue)).mean() > 0.5
    assert (red > green + 20).sum() > 50


def test_the_cat_is_rigged_and_takes_two_poses(data, tmp_path):
    cat = data / "unrigged" / "cat-low-resolution.obj"
    result = run_example(
        "auto_rig.py", cat, "-o", tmp_path / "out.png", "--count", 5000, "--size", 60
    )
    assert "quadruped" in result.stdout, result.stderr
    _, one, other = np.hsplit(np.array(Image.open(tmp_path / "out.png")).min(axis=2) < 240, 3)
    assert (one & other).sum() > (one ^ other).sum() > 30


def test_a_raw_capture_waves(data, tmp_path):
    files = data / "captures/sintel_arms_down.splat", data / "motion/wave_hello.bvh"
    film = tmp_path / "a.gif"
    result = run_example("capture.py", *files, "--seconds", 3.5, 3.75, "--size", 80, "-o", film)
    assert result.returncode == 0, result.stderr
    with Image.open(film) as image:
        assert image.n_frames == 4
        raw, *views = np.hsplit(np.array(image.convert("RGB")).min(axis=2) < 230, 4)
    assert all(raw.mean() > 0.4 > view.mean() > 0.08 for view in views)


@pytest.mark.parametrize("name", ["spot.py", "head.py", "fox.py", "herd.py"])
def test_a_wrong_path_gets_one_line(name, tmp_path):
    result = run_example(name, tmp_path / "nowhere")
    assert result.returncode == 1
    assert "nowhere" in result.stderr
    assert len(result.stderr.splitlines()) == 1
