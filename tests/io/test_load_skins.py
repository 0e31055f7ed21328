"""Generated glTF files, against skinning by the specification's formulas."""

import contextlib
import copy
import random
import warnings

import numpy as np
import pytest
from gltf_files import GltfFile, arm, box, matrix_of, skinned, turn
from scipy.spatial.transform import Rotation
from shapes import moved

import structsurfel as ss

INTERPOLATIONS = ("STEP", "LINEAR", "CUBICSPLINE")
LAYOUTS = ("dense", "strided", "sparse", "sparse alone")


@pytest.fixture
def load(tmp_path):
    return lambda file: ss.load_mesh(file.save(tmp_path / "a.glb"))


def assert_moves_as_the_file(mesh, file, times=(0, 0.3, 0.77, 1.4, 1.9), tolerance=2e-5):
    assert len(mesh.skin.clips) == len(file.tree["animations"])
    for number, clip in enumerate(mesh.skin.clips.values()):
        for seconds in np.minimum(times, clip.duration):
            wanted = file.posed(number, seconds)
            error = np.abs(skinned(mesh, clip.transforms(seconds)) - wanted).max()
            assert error < tolerance * np.ptp(wanted, axis=0).max()


def random_values(path, count, rng):
    if path == "rotation":
        return Rotation.from_quat(rng.normal(size=(count, 4))).as_quat()
    return rng.uniform(0.7, 1.4, (count, 3)) if path == "scale" else rng.normal(size=(count, 3))


def random_file(rng):
    """Any node may be a joint of one skin or two, hold a mesh, be a matrix, or be animated."""
    file, paths = GltfFile(), ("translation", "rotation", "scale")

    def pose():
        return [random_values(path, 1, rng)[0] for path in paths]

    for index in range(12):
        parent = None if index == 0 or rng.random() < 0.1 else int(rng.integers(index))
        if index % 4 == 3:
            mirror = np.diag([rng.choice([-1, 1]), 1, 1, 1])
            file.node(parent, matrix=(matrix_of(*pose()) @ mirror).T.ravel())
        else:
            file.node(parent, **dict(zip(paths, pose(), strict=True)))
    for _ in range(2):
        joints = rng.permutation(12)[:7].tolist()
        binds = [matrix_of(*pose()) for _ in joints] if rng.random() < 0.7 else None
        parts = [file.primitive(*box())]
        for slots in (4, 8):
            weights = rng.random((8, slots)) * 0.2 + 0.01
            storage = rng.choice(["f4", "u1", "u2"]), rng.choice(LAYOUTS)
            parts.append(
                file.primitive(*box(), rng.integers(7, size=(8, slots)), weights, *storage)
            )
        holder = {"mesh": file.mesh(*parts), "skin": file.skin(joints, binds), "scale": (2, 2, 2)}
        file.node(int(rng.integers(12)), **holder)
    rigid = file.mesh(file.primitive(*box()))
    for parent in (None, *range(12)):
        file.node(parent, mesh=rigid, translation=rng.normal(size=3))
    for kind in ("f4", "i2", "i1"):
        channels = []
        for node, path in ((node, path) for node in range(12) for path in paths):
            if node % 4 != 3 and rng.random() < 0.4:
                interpolation, keys = rng.choice(INTERPOLATIONS), rng.integers(2, 6)
                values = random_values(path, keys, rng)
                if interpolation == "CUBICSPLINE":
                    slopes = rng.uniform(-0.3, 0.3, (2, *values.shape))
                    values = np.stack([slopes[0], values, slopes[1]], axis=1).reshape(3 * keys, -1)
                times = np.sort(rng.uniform(0, 2, keys))
                channels.append((node, path, str(interpolation), times, values))
        file.clip(kind, *channels, kind=kind, normalized=kind != "f4", layout=rng.choice(LAYOUTS))
    return file


