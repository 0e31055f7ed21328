from pathlib import Path

import numpy as np
import pytest
from capture_files import PRECISION, assert_alike, random_splats, read_ply
from PIL import Image

import structsurfel as ss

PLACES = np.pad(np.mgrid[:30, :12].reshape(2, -1).T / 10, ((0, 0), (0, 1)))
LABELS = (PLACES[:, 0] + 0.05).astype(np.int32)
PAINT = np.array([(230, 25, 75), (60, 180, 75), (0, 130, 200)], np.uint8)[LABELS]
NAMES = "#e6194b", "#3cb44b", "#0082c8"


@pytest.fixture
def run(cli):
    """Runs commands in a folder with a scan of three blocks in a row, and the same as splats."""
    ss.export(ss.Points(PLACES, colors=PAINT, attributes={"scalar_Part": LABELS * 1.0}), "scan.ply")
    ss.export(random_splats(len(PLACES), 1, positions=PLACES), "splats.ply")
    return cli


def block_along_x(model):
    """The name at each tenth of x."""
    names, surfels = [*model.blocks.names, None], model.surfels
    found = dict(zip(np.rint(surfels.positions[:, 0] * 10), surfels.block, strict=True))
    return [names[found[column]] for column in range(30)]


@pytest.mark.parametrize(
    ("source", "hardness", "names"),
    [
        ("scan.ply", "colors", NAMES),
        ("scan.ply", "part", "012"),
        ("scan.ply", "labels.npy", "012"),
        ("scan.ply", "labels.seg", "012"),
        ("splats.ply", "scan.ply", NAMES),
        ("splats.ply", "scan.ply:part", "012"),
        ("splats.ply", "thinned.csv", "012"),
    ],
)
def test_hardness_from_colours_a_column_or_another_file(run, source, hardness, names):
    np.save("labels.npy", LABELS)
    np.savetxt("labels.seg", LABELS, "%d")
    np.savetxt("thinned.csv", np.c_[PLACES, LABELS][::-2], "%g", ",")
    run(f"bake {source} --hardness {hardness} -o a.ssf")
    assert block_along_x(ss.load_model("a.ssf")) == np.repeat(list(names), 10).tolist()


@pytest.mark.parametrize("flags", ["colors --apart 3CB44B #0082c8", "part --apart 1 2"])
def test_gaps_grow_only_between_joined_blocks(run, flags):
    run(f"bake scan.ply --gaps 0.4 --hardness {flags}")
    soft = [x for x, name in enumerate(block_along_x(ss.load_model("scan.ssf"))) if name is None]
    assert soft == [8, 9, 10, 11]


def test_a_meshs_vertices_and_their_colours(run):
    Path("a.obj").write_text(
        "v 0 0 0 1 0 0\nv 1 0 0 1 0 0\nv 1 1 0 1 0 0\nv 0 1 0 1 0 0\nf 1 2 3 4"
    )
    run("bake a.obj --hardness colors --count 500")
    assert ss.load_model("a.ssf").blocks.names == ("#ff0000",)
    run("bake a.obj --hardness colors --points")
    assert len(ss.load_model("a.ssf").surfels) == 4


def test_info_and_conversion(run):
    assert "360 points" in run("info scan.ply")
    assert "Column scalar_Part: 0, 1, 2" in run("info scan.ply")
    run("export splats.ply -o a.spz")
    assert "360 Gaussians, with harmonics of degree 1" in run("info a.spz")
    assert_alike(ss.load_splats("a.spz"), ss.load_splats("splats.ply"), PRECISION["spz"])
    run("export scan.ply -o a.ply --format 3dgs")
    assert np.array_equal(ss.load_splats("a.ply").colors, PAINT)


def test_an_animation_file_and_ranges_of_it(run):
    run("bake scan.ply --hardness part --gaps 0.2")
    lifts = np.tile(np.eye(4), (6, 3, 1, 1))
    lifts[:, :, 2, 3] = np.arange(6)[:, None]
    np.save("lift.npy", lifts)
    run("export scan.ssf -o lift.ssf --transforms lift.npy --fps 10 --range 1 5")
    assert "Frames 1 to 5 at 10 fps" in run("info lift.ssf")
    assert "f-3.ply to f-4.ply" in run("export lift.ssf -o f-#.ply --range 3 4")
    assert np.allclose(read_ply("f-4.ply", "z"), 4)
    assert "Wrote g_0003.ply" in run("export lift.ssf -o g.ply --fps 20 --range 3 3")
    assert np.allclose(read_ply("g_0003.ply", "z"), 2.5)
    assert "from 1 to 5" in run("export lift.ssf -o f.ply --range 0 9", 1)


def test_machines_that_share_a_simulation_write_the_same_files(run):
    run("bake splats.ply --hardness scan.ply:part --gaps 0.2")
    swing = "export splats.ssf --pin 0 --frames 6 --seconds 1"
    run(f"{swing} -o all-#.ply")
    run(f"{swing} -o some-#.ply --range 4 5")
    first, last, shared = (
        Path(f"{name}.ply").read_bytes() for name in ("all-0", "all-5", "some-5")
    )
    assert first != last == shared
    assert not Path("some-3.ply").exists()


def test_render_captures_and_a_share_of_the_frames(run):
    run("render splats.ply -o down.png --size 48 --direction 0 0 1")
    run("render splats.ply -o also.png --size 48 --direction 0 0 1 --up -y")
    run("render splats.ply -o up.png --size 48 --direction 0 0 1 --up y")
    down, also, up = (np.array(Image.open(f"{name}.png"), int) for name in ("down", "also", "up"))
    assert np.array_equal(down, also)
    assert np.abs(down - up[::-1, ::-1]).mean() < 1 < np.abs(down - up).mean()
    run("render scan.ply -o all.png --size 32 --frames 3")
    run("render scan.ply -o one.png --size 32 --frames 3 --range 2 2")
    first, last, one = (
        Path(f"{name}.png").read_bytes() for name in ("all_0000", "all_0002", "one_0002")
    )
    assert first != last == one


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("bake scan.ply --hardness label", "it has scalar_Part, colors"),
        ("bake scan.ply --hardness map.png", "no UVs"),
        ("bake scan.ply --hardness gone.ply", "no such file"),
        ("bake scan.ply --hardness far.xyz", "does not lie on the points"),
        ("export scan.ply -o a.ply --pin 0", "make a model of it with bake"),
        ("info scan.rcp", "from the scanner's program as E57"),
        ("render scan.rcp -o a.png", "from the scanner's program as E57"),
        ("bake scan.ssf --hardness part", "baked already"),
        ("export scan.ply -o scan.ply", "is an input"),
        ("export scan.ply -o a.ssf", "bake one first"),
        ("export scan.ply -o a.spz --format ply", "its format can be"),
    ],
)
def test_errors_are_one_line(run, line, message):
    np.savetxt("far.xyz", np.c_[PLACES + 5, LABELS])
    Path("scan.rcp").write_text("ASTM-E57")
    (error,) = run(line, 1).splitlines()
    assert message in error


def test_an_obj_with_no_faces_is_a_scan(run):
    np.savetxt("scan.obj", np.c_[PLACES, PAINT / 255], "v" + " %g" * 6)
    run("bake scan.obj --hardness colors -o a.ssf")
    assert block_along_x(ss.load_model("a.ssf")) == np.repeat(NAMES, 10).tolist()
