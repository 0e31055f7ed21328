"""A model file reads no file but those near it, or below `root`."""

import json
import os
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image

import structsurfel as ss

pytestmark = pytest.mark.filterwarnings("error")

TRIANGLE = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], "<f4")
RED = [255, 0, 0, 255]


@pytest.fixture
def top(tmp_path):
    """Models go into top/project/model. Each folder on the way has side files under its name."""
    for folder in (
        tmp_path,
        *(tmp_path / f"project{end}" for end in ("", "/model", "/model/in ner", "/model2")),
    ):
        folder.mkdir(exist_ok=True)
        name = "top" if folder == tmp_path else folder.name
        (folder / f"{name}.bin").write_bytes(TRIANGLE.tobytes())
        (folder / f"{name}.mtl").write_text("newmtl a\nKd 1 0 0\n")
        Image.new("RGB", (2, 2), "red").save(folder / f"{name}.png")
    return tmp_path


def gltf(top, buffer="model.bin", image=None):
    tree = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}
        ],
        "materials": [
            {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}} if image else {}
        ],
        "textures": [{"source": 0}],
        "images": [{"uri": image}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": kind, "count": 3}
            for kind in ("VEC3", "VEC2")
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": buffer, "byteLength": 36}],
    }
    (path := top / "project/model/a.gltf").write_text(json.dumps(tree))
    return path


def obj(top, library="a.mtl", image=None):
    (top / "project/model/a.mtl").write_text(f"newmtl a\nmap_Kd {image}\n")
    lines = f"mtllib {library}\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n"
    (path := top / "project/model/a.obj").write_text(lines)
    return path


def ply(top, image):
    header = ["ply", "format ascii 1.0", f"comment TextureFile {image}", "element vertex 3"]
    header += [f"property float {name}" for name in "xyzst"]
    header += ["element face 1", "property list uchar int vertex_indices", "end_header"]
    rows = ["0 0 0 0 0", "1 0 0 0 0", "0 1 0 0 0", "3 0 1 2", ""]
    (path := top / "project/model/a.ply").write_text("\n".join(header + rows))
    return path


def texel(mesh):
    textures = [each.texture for each in mesh.materials if each.texture is not None]
    return textures[0][0, 0].tolist() if textures else None


def spellings(target, top, *, is_uri):
    """Ways to name a file from the model's folder."""
    steps = Path(os.path.relpath(target, top / "project/model")).as_posix()
    uri = target.as_uri()
    yield from (steps, steps.replace("/", "\\"), f"in ner/../{steps}", str(target), uri)
    yield from (uri.replace("file://", "FILE://localhost"), uri.replace("file://", "file:"))
    if is_uri:
        yield from (steps.replace(".", "%2e").replace("/", "%2F"), quote(steps.replace("/", "\\")))


@pytest.mark.parametrize("place", ["top.bin", "project/project.bin", "project/model2/model2.bin"])
def test_a_buffer_from_elsewhere_needs_a_root(top, place):
    for name in spellings(top / place, top, is_uri=True):
        for root in (None, top / "project/model/in ner"):
            with pytest.raises(ss.FileError, match="root=") as caught:
                ss.load_mesh(gltf(top, name), root=root)
            assert repr(name) in str(caught.value)
        assert np.array_equal(ss.load_mesh(gltf(top, name), root=top).vertices, TRIANGLE)


def test_a_material_library_from_elsewhere_needs_a_root(top):
    for name in spellings(top / "project/project.mtl", top, is_uri=False):
        with pytest.warns(UserWarning, match=r"project\.mtl.*root="):
            assert not ss.load_mesh(obj(top, name)).materials
        assert ss.load_mesh(obj(top, name), root=top).materials[0].color.tolist() == RED[:3]


@pytest.mark.parametrize("write", [gltf, obj, ply])
def test_images_come_from_below_the_parent_or_else_the_root(top, write):
    for name in spellings(top / "top.png", top, is_uri=write is gltf):
        with pytest.warns(UserWarning, match=r"top(\.|%2e)png.*root="):
            assert texel(ss.load_mesh(write(top, image=name))) is None
        assert texel(ss.load_mesh(write(top, image=name), root=top)) == RED
    for name in spellings(top / "project/model2/model2.png", top, is_uri=write is gltf):
        assert texel(ss.load_mesh(path := write(top, image=name))) == RED
        with pytest.warns(UserWarning, match="root="):
            assert texel(ss.load_mesh(path, root=path.parent)) is None