@pytest.mark.parametrize("seed", range(12))
def test_random_scenes_move_as_the_specification_says(load, seed):
    file = random_file(np.random.default_rng(seed))
    assert_moves_as_the_file(load(file), file)


def test_bones_and_weights_are_the_files(load):
    file = arm()
    mesh = load(file)
    skeleton = mesh.skin.skeleton
    assert (skeleton.names, skeleton.parents.tolist()) == (("upper", "lower"), [-1, 0])
    assert skeleton.joints.tolist() == [[0, 0, 0], [2, 0, 0]]
    assert np.allclose(mesh.vertices, file.posed())
    assert mesh.skin.weights[8].tolist() == [0.5, 0.5, 0, 0]
    bent = skeleton.pose({"lower": (0, 0, 45)})
    assert np.allclose(mesh.skin.clips["bend"].transforms(1), bent, atol=1e-5)


def test_a_scaled_parent_sizes_the_skin_and_its_holder_does_not(load):
    file = arm()
    file.tree["nodes"][2] |= {"scale": [5, 5, 5], "translation": [9, 0, 0]}
    file.tree["scenes"][0]["nodes"] = []
    file.node(scale=(0.01,) * 3, rotation=turn("x", 90), children=[0, 2])
    mesh = load(file)
    assert np.allclose(mesh.vertices, file.posed(), atol=1e-7)
    assert np.allclose(mesh.skin.clips["bend"].transforms(0), np.eye(4), atol=1e-6)
    assert_moves_as_the_file(mesh, file)


def test_nodes_in_mid_stride_leave_the_bind_pose_as_the_rest(load):
    file = arm()
    bound = file.posed()
    file.tree["nodes"][0]["rotation"] = turn("z", -10)
    file.tree["nodes"][1]["rotation"] = turn("z", 70)
    mesh = load(file)
    assert np.allclose(mesh.vertices, bound)
    assert_moves_as_the_file(mesh, file)


@pytest.mark.parametrize(("lower_bind", "twins"), [(-2, ()), (-1, ("lower.001",))])
def test_skins_share_the_joints_that_they_bind_alike(load, lower_bind, twins):
    file = arm()
    doubled = [matrix_of(scale=2), matrix_of((lower_bind, 0, 0), scale=2)]
    file.node(mesh=0, skin=file.skin([0, 1], doubled))
    mesh = load(file)
    assert mesh.skin.skeleton.names == ("upper", "lower", *twins)
    assert_moves_as_the_file(mesh, file)


def test_a_skin_in_survey_coordinates_keeps_its_detail(load):
    file = arm()
    file.tree["nodes"][0]["translation"] = [4e6, 5e5, 0]
    mesh = load(file)
    assert mesh.origin[0] > 1e6
    assert_moves_as_the_file(mesh, file)


def test_animated_nodes_need_no_skin(data):
    truck = ss.load_mesh(data / "gltf/CesiumMilkTruck.glb").skin
    assert truck.skeleton.names == ("node_4", "node_2", "scene")
    assert list(truck.clips) == ["clip_0"]
    wheel, body = truck.clips["clip_0"].transforms(0.3)[1:]
    hub = truck.skeleton.joints[1]
    assert np.allclose(moved(wheel, hub), hub, atol=1e-6)
    assert np.abs(wheel - np.eye(4)).max() > 0.5
    assert np.allclose(body, np.eye(4))


def test_a_file_in_which_no_mesh_moves_has_no_skin(load):
    file = GltfFile()
    file.node(mesh=file.mesh(file.primitive(*box())))
    file.clip("pan", (file.node(name="camera"), "translation", "LINEAR", (0, 1), np.eye(3)[:2]))
    assert load(file).skin is None


def test_an_animated_matrix_keeps_what_the_clip_leaves_alone(load):
    file, pose = arm(), {"translation": [2, 1, 0], "scale": [-1, 2, 3]}
    file.tree["nodes"][1] = {"matrix": matrix_of(**pose, rotation=turn("y", 30)).T.ravel().tolist()}
    mesh = load(file)
    file.tree["nodes"][1] = pose
    assert_moves_as_the_file(mesh, file)


