"""Writes the Blender extension, with its wheels inside, to dist/ or to the folder given."""

import json
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PLATFORMS = {"x86_64": "linux-x64", "aarch64": "linux-arm64"}
LASPY, LAZRS = "laspy==2.7.0", "lazrs==0.8.2"
LAZRS_PYTHONS = "3.11", "3.13", "3.14"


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
    # setuptools would pack a module that has since been deleted.
    for stale in ROOT.glob("build/lib.*/**/*.py"):
        stale.unlink()
    run_module("pip", "wheel", "--no-deps", "--no-build-isolation", "-w", scratch / "plain", ROOT)
    (plain,) = (scratch / "plain").iterdir()
    run_module("auditwheel", "repair", "--strip", "-w", scratch / "repaired", plain)
    (repaired,) = (scratch / "repaired").iterdir()
    return repaired


def fetch(requirement: str, folder: Path, *flags: str) -> Path:
    """Without its dependencies, since Blender has NumPy."""
    run_module(
        "pip", "download", "--no-deps", "--only-binary=:all:", "-d", folder, *flags, requirement
    )
    (wheel,) = folder.iterdir()
    return wheel


def fetch_lazrs(scratch: Path) -> Path:
    """One wheel with the module for each of Blender's Pythons, which find theirs by its name.

    lazrs has none for the stable ABI, and a wheel for one Python spoils the zip for all others.
    """
    wheels = [fetch(LAZRS, scratch / it, "--python-version", it) for it in LAZRS_PYTHONS]
    files: dict[str, bytes] = {}
    records: dict[str, bytes] = {}
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            files |= {name: archive.read(name) for name in archive.namelist()}
        (record,) = (name for name in files if name.endswith("/RECORD"))
        records |= {line.split(b",")[0].decode(): line for line in files[record].splitlines()}
    files[record] = b"\n".join([*records.values(), b""])
    name, version, *_, system = wheels[0].name.split("-")
    joined = scratch / f"{name}-{version}-py3-none-{system}"
    with zipfile.ZipFile(joined, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return joined


def build(folder: Path) -> Path:
    if sys.platform != "linux" or platform.machine() not in PLATFORMS:
        sys.exit("The add-on can only be built on Linux, for x86-64 or Arm64.")
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    system = PLATFORMS[platform.machine()]
    manifest = ROOT / "addon" / "blender_manifest.toml"
    with tempfile.TemporaryDirectory() as scratch:
        wheels = [
            build_wheel(Path(scratch)),
            fetch(LASPY, Path(scratch, "laspy")),
            fetch_lazrs(Path(scratch)),
        ]
        listed = [f"./wheels/{wheel.name}" for wheel in wheels]
        added = {"version": version, "platforms": [system], "wheels": listed}
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in added.items()]
        packed = Path(scratch, f"structsurfel-{version}-{system}.zip")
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
    print(f"Wrote {build(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / 'dist')}")