def test_a_map_is_found_from_its_library_and_bound_by_the_model(top):
    library = top / "project/model/in ner/b.mtl"
    for name in ("in ner.png", "C:\\art\\in ner.png", "model.png", "../../project.png"):
        library.write_text(f"newmtl a\nmap_Kd {name}\n")
        assert texel(ss.load_mesh(obj(top, "in ner/b.mtl"))) == RED
    library.write_text("newmtl a\nmap_Kd ../../../top.png\n")
    with pytest.warns(UserWarning, match="root="):
        assert texel(ss.load_mesh(obj(top, "in ner/b.mtl"))) is None


@pytest.mark.parametrize("start", ["../../", "/home/me/", "C:\\art\\", "file:///C:/art/", "gone/"])
def test_a_name_that_leads_elsewhere_is_sought_beside_the_model(top, start):
    (top / "model.bin").write_bytes((2 * TRIANGLE).tobytes())
    mesh = ss.load_mesh(gltf(top, f"{start}model.bin", f"{start}model.png"))
    assert (mesh.vertices.tolist(), texel(mesh)) == (TRIANGLE.tolist(), RED)


def test_a_model_is_read_from_its_own_folder_with_its_subfolders(top, monkeypatch):
    monkeypatch.chdir(gltf(top, "in%20ner/in%20ner.bin", "../project.png").parent)
    assert texel(ss.load_mesh("a.gltf")) == RED
    monkeypatch.setenv("HOME", str(top))
    with pytest.warns(UserWarning, match="no such file"):
        assert texel(ss.load_mesh(obj(top, image="~/top.png").name)) is None


@pytest.mark.parametrize(
    "start", ["//", "\\\\", "/\\", "%2F%2F", "file://", "file:////", "\\\\?\\UNC\\"]
)
def test_a_share_is_refused_by_its_text_alone(top, monkeypatch, start):
    asked = []

    def intercepting(call):
        def intercepted(path, *others, **options):
            if "nowhere.invalid" not in str(path):
                return call(path, *others, **options)
            asked.append(path)
            raise FileNotFoundError(path)

        return intercepted

    for name in ("stat", "lstat", "readlink", "open"):
        monkeypatch.setattr(os, name, intercepting(getattr(os, name)))
    for name in ("realpath", "isfile"):
        monkeypatch.setattr(os.path, name, intercepting(getattr(os.path, name)))
    with pytest.raises(ss.FileError, match=r"nowhere\.invalid.*root="):
        ss.load_mesh(gltf(top, f"{start}nowhere.invalid/share/x.bin"), root=top.anchor)
    assert len(ss.load_mesh(gltf(top, f"{start}nowhere.invalid/model.bin")).faces) == 1
    assert not asked


@pytest.mark.linux
def test_links_are_followed_before_the_folder_is_judged(top):
    folder = top / "project/model"
    for link, target in {"out.bin": "../../top.bin", "out": top, "in.bin": "model.bin"}.items():
        (folder / link).symlink_to(target)
    for name in ("out.bin", "out/top.bin", "/gone/out.bin"):
        with pytest.raises(ss.FileError, match="root="):
            ss.load_mesh(gltf(top, name))
        assert len(ss.load_mesh(gltf(top, name), root=top).faces) == 1
    with pytest.warns(UserWarning, match="root="):
        assert texel(ss.load_mesh(ply(top, "out/top.png"))) is None
    (top / "alias").symlink_to(folder)
    for name in ("in.bin", str(top / "alias/in ner/in ner.bin")):
        assert len(ss.load_mesh(top / "alias" / gltf(top, name).name).faces) == 1


def test_the_message_does_not_tell_whether_the_file_exists(top):
    messages = set()
    for name in ("top.bin", "not.bin"):
        with pytest.raises(ss.FileError) as caught:
            ss.load_mesh(gltf(top, f"../../{name}"))
        messages.add((caught.type, str(caught.value).replace(name, "")))
    assert len(messages) == 1


@pytest.mark.parametrize("name", ["", ".", "..", "a%00b", "\ud800", "x" * 5000])
def test_what_names_no_file(top, name):
    with pytest.raises(ss.FileError):
        ss.load_mesh(gltf(top, name))


def test_root_must_be_a_folder(top):
    with pytest.raises(FileNotFoundError, match="root must be a folder"):
        ss.load_mesh(gltf(top), root=top / "top.bin")
