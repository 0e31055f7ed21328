"""Morph targets survive the bake as shapes, which act before the blocks do."""

import copy
import pickle
from functools import cache

import bumpy_tubes as tubes
import numpy as np
import pytest
import shapes
from gltf_extensions import morphing
from gltf_files import arm
from measures import as_bytes, escaped_share
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial import cKDTree
from warps import baked, bump, own_surfels, tube_of, worst_miss

import structsurfel as ss


def with_targets(mesh, **offsets):
    mesh = copy.copy(mesh)
    rows = np.arange(len(mesh.vertices))
    mesh.morph_targets = [ss.MorphTarget(name, 0, rows, each) for name, each in offsets.items()]
    return mesh


@cache
def muscled():
    """One shape lies on a block, and the other on the gap."""
    mesh, places, labels = tube_of("mesh")
    offsets = {
        "swell": bump(places, (0.9, 0.5, 0), 0.5) * (0, 0.6, 0),
        "pinch": bump(places, (0, 0, 0.5), 0.4) * (0.05, 0, -0.2),
    }
    return mesh, offsets, baked(with_targets(mesh, **offsets), labels)


def test_the_surfels_lie_on_the_shaped_mesh(device):
    mesh, offsets, model = muscled()
    assert model.shapes == {"swell": 0, "pinch": 0}
    frame = ss.Player(model, device).pose(shapes={"swell": 1.2, "pinch": -0.5})
    vertices = mesh.vertices + 1.2 * offsets["swell"] - 0.5 * offsets["pinch"]
    assert worst_miss(model, frame, mesh, vertices) < 0.05
    misses = np.linalg.norm(frame.mesh().vertices[: len(vertices)] - vertices, axis=1)
    assert misses.max() < 0.02 * model.spacing


def test_a_shape_inside_a_block_opens_no_hole(device):
    frame = ss.Player(muscled()[2], device).pose(shapes={"swell": 1.5})
    assert frame.soft.generated.sum() > 1000
    assert escaped_share(frame.surfels(), (0.9, 0, 0)) < 5e-4


def test_a_shape_turns_with_its_block():
    mesh, offsets, model = muscled()
    pose = tubes.hinge(100)
    frame = ss.Player(model).pose(pose, shapes=[1, 0])
    rows = np.flatnonzero(mesh.vertices[:, 0] > 0.4)
    wanted = shapes.moved(pose[1], (mesh.vertices + offsets["swell"])[rows])
    assert np.abs(frame.mesh().vertices[rows] - wanted).max() < 0.5 * model.spacing


def test_only_what_a_shape_touches_turns_soft_and_it_poses_as_before():
    mesh, _, labels = tube_of("mesh")
    plain, model = baked(mesh, labels), muscled()[2]
    freed = model.surfels.positions[plain.report.counts["soft"] : model.report.counts["soft"]]
    assert cKDTree([(0.9, 0.5, 0), (0, 0, 0.5)]).query(freed)[0].max() < 0.6
    assert model.report.counts["hard"] > 0.8 * plain.report.counts["hard"]
    old, new = (own_surfels(ss.Player(it).pose(tubes.hinge(80))) for it in (plain, model))
    assert cKDTree(old.positions).query(new.positions)[0].max() < 0.1 * model.spacing


def test_rest_is_exact_and_frames_stand_alone(device):
    model = muscled()[2]
    player = ss.Player(model, device)
    first = as_bytes(player.pose(tubes.hinge(40)).surfels())
    shaped = as_bytes(player.pose(tubes.hinge(40), shapes=[1, 1]).surfels())
    assert as_bytes(player.pose(tubes.hinge(40)).surfels()) == first != shaped
    rest = player.pose(shapes={"swell": 0}).surfels()
    assert np.allclose(rest.positions, model.surfels.positions, atol=1e-6)


def test_one_answer_for_any_threads_and_lanes(configure):
    model, found = muscled()[2], []
    for settings in ((1, False), (2, True)):
        configure(*settings)
        found.append(
            as_bytes(ss.Player(model, "cpu").pose(tubes.hinge(30), shapes=[1, 1]).surfels())
        )
    assert found[0] == found[1]


