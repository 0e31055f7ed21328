"""glTF's extensions, point primitives and morph targets."""

import sys
import warnings

import numpy as np
import pytest
from gltf_extensions import (
    CORNERS,
    FACES,
    SPLATS,
    add_points,
    add_splats,
    morphing,
    one_box,
    with_draco,
    with_meshopt,
)
from gltf_files import GltfFile, arm, matrix_of, skinned, turn
from scipy.spatial.transform import Rotation

import structsurfel as ss


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.glb"


def volume(mesh):
    return np.linalg.det(mesh.vertices[mesh.faces].astype(float)).sum() / 6


def test_the_files_that_other_programs_saved(data):
    folder = data / "as_saved" / "gltf"
    cards = ss.load_mesh(folder / "instances.glb")
    assert len(cards.faces) == 6
    assert cards.vertices[::4, 0].tolist() == [0, 2, 4]
    assert len(ss.load_mesh(folder / "noposition.gltf").faces) == 1
    assert ss.load_mesh(folder / "avatar.vrm").materials[0].texture is not None
    with pytest.raises(ss.InputError, match="ACME_x"):
        ss.load_mesh(folder / "required.gltf")

    cube = ss.load_mesh(folder / "BoxTextured_meshopt.glb")
    assert np.allclose(np.abs(cube.vertices), 0.5, atol=1e-3)
    assert volume(cube) == pytest.approx(1, 1e-3)
    sides = np.diff(cube.vertices[cube.faces], axis=1)
    assert np.allclose(cube.normals[cube.faces[:, 0]], np.cross(*sides.swapaxes(0, 1)), atol=0.02)

    heart = ss.load_mesh(folder / "heart_draco.glb")
    assert len(heart.faces) == 180
    assert volume(heart) > 0
    assert np.allclose(np.ptp(heart.vertices, axis=0), (0.0803, 0.0672, 0.0396), atol=2e-4)


def test_a_ball_of_points_and_one_of_gaussians(data):
    points = ss.load_points(data / "as_saved/points/cloud.glb")
    splats = ss.load_splats(data / "as_saved/splats/khr.glb")
    for capture in (points, splats):
        assert (len(capture), capture.up) == (1500, "+y")
        assert np.allclose(np.linalg.norm(capture.positions, axis=1), 1, atol=1e-5)
        assert np.allclose(capture.colors, 127.5 * (capture.positions + 1), atol=1.5)
    assert np.allclose(splats.scales, 0.05)
    assert np.allclose(splats.opacity, 0.9)


@pytest.mark.parametrize("name", ["KHR_lights_punctual", "KHR_materials_sheen", "VRMC_vrm"])
def test_a_required_extension_that_changes_no_shape_is_no_obstacle(path, name):
    file = one_box()
    file.tree["extensionsRequired"] = [name]
    assert len(ss.load_mesh(file.save(path)).faces) == 12


def test_instances_are_placed_under_their_node_and_follow_its_clip(path):
    file = GltfFile()
    node = file.node(mesh=file.mesh(file.primitive(CORNERS, FACES)), translation=(0, 5, 0))
    moves, scales = [(0, 0, 0), (3, 0, 0), (0, 0, 4)], [(1, 1, 1), (2, 1, 1), (-1, 1, 3)]
    turns = [turn("z", 0), turn("x", 40), turn("y", 100)]
    given = {"TRANSLATION": file.accessor(moves), "SCALE": file.accessor(scales)}
    given["ROTATION"] = file.accessor(turns, "i2", normalized=True)
    file.tree["nodes"][node]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": given}}
    file.clip("rise", (node, "translation", "LINEAR", (0, 1), [(0, 5, 0), (0, 7, 0)]))
    mesh = ss.load_mesh(file.save(path))
    copies = [matrix_of(*each) for each in zip(moves, turns, scales, strict=True)]
    expected = np.vstack([CORNERS @ it[:3, :3].T + it[:3, 3] for it in copies]) + (0, 5, 0)
    assert np.allclose(mesh.vertices, expected, atol=1e-3)
    assert volume(mesh) == pytest.approx(1 + 2 + 3, 1e-3)
    risen = skinned(mesh, mesh.skin.clips["rise"].transforms(1))
    assert np.allclose(risen, expected + (0, 2, 0), atol=1e-3)


