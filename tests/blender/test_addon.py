import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import waves
from measures import escaped_share
from PIL import Image

import structsurfel as ss


def test_colour_spaces_and_depths(blender, tmp_path):
    levels = np.array([[0x40, 255, 0x90]], np.uint8).repeat(20, axis=1).repeat(60, axis=0)
    Image.fromarray(levels).save(tmp_path / "8-bit.png")
    Image.fromarray(levels.astype(np.uint16) * 257).save(tmp_path / "16-bit.png")
    blender.run("lifecycle.reads_a_map_the_same_however_it_is_tagged", tmp_path)


def test_the_zip_holds_one_abi3_wheel_of_ours_with_its_libraries(blender, addon_zip):
    with zipfile.ZipFile(addon_zip) as archive:
        (wheel,) = (name for name in archive.namelist() if name.startswith("wheels/structsurfel"))
        assert "-cp311-abi3-manylinux" in wheel
        bundled = " ".join(zipfile.ZipFile(archive.open(wheel)).namelist())
        assert "libepoxy" in bundled
        assert "libzstd" in bundled
        assert "libmeshoptimizer" in bundled


def test_the_zip_asks_for_files_and_holds_the_other_wheels_as_published(addon_zip, tmp_path):
    with zipfile.ZipFile(addon_zip) as archive:
        manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
        assert list(manifest["permissions"]) == ["files"]
        for name in manifest["wheels"][1:]:
            library, version, *_, python, _, platforms = Path(name).stem.split("-")
            command = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", tmp_path]
            command += ["--only-binary=:all:", f"--platform={platforms.split('.')[-1]}"]
            command += [f"--python-version={python[2:]}"] * python.startswith("cp")
            subprocess.run([*command, f"{library}=={version}"], check=True)
            (published,) = tmp_path.glob(f"{library}-{version}-{python}-*")
            assert published.read_bytes() == archive.read(name[2:])


def test_the_window(windowed, tmp_path):
    windowed.run_in_window("in_window.bake_drag_look_and_render", tmp_path)
    for frame in (1, 2, 3):
        covered = np.array(Image.open(tmp_path / f"frame-{frame}.png"))[..., 3] > 128
        assert covered.sum(axis=1) / 40 == pytest.approx(1.5 + frame / 2, abs=0.08)


def test_a_file_plays_in_a_newer_blender(blenders, tmp_path):
    blenders[0].run("lifecycle.save_for_later", tmp_path)
    blenders[-1].run("lifecycle.open_and_bake_again", tmp_path)


def test_spot_with_a_stretched_neck_has_no_holes(blender, data, tmp_path):
    for name in ("spot_triangulated.obj", "hardness.png"):
        shutil.copyfile(data / "spot" / name, tmp_path / name)
    blender.run("real_models.spot", tmp_path)
    rest, posed = (SimpleNamespace(**np.load(tmp_path / f"{frame}.npz")) for frame in (1, 10))
    assert posed.positions[:, 1].max() > rest.positions[:, 1].max() + 0.3
    assert len(posed.positions) > len(rest.positions) + 2000
    for inside in ((0, 0.1, -0.1), (0, 0.35, -0.35)):
        assert escaped_share(posed, inside) <= 0.0005


def test_cloth_follows_the_wave_through_its_cage(blender, data, tmp_path):
    for name in ("sheet.obj", "hardness.png", "softness.png"):
        shutil.copyfile(data / "cloth" / name, tmp_path / name)
    blender.run("real_models.cloth", tmp_path)
    model = ss.load_model(tmp_path / "cloth.ssf")
    assert (len(model.blocks), len(model.features)) == (24, 96)
    assert model.spacing == pytest.approx(waves.SPACING, rel=0.03)
    assert waves.wave_error(model, np.load(tmp_path / "positions.npy")) < 1.2
