"""The commands follow a model's upward axis, and carry its origin and columns along."""

import json
from pathlib import Path

import clouds
import numpy as np
import plyfile
import pytest
import trimesh
from PIL import Image

import structsurfel as ss
from structsurfel._cli import main

AXES = {"x": (1, 0, 0), "+y": (0, 1, 0), "-y": (0, -1, 0), "z": (0, 0, 1), "-z": (0, 0, -1)}


def write_ball(up, origin=(0, 0, 0)):
    """One block, red at the top and blue at the bottom, with two columns of its own."""
    points = clouds.ball(1500)
    names = [*((axis, "f8") for axis in "xyz"), ("red", "u1"), ("green", "u1"), ("blue", "u1")]
    rows = np.zeros(len(points), [*names, ("part", "i4"), ("id", "u4")])
    rows["x"], rows["y"], rows["z"] = (points + origin).T
    rows["red"] = 255 * (points @ up > 0)
    rows["blue"], rows["id"] = 255 - rows["red"], 4_000_000_000 + np.arange(len(points))
    plyfile.PlyData([plyfile.PlyElement.describe(rows, "vertex")]).write("ball.ply")
    return rows


def red_above_blue(path, frame=0):
    """By how many pixels."""
    with Image.open(path) as image:
        image.seek(frame)
        red, _, blue = np.array(image.convert("RGB"), int).transpose(2, 0, 1)
    return np.nonzero(blue > red + 40)[0].mean() - np.nonzero(red > blue + 40)[0].mean()


@pytest.mark.parametrize("axis", AXES)
def test_a_bake_keeps_its_up_for_gravity_the_floor_and_exports(cli, axis):
    up = np.array(AXES[axis])
    write_ball(up)
    assert "Up: not known, and taken as +y" in cli("info ball.ply")
    cli(f"bake ball.ply --hardness part --up {axis}")
    assert f"Up: {axis.rjust(2, '+')}\n" in cli("info ball.ssf")
    cli("export ball.ssf -o fall.ssf --floor -2 --seconds 2")
    cli("export fall.ssf -o f-##.ply --range 49 49")
    assert (ss.load_points("f-49.ply").positions @ up).min() == pytest.approx(-2, abs=0.15)
    for line in ("ball.ssf", f"ball.ply --up {axis}"):
        cli(f"export {line} -o a.splat")
        # The format's y points down, and its records have 6 floats before the colour.
        rows = np.fromfile("a.splat", [("place", "f4", 6), ("color", "u1", 8)])
        assert ((rows["place"][:, 1] < 0) == (rows["color"][:, 0] > 128)).all()


@pytest.mark.parametrize("axis", ["-y", "z"])
def test_cameras_stand_upright(cli, axis):
    write_ball(AXES[axis])
    cli(f"bake ball.ply --hardness part --up {axis}")
    for line in ("ball.ssf", f"ball.ply --up {axis}"):
        cli(f"render {line} -o a.png --size 48")
        cli(f"render {line} -o a.gif --size 48 --frames 3")
        assert min(red_above_blue("a.png"), *(red_above_blue("a.gif", k) for k in range(3))) > 12
        down = " ".join(str(-value) for value in AXES[axis])
        cli(f"render {line} -o top.png --size 48 --frames 2 --direction {down}")
        red, _, blue, _ = Image.open("top_0001.png").getpixel((24, 24))
        assert red > blue + 40
    cli(f"render ball.ssf -o a.png --size 48 --up {'y' if axis == '-y' else '-z'}")
    assert red_above_blue("a.png") < -12


def test_the_vertices_of_a_gltf_keep_its_up(cli):
    trimesh.creation.icosphere(2).export("ball.glb")
    np.save("labels.npy", np.zeros(162, int))
    cli("bake ball.glb --points --hardness labels.npy")
    assert "Up: +y" in cli("info ball.ssf")


def test_origin_and_columns_come_through_every_command(cli, capsys):
    rows = write_ball((0, 0, 1), origin=(500_000, 4_000_000, 70))
    cli("bake ball.ply --hardness part")
    assert "Column id: 1,500 values, from 4000000000 to 4000001499" in cli("info ball.ssf")
    cli("export ball.ssf -o still.ssf --pin 0 --frames 3")
    for line in ("ball.ply -o a-2.ply", "ball.ssf -o a-2.ply", "still.ssf -o a-#.ply"):
        cli(f"export {line}")
        read = np.sort(plyfile.PlyData.read("a-2.ply", mmap=False)["vertex"].data, order="id")
        assert np.array_equal(read["id"], rows["id"])
        assert all(np.abs(read[axis] - rows[axis]).max() < 1e-4 for axis in "xyz")

    assert main(["export", "still.ssf", "-o", "a-#.spz"]) == 0
    (warning,) = capsys.readouterr().err.splitlines()
    assert all(words in warning for words in ("leaves out", "'id'", "origin"))


def test_root_opens_a_folder_to_a_mesh(cli):
    for folder in ("models", "buffers"):
        Path(folder).mkdir()
    files = trimesh.exchange.gltf.export_gltf(trimesh.creation.box(), merge_buffers=True)
    tree = json.loads(files["model.gltf"])
    Path("buffers/box.bin").write_bytes(files[tree["buffers"][0]["uri"]])
    tree["buffers"][0]["uri"] = "../buffers/box.bin"
    Path("models/box.gltf").write_text(json.dumps(tree))
    np.save("labels.npy", np.zeros(8, int))
    for line in ("info models/box.gltf", "bake models/box.gltf --points --hardness labels.npy"):
        assert "as --root" in cli(line, 1)
        assert "8 " in cli(f"{line} --root buffers")
