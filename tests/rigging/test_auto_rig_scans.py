"""The auto-rig on meshes whose limbs are fused to the body, as a scan's are."""

from functools import cache

import numpy as np
import pytest
import shapes
import trimesh
from creatures import joints_of
from puppets import puppet
from raw_captures import scanned_mesh
from scipy.spatial import KDTree

import structsurfel as ss


@cache
def scan(seed=0, stance="at attention"):
    figure = puppet(np.random.default_rng(seed)).in_stance(stance)
    return scanned_mesh(figure), figure


@pytest.mark.parametrize(("seed", "stance"), [(0, "at attention"), (1, "hands on hips")])
def test_a_raised_arm_draws_no_web_and_leaves_no_hole(seed, stance):
    mesh, figure = scan(seed, stance)
    rig = ss.auto_rig(mesh)
    model = ss.bake(mesh, rig, count=60_000)
    assert "Parted the fused limbs" in repr(model.report)
    raised = shapes.motion((0, 0, np.radians(80)), about=joints_of(rig)["upper_arm.L"])
    arm = ("upper_arm.L", "forearm.L", "hand.L")
    transforms = [raised if name in arm else np.eye(4) for name in rig.skeleton.names]
    posed = ss.Player(model, device="cpu").pose(transforms).surfels().positions
    # The figure has the surface that the scan never saw, too.
    solid = trimesh.Trimesh(figure.vertices, figure.faces, process=False)
    places, faces = trimesh.sample.sample_surface(solid, 40_000, seed=0)
    parts = figure.weights[figure.faces[faces, 0]].argmax(axis=1)
    ideal = np.where(parts[:, None] < 3, shapes.moved(raised, places), places)
    is_far = KDTree(ideal).query(posed)[0] > 0.03 * figure.size
    # The armpit is soft, and stretches.
    is_far &= np.linalg.norm(posed - figure.joints[0], axis=1) > 0.15 * figure.size
    assert is_far.mean() < 0.03 * (parts < 3).mean()

    def open_edges(own):
        edges = trimesh.Trimesh(own.vertices, own.faces).edges_sorted
        return (np.unique(edges, axis=0, return_counts=True)[1] % 2).sum()

    assert open_edges(rig._bind(mesh, None).source) == open_edges(mesh) == 0


@pytest.mark.parametrize("is_by_corner", [False, True])
def test_the_cuts_do_not_show_at_rest(is_by_corner):
    plain, figure = scan()
    size = figure.size
    normals = trimesh.Trimesh(plain.vertices, plain.faces, process=False).vertex_normals
    rows = plain.faces if is_by_corner else slice(None)
    stripes = np.tile(np.uint8([[255, 40, 0], [0, 90, 255]]).repeat(8, axis=0), (4, 1))
    mesh = ss.Mesh(
        plain.vertices,
        plain.faces,
        normals=normals[rows],
        uvs=plain.vertices[rows][..., :2] / size,
        colors=plain.colors[rows],
        materials=[ss.Material(texture=stripes[:, None].repeat(2, axis=1)), ss.Material()],
        face_materials=(plain.vertices[plain.faces[:, 0], 0] > 0).astype(int),
    )
    blank = np.full((len(mesh.vertices), 3), 255, np.uint8)
    cut = ss.bake(mesh, ss.auto_rig(mesh), blank, spacing=size / 400)
    whole = ss.bake(mesh, np.zeros(len(mesh.vertices), int), spacing=size / 400)
    assert cut.report.counts["caps"] > 100
    camera = ss.Camera.framing(whole, direction=(0.3, 0, 1))
    before, after = (
        ss.render(it, camera=camera, size=(300, 300), device="cpu").astype(int)
        for it in (whole, cut)
    )
    assert np.abs(after - before)[before[..., 3] > 0].mean() < 1.5


def test_limbs_that_stand_free_are_not_cut():
    mesh, _ = scan(0, "A-pose")
    assert "caps" not in ss.bake(mesh, ss.auto_rig(mesh), count=20_000).report.counts
