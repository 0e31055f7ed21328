"""`render` of meshes, and of several files as one scene."""

from pathlib import Path

import numpy as np
import pytest
import trimesh
from gaussian_pictures import cloud
from PIL import Image

import structsurfel as ss

SHEET = "v 0 0 0\nv 3 0 0\nv 3 2 0\nv 0 2 0\nf 1 2 3 4\n"


@pytest.fixture
def run(cli, monkeypatch):
    """Runs commands in a folder with two meshes, a model and splats."""
    monkeypatch.setattr("structsurfel._render.draw_list._MESH_SURFELS", 3000)
    Path("sheet.obj").write_text(SHEET)
    trimesh.creation.icosphere(1).export("ball.ply")
    ss.bake(ss.load_mesh("sheet.obj"), [0, 1, 1, 0], count=1000).save("sheet.ssf")
    ss.export(cloud(terms=1), "cloud.ply")
    return lambda line: cli(f"render {line} --size 48")


def shows(name, subject, camera=None):
    return np.array_equal(Image.open(name), ss.render(subject, camera=camera, size=48))


def lifted(heights):
    matrices = np.tile(np.eye(4), (len(heights), 2, 1, 1))
    matrices[..., 1, 3] = np.reshape(heights, (-1, 1))
    return matrices


def test_a_mesh_is_drawn_by_its_faces_unless_its_points_are_asked_for(run):
    run("ball.ply -o faces.png")
    run("ball.ply -o points.png --points")
    assert shows("faces.png", ss.load_mesh("ball.ply"))
    assert shows("points.png", ss.load_points("ball.ply"))


def test_a_height_map_takes_its_flags(run):
    Image.fromarray(np.arange(64, dtype=np.uint8).reshape(8, 8) % 7).save("hills.png")
    run("hills.png -o a.png --pitch 3 --height-scale 2")
    assert shows("a.png", ss.load_mesh("hills.png", pitch=3, height_scale=2))


def test_files_of_each_kind_make_one_picture(run):
    run("sheet.ssf cloud.ply ball.ply -o a.png")
    scene = [ss.load_model("sheet.ssf"), ss.load_splats("cloud.ply"), ss.load_mesh("ball.ply")]
    assert shows("a.png", scene)


@pytest.mark.parametrize("files", ["sheet.obj", "sheet.ssf ball.ply"])
def test_the_camera_goes_round_a_still_scene_and_holds_all_of_it(run, files):
    run(f"{files} -o f-#.png --frames 4")
    covers = [np.array(Image.open(f"f-{frame}.png"))[..., 3] > 0 for frame in range(4)]
    assert len({cover.tobytes() for cover in covers}) == 4
    assert all(cover.sum() == cover[1:-1, 1:-1].sum() > 50 for cover in covers)


@pytest.mark.parametrize(
    ("line", "first", "second"),
    [
        # The heights of the two sheets. Each rises by 4 a second, the second from 3 at 0.5 seconds.
        ("a.ssf ball.ply b.ssf", [1, 2, 3, 4], [3, 3, 4, 5]),
        ("a.ssf ball.ply b.ssf --frames 2 --fps 50", [1, 3], [3, 4]),
        ("a.ssf ball.ply b.ssf --transforms down.npy --fps 1", [-1, -2], [3, 5]),
        ("sheet.ssf ball.ply b.ssf", [None] * 3, [3, 5, 7]),
    ],
)
def test_animations_play_in_step_with_the_first_that_moves(run, line, first, second):
    model, ball = ss.load_model("sheet.ssf"), ss.load_mesh("ball.ply")
    ss.Animation(model, lifted([1, 2, 3, 4]), fps=4, start=1).save("a.ssf")
    ss.Animation(model, lifted([3, 5, 7]), fps=2, start=1).save("b.ssf")
    np.save("down.npy", lifted([-1, -2]))
    run(f"{line} -o f-#.png --direction 0 0 -1")

    def at(height):
        return model if height is None else ss.Player(model).pose(lifted([height])[0])

    scenes = [[at(one), ball, at(other)] for one, other in zip(first, second, strict=True)]
    camera = ss.Camera.framing([each for scene in scenes for each in scene], (0, 0, -1))
    for name, scene in zip(sorted(Path().glob("f-*.png")), scenes, strict=True):
        assert shows(name, scene, camera)
