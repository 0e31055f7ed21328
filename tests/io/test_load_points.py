import sys

import laspy
import numpy as np
import plyfile
import pytest
from capture_files import SURVEY, named, read_ply, survey, write_las, write_ply

import structsurfel as ss

pytestmark = pytest.mark.filterwarnings("error")

RANDOM = np.random.default_rng(0)
PLACES = RANDOM.uniform(-5, 5, (40, 3)).astype(np.float32)
COLORS = RANDOM.integers(0, 256, (40, 3), np.uint8)
NORMALS = PLACES / np.linalg.norm(PLACES, axis=1, keepdims=True)
LABELS = RANDOM.integers(-1, 4, 40, np.int32)
ENCODINGS = [{"text": True}, {"byte_order": "<"}, {"byte_order": ">"}]


def absolute(points):
    return points.positions + points.origin


def test_a_ply_of_only_positions_and_colours_is_a_cloud(tmp_path):
    path = write_ply(tmp_path / "a.ply", named("x y z", PLACES) | named("red green blue", COLORS))
    points = ss.load_points(path)
    assert np.array_equal(points.positions, PLACES)
    assert np.array_equal(points.colors, COLORS)
    assert (points.normals, points.attributes) == (None, {})


@pytest.mark.parametrize("kind", ["f4", "f8"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_any_encoding_with_comments_crlf_and_shuffled_properties(tmp_path, kind, encoding):
    columns = named("x y z nx ny nz", np.hstack([PLACES, NORMALS]).astype(kind))
    columns |= named("red green blue", COLORS) | {"label": LABELS}
    shuffled = {name: columns[name] for name in sorted(columns, reverse=True)}
    path = write_ply(tmp_path / "a.PLY", shuffled, comments=["x"], obj_info=["y"], **encoding)
    header, mark, body = path.read_bytes().partition(b"end_header\n")
    header = (header + mark).replace(b"comment x", b"comment caf\xe9 end_header")
    body = body.replace(b"\n", b"\r\n") if "text" in encoding else body
    path.write_bytes(header.replace(b"\n", b"\r\n") + body)
    points = ss.load_points(path)
    assert np.array_equal(points.positions, PLACES)
    assert np.array_equal(points.normals, NORMALS)
    assert np.array_equal(points.colors, COLORS)
    assert list(points.attributes) == ["label"]
    assert np.array_equal(points.attributes["label"], LABELS)


@pytest.mark.parametrize(
    ("names", "colors"),
    [
        ("r g b", COLORS / 255),
        ("diffuse_red diffuse_green diffuse_blue", COLORS),
        ("red green blue", COLORS.astype("u2") * 257),
        ("Red Green Blue", COLORS.astype("f4")),
    ],
)
def test_ply_colours_in_any_type(tmp_path, names, colors):
    path = write_ply(tmp_path / "a.ply", named("x y z", PLACES) | named(names, colors))
    assert np.array_equal(ss.load_points(path).colors, COLORS)


@pytest.mark.parametrize("encoding", ENCODINGS[:2])
def test_lists_and_other_elements_are_passed_over(tmp_path, encoding):
    lists = [np.arange(row % 3 + 3, dtype="i4") for row in range(len(PLACES))]
    rows = [(x, views, y, z) for (x, y, z), views in zip(PLACES, lists, strict=True)]
    vertex = np.array(rows, [("x", "f4"), ("views", "O"), ("y", "f4"), ("z", "f4")])
    face = np.array([(corners,) for corners in lists], [("vertex_indices", "O")])
    elements = {"face": face, "vertex": vertex, "camera": np.zeros(1, [("focal", "f4")])}
    described = [plyfile.PlyElement.describe(rows, name) for name, rows in elements.items()]
    plyfile.PlyData(described, **encoding).write(tmp_path / "a.ply")
    assert np.array_equal(ss.load_points(tmp_path / "a.ply").positions, PLACES)


@pytest.mark.parametrize("encoding", ENCODINGS[:2])
def test_rows_with_no_position_are_reported_and_left_out(tmp_path, encoding):
    places, normals = PLACES.copy(), NORMALS.copy()
    places[3], places[7, 1], normals[[3, 0]] = np.nan, np.inf, np.nan
    columns = named("x y z", places) | named("nx ny nz", normals) | {"label": LABELS}
    with pytest.warns(UserWarning, match=r"a\.ply: left out 2 of 40 points"):
        points = ss.load_points(write_ply(tmp_path / "a.ply", columns, **encoding))
    assert np.array_equal(points.positions, np.delete(PLACES, [3, 7], axis=0))
    assert np.array_equal(points.attributes["label"], np.delete(LABELS, [3, 7]))
    assert not points.normals[0].any()


@pytest.mark.parametrize(
    "name", ["hippo1_big_endian", "b9_training", "open3d_frag_115", "open3d_fragment_002"]
)
def test_real_scans_are_as_plyfile_reads_them(data, name):
    path = data / "points" / f"{name}.ply"
    stored = plyfile.PlyData.read(path, known_list_len={"face": {"vertex_indices": 3}})["vertex"]
    wanted = np.column_stack([stored[axis] for axis in "xyz"])
    assert (
        np.abs(absolute(ss.load_points(path)) - wanted).max() < 1e-7 * np.ptp(wanted, 0).max() * 3
    )


@pytest.mark.parametrize("suffix", ["ply", "text.ply", "csv", "las", "laz"])
def test_a_survey_keeps_millimetres_through_load_bake_and_export(tmp_path, suffix):
    places, path = survey(), tmp_path / f"a.{suffix}"
    if suffix.endswith("ply"):
        write_ply(path, named("x y z", places), text=suffix != "ply")
    elif suffix == "csv":
        np.savetxt(path, places, "%.3f", ",")
    else:
        write_las(path, places)
    points = ss.load_points(path)
    model = ss.bake(points, (points.positions[:, 0] > 0).astype(int))
    ss.export(ss.Player(model, "cpu").pose([np.eye(4)] * 2), tmp_path / "out.ply")
    found = read_ply(tmp_path / "out.ply", *"xyz")
    assert np.abs(np.sort(found, axis=0) - np.sort(places, axis=0)).max() < 1e-4


def test_the_origin_is_round_and_only_for_what_lies_far_out():
    places = survey()
    assert not (ss.Points(places).origin % 1).any()
    for ordinary in (PLACES, PLACES * 1e5, PLACES + 100, places - SURVEY, 20 * (places - SURVEY)):
        assert not ss.Points(ordinary).origin.any()
    places[::4] = 0  # Rays that hit nothing.
    mostly_missed = np.vstack([places, np.zeros((2000, 3))])
    for far in (places, mostly_missed, places[1:2], PLACES / 1e4 + 100.0):
        real = far.any(axis=1)
        assert np.abs(absolute(ss.Points(far)) - far)[real].max() < 1e-4


def test_points_do_not_change_with_the_arrays_they_came_from():
    normals, labels = NORMALS.copy(), LABELS.copy()
    points = ss.Points(PLACES, normals=normals, attributes={"label": labels})
    normals[:], labels[:] = 0, 0
    assert np.array_equal(points.normals, NORMALS)
    assert np.array_equal(points.attributes["label"], LABELS)


@pytest.mark.parametrize(
    ("name", "point_format", "depth"),
    [("a.las", 2, 1), ("a.laz", 7, 257), ("a.laz", 8, 257), ("a.laz", 10, 256)],
)
def test_las_colours_and_columns(tmp_path, name, point_format, depth):
    columns = named("red green blue", COLORS.astype("u2") * depth)
    columns |= {"classification": (LABELS + 1).astype("u1"), "part": LABELS}
    points = ss.load_points(write_las(tmp_path / name, survey(40), point_format, **columns))
    assert np.array_equal(points.colors, COLORS)
    assert list(points.attributes) == ["classification", "part"]
    assert np.array_equal(points.attributes["classification"], LABELS + 1)


def test_las_without_its_libraries_says_what_to_install(tmp_path, monkeypatch):
    path = write_las(tmp_path / "a.laz", survey(40))
    monkeypatch.setattr(type(laspy.LazBackend.Lazrs), "is_available", lambda _: False)
    with pytest.raises(ImportError, match="lazrs"):
        ss.load_points(path)
    monkeypatch.setitem(sys.modules, "laspy", None)
    with pytest.raises(ss.Error, match=r"structsurfel\[las\]"):
        ss.load_points(path)


def test_float_in_a_text_header_does_not_cut_survey_digits(tmp_path):
    path = write_ply(tmp_path / "a.ply", named("x y z", survey()), text=True)
    path.write_bytes(path.read_bytes().replace(b"double", b"float"))
    assert np.abs(absolute(ss.load_points(path)) - survey()).max() < 1e-4


@pytest.mark.parametrize("point_format", [6, 9])
def test_laz_in_layers_and_several_chunks(tmp_path, point_format):
    path = write_las(tmp_path / "a.laz", survey(50_001), point_format)
    assert np.abs(absolute(ss.load_points(path)) - survey(50_001)).max() < 1e-4
    with laspy.open(path) as reader:
        first_layer = reader.header.offset_to_point_data + 8 + reader.header.point_format.size + 4
    contents = bytearray(path.read_bytes())
    contents[first_layer + 3] = 255
    path.write_bytes(contents)
    with pytest.raises(ss.InputError, match="a chunk claims more"):
        ss.load_points(path)


TEXT_PLY = (
    "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\n"
    "property float z\nend_header\n1.5 2 3\n4 5 6.25\n"
)


@pytest.mark.parametrize(
    ("old", "new"), [("\n", "\r"), ("1.5", "1,5"), ("6.25\n", "6.25"), ("6.25\n", "6.25\n\n\x1a")]
)
def test_a_text_ply_from_other_systems(tmp_path, old, new):
    (tmp_path / "a.ply").write_bytes(TEXT_PLY.replace(old, new).encode())
    assert ss.load_points(tmp_path / "a.ply").positions.tolist() == [[1.5, 2, 3], [4, 5, 6.25]]


def test_microsofts_nan_in_a_text_ply(tmp_path):
    (tmp_path / "a.ply").write_text(TEXT_PLY.replace("4 5", "-nan(ind) 1.#QNAN"))
    with pytest.warns(UserWarning, match="left out 1 of 2"):
        assert ss.load_points(tmp_path / "a.ply").positions.tolist() == [[1.5, 2, 3]]


@pytest.mark.parametrize("encoding", ENCODINGS[:2])
def test_rows_that_the_header_does_not_count_are_reported(tmp_path, encoding):
    path = write_ply(tmp_path / "a.ply", named("x y z", PLACES), **encoding)
    path.write_bytes(path.read_bytes().replace(b"vertex %d" % len(PLACES), b"vertex 2"))
    with pytest.warns(UserWarning, match="goes on past"):
        assert np.array_equal(ss.load_points(path).positions, PLACES[:2])
