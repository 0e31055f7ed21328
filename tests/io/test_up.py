"""Sources and models know which way is up, and cameras and exports go by it."""

import dataclasses
import pickle

import cages
import gltf_files
import numpy as np
import plyfile
import pytest
from capture_files import (
    PRECISION,
    assert_alike,
    columns_of,
    in_spz_axes,
    named,
    random_splats,
    read_with_gaussforge,
    survey,
    turn_of,
    write_las,
    write_ply,
)
from gaussian_pictures import basis

import structsurfel as ss

AXES = {
    f"{sign}{axis}": float(f"{sign}1") * np.eye(3)["xyz".index(axis)]
    for sign in "+-"
    for axis in "xyz"
}


def flagpole(top, up=None):
    """Two crossed cards that are red at the top and blue at the bottom."""
    above = AXES[top]
    sides = np.roll(above, 1), np.roll(above, 2)
    corners = [
        a * side + b * above for side in sides for a, b in ((-1, 0), (1, 0), (1, 5), (-1, 5))
    ]
    colors = [(0, 0, 255), (0, 0, 255), (255, 0, 0), (255, 0, 0)] * 2
    return ss.Mesh(corners, [range(4), range(4, 8)], colors=colors, up=up)


def baked(mesh):
    return ss.bake(mesh, np.zeros(len(mesh.vertices), int), count=1500)


def towards_red(subject):
    redness = subject.colors[:, 0] - subject.colors[:, 2].astype(float)
    way = (redness - redness.mean()) @ subject.positions
    return way / np.linalg.norm(way)


def assert_red_is_on_top(subject):
    image = ss.render(subject, size=64).astype(float)
    red, blue = (
        np.argwhere(sign * (image[..., 0] - image[..., 2]) > 80).mean(0) for sign in (1, -1)
    )
    assert blue[0] - red[0] > max(15, 3 * abs(blue[1] - red[1]))


def test_it_comes_from_the_format_the_file_or_the_argument(tmp_path):
    gltf_files.arm().save(tmp_path / "a.glb")
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\ng 1\nf 1 2 3\n")
    (tmp_path / "a.csv").write_text("x,y,z\n1,2,3\n")
    (tmp_path / "b.csv").write_text("Easting,Northing,Elevation\n1,2,3\n")
    write_las(tmp_path / "a.las", survey())
    write_ply(tmp_path / "a.ply", named("x y z", np.eye(3)))
    for name in ("s.ply", "s.splat", "s.spz"):
        ss.export(random_splats(degree=0), tmp_path / name)
    model = baked(flagpole("+z"))
    dataclasses.replace(model, up="+x").save(tmp_path / "a.ssf")
    ss.Animation(model, [[np.eye(4)]]).save(tmp_path / "b.ssf")
    for load, names, up in (
        (ss.load_mesh, "a.glb", "+y"),
        (ss.load_mesh, "a.obj", None),
        (ss.load_cage, "a.obj", None),
        (ss.load_points, "a.csv a.ply", None),
        (ss.load_points, "b.csv a.las", "+z"),
        (ss.load_splats, "s.ply s.splat s.spz", "-y"),
        (ss.load_model, "a.ssf", "+x"),
        (lambda path, **options: ss.load_animation(path, **options).model, "b.ssf", None),
    ):
        for name in names.split():
            assert load(tmp_path / name).up == up
            assert load(tmp_path / name, up="z", root=tmp_path).up == "+z"
    as_said, overruled = (ss.load_splats(tmp_path / "s.spz", up=up) for up in (None, "+y"))
    assert np.array_equal(as_said.positions, overruled.positions)


@pytest.mark.parametrize(
    ("comment", "of_points", "of_splats"),
    [
        ("Vertical Axis: z", "+z", "+z"),
        ("Vertical axis: y", "+y", "-y"),
        ("vertical axis: -X", "-x", "-x"),
        ("Vertical Axis: sideways", None, "-y"),
    ],
)
def test_a_ply_comment_names_it(tmp_path, comment, of_points, of_splats):
    points = write_ply(tmp_path / "a.ply", named("x y z", np.eye(3)), comments=[comment])
    splats = write_ply(tmp_path / "b.ply", columns_of(random_splats(3)), comments=[comment])
    assert (ss.load_points(points).up, ss.load_splats(splats).up) == (of_points, of_splats)


@pytest.mark.parametrize("up", ["up", "zz", "", (0, 0, 1), 2])
def test_what_is_no_axis_is_refused(tmp_path, up):
    with pytest.raises(ss.InputError, match="up must"):
        ss.Points(np.eye(3), up=up)
    with pytest.raises(ss.InputError, match="up must"):
        ss.export(random_splats(3), tmp_path / "a.spz", up=up)


def test_it_survives_baking_slicing_saving_and_pickling(tmp_path):
    splats = random_splats(up="-x")
    elbow = cages.elbow(rounds=1)
    cage = ss.Cage(elbow.vertices, elbow.faces, elbow.groups, rounds=1, up="-x").with_point(0)
    for source, hardness in (
        (splats[::2], np.zeros(300, int)),
        (ss.Points(splats.positions, up="-x")[:300], np.zeros(300, int)),
        (cage.surface(), cage),
    ):
        count = 500 if isinstance(source, ss.Mesh) else None
        ss.bake(pickle.loads(pickle.dumps(source)), hardness, count=count).save(tmp_path / "a.ssf")
        model = pickle.loads(pickle.dumps(ss.load_model(tmp_path / "a.ssf")))
        frame = ss.Player(model, "cpu").pose(np.tile(np.eye(4), (len(model.blocks), 1, 1)))
        for each in (
            model,
            model.surfels[:9],
            frame.soft,
            frame.surfels(),
            ss.stages.sample(source),
        ):
            assert each.up == "-x"
    assert ss.Cage.of(model).up == "-x"