def test_too_many_instances_are_refused_at_once(path):
    file = GltfFile()
    file.node(mesh=file.mesh(file.primitive(np.zeros((3000, 3)), FACES)))
    many = file.add("accessors", {"componentType": 5126, "type": "VEC3", "count": 10**6})
    instancing = {"attributes": {"TRANSLATION": many}}
    file.tree["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": instancing}
    with pytest.raises(ss.LimitError, match="100,000,000"):
        ss.load_mesh(file.save(path))


def test_a_hidden_node_hides_all_below_it(path):
    file = one_box()
    hidden = file.node(mesh=0, translation=(5, 0, 0))
    below = file.node(hidden, mesh=0)
    for node, is_visible in ((0, True), (hidden, False), (below, True)):
        file.tree["nodes"][node]["extensions"] = {"KHR_node_visibility": {"visible": is_visible}}
    assert np.array_equal(ss.load_mesh(file.save(path)).vertices, CORNERS)


def test_a_file_with_no_scene_shows_its_roots(path):
    file = one_box(translation=(1, 0, 0))
    del file.tree["scenes"]
    assert np.array_equal(ss.load_mesh(file.save(path)).vertices, CORNERS + (1, 0, 0))


@pytest.mark.parametrize(("kind", "normalized"), [("u2", False), ("i1", True), ("i2", True)])
def test_quantised_positions_and_normals(path, kind, normalized):
    file = GltfFile()
    primitive = file.primitive(CORNERS, FACES)
    primitive["attributes"] = {
        "POSITION": file.accessor(
            CORNERS * (1 if normalized else 60_000), kind, normalized, "strided"
        ),
        "NORMAL": file.accessor((2 * CORNERS - 1) / 3**0.5, "i1", True, "strided"),
    }
    file.node(mesh=file.mesh(primitive), scale=[2 if normalized else 2 / 60_000] * 3)
    mesh = ss.load_mesh(file.save(path))
    assert np.allclose(mesh.vertices, 2 * CORNERS)
    assert np.allclose(mesh.normals, (2 * CORNERS - 1) / 3**0.5, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "version"), [("EXT_meshopt_compression", 0), ("KHR_meshopt_compression", 1)]
)
def test_meshopt_keeps_a_skin_and_its_clip(path, name, version):
    file = with_meshopt(arm(), name, version)
    mesh = ss.load_mesh(file.save(path))
    assert np.allclose(
        skinned(mesh, mesh.skin.clips["bend"].transforms(1.5)), file.posed(0, 1.5), atol=1e-5
    )
    stream = file.tree["bufferViews"][0]["extensions"][name]
    for fault in (
        {"count": 10**12},
        {"byteLength": 9},
        {"byteStride": 7},
        {"filter": "QUATERNION"},
    ):
        file.tree["bufferViews"][0]["extensions"][name] = stream | fault
        with pytest.raises(ss.InputError):
            ss.load_mesh(file.save(path))


def test_draco_is_decoded_even_where_the_file_forgets_to_require_it(path):
    mesh = ss.load_mesh(with_draco().save(path))
    assert volume(mesh) == pytest.approx(1, 1e-3)
    assert np.allclose(mesh.colors, 255 * mesh.vertices, atol=0.5)
    assert np.allclose(mesh.uvs, mesh.vertices[:, :2] / (2, -2) + (0, 1), atol=1e-2)


def test_a_missing_decoder_is_named(path, monkeypatch):
    files = {"DracoPy": with_draco(), "meshopt": with_meshopt(arm(), "EXT_meshopt_compression", 0)}
    for module, file in files.items():
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(ImportError, match=f"pip install {module}"):
            ss.load_mesh(file.save(path))


