"""Blender as a peer. Each of its runs is made once, when it is first asked for."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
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


def _results(
    home: str, script: Path, arguments: Sequence[object] = (), options: Sequence[str] = ()
) -> dict[str, float]:
    # Copies, since a Blender in a sandbox may see nothing but its home.
    spot = shutil.copytree(
        DATA / "spot", f"{home}/spot", copy_function=shutil.copyfile, dirs_exist_ok=True
    )
    copy = shutil.copyfile(script, f"{home}/{script.name}")
    output = _run(home, *_BACKGROUND, *options, "--python", copy, "--", *arguments, spot)
    print(f"({re.findall(r'Blender [0-9.]+', output)[0]} ran {script.name})", flush=True)
    found = re.findall(r"RESULT (.*): ([\d.]+) (?:ms|MB)", output)
    return {name: float(value) for name, value in found}


@functools.cache
def times() -> dict[str, float]:
    """Milliseconds of Blender's own tools on a million points, or nothing if it is left out.

    The names are "scatter RANDOM", "scatter POISSON", "armature linear" and
    "armature dual quaternion".
    """
    if not _command():
        return {}
    with tempfile.TemporaryDirectory() as home:
        return _results(home, _TOOLS / "blender_baseline.py", options=["--factory-startup"])


@functools.cache
def _addon_home() -> tempfile.TemporaryDirectory[str]:
    """A folder in which our add-on is installed from its zip."""
    home = tempfile.TemporaryDirectory()
    archive = build_addon.build(Path(home.name))
    _run(home.name, "--command", "extension", "install-file", "-r", "user_default", "-e", archive)
    return home


def addon_results(script: str, *arguments: object) -> dict[str, float]:
    """What a script of this folder measures with our add-on, or nothing if Blender is left out."""
    if not _command():
        return {}
    return _results(_addon_home().name, Path(__file__).with_name(script), arguments)
