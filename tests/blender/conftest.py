"""Installs the built add-on in real Blenders, and runs the functions of inside/ in them.

The tests run in the oldest supported Blender, the Python module that `make test` installs. They run
again in the newest if the script tools/debian-blender is beside the test data, and those on
Gaussians in 5.3 after scripts/make-bpy-splats. CI requires all three. STRUCTSURFEL_TEST_BLENDER
names other programs to use in their place, with semicolons between their commands.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from real_data import DATA

ROOT = Path(__file__).parents[2]
NAMED = list(filter(str.strip, os.environ.get("STRUCTSURFEL_TEST_BLENDER", "").split(";")))
OLDEST, NEWEST, WITH_SPLATS = "4.2", "5.2", "5.3"
MODULES = {
    OLDEST: ("STRUCTSURFEL_TEST_BPY", "bpy"),
    WITH_SPLATS: ("STRUCTSURFEL_TEST_BPY_SPLATS", "bpy-splats"),
}
SCREEN = ("xvfb-run", "--auto-servernum", "--server-args=-screen 0 1100x900x24")


def command_of(name):
    """The command that starts that Blender, or None if this machine does not have it."""
    if NAMED:
        return shlex.split(name)
    if name in MODULES:
        variable, folder = MODULES[name]
        home = Path(os.environ.get(variable, ROOT / f".{folder}"))
        return [str(home / "bin" / "python")] if any(home.glob("lib/*/site-packages/bpy")) else None
    tool = DATA.resolve().parent / "tools" / "debian-blender"
    return [str(tool), "sid"] if tool.is_file() and os.geteuid() == 0 else None


def oldest_and(*others):
    """The Blenders to repeat a test in."""
    return NAMED or [OLDEST, *(name for name in others if os.environ.get("CI") or command_of(name))]


class Blender:
    def __init__(self, command, home, is_module=False):
        self.command, self.home, self.is_module, self.worker = command, home, is_module, None
        shutil.copytree(Path(__file__).parent / "inside", home / "inside")
        shutil.copy(ROOT / "tests/support" / "waves.py", home / "inside")

    def start(self, *arguments, prefix=(), user="user"):
        (self.home / user).mkdir(exist_ok=True)
        return subprocess.Popen(
            ["timeout", "900", *prefix, *self.command, *map(str, arguments)],
            cwd=self.home,
            env=os.environ | {"BLENDER_USER_RESOURCES": str(self.home / user), "PYTHONPATH": ""},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def call(self, *arguments, **options):
        process = self.start(*arguments, **options)
        output, _ = process.communicate()
        assert process.returncode == 0, output
        assert "Traceback" not in output, output
        return output

    def script(self, function, argument="", window=False):
        """The arguments that call "module.function" with a path."""
        module = function.split(".")[0]
        code = (
            f"import pathlib, sys; sys.path.append('inside'); import bpy, {module}; "
            f"{function}(pathlib.Path(sys.argv[-1]))"
        )
        if self.is_module:
            # The module crashes as Python ends, if any add-on has a panel.
            return "-u", "-c", f"{code}; import os; os._exit(0)", argument
        mode = "--enable-event-simulate" if window else "--background"
        return mode, "--python-exit-code", 1, "--python-expr", code, "--", argument

    def run(self, function, folder):
        """Calls `function(folder)` in a new file, in a Blender that stays up between tests."""
        if self.worker is None or self.worker.poll() is not None:
            self.worker = self.start(*self.script("worker.serve"))
        print(json.dumps([function, str(folder)]), file=self.worker.stdin, flush=True)
        output = ""
        for line in self.worker.stdout:
            if line.endswith("worker: done\n"):
                assert "Traceback" not in output, output
                return output
            output += line
        raise AssertionError(f"Blender ended with status {self.worker.wait()}:\n{output}")

    def run_without_addon(self, function, folder):
        return self.call(*self.script(function, folder), user="bare")

    def run_in_window(self, function, folder):
        return self.call(*self.script(function, folder, window=True), prefix=SCREEN)

    def install(self, archive):
        archive = shutil.copy(archive, self.home)
        if self.is_module:
            self.call(*self.script("worker.install", archive))
        else:
            self.call("--command", "extension", "validate", archive)
            self.call("--command", "extension", "install-file", "-r", "user_default", "-e", archive)


@pytest.fixture(scope="session")
def addon_zip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, ROOT / "scripts" / "build_addon.py", folder], check=True)
    (archive,) = folder.iterdir()
    return archive


@pytest.fixture(scope="session")
def installed(request, tmp_path_factory, need):
    """`installed(name)` gives that Blender, with the add-on in it."""
    known = {}

    def get(name):
        if name not in known:
            is_module = name in MODULES and not NAMED
            remedy = "set STRUCTSURFEL_TEST_BLENDER to a command that runs Blender"
            if is_module:
                remedy = f"run scripts/make-{MODULES[name][1]} to test with Blender {name}"
            need(command_of(name), remedy)
            blender = Blender(command_of(name), tmp_path_factory.mktemp("blender"), is_module)
            blender.install(request.getfixturevalue("addon_zip"))
            known[name] = blender
        return known[name]

    yield get
    for blender in known.values():
        if blender.worker:
            blender.worker.communicate()


@pytest.fixture(scope="session", params=oldest_and(NEWEST))
def blender(request, installed):
    return installed(request.param)


@pytest.fixture(scope="session", params=oldest_and(NEWEST, WITH_SPLATS))
def any_blender(request, installed):
    return installed(request.param)


@pytest.fixture(scope="session")
def blender_with_splats(installed):
    return installed(NAMED[-1] if NAMED else WITH_SPLATS)


@pytest.fixture(scope="session", params=NAMED or [NEWEST])
def windowed(request, installed, need):
    """A Blender that can open a window, which the Python module cannot."""
    need(shutil.which("xvfb-run"), "install xvfb and xauth to test Blender's window")
    return installed(request.param)


@pytest.fixture(scope="session")
def blenders(installed):
    """Oldest first."""
    return [installed(name) for name in NAMED or [OLDEST, NEWEST]]
