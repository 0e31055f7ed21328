import base64
import json
import struct

import numpy as np
import plyfile
import pytest
import trimesh
from PIL import Image

import structsurfel as ss

SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
OBJ = "v 0 0 0\nv 1 0 0\nv 9 9 9\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nvt .5 .5\n"
OBJ_FACES = "f 4/3 1/1 2/2\nf 1/5 4/3 5/4\n"
RED = np.full((2, 2, 3), (255, 0, 0), np.uint8)


@pytest.fixture
def load(tmp_path):
    def write_and_load(name, contents):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return ss.load_mesh(tmp_path / name)

    return write_and_load


def vector_areas(mesh):
    a, b, c = mesh.vertices[mesh.faces].astype(float).swapaxes(0, 1)
    return np.cross(b - a, c - a) / 2


def area(mesh):
    return np.linalg.norm(vector_areas(mesh), axis=1).sum()


@pytest.mark.parametrize(
    "text",
    [
        OBJ + OBJ_FACES,
        "\ufeff" + (OBJ + OBJ_FACES).replace("\n", " \r\n"),
        (OBJ + OBJ_FACES).replace(" ", "\t").replace("\n", " # note\n  "),
        OBJ + OBJ_FACES.replace(" 4/3", " \\\n4/3"),
        b"# \xe9t\xe9\n" + (OBJ + OBJ_FACES).encode(),
        OBJ.replace("v 0 1 0\n", "") + "f -1/-3 -4/-5 -3/-4\nv 0 1 0\nf -5/-1 -2/-3 -1/-2",
    ],
)
def test_obj_keeps_vertex_order_and_seams(load, text):
    mesh = load("a.OBJ", text)
    assert mesh.vertices.tolist() == [[0, 0, 0], [1, 0, 0], [9, 9, 9], [1, 1, 0], [0, 1, 0]]
    assert mesh.faces.tolist() == [[3, 0, 1], [0, 3, 4]]
    assert mesh.uvs.tolist() == [[[1, 1], [0, 0], [1, 0]], [[0.5, 0.5], [1, 1], [0, 1]]]
    assert mesh.normals is None
    assert mesh.colors is None
    assert mesh.materials == ()


def test_obj_with_mixed_kinds_of_face(load):
    mesh = load("a.obj", OBJ + "vn 1 0 0\nf 1/1 2/2 4/3\nf 1//1 4//1 5//1\nf 1 2 4 5")
    assert mesh.uvs[0].tolist() == [[0, 0], [1, 0], [1, 1]]
    assert mesh.normals[:, 0].tolist() == [[0, 0, 1], [1, 0, 0], [0, 0, 1], [0, 0, 1]]


@pytest.mark.parametrize("sides", [4, 5, 12, 40])
def test_concave_polygons_are_covered_once(load, sides):
    random = np.random.default_rng(sides)
    for _ in range(10):
        turn = random.choice([-1, 1])
        ring = np.exp(2j * np.pi * turn * np.arange(sides) / sides) * random.uniform(0.1, 1, sides)
        ring[random.integers(sides)] *= -0.05 if sides == 4 else 1
        text = "".join(f"v {z.real} 3 {z.imag}\n" for z in ring)
        mesh = load("a.obj", text + "f " + " ".join(map(str, range(1, sides + 1))))
        shoelace = abs((ring.conj() * np.roll(ring, -1)).imag.sum()) / 2
        assert area(mesh) == pytest.approx(shoelace, rel=1e-5)


@pytest.mark.parametrize(("first_line", "grey"), [("", 128), ("# Blender 4.3 MTL File", 188)])
def test_obj_materials(load, tmp_path, first_line, grey):
    Image.fromarray(RED).save(tmp_path / "my red.png")
    (tmp_path / "my a.mtl").write_text(
        f"{first_line}\nnewmtl plain grey\nKd 0.5 0.5 0.5\nnewmtl red\nKd 0 0 0\n"
        "map_Kd -s 2 3 1 -o 0.5 0 0 -clamp on C:\\art\\my red.png\n"
    )
    mesh = load(
        "a.obj",
        f"mtllib my a.mtl\n{OBJ}usemtl red\nf 1/1 2/2 4/3\nusemtl plain grey\nf 1/1 4/3 5/4\n",
    )
    red, plain = (mesh.materials[index] for index in mesh.face_materials)
    assert np.array_equal(red.texture[..., :3], RED)
    assert red.color.tolist() == [255] * 3
    assert red.wrap == ("clamp", "clamp")
    assert red.uv_transform.tolist() == [[2, 0, 0.5], [0, 3, 0]]
    assert plain.color.tolist() == [grey] * 3


