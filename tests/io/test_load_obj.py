"""OBJ geometry as other programs write it, and OBJ files as point clouds."""

import numpy as np
import pytest
import trimesh

import structsurfel as ss
from structsurfel._io.load import holds_capture

VERTICES = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
TRIANGLE = VERTICES + "f 1 2 3\n"

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def written(tmp_path):
    def write(contents):
        (tmp_path / "a.obj").write_bytes(contents.encode("utf-8", "surrogateescape"))
        return tmp_path / "a.obj"

    return write


@pytest.mark.parametrize(
    "text",
    [
        TRIANGLE + "f 1 2\nf 3\nf\nl 1 2 3\np 1 2 3\n",
        TRIANGLE.replace("\n", "\r"),
        TRIANGLE + "\0" * 500,
        TRIANGLE + "\x1a",
        "# saved in C:\\models\\\n" + TRIANGLE,
        "o \udce9t\udce9\n# \x85v 9 9 9\n" + TRIANGLE.replace("v 1", "\ufeffv 1"),
        "f 1 2 3\n" + VERTICES,
        "v 0 0 0 1\nv +1. -0 0E0 1\nv .0 10e-1 0 1\nvp 1 1\nf 1/ 2// 3/0/0",
        VERTICES + "f 1/1/1 2/2/2 3/3/3",
        VERTICES + "f 1 \\ \r\n2\\\n3#done",
    ],
    ids=range(10),
)
def test_one_triangle(written, text):
    mesh = ss.load_mesh(written(text))
    assert mesh.vertices.tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
    assert mesh.faces.tolist() == [[0, 1, 2]]
    assert mesh.uvs is mesh.normals is mesh.colors is None


@pytest.mark.parametrize("word", ["nan", "-nan(ind)", "-1.#IND00", "1.#QNAN0", "inf", "1e99"])
def test_a_normal_that_is_no_number_leaves_the_face_flat(written, word):
    mesh = ss.load_mesh(written(f"{VERTICES}vn {word} 0 {word}\nf 1//1 2//1 3//1\n"))
    assert np.allclose(ss.stages.sample(mesh, count=20).normals, (0, 0, 1))


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_a_file_of_many_pieces_with_relative_indices_and_continued_lines(written, line_break):
    corners = np.random.default_rng(0).normal(size=(8000, 3, 3))
    text = "".join(
        "".join(f"v {x!r} \\\n{y!r} \\\n{z!r}\nvt {x!r} {y!r}\n" for x, y, z in face)
        + "f -3/-3 -2/-2 \\\n-1/-1\n"
        for face in corners.tolist()
    ).replace("\n", line_break)
    mesh = ss.load_mesh(written(text))
    assert np.array_equal(mesh.vertices[mesh.faces], corners.astype(np.float32))
    assert np.array_equal(mesh.uvs, corners[..., :2].astype(np.float32))
    with pytest.raises(ss.InputError, match="line 112001, 'v 1 two 3', has a value that is no"):
        ss.load_mesh(written(f"{text}v 1 two 3\n{text}f 0 0 0\n"))


def test_faces_come_by_material_and_shape(written, tmp_path):
    (tmp_path / "a.mtl").write_text("newmtl Material #1\nKd 1 0 0\nnewmtl b\nKd 0 0 1\n")
    faces = "usemtl b\nf 1 2 3\nusemtl idle\nf 1 2\nusemtl Material #1\nf 3 2 1\nusemtl b\n"
    text = f"mtllib a.mtl\n{VERTICES}v 1 1 0\n{faces}f 1 2 4 3\nf 2 4 3\n"
    mesh = ss.load_mesh(written(text))
    assert mesh.faces.tolist() == [[0, 1, 2], [1, 3, 2], [2, 1, 0], [0, 1, 3], [0, 3, 2]]
    assert mesh.face_materials.tolist() == [0, 0, 1, 0, 0]
    assert [it.color.tolist() for it in mesh.materials] == [[0, 0, 255], [255, 0, 0]]


def test_polypaint(data):
    mesh = ss.load_mesh(data / "as_saved/obj/polypaint/card.obj")
    assert mesh.colors.tolist() == [[30, 60, 220], [230, 200, 30], [30, 180, 60], [220, 30, 30]]


