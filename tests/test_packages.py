"""The ways to install. `make test-packages` runs the slow ones."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# The Python that conda-forge is asked for, and the NumPy that pip is.
ENDS = {"oldest": ("python=3.11", "numpy==1.24.*"), "newest": ("python", "numpy>=2")}


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(command, cwd=cwd, env=environment, check=True)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A copy of the checkout, without anything that a build has left in it."""
    built = shutil.ignore_patterns(".*", "build", "dist", "out", "*.egg-info", "*.so", "*.pyc")
    return shutil.copytree(ROOT, tmp_path_factory.mktemp("copy") / "sources", ignore=built)


@pytest.fixture(scope="module")
def sdist(sources):
    code = "from setuptools import build_meta; build_meta.build_sdist('..')"
    run(sys.executable, "-c", code, cwd=sources)
    (archive,) = sources.parent.glob("*.tar.gz")
    return archive


@pytest.fixture(scope="module")
def git_url(sources):
    run("git", "init", "--quiet", cwd=sources)
    run("git", "add", "--", ".", ":!*.egg-info", cwd=sources)
    author = "-c", "user.name=Test", "-c", "user.email=test@example.com"
    run("git", *author, "commit", "--quiet", "--message", "All", cwd=sources)
    return f"git+{sources.as_uri()}"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, ROOT / "scripts" / "build_addon.py", folder, cwd=folder)
    shutil.unpack_archive(next(folder.iterdir()), folder)
    (found,) = folder.glob("wheels/structsurfel-*.whl")
    return found


@pytest.fixture(scope="module", params=ENDS)
def python_and_numpy(request, tmp_path_factory, need):
    need(shutil.which("micromamba"), "install micromamba to test on other Pythons")
    python, numpy = ENDS[request.param]
    if python == "python={}.{}".format(*sys.version_info):
        return sys.executable, numpy
    prefix = tmp_path_factory.mktemp("conda") / "python"
    run("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", python, cwd=prefix.parent)
    return prefix / "bin" / "python", numpy


def test_the_sdist_holds_all_sources(sources, sdist):
    wanted = {"setup.py", "pyproject.toml", "README.md", "LICENSE"}
    for folder in ("csrc", "structsurfel"):
        files = filter(Path.is_file, (sources / folder).rglob("*"))
        wanted |= {file.relative_to(sources).as_posix() for file in files}
    with tarfile.open(sdist) as archive:
        assert wanted - {name.partition("/")[2] for name in archive.getnames()} == set()


def test_a_checkout_that_is_not_built_says_so(sources):
    command = sys.executable, "-E", "-S", "-B", "-c", "import structsurfel"
    done = subprocess.run(command, cwd=sources, capture_output=True, text=True)
    assert "no compiled core" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("way", ["wheel", "sdist", "git_url"])
def test_an_empty_environment_runs_the_cloth_demo(way, python_and_numpy, request, tmp_path):
    python, numpy = python_and_numpy
    run(python, "-m", "venv", "empty", cwd=tmp_path)
    python = tmp_path / "empty" / "bin" / "python"
    package = request.getfixturevalue(way)
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", numpy, package, cwd=tmp_path)
    run(python, "-I", ROOT / "tests/support" / "installed.py", "--draw", cwd=tmp_path)