def test_lips_that_touch_part_with_no_web():
    upper, lower = (shapes.patch(lambda u, v, s=s: (u, s * (v + 1e-4), 0.0), 6, 6) for s in (1, -1))
    mesh = ss.Mesh(np.vstack([upper[0], lower[0]]), np.vstack([upper[1], lower[1][:, ::-1] + 49]))
    model = baked(with_targets(mesh, open=(mesh.vertices[:, 1:2] < 0) * (0, -0.5, 0)))
    frame = ss.Player(model).pose(shapes={"open": 1})
    for places in (frame.surfels().positions, frame.mesh().vertices):
        assert not ((places[:, 1] < -0.02) & (places[:, 1] > -0.48)).any()


def test_a_fold_that_is_finer_than_the_spacing_opens_as_the_mesh_does():
    def folded(u, v):
        return (
            u,
            np.interp(v, (0, 0.4, 0.6, 1), (-1, -1e-3, 1e-3, 1)),
            -0.02 * (abs(v - 0.5) < 0.01),
        )

    vertices, quads, _ = shapes.patch(folded, 10, 10)
    mesh = ss.Mesh(vertices, quads, normals=np.tile((0, 0, 1), (len(vertices), 1)))
    offsets = np.sign(vertices[:, 1:2]) * (abs(vertices[:, 1:2]) > 1e-4) * (0, 0.3, 0)
    model, turn = baked(with_targets(mesh, open=offsets)), shapes.motion((1, 2, 0), (1, 0, 0))
    found = ss.Player(model).pose([turn], shapes={"open": 1}).mesh()
    wanted = shapes.moved(turn, vertices + offsets)
    assert np.abs(found.vertices[: len(wanted)] - wanted).max() < 0.02 * model.spacing


def test_a_skin_takes_its_shapes_before_its_bones_as_gltf_says(tmp_path, device):
    mesh = ss.load_mesh(arm().save(tmp_path / "arm.glb"))
    offsets = np.random.default_rng(0).normal(0, 0.2, mesh.vertices.shape)
    model = ss.bake(with_targets(mesh, odd=offsets), mesh.skin, count=20_000)
    pose, skin = model.clips["bend"].transforms(2), mesh.skin
    blends = np.einsum("vk,vkij->vij", skin.weights, pose[skin.joint_indices])
    vertices = (
        np.einsum("vij,vj->vi", blends[:, :3, :3], mesh.vertices + offsets) + blends[:, :3, 3]
    )
    frame = ss.Player(model, device).pose(pose, shapes={"odd": 1})
    assert worst_miss(model, frame, mesh, vertices) < 0.05


@pytest.mark.parametrize("interpolation", ["STEP", "LINEAR", "CUBICSPLINE"])
def test_a_clip_keys_the_shapes(tmp_path, interpolation):
    mesh = ss.load_mesh(morphing(interpolation)[0].save(tmp_path / "grow.glb"))
    ss.bake(mesh, count=5000).save(tmp_path / "grow.ssf")
    model = ss.load_model(tmp_path / "grow.ssf")
    assert model.shapes == {"tall": 0.5, "morph_1": 0}
    keys = np.array([target.tracks["grow"].weights for target in mesh.morph_targets])
    if interpolation == "CUBICSPLINE":
        slopes = np.stack([keys[:, 0, 2], keys[:, 1, 0]])
        wanted = CubicHermiteSpline((0, 2), keys[:, :, 1].T, slopes)(0.5)
    else:
        wanted = keys @ ((1, 0) if interpolation == "STEP" else (0.75, 0.25))
    clip = ss.Clip(model, "grow")
    assert clip.duration == 2 and np.allclose(clip.shapes(0.5), wanted, atol=1e-5)
    player = ss.Player(model)
    played, direct = player.at(clip, 0.5), player.pose(shapes=clip.shapes(0.5))
    assert as_bytes(played.surfels()) == as_bytes(direct.surfels()) != as_bytes(model.surfels)


