"""Piles of points that coincide or nearly so, as a scanner's missed rays do, change nothing else.

The sizes are such that a search that visits a whole pile for each point would take minutes.
"""

import clouds
import creatures
import gaussian_models
import numpy as np
import pytest
import trimesh
from scipy.spatial import cKDTree

import structsurfel as ss
from structsurfel import _core
from structsurfel._base.geometry import nearest_on_mesh

BALL = clouds.ball(6000)
ASKEW = np.array([0.6, 0.64, 0.48])
SPREADS = {
    "exact": np.zeros((3, 3)),
    "noisy": 1e-6 * np.eye(3),
    "blurred": 1e-3 * np.eye(3),
    "collinear": 1e-3 * np.outer((1, 0, 0), ASKEW),
    "coplanar": 1e-3 * np.array([ASKEW, (0.8, -0.48, -0.36), (0, 0, 0)]),
}
PLACES = {"middle": (0, 0, 0), "surface": BALL[np.abs(BALL[:, 0] - 0.6).argmin()], "far": (9, 9, 9)}


def pile(spread, count, place=(0, 0, 0)):
    return place + np.random.default_rng(1).uniform(-1, 1, (count, 3)) @ SPREADS[spread]


def capture(kind, positions):
    rows = {"row": np.arange(len(positions))}
    if kind == "points":
        return ss.Points(positions, attributes=rows)
    normals = np.vstack([BALL, np.tile(ASKEW, (len(positions) - len(BALL), 1))])
    return gaussian_models.on_surface(positions, normals, 0.04, terms=1, seed=5, attributes=rows)


def baked(kind, positions):
    """The model, and the radius and the posed place of each point of the ball."""
    model = ss.bake(capture(kind, positions), clouds.halves(positions[:, 0], 0.6, 0.4))
    posed = clouds.pulled(model, (0.3, 0.1, 0)).surfels()
    posed = posed[~posed.generated]
    rest, moved = (np.argsort(it.attributes["row"])[: len(BALL)] for it in (model.surfels, posed))
    return model, model.surfels.radii[rest], posed.positions[moved]


def assert_alike(kind, extra):
    """A pile counts for no more than one of its points does."""
    clean, radii, places = baked(kind, np.vstack([BALL, extra[:1]]))
    model, new_radii, new_places = baked(kind, np.vstack([BALL, extra]))
    assert len(model.surfels) == len(BALL) + len(extra)
    # That of Gaussians is a power of two.
    assert abs(np.log2(model.spacing / clean.spacing)) <= (0.1 if kind == "points" else 1)
    assert np.abs(model.blocks.centers - clean.blocks.centers).max() < 0.01
    assert np.linalg.norm(new_places - places, axis=1).max() < 0.02
    if kind == "points":
        assert np.isclose(new_radii, radii, rtol=0.1).mean() > 0.98


@pytest.mark.parametrize("kind", ["points", "splats"])
@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("spread", SPREADS)
def test_a_pile_leaves_the_surface_as_it_was(kind, spread, place):
    assert_alike(kind, pile(spread, 20_000, PLACES[place]))


@pytest.mark.parametrize("kind", ["points", "splats"])
@pytest.mark.parametrize("spread", ["exact", "noisy"])
def test_a_pile_may_be_nearly_all_of_a_scan(kind, spread):
    assert_alike(kind, pile(spread, 300_000))


def test_a_scanners_track_does_not_set_the_spacing():
    assert_alike("points", np.linspace(-0.3, 0.3, 50_000)[:, None] * ASKEW)


@pytest.mark.parametrize("reach", [10, 1e3, 1e6])
@pytest.mark.parametrize("count", [30, 600, 5000])
def test_a_model_among_far_strays_is_no_pile(reach, count):
    strays = np.random.default_rng(2).uniform(-reach, reach, (count, 3))
    model, radii, _ = baked("points", np.vstack([BALL, strays]))
    assert model.report.counts["duplicates"] == 0
    assert np.median(radii) == pytest.approx(np.median(baked("points", BALL)[1]), rel=0.05)


