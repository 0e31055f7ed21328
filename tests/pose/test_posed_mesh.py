"""`frame.mesh()`: the source's triangles, divided where they are soft, and posed."""

import pickle

import numpy as np
import pytest
import shapes
import trimesh
from scipy.spatial import KDTree

import structsurfel as ss


def as_trimesh(mesh):
    return trimesh.Trimesh(mesh.vertices, mesh.faces)


def banded(mesh, count=20_000, gap=0.3, **more):
    """Two blocks, at the ends of z."""
    heights = (mesh.vertices[:, 2] - mesh.vertices[:, 2].min()) / np.ptp(mesh.vertices[:, 2])
    uvs = np.column_stack([0.01 + 0.98 * heights, np.full(len(heights), 0.5)])
    x = np.linspace(0, 1, 256)[:, None]
    paint = np.where(x < 0.5 - gap / 2, (255, 0, 0), np.where(x > 0.5 + gap / 2, (0, 0, 255), 255))
    source = ss.Mesh(mesh.vertices, mesh.faces, uvs=uvs, **more)
    return source, ss.bake(source, np.tile(paint.astype(np.uint8), (4, 1, 1)), count=count)


def moved_top(model, matrix):
    return [
        matrix if own == model.blocks.centers[:, 2].max() else np.eye(4)
        for own in model.blocks.centers[:, 2]
    ]


def posed(model, transforms):
    return ss.Player(model, device="cpu").pose(transforms)


SOLIDS = {
    "cube": trimesh.creation.box(),
    "needles": trimesh.creation.cylinder(0.3, 2, sections=400),
    "coarse ball": trimesh.creation.icosphere(1),
    "dense ball": trimesh.creation.icosphere(6),
}
BENT = shapes.motion((0.5, 0.2, 0.6), (0.2, 0, 0.5))