def test_points_beside_a_mesh_are_read_by_their_own_loader(path):
    file, places = one_box(), np.random.default_rng(0).random((20, 3))
    add_points(file, places, rotation=turn("x", 90), translation=(5e5, 0, 4e6))
    add_points(file, places[:5], translation=(5e5, 1, 4e6))
    with pytest.warns(UserWarning, match="points are left out; ss.load_points"):
        assert len(ss.load_mesh(file.save(path)).vertices) == 8
    with pytest.warns(UserWarning, match="faces are left out; ss.load_mesh"):
        points = ss.load_points(path)
    expected = np.vstack([places[:, (0, 2, 1)] * (1, -1, 1), places[:5] + (0, 1, 0)])
    assert np.allclose(points.positions + points.origin - (5e5, 0, 4e6), expected, atol=1e-4)
    assert np.allclose(points.normals, [(0, -1, 0)] * 20 + [(0, 0, 1)] * 5, atol=1e-6)
    assert (points.colors == 128).all()
    assert np.allclose(points.attributes["INTENSITY"], np.r_[places[:, 0], places[:5, 0]])


def test_points_keep_to_their_indices_and_a_mesh_gives_its_vertices(path):
    assert np.array_equal(ss.load_points(one_box().save(path)).positions, CORNERS)
    file = GltfFile()
    file.node(mesh=file.mesh(file.primitive(CORNERS, [7, 1]) | {"mode": 0}))
    assert np.array_equal(ss.load_points(file.save(path)).positions, CORNERS[[7, 1]])
    with pytest.raises(ss.InputError, match=r"no faces; read it with ss\.load_points$"):
        ss.load_mesh(path)


def random_splats(degree):
    random = np.random.default_rng(degree)
    return ss.Splats(
        random.normal(size=(60, 3)),
        scales=random.uniform(0.03, 0.3, (60, 3)),
        rotations=random.normal(size=(60, 4)),
        opacity=random.uniform(0.3, 1, 60),
        harmonics=random.normal(0, 0.4, (60, (degree + 1) ** 2, 3)),
        up="+y",
    )


def covariances(splats):
    axes = Rotation.from_quat(np.roll(splats.rotations, -1, 1)).as_matrix() * splats.scales[:, None]
    return axes @ axes.swapaxes(1, 2)


def test_gaussians_of_several_nodes_and_degrees_are_joined(path):
    file, first, second = GltfFile(), random_splats(3), random_splats(1)
    pose = {"translation": (1, 2, 3), "rotation": turn("y", 70), "scale": (1, 2, 0.5)}
    add_splats(add_splats(file, first), second, **pose)
    splats, matrix = ss.load_splats(file.save(path)), matrix_of(**pose)
    for name, values in first.attributes.items():
        assert np.array_equal(splats.attributes[name][:60], values)
    linear = matrix[:3, :3]
    assert np.allclose(splats.positions[60:], second.positions @ linear.T + (1, 2, 3), atol=1e-5)
    assert np.allclose(covariances(splats)[60:], linear @ covariances(second) @ linear.T, atol=1e-5)
    assert not splats.harmonics[60:, 4:].any()
    with pytest.raises(ss.InputError, match=r"read it with ss\.load_splats$"):
        ss.load_points(path)


def test_gaussians_under_a_turned_node_look_the_same_to_a_turned_camera(path):
    splats, rotation = random_splats(3), Rotation.from_rotvec((0.5, 1, -0.7))
    turned = ss.load_splats(add_splats(GltfFile(), splats, rotation=rotation.as_quat()).save(path))
    eye, up = (0, 1, 9), (0, 1, 0)
    expected = ss.render(splats, camera=ss.Camera(eye, (0, 0, 0), up), size=64, background="black")
    camera = ss.Camera(rotation.apply(eye), (0, 0, 0), rotation.apply(up))
    actual = ss.render(turned, camera=camera, size=64, background="black")
    assert np.abs(actual.astype(int) - expected).max() <= 2


