"""What the materials of glTF and MTL files show."""

import io
import re

import numpy as np
import pytest
from gltf_files import GltfFile
from PIL import Image

import structsurfel as ss
from structsurfel._cli import main

RED, BLUE, GREEN = (220, 30, 30), (30, 60, 220), (40, 170, 60)
SQUARE = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
# Opaque and red on the left, clear and blue on the right.
HALVES = np.tile(np.repeat([(*RED, 255), (*BLUE, 0)], 32, axis=0), (8, 1, 1)).astype(np.uint8)


def sampled(path):
    return ss.stages.sample(ss.load_mesh(path), count=3000)


def colors_of(surfels):
    return set(map(tuple, np.unique(surfels.colors, axis=0).tolist()))


def width_of(surfels):
    """Of what is left of the card at z = 0."""
    return float(surfels.positions[surfels.positions[:, 2] < 0.5, 0].max(initial=0))


@pytest.mark.parametrize("name", ["gltf/leaf_mask.glb", "obj/cutout/card.obj"])
def test_a_leaf_has_surfels_on_its_disc_only(data, name):
    assert colors_of(sampled(data / "as_saved" / name)) == {GREEN}


@pytest.mark.parametrize("name", ["clear_shell.glb", "outline_hull.glb"])
def test_a_shell_does_not_hide_the_ball(data, name):
    assert colors_of(sampled(data / "as_saved/gltf" / name)) == {(231, 39, 39)}


@pytest.mark.parametrize(
    "name", ["gltf/emissive_only.glb", "obj/letter_case/card.obj", "ply/card.ply"]
)
def test_a_card_has_its_four_colours(data, name):
    with Image.open(data / "as_saved/obj/letter_case/t.png") as image:
        four = {color for _, color in image.convert("RGB").getcolors()}
    assert len(four) == 4
    assert colors_of(sampled(data / "as_saved" / name)) >= four


def test_udim_tiles_are_found(data):
    assert colors_of(sampled(data / "as_saved/obj/udim/card.obj")) == {RED, BLUE}


def test_the_command_line_takes_udim_maps(data, tmp_path):
    folder, output = data / "as_saved/obj/udim", tmp_path / "card.ssf"
    flags = ["--hardness", str(folder / "t.<UDIM>.png"), "--count", "2000", "-o", str(output)]
    assert not main(["bake", str(folder / "card.obj"), *flags])
    assert ss.load_model(output).blocks.names == ("#1e3cdc", "#dc1e1e")


def test_quantised_uvs_fit_the_hardness_map(data):
    paths = "as_saved/gltf/spot_gltfpack.glb", "spot/spot_triangulated.obj"
    packed, plain = (
        ss.stages.merge(ss.load_mesh(data / path), data / "spot/hardness.png", count=30_000)[1]
        for path in paths
    )
    assert len(packed) == 8
    assert np.allclose(packed.centers, plain.centers, atol=0.01)


def gltf_card(path, material, *, uv_scale=1, kind="f4", used=()):
    """A card with `material`, whose texture 0 is HALVES, and a plain one at z = 1."""
    file, png = GltfFile(), io.BytesIO()
    Image.fromarray(HALVES).save(png, "PNG")
    card, other = (file.primitive(SQUARE + (0, 0, z), [(0, 1, 2), (0, 2, 3)]) for z in (0, 1))
    card["attributes"]["TEXCOORD_0"] = file.accessor(SQUARE[:, :2] * uv_scale, kind, kind != "f4")
    file.node(mesh=file.mesh(card | {"material": 0}, other))
    file.tree |= {"materials": [material], "textures": [{"source": 0}], "extensionsUsed": used}
    file.tree["images"] = [{"bufferView": file.view(png.getvalue()), "mimeType": "image/png"}]
    return file.save(path / "card.glb")


def base(alpha=1, **reference):
    texture = {"index": 0, **reference}
    return {
        "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, alpha], "baseColorTexture": texture}
    }


def glass(factor, **more):
    return {"extensions": {"KHR_materials_transmission": {"transmissionFactor": factor, **more}}}


