import json
import zipfile

import numpy as np
import pytest
from capture_files import assert_alike, random_splats
from sog_files import encoded, webp, zipped

import structsurfel as ss

pytestmark = pytest.mark.filterwarnings("error")

FILES, META = encoded(random_splats(100, 1), 2)


def folder_of(files, folder):
    folder.mkdir()
    for name, contents in files.items():
        (folder / name).write_bytes(contents)
    return folder


def changed(**entries):
    return FILES | {"meta.json": json.dumps(META | entries).encode()}


def loaded(files, tmp_path, **options):
    (tmp_path / "a.sog").write_bytes(zipped(files, **options))
    return ss.load_splats(tmp_path / "a.sog")


def test_playbot_is_the_scene_of_its_ply_in_every_form(data, tmp_path, cli):
    scene, folder = ss.load_splats(data / "splats" / "playbot.ply"), data / "sog" / "playbot"
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    forms = [ss.load_splats(folder), ss.load_splats(folder / "meta.json")]
    forms += [loaded(files, tmp_path), loaded(files, tmp_path, folder="playbot/")]
    cli(f"export {folder} -o a.ply")
    for found in (*forms, ss.load_splats(tmp_path / "a.ply")):
        assert (found.harmonics.shape, found.up, found.antialiased) == ((31_000, 9, 3), "-y", False)
        assert_alike(found, scene, (1e-6, 1e-6, 1e-5, 1e-5, 1e-6))
    assert "31,000" in cli(f"info {folder}")


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("degree", range(4))
def test_each_version_and_degree(tmp_path, version, degree):
    splats = random_splats(300, degree)
    found = ss.load_splats(folder_of(encoded(splats, version)[0], tmp_path / "a"))
    assert found.harmonics.shape == splats.harmonics.shape
    assert_alike(found, splats, (2e-4, 0.01, 0.02, 0.006, 0.004))


@pytest.mark.parametrize("entry", [{"model": "antialiased"}, {"antialias": True}])
def test_the_anti_aliasing_flag(tmp_path, entry):
    assert loaded(changed(**entry), tmp_path).antialiased


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (changed(version=3), "version 3"),
        (changed(count=200), "105 pixels for 200"),
        (changed(count=10**8), "cannot hold the 100,000,000"),
        (changed(count=0), "no Gaussians"),
        (changed(scales={"files": ["scales_0.webp"]}), "lacks 'mins'"),
        (changed(quats={"files": ["other.webp"]}), "lacks 'other.webp'"),
        (changed(shN=META["shN"] | {"bands": 3}), "fits no harmonics"),
        (FILES | {"shN_1.webp": webp(np.full((100, 3), 9))}, "past its palette"),
        (FILES | {"sh0_0.webp": FILES["sh0_0.webp"][:-40]}, "sh0_0.webp: not"),
        (FILES | {"sh0_0.webp": webp(np.zeros((10**5, 3)), 500)}, "far more than"),
        (FILES | {"sh0_0.webp": bytes(10**7)}, "expands"),
        (FILES | {"meta.json": b'{"lodLevels": 3}'}, "streamed"),
        (FILES | {"meta.json": b"[]"}, "not the meta.json"),
        ({"a.obj": b"v 0 0 0"}, "this zip has 0"),
    ],
)
def test_a_damaged_one_is_refused(tmp_path, files, message):
    with pytest.raises(ss.Error, match=message):
        loaded(files, tmp_path)


def test_a_cut_zip_and_one_that_could_expand_without_bound(tmp_path):
    with pytest.raises(ss.InputError, match="unpack it"):
        loaded(FILES, tmp_path, method=zipfile.ZIP_BZIP2)
    (tmp_path / "a.sog").write_bytes(zipped(FILES)[:-100])
    with pytest.raises(ss.InputError, match="cut short"):
        ss.load_splats(tmp_path / "a.sog")


def test_images_are_side_files(tmp_path):
    (tmp_path / "near").mkdir()
    (tmp_path / "far.webp").write_bytes(FILES["quats_0.webp"])
    folder = folder_of(changed(quats={"files": ["../../far.webp"]}), tmp_path / "near" / "a")
    with pytest.raises(ss.FileError, match="leads out"):
        ss.load_splats(folder)
    assert len(ss.load_splats(folder, root=tmp_path)) == 100
    with pytest.raises(ss.InputError, match=r"ss\.load_splats"):
        ss.load_points(folder)
