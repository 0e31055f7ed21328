"""Writes the Blender extension, with its wheels inside, to dist/ or to the folder given."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import zipfile
from fnmatch import fnmatchcase
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
# Blender's name for each system, and the pattern of its wheels' platform tags.
PLATFORMS = {
    "linux-x64": "manylinux*_x86_64",
    "linux-arm64": "manylinux*_aarch64",
    "windows-x64": "win_amd64",
    "macos-x64": "macosx_*_x86_64",
    "macos-arm64": "macosx_*_arm64",
}
# What pip is asked for. It takes a wheel for an older macOS too, but not for an older Linux.
LAZRS_TAGS = {
    "linux-x64": "manylinux2014_x86_64",
    "linux-arm64": "manylinux2014_aarch64",
    "windows-x64": "win_amd64",
    "macos-x64": "macosx_11_0_x86_64",
    "macos-arm64": "macosx_11_0_arm64",
}
LASPY, LAZRS = "laspy==2.7.0", "lazrs==0.8.2"
LAZRS_PYTHONS = "3.11", "3.13", "3.14"
# The libraries in the wheel, and the Debian package that has each one's licence.
BUNDLED = {"cglm": "libcglm-dev", "libepoxy": "libepoxy0", "zstd": "libzstd1"}


def run_module(*arguments: str | Path) -> None:
    # auditwheel looks for patchelf, which pip puts beside this Python.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    done = subprocess.run(
        [sys.executable, "-m", *arguments],
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if done.returncode != 0:
        sys.exit(f"{done.stdout}\n{arguments[0]} failed")


def build_wheel(scratch: Path) -> Path:
    """The abi3 wheel, with libepoxy and libzstd bundled."""
    if sys.platform != "linux":
        sys.exit("Only Linux builds the wheel here. Make it with cibuildwheel, and give --wheel.")
    # setuptools would pack a module that has since been deleted.
    for stale in ROOT.glob("build/lib.*/**/*.py"):
        stale.unlink()
    run_module("pip", "wheel", "--no-deps", "--no-build-isolation", "-w", scratch / "plain", ROOT)
    (plain,) = (scratch / "plain").iterdir()
    add_licences(plain)
    run_module("auditwheel", "repair", "--strip", "-w", scratch / "repaired", plain)
    (repaired,) = (scratch / "repaired").iterdir()
    return repaired


def add_licences(wheel: Path) -> None:
    """auditwheel then lists them in the wheel's record."""
    with zipfile.ZipFile(wheel, "a") as archive:
        for library, package in BUNDLED.items():
            name = f"structsurfel-{VERSION}.dist-info/licenses/LICENSE-{library}"
            if (licence := Path("/usr/share/doc", package, "copyright")).exists():
                archive.write(licence, name)
            else:
                print(f"There is no {licence}. Add {name} before you pass the wheel on.")


def fetch(requirement: str, folder: Path, *flags: str) -> Path:
    """Without its dependencies, since Blender has NumPy."""
    run_module(
        "pip", "download", "--no-deps", "--only-binary=:all:", "-d", folder, *flags, requirement
    )
    (wheel,) = folder.iterdir()
    return wheel


def system_of(wheel: Path) -> str:
    """Refuses a wheel that only one Python, or only the machine that built it, could load."""
    if zipfile.is_zipfile(wheel):
        for system, tag in PLATFORMS.items():
            if fnmatchcase(wheel.name, f"structsurfel-{VERSION}-cp311-abi3-{tag}.whl"):
                return system
    sys.exit(f"{wheel} is no abi3 wheel of structsurfel {VERSION} for {', '.join(PLATFORMS)}.")


def fetch_lazrs(scratch: Path, system: str) -> Path:
    """One wheel with the module for each of Blender's Pythons, which find theirs by its name.

    lazrs has none for the stable ABI, and a wheel for one Python spoils the zip for all others.
    """
    flags = "--platform", LAZRS_TAGS[system], "--python-version"
    wheels = [fetch(LAZRS, scratch / it, *flags, it) for it in LAZRS_PYTHONS]
    files: dict[str, bytes] = {}
    records: dict[str, bytes] = {}
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            files |= {name: archive.read(name) for name in archive.namelist()}
        (record,) = (name for name in files if name.endswith("/RECORD"))
        records |= {line.split(b",")[0].decode(): line for line in files[record].splitlines()}
    files[record] = b"\n".join([*records.values(), b""])
    name, version, *_, tag = wheels[0].name.split("-")
    joined = scratch / f"{name}-{version}-py3-none-{tag}"
    with zipfile.ZipFile(joined, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return joined


def build(folder: Path, core: Path | None = None) -> Path:
    manifest = ROOT / "addon" / "blender_manifest.toml"
    with tempfile.TemporaryDirectory() as scratch:
        core = core or build_wheel(Path(scratch))
        system = system_of(core)
        wheels = [core, fetch(LASPY, Path(scratch, "laspy")), fetch_lazrs(Path(scratch), system)]
        listed = [f"./wheels/{wheel.name}" for wheel in wheels]
        added = {"version": VERSION, "platforms": [system], "wheels": listed}
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in added.items()]
        packed = Path(scratch, f"structsurfel-{VERSION}-{system}.zip")
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr(manifest.name, manifest.read_text() + "".join(lines))
            for wheel in wheels:
                archive.write(wheel, f"wheels/{wheel.name}")
            for file in sorted(manifest.parent.rglob("*")):
                if file.suffix in (".py", ".glsl") or file.name == "LICENSE":
                    archive.write(file, file.relative_to(manifest.parent))
        folder.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(packed, folder / packed.name))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "dist")
    parser.add_argument("--wheel", type=Path, help="pack this one, which may be for any system")
    options = parser.parse_args()
    print(f"Wrote {build(options.folder, options.wheel)}")