def test_missing_side_files_warn(load, tmp_path):
    text = f"mtllib a.mtl\nusemtl m\n{OBJ}{OBJ_FACES}"
    with pytest.warns(UserWarning, match=r"a\.mtl: there is no such file"):
        assert load("a.obj", text).uvs is not None
    (tmp_path / "a.mtl").write_text("newmtl m\nKd 0 1 0\nmap_Kd gone.png")
    with pytest.warns(UserWarning, match=r"gone\.png"):
        assert load("a.obj", text).materials[0].color.tolist() == [0, 255, 0]


def test_obj_vertex_colours_and_survey_coordinates(load):
    points = np.array(SQUARE[:3]) * 0.123 + (512345.678, 5412345.678, 100)
    rows = np.hstack([points, np.eye(3)])
    mesh = load("a.obj", "".join(f"v {' '.join(map(str, row))}\n" for row in rows) + "f 1 2 3")
    assert np.abs(mesh.vertices + mesh.origin - points).max() < 1e-7
    assert np.array_equal(mesh.colors, np.eye(3) * 255)


def write_ply(path, polygons, vertex=None, face=None, **options):
    def element(name, columns):
        types = [(key, getattr(values, "dtype", object)) for key, values in columns.items()]
        rows = np.array(list(zip(*columns.values(), strict=True)), types)
        return plyfile.PlyElement.describe(rows, name, val_types={"texcoord": "f4"})

    axes = dict(zip("xyz", np.array([*SQUARE, (2, 0, 0)], "f8").T, strict=True))
    lists = {"vertex_indices": [np.array(polygon) for polygon in polygons]}
    elements = [element("vertex", axes | (vertex or {})), element("face", lists | (face or {}))]
    plyfile.PlyData(elements, **options).write(path)
    return path


def rgb(*rows):
    return dict(zip(("red", "green", "blue"), np.array(rows, "u1").T, strict=True))


ENCODINGS = [{"text": True}, {"byte_order": "<"}, {"byte_order": ">"}]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_ply_vertex_attributes(tmp_path, encoding):
    colors = np.arange(15).reshape(5, 3)
    numbers = np.arange(5, dtype="f4")
    vertex = rgb(*colors) | {"s": numbers, "t": -numbers}
    vertex |= {"nx": numbers * 0, "ny": numbers * 0, "nz": numbers * 0 + 1}
    mesh = ss.load_mesh(write_ply(tmp_path / "a.ply", [(3, 0, 1, 2)], vertex, **encoding))
    assert mesh.vertices.tolist() == [*map(list, SQUARE), [2, 0, 0]]
    assert area(mesh) == 1
    assert np.array_equal(mesh.colors, colors)
    assert np.array_equal(mesh.uvs, np.column_stack([numbers, -numbers]))
    assert mesh.normals.tolist() == [[0, 0, 1]] * 5


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_ply_mixed_polygons_with_face_colours_and_corner_uvs(tmp_path, encoding):
    polygons = [(0, 1, 2, 3), (1, 4, 2)]
    points = np.array([*SQUARE, (2, 0, 0)], "f4")
    face = rgb((9, 0, 0), (0, 9, 0)) | {"texcoord": [points[list(p), :2].ravel() for p in polygons]}
    mesh = ss.load_mesh(write_ply(tmp_path / "a.ply", polygons, face=face, **encoding))
    assert area(mesh) == 1.5
    assert np.array_equal(mesh.uvs, mesh.vertices[mesh.faces][..., :2])
    assert np.array_equal(mesh.colors[:, 0, 1] == 9, (mesh.faces == 4).any(axis=1))


def test_ply_texture(tmp_path):
    Image.fromarray(RED).save(tmp_path / "red.png")
    face = {"texcoord": [np.zeros(6, "f4")]}
    path = write_ply(tmp_path / "a.ply", [(0, 1, 2)], face=face, comments=["TextureFile red.png"])
    assert np.array_equal(ss.load_mesh(path).materials[0].texture[..., :3], RED)