def test_an_animation_records_the_shapes_with_the_bones(tmp_path):
    class Flexing:
        def transforms(self, seconds):
            return tubes.hinge(90 * seconds)

        def shapes(self, seconds):
            return {"swell": seconds}

    model = muscled()[2]
    ss.Animation.record(model, Flexing(), 3, fps=2).save(tmp_path / "flex.ssf")
    animation = pickle.loads(pickle.dumps(ss.load_animation(tmp_path / "flex.ssf")))
    assert np.allclose(animation.shapes(0.75), (0.75, 0))
    found, wanted = ss.Player(animation.model).at(animation, 1), ss.Player(model).at(Flexing(), 1)
    assert np.allclose(own_surfels(found).positions, own_surfels(wanted).positions, atol=1e-5)


def test_velocities_follow_the_shapes():
    model = muscled()[2]
    frame = ss.Player(model).pose(shapes={"swell": 0.5})
    assert not frame.velocities(None, 1).any()
    assert frame.velocities(None, 2, shapes={"swell": 1})[:, 1].max() == pytest.approx(0.15, 0.03)


@pytest.mark.parametrize("count", [1, 3])
def test_levels_of_detail_and_crowds_show_the_shape(count):
    player = ss.Player(muscled()[2])
    frames = [player.pose(shapes={"swell": 2})] * count
    camera = ss.Camera((0, 0, 40), (0, 0, 0), fov=12)
    whole, coarse, plain = (
        ss.render(subject, camera=camera, size=128, detail=detail, background=(0, 0, 0, 0))[..., 3]
        > 128
        for subject, detail in ((frames, None), (frames, ss.Detail()), (player.pose(), None))
    )
    assert (coarse & whole & ~plain).sum() > 0.8 * (whole & ~plain).sum() > 50


def test_the_command_line_bakes_and_sets_shapes(cli, tmp_path):
    morphing()[0].save(tmp_path / "grow.glb")
    cli("bake grow.glb --shapes --count 3000")
    assert "Shape tall: 0.5 at rest" in cli("info grow.ssf")
    cli("export grow.ssf --shape tall 2 -o tall.ply")
    wanted = ss.Player(ss.load_model("grow.ssf")).pose(shapes={"tall": 2}).surfels()
    assert np.allclose(ss.load_points("tall.ply").positions, wanted.positions, atol=1e-5)
    cli("export grow.ssf --clip --shape tall 2 --frames 4 -o played.ssf")
    assert np.allclose(ss.load_animation("played.ssf").shapes(1), (2, 0.2), atol=1e-5)
    assert "no shape named 'wide'" in cli("export grow.ssf --shape wide 1 -o wide.ply", 1)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"shapes": {"smile": 1}}, ss.InputError, "no shape named 'smile'; the model has 'swell'"),
        ({"shapes": [1]}, ss.InputError, "shapes"),
        ({"shapes": {"swell": np.nan}}, ss.InputError, "NaN"),
        ({"shapes": {"swell": 1e20}}, ss.LimitError, "billion"),
        ({"transforms": {"swell": 1}}, ss.InputError, "go in shapes="),
        ({"vertices": [(0, 0, 0)]}, ss.InputError, "follows no mesh"),
    ],
)
def test_a_bad_pose_is_refused_and_leaves_the_player_whole(arguments, error, words):
    model = muscled()[2]
    player = ss.Player(model)
    with pytest.raises(error, match=words):
        player.pose(**arguments)
    wanted = ss.Player(model).pose(tubes.hinge(20)).surfels()
    assert as_bytes(player.pose(tubes.hinge(20)).surfels()) == as_bytes(wanted)


def test_a_clip_of_shapes_alone_stands_beside_those_of_the_bones(tmp_path):
    file = arm()
    lift = file.accessor(np.tile((0, 1, 0), (16, 1)))
    file.tree["meshes"][0]["primitives"][0]["targets"] = [{"POSITION": lift}]
    file.clip("smile", (2, "weights", "LINEAR", (0, 1), (0, 1)))
    mesh = ss.load_mesh(file.save(tmp_path / "arm.gltf"))
    ss.bake(mesh, mesh.skin, count=500).save(tmp_path / "arm.ssf")
    model = ss.load_model(tmp_path / "arm.ssf")
    assert list(model.clips) == ["bend", "smile"]
    points = ss.Player(model).at(ss.Clip(model, "smile"), 0.25).points()
    np.testing.assert_allclose(points, mesh.vertices + (0, 0.25, 0), atol=1e-4)
