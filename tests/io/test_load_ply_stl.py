"""PLY and STL meshes as other programs write them."""

import numpy as np
import plyfile
import pytest
import trimesh
from capture_files import named, write_ply
from PIL import Image

import structsurfel as ss
from structsurfel._io.load import holds_capture

ENCODINGS = [{"text": True}, {"byte_order": "<"}, {"byte_order": ">"}]
RED = [[255, 0, 0]] * 3

pytestmark = pytest.mark.filterwarnings("error")


def element(name, columns, lengths="u1", items="i4"):
    types = [(key, getattr(values, "dtype", object)) for key, values in columns.items()]
    rows = np.array(list(zip(*columns.values(), strict=True)), types)
    kinds = dict.fromkeys(columns, items) | {"texcoord": "f4"}
    return plyfile.PlyElement.describe(rows, name, dict.fromkeys(columns, lengths), kinds)


def ring(count):
    turns = np.exp(2j * np.pi * np.arange(count) / count)
    return np.column_stack([turns.real, turns.imag, np.zeros(count)]).astype("f4")


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("types", [("u1", "u4"), ("i4", "u2"), ("u2", "u1")])
@pytest.mark.parametrize("sides", [(3, 3, 3), (4, 4, 4), (3, 5, 0, 2, 3), (5, 3, 3)])
def test_faces_of_any_layout(tmp_path, encoding, types, sides):
    if encoding == {"byte_order": ">"}:  # plyfile leaves single values beside lists unswapped.
        shades = np.arange(len(sides), dtype="u1")
    else:
        shades = np.arange(len(sides), dtype="u2")
    points, polygons = ring(12), [np.arange(n) + first for first, n in enumerate(sides)]
    columns = {"r": shades, "texcoord": [points[it, :2].ravel() for it in polygons], "g": shades}
    columns |= {"vertex_index": polygons, "b": shades + 7}
    after = [element("edge", {"ends": [[1], [2, 3]]}), element("face", columns, *types)]
    path = write_ply(tmp_path / "a.ply", named("x y z", points), after=after, **encoding)
    mesh = ss.load_mesh(path)
    fans = [[it[0], *it[at : at + 2]] for it in polygons for at in range(1, len(it) - 1)]
    assert sorted(mesh.faces.tolist()) == fans
    assert np.array_equal(mesh.uvs, points[mesh.faces, :2])
    assert (mesh.colors == mesh.faces[:, :1, None] + np.array([0, 0, 7])).all()


@pytest.mark.parametrize("text", [False, True])
def test_a_quad_after_many_triangles(tmp_path, text):
    faces = np.random.default_rng(0).integers(9, size=(45_000, 3))
    after = [element("face", {"vertex_indices": [*faces, np.arange(4)]})]
    path = write_ply(tmp_path / "a.ply", named("x y z", ring(9)), after=after, text=text)
    assert np.array_equal(ss.load_mesh(path).faces, [*faces, (0, 1, 2), (0, 2, 3)])
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(ss.InputError, match="cut short"):
        ss.load_mesh(path)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_triangle_strips(tmp_path, encoding):
    strips = [[0, 1, 2, 3, 4, -1, 5, 6, -1, 4, 5, 6, -1], [], [1, 2, 2, 3, 4]]
    after = [element("tristrips", {"vertex_indices": list(map(np.array, strips))}, "i4")]
    path = write_ply(tmp_path / "a.ply", named("x y z", ring(7)), after=after, **encoding)
    assert not holds_capture(path)
    faces = [[0, 1, 2], [2, 1, 3], [2, 3, 4], [4, 5, 6], [2, 3, 4]]
    assert ss.load_mesh(path).faces.tolist() == faces


def test_colours_by_other_names(data):
    assert ss.load_mesh(data / "as_saved/ply/rgb_mesh.ply").colors.tolist() == RED
    points = ss.load_points(data / "as_saved/ply/pcl_rgb.ply")
    assert points.colors.tolist() == RED
    assert not points.attributes


