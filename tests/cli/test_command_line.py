import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import plyfile
import pytest
from PIL import Image

import structsurfel as ss

SHEET = "v 0 0 0\nv 3 0 0\nv 3 2 0\nv 0 2 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
BAKE = "bake sheet.obj --hardness hardness.png"
PROGRAM = [sys.executable, "-m", "structsurfel"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(ss.__file__).parents[1])}


@pytest.fixture
def run(cli):
    """Runs commands in a folder that holds a painted sheet and its bake."""
    Path("sheet.obj").write_text(SHEET)
    for name, image in zip(("hardness", "softness"), ss.paint.cloth_grid(3, 2), strict=True):
        Image.fromarray(image).save(f"{name}.png")
    cli(f"{BAKE} --softness softness.png --count 2k")
    return cli


def positions(path):
    points = plyfile.PlyData.read(path)["vertex"]
    return np.column_stack([points[axis] for axis in "xyz"]), points["block"]


def test_bake_and_info(run):
    model = ss.load_model("sheet.ssf")
    assert (len(model.blocks), len(model.features)) == (6, 24)
    assert len(model.surfels) == pytest.approx(2000, rel=0.05)
    described = run("info sheet.ssf")
    assert all(name in described for name in model.blocks.names)
    assert "4 vertices, 2 triangles" in run("info sheet.obj")
    assert "4 blocks" in run(f"{BAKE} --spacing 0.05 --blocks 4 -o other.ssf")
    assert ss.load_model("other.ssf").spacing == pytest.approx(0.05)


def test_export_at_rest_and_from_a_file(run):
    model = ss.load_model("sheet.ssf")
    run("export sheet.ssf -o rest.ply")
    assert np.array_equal(positions("rest.ply")[0], model.surfels.positions)
    matrices = np.tile(np.eye(4), (6, 6, 1, 1))
    matrices[:, :, 2, 3] = np.arange(6)[:, None]
    np.save("lift.npy", matrices)
    assert "f-00.ply to f-02.ply" in run(
        "export sheet.ssf -o f-##.ply --transforms lift.npy --frames 3"
    )
    assert np.allclose(positions("f-02.ply")[0][:, 2], 4, atol=1e-5)


def test_mass_spring_holds_pins_by_name_and_index(run):
    model = ss.load_model("sheet.ssf")
    run(f"export sheet.ssf -o f.ply --pin 0 {model.blocks.names[1][1:]} --up z --frames 2 --fps 4")
    points, block = positions("f_0001.ply")
    assert np.allclose(points[(block == 0) | (block == 1), 2], 0, atol=1e-5)
    assert points[:, 2].min() < -0.1


def test_frames_say_how_long_a_simulation_runs(run):
    run("export sheet.ssf -o a.ssf --pin 0 --frames 10")
    animation = ss.load_animation("a.ssf")
    assert (animation.frames, animation.fps) == (range(10), pytest.approx(25))


def test_render_a_still_and_a_turntable(run):
    run("render sheet.ssf -o a.png --size 80x60 --color-by block --background 204060")
    with Image.open("a.png") as image:
        assert image.size == (80, 60)
        assert image.getpixel((0, 0)) == (0x20, 0x40, 0x60, 255)
        assert len(image.getcolors(4800)) > 6
    run("render sheet.ssf -o a.gif --size 48 --frames 5")
    with Image.open("a.gif") as image:
        assert (image.n_frames, image.info["duration"]) == (5, 600)


def test_demo_works_from_any_folder(tmp_path):
    line = ["demo", "cloth", "--frames", "8", "-o", "cloth.gif", "--size", "96"]
    done = subprocess.run(PROGRAM + line, cwd=tmp_path, env=ENVIRONMENT, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    with Image.open(tmp_path / "cloth.gif") as image:
        assert image.n_frames == 8


@pytest.mark.parametrize("command", ["", "bake", "info", "render", "export", "demo"])
def test_help_has_an_example(run, command):
    assert f"structsurfel {command}" in run(f"{command} --help").split("options:")[1]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("", 2, "COMMAND"),
        ("bake sheet.obj", 2, "--hardness"),
        (f"{BAKE} --count 1.5", 2, "whole number"),
        (f"{BAKE} --count 9 --spacing 1", 2, "not allowed with"),
        (f"{BAKE} --spacing 1e-9", 1, "limit"),
        (f"{BAKE} -o sheet.obj", 1, ".ssf"),
        (f"{BAKE} -o gone/a.ssf", 1, "no folder"),
        ("bake gone.obj --hardness hardness.png", 1, "gone.obj"),
        ("bake sheet.obj --hardness sheet.obj", 1, "not an image"),
        ("export sheet.obj -o a.ply", 1, "make one with bake"),
        ("render sheet.obj sheet.ssf -o a.gif --pin 0", 1, "sheet.obj has no blocks to move"),
        ("render sheet.ssf gone.obj -o a.png", 1, "gone.obj"),
        ("render sheet.ssf -o a.avi", 1, ".gif"),
        ("render sheet.ssf -o a.png --size 0", 2, "not a size"),
        ("render sheet.ssf -o a.png --background bleu", 2, "colour"),
        ("render sheet.ssf -o a.png --detail 5000", 2, "--detail: '5000' is not from 0.01 to 1000"),
        ("export sheet.ssf -o a.ply --frames 2", 1, "need a motion"),
        ("export sheet.ssf -o a.ply --pin 99", 1, "no block 99"),
        ("export sheet.ssf -o a.ply --wind nan 0 0", 1, "wind"),
        ("export sheet.ssf -o a.ply --pin 0 --seconds 1e9", 1, "limit"),
        ("export sheet.ssf -o a.ply --transforms sheet.obj", 1, "not a valid .npy"),
        ("export sheet.ssf -o a.ply --transforms a.npy --pin 0", 1, "not both"),
        ("demo teapot", 2, "cloth"),
    ],
)
def test_errors_are_one_line_and_write_nothing(run, line, status, message):
    before = sorted(Path().iterdir())
    (error,) = run(line, status).splitlines()
    assert message in error
    assert sorted(Path().iterdir()) == before


@pytest.mark.linux
def test_a_terminal_shows_progress_and_ctrl_c_is_clean(tmp_path):
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    line = ["demo", "cloth", "--frames", "100000", "-o", "a.mp4", "--size", "64"]
    with subprocess.Popen(
        PROGRAM + line, cwd=tmp_path, env=ENVIRONMENT, stderr=theirs, start_new_session=True
    ) as process:
        os.close(theirs)
        shown = b""
        while shown.count(b"frame/s") < 3:
            shown += os.read(ours, 4096)
        os.killpg(process.pid, signal.SIGINT)
        while b"interrupted" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert process.returncode == 130
    assert b"Traceback" not in shown
    assert list(tmp_path.iterdir()) == []


@pytest.mark.usefixtures("gpu")
def test_previews_are_coarser_but_alike(run):
    images = []
    for flags in ("", "--detail 8", "--budget 700"):
        run(f"render sheet.ssf -o still.png --size 64x48 --color-by block {flags}")
        images.append(np.array(Image.open("still.png").convert("RGBa"), float))
    assert all(0 < np.abs(image - images[0]).mean() < 8 for image in images[1:])
