"""Every surfel can ride a deforming mesh: its own exactly, or a light proxy smoothly."""

from functools import cache

import bumpy_tubes as tubes
import numpy as np
import pytest
import shapes
from gaussian_models import covariances, opacity_at, sheet
from gaussian_pictures import colors_seen
from measures import as_bytes, escaped_share
from scipy.spatial import cKDTree
from warps import KINDS, baked, bent, own_surfels, tube_of, worst_miss

import structsurfel as ss

PROXY = tubes.bumpy_tube(2, around=12, step=1 / 2).mesh
TURN = shapes.motion((0.3, 2.5, -1), (3, -2, 1))


@cache
def riding(kind):
    return baked(tube_of(kind)[0], follow=PROXY)


def test_a_mesh_follows_itself_exactly_and_opens_no_hole(device):
    mesh = tube_of("mesh")[0]
    model = baked(mesh, follow=mesh)
    vertices = shapes.moved(TURN, bent(mesh.vertices, 60) * (1, 1, 2.5))
    frame = ss.Player(model, device).pose(vertices=vertices)
    assert worst_miss(model, frame, mesh, vertices) < 0.05
    assert escaped_share(frame.surfels(), TURN[:3, 3]) < 5e-4


@pytest.mark.parametrize("kind", KINDS)
def test_rest_is_exact(kind):
    model = riding(kind)
    player = ss.Player(model)
    player.pose(vertices=PROXY.vertices + 1).surfels()
    rest = player.pose(vertices=PROXY.vertices).surfels()
    assert np.array_equal(rest.positions, model.surfels.positions)
    assert np.array_equal(rest.normals, model.surfels.normals)