@pytest.mark.parametrize("up", AXES)
def test_default_cameras_stand_it_up(up):
    model = baked(flagpole(up, up))
    frame = ss.Player(model, "cpu").pose([np.eye(4)])
    cloud = ss.Points(model.surfels.positions, colors=model.surfels.colors, up=up)
    for subject in (model, frame, frame.surfels(), cloud):
        assert_red_is_on_top(subject)
    assert np.array_equal(ss.Camera.framing([frame, frame]).up, AXES[up])
    assert ss.Camera.framing(model, direction=-AXES[up]).up @ AXES[up] == 0
    assert ss.Camera.framing(model, up=(1, 1, 0)).up[0] == pytest.approx(0.5**0.5)
    view = ss.view(model)
    assert view._scene["camera"]["up"] == AXES[up].tolist()
    view.close()


@pytest.mark.parametrize("suffix", PRECISION)
@pytest.mark.parametrize("up", [None, *AXES])
def test_a_mesh_is_upright_in_each_splat_format(tmp_path, suffix, up):
    model, path = baked(flagpole(up or "+y", up)), tmp_path / f"a.{suffix}"
    ss.export(model, path, format="3dgs" if suffix == "ply" else None)
    # GaussForge leaves the axes as they are stored.
    wanted = AXES["+y" if suffix == "spz" else "-y"]
    assert towards_red(read_with_gaussforge(path)) @ wanted > 0.99
    assert_red_is_on_top(ss.load_splats(path))


def test_the_argument_of_an_export_overrules_the_subject(tmp_path):
    model = baked(flagpole("+z"))
    ss.export(ss.Animation(model, [[np.eye(4)]]), tmp_path / "#.splat", up="+z")
    assert towards_red(ss.load_splats(tmp_path / "0.splat")) @ AXES["-y"] > 0.99
    ss.export(model, tmp_path / "a.ply", up="+z")
    found = ss.load_points(tmp_path / "a.ply")
    assert found.up == "+z"
    assert np.array_equal(found.positions, model.surfels.positions)


@pytest.mark.parametrize("up", AXES)
def test_gaussians_are_turned_whole_and_never_mirrored(tmp_path, up):
    splats = random_splats()
    ss.export(splats, tmp_path / "a.ply", up=up)
    found = read_with_gaussforge(tmp_path / "a.ply")
    turn = np.linalg.lstsq(splats.positions, found.positions, rcond=None)[0].T.round()
    assert np.array_equal(turn @ AXES[up], AXES["-y"])
    assert np.linalg.det(turn) == pytest.approx(1)
    assert np.array_equal(found.positions, splats.positions @ turn.T)
    assert np.allclose(turn_of(found).as_matrix(), turn @ turn_of(splats).as_matrix(), atol=1e-5)
    rays = np.linalg.qr(np.random.default_rng(0).normal(size=(9, 3, 3)))[0].reshape(-1, 3)
    before, after = basis(rays, 16) @ splats.harmonics, basis(rays @ turn.T, 16) @ found.harmonics
    assert np.allclose(before, after, atol=1e-5)


@pytest.mark.parametrize("up", AXES)
def test_a_plain_ply_keeps_its_axes_and_says_so(tmp_path, up):
    points = ss.Points(np.eye(3), up=up)
    ss.export(points, tmp_path / "a.ply")
    found = ss.load_points(tmp_path / "a.ply")
    assert (found.up, found.positions.tolist()) == (up, points.positions.tolist())


def test_a_z_up_capture_stays_as_it_is_in_a_ply_and_is_turned_in_spz(data, tmp_path):
    cone = ss.load_splats(data / "as_saved/splats/z_up.ply")
    ss.export(cone, tmp_path / "a.ply")
    assert "Vertical Axis: z" in plyfile.PlyData.read(tmp_path / "a.ply").comments
    assert_alike(ss.load_splats(tmp_path / "a.ply"), cone, (0, 0, 0, 0, 0))
    ss.export(cone, tmp_path / "a.spz")
    turned = in_spz_axes(read_with_gaussforge(tmp_path / "a.spz"))
    assert np.allclose(-turned.positions[:, 1], cone.positions[:, 2], atol=1e-3)
    for subject in (cone, ss.load_splats(tmp_path / "a.spz")):
        widths = np.count_nonzero(ss.render(subject, size=64)[..., 3] > 100, axis=1)
        top, bottom = np.array_split(widths[widths > 0], 2)
        assert bottom.sum() > 1.5 * top.sum()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["playbot.ply", "playbot.splat", "playbot_v3.spz"])
def test_a_real_captures_round_trip_changes_nothing(data, tmp_path, name):
    given = ss.load_splats(data / "splats" / name)
    ss.export(given, tmp_path / name)
    found = ss.load_splats(tmp_path / name)
    assert found.up == given.up
    assert np.array_equal(found.positions, given.positions)
    for attribute in ("scales", "opacity", "harmonics"):
        assert np.array_equal(found.attributes[attribute], given.attributes[attribute])
    assert np.allclose(turn_of(found).as_matrix(), turn_of(given).as_matrix(), atol=0.03)
