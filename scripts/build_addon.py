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
from collections.abc import Sequence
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
PIP_TAGS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux2014_x86_64"),
    "linux-arm64": ("manylinux_2_28_aarch64", "manylinux2014_aarch64"),
    "windows-x64": ("win_amd64",),
    "macos-x64": ("macosx_11_0_x86_64",),
    "macos-arm64": ("macosx_11_0_arm64",),
}
PURE = "laspy==2.7.0", "pyquaternion==0.9.9"
# These read LAZ, SOG and E57, and have a wheel for each Python. Blender 4.2 ignores a wheel's
# Python, and takes the highest version and then the last name. So its own Python, 3.11, is ahead.
COMPILED = {
    "3.11": ("lazrs==0.8.2", "pillow==13.0.0", "pye57==0.4.19"),
    "3.12": ("lazrs==0.8.1", "pillow==12.3.0", "pye57==0.4.18"),
    "3.13": ("lazrs==0.8.1", "pillow==12.3.0", "pye57==0.4.18"),
    "3.14": ("lazrs==0.8.1", "pillow==12.3.0", "pye57==0.4.19"),
}
WITHOUT_PYE57 = "linux-arm64", "macos-x64"  # It has no wheels for these.
PYTHONS = "3.11", "3.13", "3.14"
# The libraries in the wheel, and the Debian package that has each one's licence.
BUNDLED = {
    "cglm": "libcglm-dev",
    "libepoxy": "libepoxy0",
    "meshoptimizer": "libmeshoptimizer-dev",
    "zstd": "libzstd1",
}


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
    """The abi3 wheel, with libepoxy, meshoptimizer and libzstd bundled."""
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


def fetch_libraries(folder: Path, system: str, pythons: Sequence[str]) -> list[Path]:
    """Their wheels as they are published, and without NumPy, which Blender has."""
    flags = ["--no-deps", "--only-binary=:all:", *(f"--platform={it}" for it in PIP_TAGS[system])]
    for python in pythons:
        wanted = [*PURE, *COMPILED[python]]
        wanted = [it for it in wanted if not ("pye57" in it and system in WITHOUT_PYE57)]
        run_module("pip", "download", "-d", folder, *flags, "--python-version", python, *wanted)
    # No earlier pye57 is there for 3.14. A build tag in the file's name puts it behind instead.
    for tied in list(folder.glob("pye57-*-cp314-*")) if "3.11" in pythons else ():
        tied.rename(tied.with_name(tied.name.replace("-cp314", "-0-cp314", 1)))
    return sorted(folder.iterdir())


def system_of(wheel: Path) -> str:
    """Refuses a wheel that only one Python, or only the machine that built it, could load."""
    if zipfile.is_zipfile(wheel):
        for system, tag in PLATFORMS.items():
            if fnmatchcase(wheel.name, f"structsurfel-{VERSION}-cp311-abi3-{tag}.whl"):
                return system
    sys.exit(f"{wheel} is no abi3 wheel of structsurfel {VERSION} for {', '.join(PLATFORMS)}.")


def build(folder: Path, core: Path | None = None, pythons: Sequence[str] = PYTHONS) -> Path:
    manifest = ROOT / "addon" / "blender_manifest.toml"
    with tempfile.TemporaryDirectory() as scratch:
        core = core or build_wheel(Path(scratch))
        system = system_of(core)
        wheels = [core, *fetch_libraries(Path(scratch, "libraries"), system, pythons)]
        listed = [f"./wheels/{wheel.name}" for wheel in wheels]
        added = {"version": VERSION, "platforms": [system], "wheels": listed}
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in added.items()]
        packed = Path(scratch, f"structsurfel-{VERSION}-{system}.zip")
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr(manifest.name, "".join(lines) + manifest.read_text())
            for wheel in wheels:
                archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
            for file in sorted(manifest.parent.rglob("*")):
                if file.suffix in (".py", ".glsl") or file.name == "LICENSE":
                    archive.write(file, file.relative_to(manifest.parent))
        folder.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(packed, folder / packed.name))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "dist")
    parser.add_argument("--wheel", type=Path, help="pack this one, which may be for any system")
    parser.add_argument(
        "--python",
        nargs="+",
        choices=COMPILED,
        default=PYTHONS,
        metavar="VERSION",
        help="of the Blenders that it is for (default: %(default)s)",
    )
    options = parser.parse_args()
    print(f"Wrote {build(options.folder, options.wheel, options.python)}")
