"""The wheel inside the add-on, which is the one that Python users install too."""

import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
LIST_LIBRARIES = "import structsurfel; print(open('/proc/self/maps').read())"


@pytest.fixture(scope="module")
def unpacked(addon_zip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    with zipfile.ZipFile(addon_zip) as archive:
        (name,) = (name for name in archive.namelist() if name.startswith("wheels/structsurfel"))
        with zipfile.ZipFile(archive.open(name)) as wheel:
            wheel.extractall(folder)
    return folder


def files_of_package(root):
    files = filter(Path.is_file, (root / "structsurfel").rglob("*"))
    return {file.relative_to(root) for file in files if file.suffix not in (".pyc", ".so")}


def test_the_wheel_holds_the_stubs_and_all_data(unpacked):
    assert Path("structsurfel/py.typed") in files_of_package(unpacked)
    assert files_of_package(unpacked) == files_of_package(ROOT)


def test_the_wheel_has_the_licences_of_what_it_bundles(unpacked):
    (info,) = unpacked.glob("*.dist-info")
    holders = {"cglm": "Aslantas", "libepoxy": "Intel", "meshoptimizer": "Arseny", "zstd": "Collet"}
    for library, holder in holders.items():
        assert holder in (info / "licenses" / f"LICENSE-{library}").read_text("utf-8")
        assert f"licenses/LICENSE-{library},sha256=" in (info / "RECORD").read_text("utf-8")


def test_the_wheel_loads_its_own_libraries(unpacked):
    loaded = subprocess.check_output(
        [sys.executable, "-c", LIST_LIBRARIES],
        cwd=unpacked,
        env=os.environ | {"PYTHONPATH": ""},
        text=True,
    )
    for file in ("/_core.abi3.so", ".libs/libepoxy", ".libs/libmeshoptimizer", ".libs/libzstd"):
        assert f"{unpacked}/structsurfel{file}" in loaded


@pytest.mark.parametrize("tags", ["cp311-abi3-linux_x86_64", "cp311-cp311-win_amd64"])
def test_a_wheel_that_blender_could_not_load_is_not_packed(tags, tmp_path):
    wheel = tmp_path / f"structsurfel-{VERSION}-{tags}.whl"
    zipfile.ZipFile(wheel, "w").close()
    command = [sys.executable, ROOT / "scripts" / "build_addon.py", tmp_path, "--wheel", wheel]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "is no abi3 wheel" in done.stderr
    assert list(tmp_path.iterdir()) == [wheel]