def test_polypaint_of_only_the_second_subtool(written):
    paint = "#MRGB 00FF0000ff00ff00\r\n#MRGB ff0000ff\n# End of MRGB block\n"
    mesh = ss.load_mesh(written(TRIANGLE + VERTICES + paint + "f 4 5 6\n"))
    assert np.array_equal(mesh.colors, np.vstack([np.ones((3, 3)), np.eye(3)]) * 255)
    for wrong in (paint * 2, "#MRGB ff00", "#MRGB is a block"):
        with pytest.warns(UserWarning, match="MRGB"):
            assert ss.load_mesh(written(TRIANGLE + wrong)).colors is None


def test_colours_as_bytes_at_some_vertices(written):
    mesh = ss.load_mesh(written("v 0 0 0 200 0 0\nv 1 0 0\nv 0 1 0 0 9 0 255\nf 1 2 3"))
    assert mesh.colors.tolist() == [[200, 0, 0], [255, 255, 255], [0, 9, 0]]


def test_a_short_face_is_passed_over(data):
    assert ss.load_mesh(data / "as_saved/obj/short_face.obj").faces.tolist() == [[0, 1, 2]]


def test_free_form_surfaces_are_named(written):
    surface = "cstype bspline\ndeg 1 1\nsurf 0 1 0 1 1 2 3 3\nend\n"
    assert not holds_capture(written(VERTICES + surface))
    for load in (ss.load_mesh, ss.load_points):
        with pytest.raises(ss.InputError, match=r"NURBS.*as polygons"):
            load(written(VERTICES + surface))
    with pytest.warns(UserWarning, match="NURBS"):
        ss.load_mesh(written(TRIANGLE + surface))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TRIANGLE + "f 1 2", "cut short"),
        (TRIANGLE + "v 1 2", "cut short"),
        ("v 1 2\n" + TRIANGLE, "line 1.*too few values$"),
        ("v 0,5 0 0\n" + TRIANGLE, "decimal marks"),
        ("v\xa00 0 0\n" + TRIANGLE, "no number"),
        (TRIANGLE + "f 1 2 3.5\n", "no number"),
        (TRIANGLE + "f 1 2 18446744073709551619\n", "out of range"),
        (TRIANGLE + "f 1 2 4294967299\n", "out of range"),
        ("<html>Not found</html>\n", "no vertices"),
    ],
    ids=range(9),
)
def test_faults_are_named(written, text, words):
    with pytest.raises(ss.InputError, match=words):
        ss.load_mesh(written(text))


def test_a_file_with_no_faces_is_a_cloud(data):
    path = data / "as_saved/points/cloud.obj"
    rows, points = np.loadtxt(path, usecols=range(1, 7)), ss.load_points(path)
    assert holds_capture(path)
    assert np.array_equal(points.positions, rows[:, :3].astype(np.float32))
    assert np.abs(points.colors - 255 * rows[:, 3:]).max() <= 0.501
    with pytest.raises(ss.InputError, match=r"no faces.*ss\.load_points"):
        ss.load_mesh(path)


def test_a_cloud_with_normals_and_a_lost_point(written):
    text = "vn 1 0 0\nv 1 2 3\nvn 0 1 0\nv nan 0 0\nvn 0 0 1\nv 4 5 6\np 1 2 3\n"
    with pytest.warns(UserWarning, match="left out 1 of 3"):
        points = ss.load_points(written(text))
    assert points.positions.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert points.normals.tolist() == [[1, 0, 0], [0, 0, 1]]


def test_the_points_of_a_mesh_are_its_vertices(written, tmp_path):
    ball = trimesh.creation.icosphere(1)
    path = written(ball.export(file_type="obj", include_normals=True))
    points = ss.load_points(path)
    assert not holds_capture(path)
    assert np.allclose(points.positions, ball.vertices, atol=1e-6)
    assert np.allclose(points.normals, ball.vertex_normals, atol=1e-6)
    with pytest.warns(UserWarning, match="the mesh's faces"):
        ss.export(points, tmp_path / "a.ply")
    creased = f"{VERTICES}vn 0 0 1\nvn 0 0 -1\nvn 1 0 0\nf 1//1 2//1 3//1\nf 3//2 2//2 1//2\n"
    assert ss.load_points(written(creased)).normals is None