def test_linear_gaussians_become_srgb(path):
    shape = {key: random_splats(0).attributes[key] for key in ("scales", "rotations", "opacity")}
    linear = ss.Splats(np.zeros((60, 3)), colors=np.full((60, 3), 55), **shape)
    splats = ss.load_splats(add_splats(GltfFile(), linear, "lin_rec709_display").save(path))
    assert (splats.colors == 128).all()


def test_gaussians_of_an_early_draft_or_a_further_compression_are_refused(path):
    file = add_splats(GltfFile(), random_splats(0))
    primitive = file.tree["meshes"][0]["primitives"][0]
    primitive["attributes"]["_SCALE"] = primitive["attributes"].pop(f"{SPLATS}:SCALE")
    with pytest.raises(ss.InputError, match="early drafts"):
        ss.load_splats(file.save(path))
    primitive["extensions"][SPLATS]["extensions"] = {f"{SPLATS}_compression_spz_2": {}}
    with pytest.raises(ss.InputError, match="spz_2"):
        ss.load_splats(file.save(path))


@pytest.mark.parametrize("interpolation", ["LINEAR", "CUBICSPLINE"])
def test_morph_targets_and_their_clips_stay_on_the_mesh(path, interpolation):
    file, linear, lift = morphing(interpolation)
    mesh = ss.load_mesh(file.save(path))
    tall, other = mesh.morph_targets
    assert [(it.name, it.weight) for it in (tall, other)] == [("tall", 0.5), ("morph_1", 0)]
    vertices = mesh.vertices.copy()
    for target, weight in ((tall, 1), (other, 0.25)):
        vertices[target.vertices] += (weight - target.weight) * target.offsets
    assert np.allclose(vertices[8:], (CORNERS + lift + CORNERS[:, ::-1] / 4) @ linear.T, atol=1e-5)
    assert np.array_equal(vertices[:8], CORNERS)
    assert len(tall.vertices) == 4
    track = other.tracks["grow"]
    assert (track.times.tolist(), track.interpolation) == ([0, 2], interpolation)
    keys = [0.1, 0.3] if interpolation == "LINEAR" else [(0.1, 0.3, 0.5), (0.7, 0.9, 1.1)]
    assert np.allclose(track.weights, keys)


def test_a_flaw_in_the_morph_targets_loses_only_them(path):
    file, *_ = morphing()
    file.tree["accessors"][-2]["count"] = 3
    with warnings.catch_warnings(record=True, action="always") as caught:
        mesh = ss.load_mesh(file.save(path))
    assert any("morph targets are left out" in str(each.message) for each in caught)
    assert (len(mesh.faces), mesh.morph_targets) == (24, ())


def test_a_clip_may_name_its_node_by_a_pointer(path):
    file = arm()
    expected, channel = file.posed(0, 1), file.tree["animations"][0]["channels"][0]
    pointer = {"KHR_animation_pointer": {"pointer": "/nodes/1/rotation"}}
    channel["target"] = {"path": "pointer", "extensions": pointer}
    mesh = ss.load_mesh(file.save(path))
    assert np.allclose(skinned(mesh, mesh.skin.clips["bend"].transforms(1)), expected, atol=1e-5)


def test_the_colours_of_blenders_loose_points(path, cli):
    file = one_box()
    add_points(file, CORNERS)
    colors = file.accessor(np.tile((1, 0, 0.2159), (8, 1)))
    file.tree["meshes"][1]["primitives"][0]["attributes"]["COLOR_0"] = colors
    file.tree["accessors"][colors]["type"] = "VEC4"
    file.tree["asset"]["generator"] = "Khronos glTF Blender I/O v4.2.57"
    cli(f"export {file.save(path)} --points -o a.ply")
    assert (ss.load_points("a.ply").colors == (255, 0, 128)).all()


def test_utf_16_is_named(tmp_path):
    (tmp_path / "a.gltf").write_text('{"asset": {"version": "2.0"}}', "utf-16")
    with pytest.raises(ss.InputError, match="UTF-16"):
        ss.load_mesh(tmp_path / "a.gltf")