@pytest.mark.parametrize("name", SOLIDS)
def test_a_closed_mesh_stays_closed_and_lies_on_its_surfels(name):
    source, model = banded(SOLIDS[name])
    rest = posed(model, moved_top(model, np.eye(4))).mesh()
    assert np.allclose(rest.vertices[: len(source.vertices)], source.vertices, atol=1e-6)
    assert as_trimesh(rest).area == pytest.approx(SOLIDS[name].area, rel=1e-5)
    assert as_trimesh(rest).volume == pytest.approx(SOLIDS[name].volume, rel=1e-5)
    assert len(rest.faces) < len(source.faces) + 6 * len(model.surfels)
    frame = posed(model, moved_top(model, BENT))
    mesh = frame.mesh()
    assert np.array_equal(mesh.faces, rest.faces)
    assert as_trimesh(mesh).is_watertight and as_trimesh(mesh).is_winding_consistent
    surfels = frame.surfels()
    near = KDTree(surfels.positions).query(mesh.vertices)[1]
    offsets = mesh.vertices - surfels.positions[near]
    assert np.linalg.norm(offsets, axis=1).max() < 1.5 * model.spacing
    assert (
        np.quantile(np.abs((offsets * surfels.normals[near]).sum(axis=1)), 0.99) < model.spacing / 2
    )
    is_top = rest.vertices[:, 2] > 0.6 * rest.vertices[:, 2].max()
    assert np.allclose(mesh.vertices[is_top], shapes.moved(BENT, rest.vertices[is_top]), atol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_one_matrix_for_all_blocks_moves_vertices_and_normals_by_it(seed):
    random, ball = np.random.default_rng(seed), trimesh.creation.icosphere(2)
    _, model = banded(ball, 5000, normals=ball.vertices)
    matrix = shapes.motion(random.normal(size=3), random.normal(size=3))
    matrix[:3, :3] *= (1, -3, 0.01, 500)[seed]
    rest, mesh = (posed(model, [own] * 2).mesh() for own in (np.eye(4), matrix))
    scale = np.abs(matrix[:3]).max()
    assert np.allclose(mesh.vertices, shapes.moved(matrix, rest.vertices), atol=1e-4 * scale)
    turn = matrix[:3, :3] / np.linalg.norm(matrix[0, :3])
    assert np.allclose(mesh.normals, rest.normals @ turn.T, atol=3e-3)


def test_a_gap_that_is_pulled_and_sheared_is_smooth_and_keeps_its_uvs():
    square = np.array([(0, 0, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1)])
    sheet = trimesh.Trimesh(square, [(0, 1, 2), (0, 2, 3)])
    _, model = banded(sheet, 10_000, 0.2, normals=np.tile((0, -1, 0), (4, 1)))
    rest = posed(model, moved_top(model, np.eye(4))).mesh()
    assert np.allclose(rest.uvs[..., 0], 0.01 + 0.98 * rest.vertices[rest.faces, 2], atol=1e-5)
    mesh = posed(model, moved_top(model, shapes.motion(move=(0, 0.3, 0.6)))).mesh()
    assert np.array_equal(mesh.uvs, rest.uvs)
    # Every point moves the same way, so the slope follows from how far it has gone.
    inner = (np.abs(rest.vertices[mesh.faces, 0] - 0.5) < 0.45).all(axis=1)
    own = as_trimesh(mesh).face_normals[inner, None]
    assert np.degrees(np.arccos((own * mesh.normals[inner]).sum(axis=2).clip(-1, 1))).mean() < 1.5
    assert np.abs(mesh.normals[inner, :, 0]).max() < 0.05


def test_surfaces_that_are_only_close_part_with_no_web():
    slab = trimesh.creation.box((1, 1, 0.3)).subdivide().subdivide()
    both = trimesh.util.concatenate([slab, slab.copy().apply_translation((0, 0, 0.3001))])
    is_upper, x = np.arange(len(both.vertices)) >= len(slab.vertices), both.vertices[:, 0]
    labels = np.where(np.abs(x) < 0.3, -1, (x > 0) + 2 * is_upper)
    model = ss.bake(ss.Mesh(both.vertices, both.faces), labels, count=20_000)
    up = shapes.motion(move=(0, 0, 1))
    rest, mesh = (posed(model, [np.eye(4)] * 2 + [own] * 2).mesh() for own in (np.eye(4), up))
    rises = (mesh.vertices - rest.vertices)[:, 2]
    assert np.ptp(rises[mesh.faces], axis=1).max() < 1e-3
    assert np.allclose(rises[: len(x)], is_upper, atol=1e-3)


def test_a_saved_model_has_the_same_mesh_with_its_materials_and_clear_faces(tmp_path):
    ball, random = trimesh.creation.icosphere(2), np.random.default_rng(0)
    image = random.integers(0, 256, (8, 8, 3), np.uint8)
    materials = [
        ss.Material((200, 0, 0), image, wrap=("clamp", "mirror"), emission_texture={1001: image}),
        ss.Material(opacity=0),
    ]
    chosen = (ball.triangles_center[:, 0] > 0.7).astype(int)
    source, model = banded(
        ball, materials=materials, face_materials=chosen, colors=ball.vertices**2
    )
    model.save(tmp_path / "a.ssf")
    mesh = posed(model, moved_top(model, BENT)).mesh()
    assert as_trimesh(mesh).is_watertight and 0 < mesh.face_materials.mean() < 0.5
    for again in (ss.load_model(tmp_path / "a.ssf"), pickle.loads(pickle.dumps(model))):
        other = posed(again, moved_top(model, BENT)).mesh()
        for name in ("vertices", "faces", "uvs", "colors", "face_materials"):
            assert np.array_equal(getattr(other, name), getattr(mesh, name))
        first, second = other.materials
        assert np.array_equal(first.texture, source.materials[0].texture)
        assert np.array_equal(first.emission_texture[1001], first.texture)
        assert (first.wrap, first.color[0], second.opacity) == (("clamp", "mirror"), 200, 0)


def test_a_skins_mesh_is_where_its_weights_put_it(data):
    source = ss.load_mesh(data / "rigged" / "CesiumMan.glb")
    model = ss.bake(source, source.skin)
    transforms, skin = ss.Clip(model).transforms(0.6), source.skin
    matrices = np.einsum("nk,nkij->nij", skin.weights, transforms[skin.joint_indices])
    wanted = np.einsum("nij,nj->ni", matrices[:, :3, :3], source.vertices) + matrices[:, :3, 3]
    misses = np.linalg.norm(
        posed(model, transforms).mesh().vertices[: len(wanted)] - wanted, axis=1
    )
    # The worst are in creases, where the weights change within a spacing.
    assert np.quantile(misses, 0.99) < model.spacing / 2 and misses.max() < 2 * model.spacing


def test_a_cloud_is_triangulated_and_gaussians_are_refused():
    places = trimesh.creation.icosphere(4).vertices
    labels = np.where(np.abs(places[:, 2]) < 0.3, -1, places[:, 2] > 0)
    model = ss.bake(ss.Points(places, colors=places**2), labels)
    rest = posed(model, [np.eye(4)] * 2).mesh()
    assert as_trimesh(rest).is_watertight
    assert as_trimesh(rest).volume == pytest.approx(4 / 3 * np.pi, rel=0.01)
    frame = posed(model, [np.eye(4), BENT])
    baked, mesh = frame.surfels(), frame.mesh()
    assert np.allclose(mesh.vertices, baked.positions[~baked.generated], atol=1e-5)
    assert np.allclose(mesh.normals, baked.normals[~baked.generated], atol=1e-3)
    assert np.array_equal(mesh.colors, model.surfels.colors)
    count = len(places)
    splats = ss.Splats(
        places,
        scales=np.full((count, 3), 0.03),
        rotations=np.tile((1, 0, 0, 0), (count, 1)),
        opacity=np.ones(count),
        colors=places**2,
    )
    with pytest.raises(ss.InputError, match="Gaussians have no surface"):
        posed(ss.bake(splats, labels), [np.eye(4)] * 2).mesh()
