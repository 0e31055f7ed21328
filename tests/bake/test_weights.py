"""Links and weights, through the rig that a model stores."""

import numpy as np
import pytest
import shapes
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import splu
from shapes import ASKEW, motion, moved

import structsurfel as ss


def dense_weights(model):
    blend = model._structure.blend
    dense = np.zeros((len(blend.weights), len(model.blocks)))
    np.add.at(dense, (np.arange(len(dense))[:, None], blend.blocks), blend.weights)
    return dense


def ease(weights):
    return weights**2 * (3 - 2 * weights)


@pytest.mark.parametrize("turn", [(0, 0, 0), ASKEW])
def test_links_are_a_closed_surface_between_the_rims(turn):
    model = ss.bake(shapes.capsule(turn), shapes.two_blocks(0.3), spacing=0.025)
    links, soft = model._structure.links.triangles, model.surfels.block < 0
    directed = np.stack([links, np.roll(links, -1, axis=1)], axis=2).reshape(-1, 2)
    inner = {(a, b) for a, b in directed.tolist() if soft[a] or soft[b]}
    assert len(inner) == soft[directed].any(axis=1).sum()
    assert inner == {(b, a) for a, b in inner}
    a, b, c = model.surfels.positions[links].transpose(1, 0, 2)
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == pytest.approx(
        0.92 * np.pi, 0.02
    )


def test_weights_are_eased_and_linear_along_a_tube():
    model = ss.bake(shapes.capsule(ASKEW), shapes.two_blocks(0.5), spacing=0.02)
    weights = dense_weights(model)
    x = moved(motion(ASKEW).T, model.surfels.positions[: len(weights)])[:, 0]
    assert np.abs(weights[:, 1] - ease(np.clip(x / 1.51 + 0.5, 0, 1))).max() < 0.005


@pytest.mark.parametrize("size", [(3, 2), (9, 7)], ids=["own channels", "shared channels"])
def test_weights_match_a_direct_solve(size):
    hardness, _ = ss.paint.cloth_grid(*size)
    model = ss.bake(shapes.sheet(turn=ASKEW), hardness, count=25_000)
    links, points = model._structure.links.triangles, model.surfels.positions.astype(float)
    a, b, c = (np.roll(links, -k, axis=1).ravel() for k in range(3))
    u, v = points[a] - points[c], points[b] - points[c]
    areas = np.linalg.norm(np.cross(u, v), axis=1) + 1e-5 * model.spacing**2
    pulls = coo_array((np.einsum("ij,ij->i", u, v) / areas, (a, b)), shape=2 * [len(points)])
    pulls = (pulls + pulls.T).tocsr()
    soft = model._structure.soft_count
    laplacian = (diags_array(pulls.sum(axis=1)) - pulls).tocsc()[:soft, :soft]
    rims = np.eye(len(model.blocks))[model.surfels.block[soft:]]
    expected = ease(np.clip(splu(laplacian).solve(pulls[:soft, soft:] @ rims), 0, 1))
    expected /= expected.sum(axis=1, keepdims=True)
    misses = np.abs(dense_weights(model) - expected).max(axis=1)
    assert np.quantile(misses, 0.999) < 0.02


def test_neighbours_are_the_blocks_side_by_side():
    model = ss.bake(shapes.sheet(), ss.paint.cloth_grid(6, 4)[0], count=6000)
    a, b = model.blocks.centers[model._structure.neighbors].transpose(1, 0, 2)
    distances = np.linalg.norm(a - b, axis=1)
    assert np.allclose(distances[:38], 0.5, atol=0.05)
    assert distances.max() < 0.8


def test_a_soft_island_follows_the_nearest_block():
    tube = shapes.capsule()
    island = (
        shapes.CUBE_VERTICES * (1.5, 0.1, 0.1)
        + (-0.5, 0.6, 0)
        + np.outer(1 - shapes.CUBE_VERTICES[:, 0], (0, 0.4, 0))
    )
    faces = ss.Mesh(island, shapes.CUBE_QUADS).faces + len(tube.vertices)
    labels = np.select([tube.vertices[:, 0] < -0.3, tube.vertices[:, 0] > 0.3], [0, 1], -1)
    mesh = ss.Mesh(np.vstack([tube.vertices, island]), np.vstack([tube.faces, faces]))
    model = ss.bake(mesh, np.append(labels, 8 * [-1]), count=20_000)
    weights = dense_weights(model)
    on_island = model.surfels.positions[: len(weights), 1] > 0.55
    assert on_island.sum() > 100
    assert (weights[on_island, 1] == 1).all()


@pytest.mark.parametrize("radius", [0.1, 0.02, 0.004])
def test_a_thin_soft_horn_follows_its_block(radius):
    def surface(u, v):
        width = np.interp(u, [0, 0.4, 0.5, 1], [0.5, 0.5, radius, radius])
        return 3 * u, width * np.cos(2 * np.pi * v), width * np.sin(2 * np.pi * v)

    vertices, quads, _ = shapes.patch(surface, 40, 24)
    labels = np.select([vertices[:, 0] < 0.3, np.abs(vertices[:, 0] - 0.9) < 0.2], [0, 1], -1)
    model = ss.bake(ss.Mesh(vertices, quads), labels, spacing=0.03)
    second = motion((0.4, 0.5, 0.6), (0.5, 0.2, 0))
    soft = ss.Player(model, "cpu").pose([np.eye(4), second]).soft
    rest = model.surfels.positions[model.surfels.block < 0]
    horn = np.flatnonzero(rest[:, 0] > 1.2)
    assert rest[:, 0].max() > 2.9
    assert np.abs(soft.positions[horn] - moved(second, rest[horn])).max() < 1e-5
    assert np.abs(soft.normals[horn] - model.surfels.normals[horn] @ second[:3, :3].T).max() < 1e-3
