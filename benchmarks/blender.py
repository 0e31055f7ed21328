"""Blender as a peer. Each of its runs is made once, when it is first asked for."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import DATA, ROOT

sys.path.append(str(ROOT / "scripts"))
import build_addon

_TOOLS = DATA.parent / "tools"
_BACKGROUND = ("--background", "--python-exit-code", 1)


def _command() -> list[str]:
    """Empty if Blender is to be left out."""
    debian = f"{shlex.quote(str(_TOOLS))}/debian-blender sid"
    default = "blender" if shutil.which("blender") else debian
    return shlex.split(os.environ.get("STRUCTSURFEL_BENCH_BLENDER", default))


def _run(home: str, *arguments: object) -> str:
    return subprocess.run(
        [*_command(), *map(str, arguments)],
        cwd=home,
        env=os.environ | {"BLENDER_USER_RESOURCES": home, "PYTHONPATH": ""},
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    ).stdout


def _results(home: str, script: Path, *options: str) -> dict[str, float]:
    # Copies, since a Blender in a sandbox may see nothing but its home.
    spot = shutil.copytree(DATA / "spot", f"{home}/spot", copy_function=shutil.copyfile)
    output = _run(home, *_BACKGROUND, *options, "--python", shutil.copy(script, home), "--", spot)
    print(f"({re.findall(r'Blender [0-9.]+', output)[0]} ran {script.name})", flush=True)
    return {name: float(ms) for name, ms in re.findall(r"RESULT (.*): ([\d.]+) ms", output)}


@functools.cache
def times() -> dict[str, float]:
    """Milliseconds of Blender's own tools on a million points, or nothing if it is left out.

    The names are "scatter RANDOM", "scatter POISSON", "armature linear" and
    "armature dual quaternion".
    """
    if not _command():
        return {}
    with tempfile.TemporaryDirectory() as home:
        return _results(home, _TOOLS / "blender_baseline.py", "--factory-startup")


@functools.cache
def addon_times() -> dict[str, float]:
    """Milliseconds of our add-on, installed from its zip, by the names in frame_change.py."""
    if not _command():
        return {}
    with tempfile.TemporaryDirectory() as home:
        archive = build_addon.build(Path(home))
        _run(home, "--command", "extension", "install-file", "-r", "user_default", "-e", archive)
        return _results(home, Path(__file__).with_name("frame_change.py"))