@pytest.mark.parametrize(
    ("material", "width"),
    [
        (base(0), 1),
        (base() | {"alphaMode": "MASK"}, 0.5),
        (base() | {"alphaMode": "MASK", "alphaCutoff": 0}, 1),
        (base() | {"alphaMode": "MASK", "alphaCutoff": 1.1}, 0),
        (base(0.3) | {"alphaMode": "MASK", "alphaCutoff": 0.15}, 0.5),
        (base(0.9) | {"alphaMode": "BLEND", "alphaCutoff": 0}, 0.5),
        (base(0.3) | {"alphaMode": "BLEND"}, 0),
        (glass(1), 0),
        (glass(0.2), 1),
        (glass(1) | {"pbrMetallicRoughness": {"metallicFactor": 1}}, 1),
    ],
)
def test_gltf_alpha_and_transmission(tmp_path, material, width):
    assert width_of(sampled(gltf_card(tmp_path, material))) == pytest.approx(width, abs=0.01)


@pytest.mark.parametrize(("mode", "clear"), [("BLEND", 1), ("OPAQUE", None)])
def test_vertex_alpha_clears_faces(tmp_path, mode, clear):
    file = GltfFile()
    card = file.primitive(SQUARE, [(0, 1, 2), (0, 2, 3)]) | {"material": 0}
    colors = [(1, 1, 1, alpha) for alpha in (1, 1, 0, 0)]
    card["attributes"]["COLOR_0"] = file.accessor(colors, "u1", normalized=True)
    file.node(mesh=file.mesh(card))
    file.tree["materials"] = [{"alphaMode": mode}]
    model = ss.bake(ss.load_mesh(file.save(tmp_path / "a.glb")), [0] * 4, count=500)
    x, y, _ = model.surfels.positions.T
    assert model.report.counts.get("clear triangles") == clear
    assert (y < x + 1e-4).all() == bool(clear)


