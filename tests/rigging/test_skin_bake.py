"""Skins that are made in code, against skinning by brute force."""

import numpy as np
import pytest
import trimesh
from measures import uncovered_share
from scipy.spatial.transform import Rotation
from shapes import ASKEW, capsule, motion, moved

import structsurfel as ss
from structsurfel._base.geometry import nearest_on_mesh
from structsurfel._io import ssf
from structsurfel._model import chunks

NAMES = ["root", "a", "b", "c", "d", "e", "f", "tip"]


@pytest.fixture(scope="module")
def worm():
    """Its ends are owned by one bone each, its middle by six, and the root and the tip by none."""
    mesh = capsule()
    along = np.array([-1.5, -1.2, -0.4, -0.2, 0, 0.2, 0.4, 1.5])
    skeleton = ss.Skeleton(along[:, None] * (1, 0, 0), np.arange(8) - 1, NAMES)
    x = mesh.vertices[:, :1]
    weights = np.exp(-8 * (x - np.linspace(-0.6, 0.6, 6)) ** 2) * (np.abs(x) < 0.9)
    weights[:, 0] += x[:, 0] <= -0.9
    weights[:, 5] += x[:, 0] >= 0.9
    bones = np.tile(np.arange(1, 7), (len(x), 1))
    return ss.Mesh(mesh.vertices, mesh.faces, skin=ss.Skin(skeleton, bones, 3 * weights))


def bent(skeleton):
    return skeleton.pose(dict.fromkeys("bcdef", (25, 0, 14)) | {"root": (170, 40, 0)})


def linear(mesh, matrices):
    blended = np.einsum("vk,vkij->vij", mesh.skin.weights, matrices[mesh.skin.joint_indices])
    return np.einsum("vij,vj->vi", blended[:, :3, :3], mesh.vertices) + blended[:, :3, 3]


def dual_quaternion(mesh, matrices):
    real = Rotation.from_matrix(matrices[:, :3, :3]).as_quat()
    for joint in range(1, len(real)):
        real[joint] *= np.sign(real[joint] @ real[joint - 1])
    move, axis, w = matrices[:, :3, 3], real[:, :3], real[:, 3:]
    dual = np.column_stack([w * move + np.cross(move, axis), -(move * axis).sum(axis=1)]) / 2
    both = np.einsum(
        "vk,vki->vi", mesh.skin.weights, np.hstack([real, dual])[mesh.skin.joint_indices]
    )
    real, dual = np.hsplit(both / np.linalg.norm(both[:, :4], axis=1, keepdims=True), 2)
    move = real[:, 3:] * dual[:, :3] - dual[:, 3:] * real[:, :3]
    move += np.cross(real[:, :3], dual[:, :3])
    return Rotation.from_quat(real).apply(mesh.vertices.astype(float)) + 2 * move


def distances(points, vertices, faces):
    corners, weights = nearest_on_mesh(points, vertices, faces)
    return np.linalg.norm(np.einsum("nk,nki->ni", weights, vertices[corners]) - points, axis=1)


@pytest.mark.parametrize(
    ("blend", "reference"), [(None, linear), ("dual-quaternion", dual_quaternion)]
)
def test_surfels_lie_on_the_skinned_mesh_and_cover_it(worm, device, blend, reference):
    model = ss.bake(worm, worm.skin, count=20_000, blend=blend)
    matrices = bent(model.skeleton)
    surfels = ss.Player(model, device).pose(matrices).surfels()
    vertices = reference(worm, matrices)
    apart = distances(surfels.positions, vertices, worm.faces) / model.spacing
    assert apart[~surfels.generated].max() < 0.01
    assert apart.max() < 0.3
    points, _ = trimesh.sample.sample_surface(trimesh.Trimesh(vertices, worm.faces), 20_000, seed=0)
    assert uncovered_share(surfels, points, model.spacing) <= 5e-4


def test_linear_blending_carries_uneven_scales(worm):
    model = ss.bake(worm, worm.skin, count=10_000)
    matrices = model.skeleton.pose({"c": (0, 30, 0)}, scales={"b": (1, 1.5, 0.7), "e": (2, 1, 1)})
    surfels = ss.Player(model).pose(matrices).surfels()
    baked = surfels.positions[~surfels.generated]
    assert distances(baked, linear(worm, matrices), worm.faces).max() < 0.01 * model.spacing