@pytest.mark.parametrize("kind", KINDS)
def test_a_rigid_proxy_carries_its_model_rigidly(kind, device):
    model = riding(kind)
    player = ss.Player(model, device)
    found = player.pose(vertices=shapes.moved(TURN, PROXY.vertices)).surfels()
    wanted = player.pose([TURN]).surfels()
    assert len(found) == len(wanted)
    assert np.abs(found.positions - wanted.positions).max() < 0.02 * model.spacing
    assert np.abs((found.normals * wanted.normals).sum(axis=1)).min() > 0.999
    if kind == "gaussians":
        assert np.allclose(covariances(found), covariances(wanted), atol=1e-5)
        rays = np.tile((0.6, 0, 0.8), (len(found), 1))
        seen = (colors_seen(it.attributes["harmonics"], rays) for it in (found, wanted))
        assert np.allclose(*seen, atol=2e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_light_proxy_leaves_no_facets(kind):
    """Its rings are 20 degrees apart, so flat triangles would cut the outer arc by 0.03."""
    model = riding(kind)
    found = own_surfels(ss.Player(model).pose(vertices=bent(PROXY.vertices, 120)))
    rest = model.surfels
    inner = np.abs(rest.positions[:, 0]) < 0.9
    misses = np.linalg.norm(found.positions - bent(rest.positions, 120), axis=1)[inner]
    assert misses.max() < 0.015
    if kind == "mesh":
        step = np.eye(3)[:, None] * 1e-3
        maps = (
            np.stack([bent(it, 120) for it in rest.positions + step], 2)
            - bent(rest.positions.astype(float), 120)[..., None]
        )
        normals = np.linalg.solve(maps.swapaxes(1, 2), rest.normals[..., None])[..., 0]
        cosines = (normals * found.normals).sum(axis=1) / np.linalg.norm(normals, axis=1)
        # Facets would turn half of them by over 5 degrees. The tips of bumps are further off.
        assert np.quantile(cosines[inner], 0.1) > np.cos(np.radians(3))


@pytest.mark.parametrize("kind", KINDS)
def test_both_devices_agree(kind, gpu):
    vertices, pose = (
        bent(PROXY.vertices, 40) * (4, 1, 1),
        [shapes.motion((1, 0, 0), scale=(1, 1.2, 1))],
    )
    frames = [
        ss.Player(riding(kind), device).pose(pose, vertices=vertices) for device in ("cpu", "gpu")
    ]
    cpu, other = map(own_surfels, frames)
    assert np.abs(cpu.positions - other.positions).max() < 0.01 * riding(kind).spacing
    assert len(frames[1].soft) == pytest.approx(len(frames[0].soft), 0.005)
    assert len(frames[0].soft) > 1.3 * len(cpu)
    speeds = [frame.velocities(pose, 1, vertices=vertices + (0, 0, 1)) for frame in frames]
    assert all(np.allclose(each, pose[0][:3, 2], atol=1e-3) for each in speeds)
    if kind == "gaussians":
        assert np.allclose(covariances(cpu), covariances(other), atol=2e-5)


@pytest.mark.parametrize("is_own", [False, True])
def test_stretched_gaussians_stay_opaque(is_own, device):
    splats = sheet(terms=1)
    grid, quads, _ = shapes.patch(lambda u, v: (2 * u - 1, v - 0.5, 0.0), 4, 2)
    model = ss.bake(splats, follow=splats if is_own else ss.Mesh(grid, quads))
    vertices = (splats.positions if is_own else grid) * (3, 1, 1)
    frame = ss.Player(model, device).pose(vertices=vertices)
    aims = np.random.default_rng(0).uniform((-2.7, -0.4, -9), (2.7, 0.4, -9), (400, 3))
    aims /= np.linalg.norm(aims, axis=1, keepdims=True)
    assert np.quantile(opacity_at(frame.surfels(), np.array((0, 0, 9)), aims), 0.02) > 0.8


@pytest.mark.parametrize("kind", KINDS)
def test_painted_blocks_move_what_the_mesh_has_warped(kind):
    source, _, labels = tube_of(kind)
    model, plain = baked(source, labels, follow=PROXY), baked(source, labels)
    pose = tubes.hinge(60)
    found = own_surfels(ss.Player(model).pose(pose, vertices=PROXY.vertices + (0, 0, 1)))
    wanted = own_surfels(ss.Player(plain).pose(shapes.motion(move=(0, 0, 1)) @ pose))
    is_hard = wanted.block >= 0
    assert cKDTree(found.positions).query(wanted.positions[is_hard])[0].max() < 0.02 * model.spacing
    swung = (ss.MassSpring(it, [0]).transforms(0.3) for it in (model, plain))
    assert np.allclose(*swung, atol=1e-3)


def test_a_seam_in_the_proxy_changes_nothing():
    corners = PROXY.vertices[PROXY.faces].reshape(-1, 3)
    loose = ss.Mesh(corners, np.arange(len(corners)).reshape(-1, 3))
    found = ss.Player(baked(tube_of("cloud")[0], follow=loose)).pose(vertices=bent(corners, 90))
    wanted = ss.Player(riding("cloud")).pose(vertices=bent(PROXY.vertices, 90))
    assert as_bytes(found.surfels()) == as_bytes(wanted.surfels())


def test_an_animation_keeps_the_vertices(tmp_path):
    model, track = riding("cloud"), [PROXY.vertices, bent(PROXY.vertices, 90)]
    ss.Animation(model, [[np.eye(4)]] * 2, 1, vertices=track).save(tmp_path / "bend.ssf")
    animation = ss.load_animation(tmp_path / "bend.ssf")
    assert np.allclose(animation.vertices(0.5), np.mean(track, axis=0), atol=1e-6)
    found = ss.Player(animation.model).at(animation, 1).surfels()
    assert as_bytes(found) == as_bytes(ss.Player(model).pose(vertices=track[1]).surfels())


@pytest.mark.parametrize("kind", KINDS)
def test_a_picture_finds_a_model_that_its_proxy_took_far_away(kind):
    player = ss.Player(riding(kind))
    far = player.pose(vertices=shapes.moved(TURN, PROXY.vertices) + 100)
    near = player.pose([TURN])
    pictures = [
        ss.render(it, size=96, detail=None if kind == "gaussians" else ss.Detail())
        for it in (far, near)
    ]
    assert np.abs(pictures[0].astype(int) - pictures[1]).mean() < 2


def test_bad_input_is_refused():
    source = tube_of("cloud")[0]
    with pytest.raises(ss.InputError, match=r"follow must be an ss\.Mesh"):
        ss.bake(source, follow=PROXY.vertices)
    with pytest.raises(ss.InputError, match="lies far from the model"):
        ss.bake(source, follow=ss.Mesh(PROXY.vertices + 9, PROXY.faces))
    with pytest.raises(ss.InputError, match="vertices"):
        ss.Player(riding("cloud")).pose(vertices=PROXY.vertices[1:])
    with pytest.raises(ss.InputError, match="no joints"):
        riding("cloud").with_example([TURN], source.positions)