def test_a_part_that_starts_at_no_size_rests_at_its_full_size(load):
    file = GltfFile()
    node = file.node(mesh=file.mesh(file.primitive(*box())), scale=(0, 0, 0))
    file.clip("grow", (node, "scale", "LINEAR", (0, 2), [(0, 0, 0), (3, 3, 3)]))
    mesh = load(file)
    assert np.ptp(mesh.vertices, axis=0).tolist() == [3, 3, 3]
    assert_moves_as_the_file(mesh, file, times=(0.5, 2))


def test_names_are_made_distinct(load):
    file = arm(name=None)
    bend = file.tree["animations"][0]
    file.tree["animations"] += [bend | {"name": name} for name in ("a", "a", "a.001", 7, "\ud800")]
    file.tree["nodes"][1]["name"] = "upper"
    skin = load(file).skin
    assert skin.skeleton.names == ("upper", "upper.001")
    assert list(skin.clips) == ["clip_0", "a", "a.002", "a.001", "clip_4", "?"]


def test_untidy_weights_are_read_as_blender_reads_them(load):
    file = arm()
    joints, weights = np.tile((1, 0, 65535, 9), (8, 1)), np.zeros((8, 4))
    weights[1:] = 0.6, 0.2, 0, -1e-8
    file.tree["meshes"][0]["primitives"] = [file.primitive(*box(), joints, weights)]
    skin = load(file).skin
    assert np.allclose(skin.weights[:2], [(1, 0, 0, 0), (0.75, 0.25, 0, 0)])
    assert skin.joint_indices[:, 0].tolist() == [1] * 8


def test_morph_targets_keep_their_first_weights(load):
    file = arm()
    rest, mesh = file.posed(), file.tree["meshes"][0]
    lift = file.accessor(np.tile((0, 1, 0), (16, 1)), layout="sparse alone")
    mesh["weights"], mesh["primitives"][0]["targets"] = [0.25], [{"POSITION": lift}]
    bend = 1, "rotation", "STEP", (0,), [turn("z", 9)]
    file.clip("both", bend, (2, "weights", "LINEAR", (0, 5), (0, 1)))
    file.clip("smile", (2, "weights", "LINEAR", (0, 1), (0, 1)))
    loaded = load(file)
    assert np.allclose(loaded.vertices, rest + (0, 0.25, 0))
    assert {name: clip.duration for name, clip in loaded.skin.clips.items()} == {
        "bend": 2,
        "both": 5,
    }


@pytest.mark.parametrize(("mode", "corners"), [(5, (0, 1, 3, 2)), (6, (0, 1, 2, 3))])
def test_strips_and_fans_face_one_way(load, mode, corners):
    file = GltfFile()
    square = file.primitive([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], corners)
    file.node(mesh=file.mesh(square | {"mode": mode}))
    mesh = load(file)
    a, b, c = mesh.vertices[mesh.faces].swapaxes(0, 1)
    assert np.cross(b - a, c - a).tolist() == [[0, 0, 1]] * 2


def change(tree, path, value):
    *steps, last = (int(step) if step.lstrip("-").isdigit() else step for step in path.split("/"))
    for step in steps:
        tree = tree[step]
    tree[last] = value