@pytest.mark.parametrize("spread", ["exact", "noisy"])
def test_stray_colours_in_a_pile_are_merged(spread):
    paint = np.array([(255, 0, 0), (0, 0, 255), (255, 255, 255)])[clouds.halves(BALL[:, 0], 0, 0.2)]
    noise = np.random.default_rng(3).integers(0, 230, (3000, 3))
    points = ss.Points(np.vstack([BALL, pile(spread, len(noise))]))
    assert set(ss.bake(points, np.vstack([paint, noise])).blocks.names) == {"#ff0000", "#0000ff"}


@pytest.mark.parametrize("spread", SPREADS)
def test_gaps_are_as_without_the_pile(spread):
    def grown(positions):
        return ss.paint.gaps(ss.Points(positions), clouds.halves(positions[:, 0], 0.6), 0.2)

    piled = grown(np.vstack([BALL, pile(spread, 30_000, PLACES["surface"])]))
    assert (piled[: len(BALL)] == grown(BALL)).mean() > 0.998
    assert (piled[len(BALL) :] == -1).all()


@pytest.mark.parametrize("spread", ["exact", "noisy"])
def test_the_auto_rig_sees_the_figure_beside_a_pile(spread):
    mesh, joints = creatures.person()
    figure = clouds.scattered(mesh, 30_000)[0]
    found = ss.auto_rig(ss.Points(np.vstack([figure, pile(spread, 1_500_000, (0, 1, 2))]))).skeleton
    for name, place in joints.items():
        assert np.linalg.norm(found.joints[found.names.index(f"{name}.L")] - place) < 0.12


@pytest.mark.parametrize("spread", SPREADS)
def test_a_mesh_with_a_pile_of_triangles(spread):
    ball, heap = trimesh.creation.icosphere(3), pile(spread, 150_000)
    vertices = np.vstack([ball.vertices, heap])
    faces = np.vstack([ball.faces, len(ball.vertices) + np.arange(len(heap)).reshape(-1, 3)])
    mesh = ss.Mesh(vertices, faces, colors=np.tile((200, 90, 30), (len(vertices), 1)))
    model = ss.bake(mesh, clouds.halves(vertices[:, 0], 0, 0.4), spacing=0.04)
    clean = ss.Mesh(ball.vertices, ball.faces)
    expected = ss.bake(clean, clouds.halves(ball.vertices[:, 0], 0, 0.4), spacing=0.04).surfels
    outer = model.surfels[np.linalg.norm(model.surfels.positions, axis=1) > 0.5]
    assert np.array_equal(outer.positions, expected.positions)
    assert np.array_equal(outer.block, expected.block)
    assert (model.surfels.colors == (200, 90, 30)).all()


@pytest.mark.parametrize("k", [1, 9])
@pytest.mark.parametrize("spread", SPREADS)
def test_nearest_points_in_and_from_a_pile_are_exact(spread, k):
    heap, ball = pile(spread, 5000).astype(np.float32), BALL[:2000].astype(np.float32)
    both = np.vstack([heap, ball])
    for points, queries in ((heap, ball), (ball, heap), (both, 0.7 * both)):
        rows, distances = _core.nearest_points(points, queries, k)
        expected = cKDTree(points).query(queries, [*range(1, k + 1)])[0]
        assert np.allclose(distances, expected, rtol=1e-5, atol=1e-12)
        assert np.allclose(np.linalg.norm(points[rows] - queries[:, None], axis=2), distances)


def test_duplicates_get_the_same_place_on_a_mesh():
    ball = trimesh.creation.icosphere(2)
    points = np.vstack([BALL[:50], np.full((50, 3), 0.01)])[np.arange(1000) * 37 % 100]
    corners, weights = nearest_on_mesh(points, ball.vertices, ball.faces)
    places = np.einsum("nk,nki->ni", weights, ball.vertices[corners])
    expected = trimesh.proximity.closest_point_naive(ball, points)[1]
    assert np.allclose(np.linalg.norm(places - points, axis=1), expected, atol=1e-5)


def test_a_painted_copy_is_judged_without_the_missed_rays(cli):
    labels = {"part": clouds.halves(BALL[:, 0], 0, 0.2)}
    ss.export(ss.Points(np.vstack([BALL, pile("exact", 9000)])), "scan.ply")
    ss.export(ss.Points(BALL, attributes=labels), "painted.ply")
    ss.export(ss.Points(3 * BALL, attributes=labels), "scaled.ply")
    assert "2 blocks" in cli("bake scan.ply --hardness painted.ply")
    assert "does not lie on" in cli("bake scan.ply --hardness scaled.ply", 1)