@pytest.mark.parametrize("kind", ["stl", "stl_ascii"])
def test_stl(load, kind):
    box = trimesh.creation.box((1, 2, 3))
    box.metadata["name"] = "solid vertex normal"
    mesh = load("a.stl", box.export(file_type=kind))
    assert np.array_equal(mesh.vertices[mesh.faces], box.triangles)


def test_stl_of_several_solids_whose_normals_are_no_numbers(load, caplog):
    corners = "VERTEX 0 0 0\nVERTEX 1 0 0\nVERTEX 0 1 0\n"
    solid = f"SOLID a\nFACET NORMAL -1.#IND 0 0\nOUTER LOOP\n{corners}ENDLOOP\nENDFACET\n"
    assert len(load("a.stl", f"{solid}ENDSOLID a\n".encode() * 3).faces) == 3
    assert not caplog.records
    with pytest.raises(ss.InputError, match="cut short"):
        load("a.stl", f"{solid}ENDSOLID a\n{solid}".encode())


def gltf(**changes):
    """A slanted triangle with normals, 16-bit colours and two sets of UVs."""
    arrays = [
        (np.eye(3, dtype="<f4"), 5126, "VEC3"),
        (np.full((3, 3), 3**-0.5, "<f4"), 5126, "VEC3"),
        (np.full((3, 4), 32768, "<u2"), 5123, "VEC4"),
        (np.zeros((3, 2), "<f4"), 5126, "VEC2"),
        (np.array([(0, 0), (65535, 0), (0, 65535)], "<u2"), 5123, "VEC2"),
    ]
    names = ("POSITION", "NORMAL", "COLOR_0", "TEXCOORD_0", "TEXCOORD_1")
    attributes = {name: index for index, name in enumerate(names)}
    tree = {
        "asset": {"version": "2.0"},
        "buffers": [
            {"uri": "data:;base64," + base64.b64encode(array).decode()} for array, *_ in arrays
        ],
        "bufferViews": [{"buffer": i, "byteLength": a[0].nbytes} for i, a in enumerate(arrays)],
        "accessors": [
            {"bufferView": i, "count": 3, "componentType": kind, "type": shape}
            | {"normalized": kind != 5126}
            for i, (_, kind, shape) in enumerate(arrays)
        ],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [0.5, 0, 1, 1]}}],
        "meshes": [{"primitives": [{"attributes": attributes, "material": 0}]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
    }
    return json.dumps(tree | changes)


def test_gltf_colours_are_linear(load):
    mesh = load("a.gltf", gltf())
    assert mesh.colors.tolist() == [[188] * 3] * 3
    assert mesh.materials[0].color.tolist() == [188, 0, 255]


def test_gltf_instances_under_mirrored_and_scaled_parents(load):
    nodes = [
        {"name": "twin", "scale": [2, 1, 3], "children": [1, 2], "camera": 0},
        {"name": "twin", "mesh": 0, "translation": [10, 0, 0]},
        {"name": "twin", "mesh": 0, "scale": [-1, 1, 1]},
    ]
    mesh = load("a.gltf", gltf(nodes=nodes))
    expected = np.vstack([np.eye(3) + np.array([10, 0, 0]), np.diag([-1, 1, 1])]) * (2, 1, 3)
    assert sorted(mesh.vertices.tolist()) == sorted(expected.tolist())
    facing = vector_areas(mesh) / np.linalg.norm(vector_areas(mesh), axis=1, keepdims=True)
    assert np.allclose(mesh.normals[mesh.faces], facing[:, None], atol=1e-6)


def test_gltf_texture_with_its_own_uv_set_and_wrap(load, tmp_path):
    Image.fromarray(RED).save(tmp_path / "a b.png")
    text = gltf(
        materials=[{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "texCoord": 1}}}],
        textures=[{"source": 0, "sampler": 0}],
        samplers=[{"wrapS": 33648, "wrapT": 33071}],
        images=[{"uri": "a%20b.png"}],
    )
    mesh = load("a.gltf", text)
    assert mesh.uvs.tolist() == [[0, 1], [1, 1], [0, 0]]
    assert mesh.materials[0].wrap == ("mirror", "clamp")
    assert np.array_equal(mesh.materials[0].texture[..., :3], RED)