@pytest.mark.parametrize(
    ("times", "values", "path", "value", "cause"),
    [
        ((1, 0), np.eye(3)[:2], "asset/copyright", "", "do not rise"),
        ((0, np.nan), np.eye(3)[:2], "asset/copyright", "", "NaN"),
        ((0, 1), np.full((2, 3), np.inf), "asset/copyright", "", "NaN"),
        ((0, 1), np.eye(3), "asset/copyright", "", "3 values for 2 times"),
        ((0, 1), np.eye(4)[:2], "asset/copyright", "", "shape"),
        ((0, 1), np.eye(3)[:2], "accessors/-1/count", 10**12, "cut short"),
        ((0, 1), np.eye(3)[:2], "accessors/-1/count", 0, "missing"),
        ((0, 1), np.eye(3)[:2], "bufferViews/-1/byteLength", 10**6, "past the end"),
        ((0, 1), np.eye(3)[:2], "animations/1/channels/0/target/node", -1, r"nodes\[-1\]"),
        ((0, 1), np.eye(3)[:2], "animations/1/channels/0/sampler", 4, r"samplers\[4\]"),
        ((0, 1), np.eye(3)[:2], "animations/1/samplers/0/interpolation", "BEZIER", "BEZIER"),
        ((0, 1), np.eye(3)[:2], "animations/1/samplers", None, "damaged"),
    ],
)
def test_a_flawed_clip_is_left_out_alone(load, times, values, path, value, cause):
    file = arm()
    file.clip("bad", (0, "translation", "LINEAR", times, values))
    change(file.tree, path, value)
    with pytest.warns(UserWarning, match=f"a.glb: the clip 'bad' is left out: .*{cause}"):
        assert list(load(file).skin.clips) == ["bend"]


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("nodes/1/children", [0], "loop"),
        ("nodes/2/children", [1], "two parents"),
        ("nodes/2/skin", -1, r"skins\[-1\]"),
        ("nodes/1/scale", [1, float("nan"), 1], r"nodes\[1\].scale"),
        ("skins/0/joints", [0, 3], r"nodes\[3\]"),
        ("skins/0/joints", [0], "JOINTS .* out of the range"),
        ("skins/0/joints", [0, 1, 2], "fewer inverse bind matrices"),
        ("accessors/4", {"componentType": 5126, "type": "MAT4", "count": 2}, "singular"),
        ("accessors/4", {"componentType": 5126, "type": "MAT4", "count": 10**9}, "claims more"),
        ("accessors/2/count", 15, "differ in length"),
        ("accessors/2/count", 17, "cut short"),
        ("accessors/2/byteOffset", -16, "byteOffset"),
        ("accessors/0/count", 10**11, "limit"),
        ("bufferViews/2/byteStride", 4, "overlap"),
    ],
)
def test_a_damaged_skin_is_refused_with_the_cause(load, path, value, cause):
    file = arm()
    change(file.tree, path, value)
    with pytest.raises(ss.InputError, match=f"a.glb: .*{cause}"):
        load(file)


def test_a_small_file_cannot_claim_a_huge_scene(load):
    file = GltfFile()
    mesh = file.mesh(*[file.primitive(*box())] * 2000)
    for _ in range(2000):
        file.node(mesh=mesh)
    with pytest.raises(ss.LimitError, match="primitives"):
        load(file)


def places(tree, path=""):
    items = tree.items() if isinstance(tree, dict) else enumerate(tree)
    for key, value in items:
        yield f"{path}{key}"
        if isinstance(value, dict | list):
            yield from places(value, f"{path}{key}/")


def test_any_change_to_the_json_loads_or_is_refused(load):
    file, rng = arm(), random.Random(0)
    file.clip("b", (0, "rotation", "LINEAR", (0, 1), np.eye(4)[:2]), layout="sparse")
    odd = [-1, 0, 1, 3, 2**31, 2**70, 0.5, 1e38, float("nan"), None, True, "x", [], {}, [0, 0]]
    sound, loaded = file.tree, 0
    for path in places(sound):
        file.tree = copy.deepcopy(sound)
        change(file.tree, path, rng.choice(odd))
        is_of_a_clip = path.startswith("animations")
        allowed = contextlib.suppress(*([] if is_of_a_clip else [ss.Error]))
        with allowed, warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            skin = load(file).skin
            loaded += 1
            for clip in skin.clips.values() if skin else ():
                assert np.isfinite(clip.transforms(0.5)).all()
    assert loaded > 50
