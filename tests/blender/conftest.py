"""Installs the built add-on in real Blenders, and runs the functions of inside/ in them.

STRUCTSURFEL_TEST_BLENDER names the commands, with semicolons between them. Without it, the script
tools/debian-blender beside the test data gives Debian's Blender 4.3 and 5.2.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NAMED = list(filter(str.strip, os.environ.get("STRUCTSURFEL_TEST_BLENDER", "").split(";")))


class Blender:
    def __init__(self, command, home):
        self.command, self.home = command, home
        shutil.copytree(Path(__file__).parent / "inside", home / "inside")
        shutil.copy(ROOT / "tests" / "waves.py", home / "inside")

    def call(self, *arguments, prefix=()):
        done = subprocess.run(
            [*prefix, *self.command, *map(str, arguments)],
            cwd=self.home,
            env=os.environ | {"BLENDER_USER_RESOURCES": str(self.home / "user"), "PYTHONPATH": ""},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert done.returncode == 0, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        return done.stdout

    def run(self, function, folder, window=False):
        """Calls `function(folder)`, which is named as "module.function"."""
        module, name = function.split(".")
        start = (
            f"import pathlib, sys; sys.path.append('inside'); import {module}; "
            f"{module}.{name}(pathlib.Path(sys.argv[-1]))"
        )
        screen = ("xvfb-run", "--auto-servernum", "--server-args=-screen 0 900x700x24")
        return self.call(
            *(() if window else ("--background",)),
            *("--python-exit-code", 1, "--python-expr", start, "--", folder),
            prefix=screen if window else (),
        )


@pytest.fixture(scope="session")
def addon_zip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, ROOT / "scripts" / "build_addon.py", folder], check=True)
    (archive,) = folder.iterdir()
    return archive


@pytest.fixture(scope="session", params=NAMED or ["trixie", "sid"])
def blender(request, tmp_path_factory, data_folder, need):
    if NAMED:
        command = shlex.split(request.param)
    else:
        tool = data_folder.resolve().parent / "tools" / "debian-blender"
        usable = tool.is_file() and os.geteuid() == 0
        need(usable, "set STRUCTSURFEL_TEST_BLENDER to a command that runs Blender 4.3 or newer")
        command = [str(tool), request.param]
    home = tmp_path_factory.mktemp("blender")
    (home / "user").mkdir()
    archive = shutil.copy(request.getfixturevalue("addon_zip"), home)
    installed = Blender(command, home)
    installed.call("--command", "extension", "validate", archive)
    installed.call("--command", "extension", "install-file", "-r", "user_default", "-e", archive)
    return installed