def test_gltf_arrows_point_at_the_correct_markers(data):
    mesh = ss.load_mesh(data / "gltf/TextureTransformTest/TextureTransformTest.gltf")
    folder = data / "gltf/TextureTransformTest"

    def quads(name):
        """The corners, UVs and material of each quad that shows an image."""
        image = np.array(Image.open(folder / name).convert("RGBA"))
        for quad in range(len(mesh.faces) // 2):
            material = mesh.materials[mesh.face_materials[2 * quad]]
            if np.array_equal(material.texture, image):
                corners = np.unique(mesh.faces[2 * quad : 2 * quad + 2])
                yield mesh.vertices[corners, :2], mesh.uvs[corners], material

    markers = np.array([corners.mean(axis=0) for corners, _, _ in quads("Correct.png")])
    arrows = list(quads("Arrow.png"))
    assert len(arrows) == len(markers) == 3
    for corners, uvs, material in arrows:
        marker = markers[np.linalg.norm(markers - corners.mean(axis=0), axis=1).argmin()]
        to_uv = np.linalg.lstsq(np.column_stack([corners, np.ones(4)]), uvs, rcond=None)[0]
        u, v = material.uv_transform @ (*((*marker, 1) @ to_uv), 1)
        past_tip = np.array([u - 88 / 128, 1 - v - 88 / 128])
        assert (past_tip > 0).all()
        assert np.linalg.norm(past_tip) < 0.15


@pytest.mark.parametrize(
    ("name", "materials"),
    [
        ("spot/spot_control_mesh.obj", 0),
        ("bob/bob_tri.obj", 1),
        ("gltf/CesiumMilkTruck.glb", 4),
        ("head/LeePerrySmith.glb", 1),
        ("rigged/Fox.glb", 1),
        ("points/open3d_frag_115.ply", 0),
    ],
)
def test_real_files_match_a_plain_trimesh_load(data, name, materials):
    mesh, reference = ss.load_mesh(data / name), trimesh.load_mesh(data / name, process=False)
    assert len(mesh.faces) == len(reference.faces)
    assert area(mesh) == pytest.approx(reference.area, rel=0.01)
    assert np.allclose([mesh.vertices.min(0), mesh.vertices.max(0)], reference.bounds, atol=1e-4)
    assert len(mesh.materials) == materials
    assert (mesh.uvs is None) == name.endswith(".ply")


PLY = (
    "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
    "property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
    "0 0 0\n1 0 0\n0 1 0\n"
)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.xyz3", "x", "known kind"),
        ("a.obj", "", "empty"),
        ("a.obj", OBJ, "no faces"),
        ("a.obj", OBJ + "f 1 2 6", "out of range"),
        ("a.obj", OBJ + "f 0 1 2", "out of range"),
        ("a.obj", OBJ + "f 1 2 -6", "out of range"),
        ("a.obj", OBJ + "f 1/1 2/2 4/9", "UV or a normal"),
        ("a.obj", OBJ + "f 1/1 2/2 4", "only some"),
        ("a.obj", OBJ + "f 1 2", "too few"),
        ("a.obj", OBJ + "v nan 0 0\nf 1 2 3", "NaN"),
        ("a.obj", OBJ + "v 0,5 0 0\nf 1 2 3", "not a valid OBJ"),
        ("a.obj", (OBJ + OBJ_FACES).encode("utf-16"), "UTF-8"),
        ("a.ply", "hello", "not a PLY"),
        ("a.ply", PLY, "cut short"),
        ("a.ply", PLY + "3 0 1 3", "out of the range"),
        ("a.ply", PLY.replace("face 1", "face 0"), "no faces"),
        ("a.ply", PLY.replace("ascii", "binary_little_endian"), "cut short"),
        ("a.stl", bytes(80) + struct.pack("<I", 10**9) + bytes(50), "cut short"),
        ("a.gltf", "{", "not a valid GLTF"),
        ("a.gltf", gltf(extensionsRequired=["ACME_compression"]), "ACME_compression"),
        ("a.gltf", gltf(buffers=[{"uri": "gone.bin"}]), r"gone\.bin"),
        ("a.gltf", gltf(meshes=[{"primitives": []}]), "no faces"),
        ("a.glb", b"glTF" + struct.pack("<3I", 2, 999, 900), "cut short"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_bad_files_are_named_with_the_cause(load, name, contents, message):
    with pytest.raises(ss.Error, match=f"{name}: .*{message}"):
        load(name, contents)


def test_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.obj"):
        ss.load_mesh(tmp_path / "gone.obj")