def test_each_bone_is_a_block_and_what_it_owns_is_hard(worm):
    model = ss.bake(worm, worm.skin, count=10_000)
    assert model.blocks.names == tuple(NAMES) == tuple(model.report.block_sizes)
    assert [name for name, size in model.report.block_sizes.items() if size] == ["a", "f"]
    x, block = model.surfels.positions[:, 0], model.surfels.block
    assert (block[x < -1] == 1).all() and (block[x > 1] == 6).all()
    assert (block[np.abs(x) < 0.85] == -1).all()
    assert (np.diff(model.blocks.centers[:, 0]) > 0).all()
    assert not model.report.warnings


def test_one_rigid_motion_adds_nothing(worm, device):
    model, matrix = ss.bake(worm, worm.skin, count=10_000), motion(ASKEW, (1, 2, 3))
    surfels = ss.Player(model, device).pose(np.tile(matrix, (8, 1, 1))).surfels()
    np.testing.assert_allclose(surfels.positions, moved(matrix, model.surfels.positions), atol=1e-5)


@pytest.mark.parametrize("weights", [(1, 0), (1, 1)], ids=["all hard", "all soft"])
def test_a_skin_needs_neither_hard_nor_soft_surfels(worm, weights, tmp_path):
    count = len(worm.vertices)
    skin = ss.Skin(worm.skin.skeleton, np.tile((2, 3), (count, 1)), np.tile(weights, (count, 1)))
    ss.bake(worm, skin, count=5000).save(tmp_path / "worm.ssf")
    model = ss.load_model(tmp_path / "worm.ssf")
    assert model.report.counts["soft"] == len(model.surfels) * weights[1]
    assert ss.render(ss.Player(model).pose(bent(model.skeleton)), size=64)[..., 3].any()


def test_a_saved_model_keeps_its_skeleton_and_poses_alike(worm, tmp_path):
    model = ss.bake(worm, worm.skin, count=5000, blend="dual-quaternion")
    model.save(tmp_path / "worm.ssf")
    loaded = ss.load_model(tmp_path / "worm.ssf")
    first, second = (ss.Player(each).pose(bent(each.skeleton)).soft for each in (model, loaded))
    assert (first.positions == second.positions).all()


@pytest.mark.parametrize(
    "chunk", ["skeleton.parents", "rig.carrier.table.starts", "rig.carrier.table.blocks"]
)
def test_a_damaged_index_is_refused(worm, chunk):
    values = chunks.decode(ssf.model_to_bytes(ss.bake(worm, worm.skin, count=2000)))
    values[chunk] = values[chunk] + np.int32(5)
    with pytest.raises(ss.InputError):
        ssf.model_from_bytes(b"".join(chunks.encode(values)), "worm")


def test_bad_skins_and_arguments_are_refused(worm):
    skeleton, mesh = worm.skin.skeleton, capsule()
    with pytest.raises(ss.InputError, match="no joint moves 1 of the vertices, such as vertex 1"):
        ss.Skin(skeleton, [[0], [0]], [[1], [0]])
    with pytest.raises(ss.InputError, match="negative"):
        ss.Skin(skeleton, [[0]], [[-1]])
    with pytest.raises(ss.InputError, match="weights for 1 vertices"):
        ss.bake(mesh, ss.Skin(skeleton, [[0]], [[1]]))
    with pytest.raises(ss.InputError, match="a skin is for a mesh"):
        ss.bake(ss.Points(mesh.vertices), worm.skin)
    with pytest.raises(ss.InputError, match="blend must be one of"):
        ss.bake(worm, worm.skin, blend="smooth")
    with pytest.raises(ss.InputError, match='cannot be "elastic"'):
        ss.bake(worm, worm.skin, blend="elastic")
    with pytest.raises(ss.InputError, match="is for a skin"):
        ss.bake(mesh, np.zeros(len(mesh.vertices), int), blend="linear")
    with pytest.raises(ss.InputError, match="a skeleton has no weights"):
        ss.bake(worm, skeleton)
    with pytest.raises(ss.InputError, match=r"model.skeleton.pose\(angles\)"):
        ss.Player(ss.bake(worm, worm.skin, count=500)).pose({"a": (0, 0, 9)})
    with pytest.raises(ss.InputError, match="leave blocks out"):
        ss.bake(worm, worm.skin, blocks=2)