def test_a_transmission_texture_cuts_a_window(tmp_path):
    x, _, z = sampled(gltf_card(tmp_path, glass(1, transmissionTexture={"index": 0}))).positions.T
    assert x[z < 0.5].min() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("extensions", "red"),
    [
        ({}, 137),
        ({"KHR_materials_emissive_strength": {"emissiveStrength": 3}}, 225),
        ({"KHR_materials_unlit": {}}, 0),
    ],
)
def test_gltf_emission(tmp_path, extensions, red):
    material = {"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 1, 1]}, "extensions": extensions}
    surfels = sampled(gltf_card(tmp_path, material | {"emissiveFactor": [0.25, 0, 0]}))
    assert colors_of(surfels) == {(red, 0, 255), (255, 255, 255)}


@pytest.mark.parametrize(
    ("kind", "stored", "scale", "reach"),
    [("u2", 1 / 16, 16, 1), ("f4", 1 / 16, 16, 1 / 16), ("u2", 1, 4, 1)],
)
def test_only_a_dequantising_transform_moves_the_uvs(tmp_path, kind, stored, scale, reach):
    material = base(extensions={"KHR_texture_transform": {"scale": [scale, scale]}})
    used = ["KHR_mesh_quantization", "KHR_texture_transform"]
    path = gltf_card(tmp_path, material, uv_scale=stored, kind=kind, used=used)
    assert ss.load_mesh(path).uvs[:, 0].max() == pytest.approx(reach, rel=1e-3)
    surfels = sampled(path)
    u = surfels.positions[:, 0] * stored * scale % 1
    for middle, color in ((0.25, RED), (0.75, BLUE)):
        is_near = (surfels.positions[:, 2] < 0.5) & (np.abs(u - middle) < 0.1)
        assert (surfels.colors[is_near] == color).all()


def obj_card(path, statements, other="Kd 0 1 0", encoding="utf-8"):
    """As `gltf_card`. The mask is white on the left."""
    (path / "Maps").mkdir()
    Image.fromarray(HALVES).save(path / "Maps/halves #1.png")
    Image.fromarray(HALVES[..., :3]).save(path / "opaque.png")
    Image.fromarray(HALVES[..., 3]).save(path / "mask.png")
    (path / "m.mtl").write_text(f"newmtl Material #1\n{statements}\nnewmtl b\n{other}", encoding)
    lines = ["mtllib M.MTL", *(f"v {x} {y} {z}" for z in (0, 1) for x, y, _ in SQUARE)]
    lines += [f"vt {x} {y}" for x, y, _ in SQUARE]
    lines += ["usemtl Material #1", "f 1/1 2/2 3/3 4/4", "usemtl b", "f 5/1 6/2 7/3 8/4"]
    (path / "card.obj").write_text("\n".join(lines))
    return path / "card.obj"


@pytest.mark.parametrize(
    ("statements", "width"),
    [
        ("d 0.1", 0),
        ("d -halo 0.1 # glass", 0),
        ("Tr 0.9", 0),
        ("Tr 1", 0),
        ("d 1\nTr 1", 1),
        ("Tr 0\nillum 4\nTf 1 1 1", 1),
        ("map_Kd maps\\HALVES #1.png", 1),
        ("map_d Maps/halves #1.png # the alpha", 0.5),
        ("d 0\nmap_d mask.png", 0.5),
        ("map_d -clamp on -s 2 1 1 -bm 1 mask.png", 0.25),
        ("map_d -imfchan r opaque.png", 0.5),
        ("map_Kd opaque.png\nmap_d opaque.png", 1),
    ],
)
def test_mtl_transparency(tmp_path, statements, width):
    assert width_of(sampled(obj_card(tmp_path, statements))) == pytest.approx(width, abs=0.01)


def test_vertex_colours_replace_kd_and_keep_transparency(tmp_path):
    path = obj_card(tmp_path, "d 0.1", "Kd 0.5 0.5 0.5")
    path.write_text(re.sub(r"(?m)^v .*", r"\g<0> 1 0 0", path.read_text()))
    surfels = sampled(path)
    assert width_of(surfels) == 0
    assert colors_of(surfels) == {(255, 0, 0)}


def test_tr_1_on_every_material_is_a_default(tmp_path):
    mesh = ss.load_mesh(obj_card(tmp_path, "Tr 1.000000", "Tr 1.000000"))
    assert [material.opacity for material in mesh.materials] == [1, 1]


@pytest.mark.parametrize(
    ("statements", "color"),
    [
        ("Kd 1 0 0 # r\xe9d", (255, 0, 0)),
        ("\tKD\t0.2\r", (51, 51, 51)),
        ("Kd 1 \\\n0 0", (255, 0, 0)),
        ("Kd 0 0 1\nKe 1 0 0", (255, 0, 255)),
        ("Kd 0 0 0\nKe 0 0 0\nmap_Ke opaque.png", RED),
    ],
)
def test_mtl_colours(tmp_path, statements, color):
    assert color in colors_of(sampled(obj_card(tmp_path, statements, encoding="latin-1")))


@pytest.mark.parametrize(
    ("statements", "encoding", "message"),
    [
        ("Kd 1 0 0", "utf-16", "UTF-16"),
        ("Kd spectral sun.rfl", "utf-8", "not red, green and blue"),
        ("map_Kd none.<UDIM>.png", "utf-8", "no such file"),
    ],
)
def test_what_an_mtl_file_loses_is_named(tmp_path, statements, encoding, message):
    with pytest.warns(UserWarning, match=message):
        ss.load_mesh(obj_card(tmp_path, statements, encoding=encoding))


def three_tile_card(folder, statement):
    for tile in (1001, 1003):
        Image.fromarray(HALVES).save(folder / f"t_{tile}.png")
    (folder / "a.mtl").write_text(f"newmtl a\n{statement}\n")
    corners = "".join(f"v {x} {y} 0\nvt {3 * x} {y}\n" for x, y, _ in SQUARE)
    (folder / "a.obj").write_text(f"mtllib a.mtl\n{corners}usemtl a\nf 1/1 2/2 3/3 4/4\n")
    return folder / "a.obj"


def test_a_first_tile_that_is_named_alone_is_pointed_out(tmp_path):
    with pytest.warns(UserWarning, match="t_<UDIM>.png"):
        mesh = ss.load_mesh(three_tile_card(tmp_path, "map_Kd t_1001.png"))
    assert "t_<UDIM>.png" in str(ss.bake(mesh, tmp_path / "t_1001.png", count=500).report.warnings)


def test_a_tile_that_is_missing_under_a_wide_face_is_reported(tmp_path):
    mesh = ss.load_mesh(three_tile_card(tmp_path, "map_Kd t_<UDIM>.png"))
    assert "no UDIM tile" in str(ss.bake(mesh, [0] * 4, count=500).report.warnings)


@pytest.mark.parametrize("keyword", ["map_Tr", "map_opacity"])
def test_other_names_of_a_mask(tmp_path, keyword):
    u = 3 * sampled(three_tile_card(tmp_path, f"{keyword} t_1003.png")).positions[:, 0]
    assert np.abs(u % 1 - 0.75).min() > 0.2