WORDS = np.array([0x102030, 0xC80005, 0], "u4")


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "packed",
    [
        {"rgba": WORDS | 0xFF000000},
        {"rgba": (WORDS | 0xFF000000).view("i4")},
        {"rgb": WORDS.view("f4")},
        {"rgb": (WORDS | 0xFE000000).view("f4")},
        {"rgb": WORDS.astype("f4")},
    ],
)
def test_packed_colours(tmp_path, encoding, packed):
    after = [element("face", {"vertex_indices": [[0, 1, 2]]})]
    path = write_ply(tmp_path / "a.ply", named("x y z", ring(3)) | packed, after=after, **encoding)
    for load in (ss.load_mesh, ss.load_points):
        assert load(path).colors.tolist() == [[16, 32, 48], [200, 0, 5], [0, 0, 0]]


def test_an_attribute_called_rgb_comes_back_as_one(tmp_path):
    ss.export(ss.Points(ring(3), attributes={"rgb": WORDS}), tmp_path / "a.ply")
    points = ss.load_points(tmp_path / "a.ply")
    assert points.colors is None
    assert np.array_equal(points.attributes["rgb"], WORDS)


def test_a_texture_that_is_named_after_the_file(data):
    (material,) = ss.load_mesh(data / "as_saved/ply/card.ply").materials
    image = Image.open(data / "as_saved/ply/card.png").convert("RGB")
    assert np.array_equal(material.texture[..., :3], image)


def test_normals_that_are_no_numbers_and_rows_past_the_count(tmp_path):
    columns = named("X Y Z", ring(3)) | named("nx ny nz", np.diag([1, np.nan, 1]))
    after = [element("face", {"vertex_indices": [[0, 1, 2]] * 2})]
    path = write_ply(tmp_path / "a.ply", columns, after=after)
    path.write_bytes(path.read_bytes().replace(b"face 2", b"face 1"))
    with pytest.warns(UserWarning, match="goes on past"):
        assert np.array_equal(ss.load_mesh(path).normals, np.diag([1, 0, 1]))


def test_a_padded_stl(data):
    mesh = ss.load_mesh(data / "as_saved/obj/padded.stl")
    assert mesh.vertices[mesh.faces].tolist() == [[[0, 0, 0], [1, 0, 0], [0, 1, 0]]]


BOX = trimesh.creation.box((1, 2, 3))
BINARY = b"solid box".ljust(80) + BOX.export(file_type="stl")[80:]
TEXT = BOX.export(file_type="stl_ascii")


@pytest.mark.parametrize(
    "contents",
    [
        BINARY,
        BINARY + bytes(100),
        TEXT.replace(".", ",").encode("utf-8-sig"),
        TEXT.replace("\n", "\r").upper().encode() + bytes(9),
        b"solid \xe9t\xe9 outer vertex\n" + TEXT.partition("\n")[2].encode(),
    ],
    ids=range(5),
)
def test_stl_as_others_save_it(tmp_path, contents):
    (tmp_path / "a.stl").write_bytes(contents)
    mesh = ss.load_mesh(tmp_path / "a.stl")
    assert np.array_equal(mesh.vertices[mesh.faces], BOX.triangles)


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        ("a.stl", BINARY[:-1], "cut short"),
        ("a.stl", BINARY[:60], "cut short"),
        ("a.stl", BINARY + BINARY[-50:], "counts 12 triangles, and holds 13"),
        ("a.stl", bytes(84) + BINARY[84:], "counts 0 triangles, and holds 12"),
        ("a.stl", TEXT.replace("endloop", "vertex 1 1 1\nendloop", 3).encode(), "three"),
        ("a.stl", TEXT.replace("0.5", "half", 1).encode(), "three numbers"),
        ("a.stl", TEXT.encode("utf-16"), "UTF-16"),
        (
            "a.ply",
            BOX.export(file_type="ply", encoding="ascii").decode().encode("utf-16"),
            "UTF-16",
        ),
        ("a.obj", BOX.export(file_type="obj").encode("utf-16-be"), "UTF-16"),
    ],
    ids=range(9),
)
def test_faults_are_named(tmp_path, name, contents, words):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(ss.InputError, match=words):
        ss.load_mesh(tmp_path / name)
