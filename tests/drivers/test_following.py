"""Blocks that follow a deforming mesh, against SciPy's fit and trimesh's nearest points."""

import numpy as np
import pytest
import shapes
import trimesh
import waves
from scipy.spatial.transform import Rotation

import structsurfel as ss
from structsurfel._base.geometry import nearest_on_mesh
from structsurfel._drivers.following import Riders, best_rigid, block_samples

TURN = shapes.motion((2.0, -1.1, 0.7), (3, -2, 5))


def follow(model, mesh, deform):
    samples, vertices = block_samples(model), mesh.vertices.astype(float)
    riders = Riders.on(samples.reshape(-1, 3), vertices, mesh.faces)
    posed = riders.carried(deform(vertices)[riders.vertices])
    return best_rigid(samples, posed.reshape(samples.shape))


def scipy_fit(rest, posed, weights=None):
    start, end = np.average(rest, 0, weights), np.average(posed, 0, weights)
    turn, _ = Rotation.align_vectors(posed - end, rest - start, weights)
    return shapes.motion(turn.as_rotvec(), end - start, about=start)


def cloth(mesh, count=20_000):
    return ss.bake(mesh, ss.paint.cloth_grid(6, 4, dots=0)[0], count=count)


@pytest.mark.parametrize("seed", range(4))
def test_the_nearest_places_are_those_of_brute_force(seed):
    random = np.random.default_rng(seed)
    count = (1, 9, 70, 600)[seed]
    sizes = 10 ** random.uniform(-2, 0.5, (count, 1, 1))
    soup = random.normal(size=(count, 1, 3)) + sizes * random.normal(size=(count, 3, 3))
    vertices, points = soup.reshape(-1, 3), 2 * random.normal(size=(100, 3))
    corners, weights = nearest_on_mesh(points, vertices, np.arange(3 * count).reshape(-1, 3))
    found = np.linalg.norm((vertices[corners] * weights[..., None]).sum(axis=1) - points, axis=1)
    for point, distance in zip(points, found, strict=True):
        places = trimesh.triangles.closest_point(soup, np.tile(point, (count, 1)))
        assert distance == pytest.approx(np.linalg.norm(places - point, axis=1).min(), abs=1e-5)


def test_faces_without_area_carry_nothing():
    vertices = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (0, 5, 0), (1, 5, 0), (0, 6, 0)]
    corners, _ = nearest_on_mesh([(1, 0, 0)], vertices, [(0, 1, 2), (0, 0, 1), (3, 4, 5)])
    assert corners.tolist() == [[3, 4, 5]]
    with pytest.raises(ss.InputError, match="no face with any area"):
        nearest_on_mesh([(1, 0, 0)], vertices, [(0, 1, 2)])


@pytest.mark.parametrize("thickness", [1, 0])
def test_the_fit_is_scipys_and_never_mirrors(thickness):
    random = np.random.default_rng(1)
    rest = random.normal(size=(40, 30, 3)) * (2, 1, thickness)
    posed = rest @ random.normal(size=(40, 3, 3)) + random.normal(size=(40, 30, 3))
    fitted = best_rigid(rest, posed)
    assert np.allclose(fitted, [scipy_fit(*pair) for pair in zip(rest, posed, strict=True)])
    assert np.allclose(np.linalg.det(fitted), 1)


def test_a_wave_moves_blocks_as_a_fit_of_all_their_surfels_does():
    mesh = shapes.sheet(cells=150)
    model = cloth(mesh)
    for block, matrix in enumerate(follow(model, mesh, waves.wave)):
        rest = model.surfels.positions[model.surfels.block == block].astype(float)
        wanted = shapes.moved(scipy_fit(rest, waves.wave(rest)), rest)
        assert np.abs(shapes.moved(matrix, rest) - wanted).max() < 0.05 * model.spacing


def test_the_fit_weighs_area_and_not_vertices_or_surfels():
    # One wing is slanted, so it has more surfels, and it has a hundred times the vertices.
    def folded(u, v):
        return np.minimum(u, 0) + np.maximum(u, 0) / 2**0.5, v, np.maximum(u, 0) / 2**0.5

    def lift_the_slanted_wing(points):
        return points + np.outer(points[:, 2] > 1e-6, (0, 0.2, 0))

    places = np.concatenate([[-1, -0.01], np.linspace(0, 1, 100)])
    vertices, quads, _ = shapes.patch(
        lambda u, v: folded(places[np.rint(101 * u).astype(int)], v), 101, 1
    )
    mesh = ss.Mesh(vertices, quads)
    model = ss.bake(mesh, np.zeros(len(vertices), int), count=20_000)
    even = shapes.patch(lambda u, v: folded(2 * u - 1, v), 399, 40)[0]
    wanted = scipy_fit(even, lift_the_slanted_wing(even))
    (matrix,) = follow(model, mesh, lift_the_slanted_wing)
    assert np.abs(shapes.moved(matrix, even) - shapes.moved(wanted, even)).max() < 0.004


@pytest.mark.parametrize("count", [120, 20_000])
def test_flat_blocks_inside_one_face_turn_with_it_however_few_their_surfels(count):
    mesh = shapes.sheet()
    model = cloth(mesh, count)
    assert count > 120 or np.bincount(model.surfels.block + 1).min() <= 2
    assert np.allclose(follow(model, mesh, lambda v: shapes.moved(TURN, v)), TURN, atol=1e-5)


def test_a_small_proxy_carries_blocks_that_lie_above_and_beside_it():
    model = ss.bake(shapes.capsule(), shapes.checkers(2, 2), count=3000)
    proxy = shapes.sheet(0.1, 0.1)
    assert np.allclose(follow(model, proxy, lambda v: shapes.moved(TURN, v)), TURN, atol=1e-5)


def test_a_collapsed_mesh_gives_rigid_motions_and_a_broken_one_an_error():
    mesh = shapes.sheet()
    model = cloth(mesh, 2000)
    assert np.allclose(np.linalg.det(follow(model, mesh, np.zeros_like)), 1)
    with pytest.raises(ss.InputError, match="NaN"):
        follow(model, mesh, lambda vertices: vertices * np.nan)
