import os
import shutil
import signal
import sys

import pytest
from real_data import DATA

import structsurfel as ss
from structsurfel import DeviceError, _core
from structsurfel._base.device import renderer
from structsurfel._cli import main

# Software OpenGL takes five minutes to compile that version's EEVEE. All these run in 5.2 too.
SLOW_IN_OLD_BLENDER = ("eevee", "250_frames", "test_spot_", "scan_motion")


def pytest_configure():
    # A shell starts background jobs with Ctrl-C ignored, and the tests that send it would hang.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps tests that share a slow fixture in one process: Blender's all, and others by file."""
    for item in items:
        if "4.2" in item.name and any(words in item.name for words in SLOW_IN_OLD_BLENDER):
            item.add_marker(pytest.mark.slow)
        if sys.platform != "linux" and item.get_closest_marker("linux"):
            item.add_marker(pytest.mark.skip("needs Linux"))
        folder = item.path.parent.name
        item.add_marker(pytest.mark.xdist_group(folder if folder == "blender" else item.path.stem))


def missing(reason):
    """Skips the test, except in CI, which must run everything."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def need():
    """`need(condition, reason)` lets a test go on only where the machine has what it takes."""
    return lambda condition, reason: condition or missing(reason)


@pytest.fixture(scope="session")
def data():
    """The folder of real meshes and painted maps."""
    if not DATA.is_dir():
        missing("set STRUCTSURFEL_TEST_DATA to the folder of real test files")
    return DATA


@pytest.fixture
def configure():
    """Sets the core's thread count and SIMD choice for one test."""
    yield lambda threads=0, simd=True: _core.configure(threads, simd)
    _core.configure(0, True)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, and gives its output or its error."""
    monkeypatch.chdir(tmp_path)

    def run_line(line, status=0):
        try:
            result = main(line.split())
        except SystemExit as stop:
            result = stop.code
        printed = capsys.readouterr()
        assert result == status, printed.err
        return printed.err if status else printed.out

    return run_line


@pytest.fixture(scope="session")
def gpu():
    """The OpenGL renderer, which may be Mesa's software one."""
    try:
        return renderer()
    except DeviceError as error:
        missing(str(error))


@pytest.fixture
def opengl(gpu, monkeypatch):
    """Has OpenGL draw the pictures, even where it is software."""
    monkeypatch.setattr("structsurfel._base.device.has_hardware", lambda: True)


@pytest.fixture
def cpu_pictures(monkeypatch):
    """Has the CPU draw the pictures, even where there is a graphics card."""
    monkeypatch.setattr("structsurfel._base.device.has_hardware", lambda: False)


@pytest.fixture(params=["cpu_pictures", "opengl"])
def each_renderer(request):
    request.getfixturevalue(request.param)


@pytest.fixture(params=["cpu_pictures", "one sample", "opengl"])
def each_disc_renderer(request, monkeypatch):
    """Also the CPU as it draws large pictures. Gives the number of samples each way."""
    is_coarse = request.param == "one sample"
    request.getfixturevalue("cpu_pictures" if is_coarse else request.param)
    monkeypatch.setattr(
        "structsurfel._render.discs._MOST_SUPERSAMPLED", 0 if is_coarse else 1 << 26
    )
    return 1 if is_coarse else 2


@pytest.fixture(scope="module")
def page(need):
    """An empty page in headless Chromium, which must raise no error and fetch nothing."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    need(chromium, "install the chromium package")
    with sync_playwright() as playwright:
        flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        page = browser.new_page(offline=True, viewport={"width": 300, "height": 400})
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith("blob:") or faults.append(sent.url))
        page.on("console", lambda line: "INVALID_" in line.text and faults.append(line.text))
        yield page
        browser.close()
    assert not faults


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    """Runs a test once on each device."""
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture(scope="session")
def spot(data):
    """Painted Spot, baked."""
    folder = data / "spot"
    mesh = ss.load_mesh(folder / "spot_triangulated.obj")
    return ss.bake(mesh, folder / "hardness.png", texture=folder / "spot_texture.png", count=60_000)
