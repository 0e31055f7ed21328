"""Dense meshes, points and Gaussians that a cage carries."""

from functools import cache

import gaussian_models
import numpy as np
import pytest
import shapes
from cages import WAVE, arm_cage, elbow, largest_step, posed_points, posed_surfels, swollen
from measures import changed_share, escaped_share
from scipy.interpolate import BSpline
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

import structsurfel as ss
from structsurfel import stages
from structsurfel._base.geometry import nearest_on_mesh

SPREAD = {"1111": (0, 0, -35), "1113": (0, 0, 35), "1112": (0, -60, 0)}
BENT = {"11": (0, 0, 70)}


def ribs(points):
    return 0.15 + 0.08 * np.sin(9 * points[:, 0])


@cache
def hand():
    """Its fingers are a spacing or two apart, and the cage's middle one is far too thin."""
    cage = arm_cage(2)
    dense = swollen(arm_cage(3), lambda points: 0.02)
    faces = dense.faces[dense.vertices[dense.faces][..., 0].min(axis=1) > 4.7]
    vertices = cage.vertices.copy()
    vertices[np.r_[cage.groups["1112"], cage.groups["11121"]], 1:] *= 0.25
    return ss.Mesh(dense.vertices, faces), ss.Cage(vertices, cage.faces, cage.groups)


def loose_squares():
    """The nearest place on them jumps along the middle of `shapes.sheet`."""
    squares = [(x + u, v, 0) for x in (0, 2) for u, v in ((0, 0), (1, 0), (1, 2), (0, 2))]
    return ss.Cage(squares, [range(4), range(4, 8)], {"left": range(4), "right": range(4, 8)})


def as_kind(mesh, kind, spacing):
    if kind == "mesh":
        return mesh, {"spacing": spacing}
    surfels = stages.sample(mesh, spacing=spacing)
    if kind == "points":
        return ss.Points(surfels.positions, normals=surfels.normals), {}
    return gaussian_models.on_surface(surfels.positions, surfels.normals, spacing, terms=1), {}


def test_detail_is_kept_at_its_height_over_the_posed_cage(device):
    cage = elbow(rounds=4)
    model = ss.bake(swollen(cage, ribs), cage, count=8000)
    assert model.report.warnings == ()
    pose = model.skeleton.pose({"11": (30, 0, 40)})
    posed_cage = ss.Cage(posed_points(cage, pose), cage.faces, cage.groups, rounds=4)

    def heights(points, surface):
        corners, weights = nearest_on_mesh(points, surface.vertices, surface.faces)
        seats = np.einsum("nk,nki->ni", weights, surface.vertices[corners])
        return np.linalg.norm(points - seats, axis=1)

    before = heights(model.surfels.positions, cage.surface())
    after = heights(posed_surfels(model, pose, device), posed_cage.surface())
    assert np.ptp(before) > 0.12
    assert np.abs(after - before).max() < 0.02


@pytest.mark.parametrize("kind", ["mesh", "points"])
def test_close_fingers_keep_their_own_surface(kind):
    mesh, cage = hand()
    source, size = as_kind(mesh, kind, 0.02)
    model = ss.bake(source, cage, **size)
    rest, surface = model.surfels.positions, cage.surface()
    is_middle = (rest[:, 0] > 6.1) & (np.abs(rest[:, 1]) < 0.2)
    corners, _ = nearest_on_mesh(rest[is_middle], surface.vertices, surface.faces)
    assert np.mean(np.abs(surface.vertices[corners[:, 0], 1]) > 0.2) > 0.2, "nothing to steal"

    pose = model.skeleton.pose(SPREAD)
    posed = posed_surfels(model, pose)
    expected = shapes.moved(pose[model.skeleton.names.index("1112")], rest[is_middle])
    assert np.linalg.norm(posed[is_middle] - expected, axis=1).max() < 0.5 * model.spacing
    assert largest_step(model, posed) < 3


@pytest.mark.parametrize("kind", ["mesh", "points", "gaussians"])
def test_nothing_jumps_where_the_nearest_place_does(kind):
    cage = loose_squares()
    source, size = as_kind(shapes.sheet(), kind, 0.04)
    model = ss.bake(source, cage, **size)
    rest = model.surfels.positions
    posed = posed_surfels(model, model.skeleton.pose(translations={"right": (0, 0, 1)}))
    lifts = (posed - rest)[:, 2]
    assert np.abs(lifts[rest[:, 0] < 0.5]).max() < 1e-3
    assert np.abs(lifts[rest[:, 0] > 2.5] - 1).max() < 1e-3
    a, b = cKDTree(rest).query_pairs(0.05, output_type="ndarray").T
    assert np.abs(lifts[a] - lifts[b]).max() < 0.06


def test_points_of_groups_that_are_apart_part_cleanly():
    cage = loose_squares()
    model = ss.bake(as_kind(shapes.sheet(), "points", 0.05)[0], cage, apart=[("left", "right")])
    frame = ss.Player(model, "cpu").pose(model.skeleton.pose(translations={"right": (0, 0, 1)}))
    assert len(frame.soft) == 0
    x, block = model.surfels.positions[:, 0], model.surfels.block
    assert (block[x < 1.49] == 0).all() and (block[x > 1.51] == 1).all()


@pytest.mark.parametrize("is_flipped", [False, True])
def test_the_inner_wall_of_a_sleeve_rides_like_the_outer(is_flipped):
    def wall(u, v):
        x = np.interp(u, [0, 0.49, 0.51, 1], [0.5, 8.5, 8.5, 0.5])
        radius, angle = np.interp(u, [0.49, 0.51], [1.25, 1.05]), 2 * np.pi * v
        return x, radius * np.cos(angle), radius * np.sin(angle)

    vertices, quads, _ = shapes.patch(wall, 100, 32)
    model = ss.bake(ss.Mesh(vertices, quads[:, :: 1 - 2 * is_flipped]), elbow(), count=8000)
    assert np.allclose(model._structure.cage.weights.sum(axis=1), 1)


@pytest.mark.parametrize("radius", [0.45, 3])
def test_the_facets_of_a_distant_cage_do_not_show(radius):
    def pipe(u, v):
        return 3 + 3 * u, radius * np.cos(2 * np.pi * v), radius * np.sin(2 * np.pi * v)

    cage, (vertices, quads, _) = elbow(rounds=2), shapes.patch(pipe, 1, 128)
    model = ss.bake(ss.Mesh(vertices, quads), cage, count=5000)
    bound, refined = model._structure.cage, cage.surface().vertices
    seats = np.einsum("nk,nki->ni", bound.weights, refined[bound.corners])
    rest = model.surfels.positions[: len(seats)]
    corners, weights = nearest_on_mesh(rest, refined, cage.surface().faces)
    angles = np.arctan2(*rest[:, 1:].T)
    chosen = np.unique((angles / 0.05).round(), return_index=True)[1]

    def runs_evenly(places):
        rates = np.diff(np.unwrap(np.arctan2(*places[chosen, 1:].T))) / np.diff(angles[chosen])
        return rates.min() > 0.4 and rates.max() < 1.8

    assert runs_evenly(seats)
    # The nearest place stands still on a corner, or leaps over it.
    assert not runs_evenly(np.einsum("nk,nki->ni", weights, refined[corners]))


@pytest.mark.usefixtures("gpu")
def test_a_small_turn_does_not_flicker():
    cage = elbow()
    model = ss.bake(swollen(cage, ribs), cage, count=15_000)
    player, nudge = ss.Player(model, "cpu"), np.degrees(0.01 * model.spacing / 4.5)
    before, after = (player.pose(cage.skeleton.pose({11: (0, 0, 80 + d)})) for d in (0, nudge))
    assert before.soft.generated.sum() > 200
    assert changed_share(before, after, ss.Camera.framing(before)) < 0.001


def test_points_move_as_the_mesh_does(device):
    cage = elbow()
    mesh = swollen(cage, ribs)
    reference = ss.bake(mesh, cage, spacing=0.15)
    model = ss.bake(as_kind(mesh, "points", 0.15)[0], cage)
    pose = cage.skeleton.pose(BENT)
    twins = cKDTree(reference.surfels.positions).query(model.surfels.positions)[1]
    errors = posed_surfels(model, pose, device) - posed_surfels(reference, pose)[twins]
    assert np.linalg.norm(errors, axis=1).max() < 0.01 * reference.spacing


def test_gaussians_turn_by_the_weights_of_the_cage(tmp_path):
    cage = elbow()
    ss.bake(as_kind(swollen(cage, ribs), "gaussians", 0.1)[0], cage).save(tmp_path / "splats.ssf")
    model = ss.load_model(tmp_path / "splats.ssf")
    assert ss.Cage.of(model).faces == cage.faces
    rest = model.surfels.positions
    assert np.abs(posed_surfels(model, cage.skeleton.pose()) - rest).max() < 1e-5
    # Along a tube the weights are a cubic B-spline, and these dual quaternions only turn.
    spline = BSpline(np.arange(-2, 12), np.arange(10) >= 5, 3)
    weights, half = spline(rest[:, 0].clip(1, 8)), np.radians(70) / 2
    angles = 2 * np.arctan2(weights * np.sin(half), 1 - weights + weights * np.cos(half))
    turns, pivot = Rotation.from_rotvec(angles[:, None] * (0, 0, 1)), (4.5, 0, 0)
    errors = posed_surfels(model, cage.skeleton.pose(BENT)) - turns.apply(rest - pivot) - pivot
    assert np.linalg.norm(errors, axis=1).max() < 0.05


def test_spot_is_carried_by_her_own_control_mesh(data, tmp_path):
    text = (data / "spot" / "spot_control_mesh.obj").read_text()
    (tmp_path / "spot.obj").write_text(f"g all\n{text}")
    plain = ss.load_cage(tmp_path / "spot.obj")
    _, y, z = plain.vertices.T
    is_head = (y > 0.35) & (z < 0)
    cage = ss.Cage(plain.vertices, plain.faces, {1: ~is_head, 11: is_head}, rounds=2)
    model = ss.bake(ss.load_mesh(data / "spot" / "spot_triangulated.obj"), cage, count=20_000)
    assert model.report.warnings == ()
    pose = model.skeleton.pose({11: (10, 40, 0)})
    posed = posed_surfels(model, pose)
    surface = ss.Cage(posed_points(cage, pose), cage.faces, cage.groups).surface()
    corners, weights = nearest_on_mesh(posed, surface.vertices, surface.faces)
    seats = np.einsum("nk,nki->ni", weights, surface.vertices[corners])
    assert np.abs(posed - model.surfels.positions).max() > 10 * model.spacing
    assert np.linalg.norm(posed - seats, axis=1).max() < model.spacing


@pytest.mark.parametrize("is_dense", [False, True])
def test_no_ray_escapes_from_a_bent_and_pulled_arm(is_dense, device):
    cage = arm_cage(2)
    mesh = swollen(cage, lambda points: 0.03) if is_dense else cage.surface()
    model = ss.bake(mesh, cage, count=12_000, blend="dual-quaternion" if is_dense else None)
    pose = model.skeleton.pose({**WAVE, "11": (60, 0, 90)}, {"11": (1.5, 0, 0)})
    surfels = ss.Player(model, device).pose(pose).surfels()
    assert surfels.generated.sum() > 500 and surfels.radii.max() <= 1.5 * model.spacing
    for joint, inside in ((0, (1.8, 0, 0)), (2, (5.3, 0, 0))):
        assert escaped_share(surfels, shapes.moved(pose[joint], inside), 10_000) <= 0.0005


def test_survey_coordinates_move_as_near_ones_do():
    shift = np.array([512_345.25, 5_412_345.5, 210.0])
    points = stages.sample(swollen(elbow(), ribs), spacing=0.2).positions
    points = points[points[:, 0] > 2]
    results = []
    for offset in (np.zeros(3), shift):
        cage = elbow(offset, pivots={11: offset + np.array((4, 1, 0))})
        model = ss.bake(ss.Points(points + offset), cage)
        posed = posed_surfels(model, model.skeleton.pose(BENT))
        results.append(posed + (model.origin - offset))
    assert model.origin.any() and not np.array_equal(model.origin, cage.origin)
    assert cKDTree(results[0]).query(results[1])[0].max() < 1e-3


@pytest.mark.parametrize("shift", [30, 5e6])
def test_a_model_that_is_nowhere_near_is_refused(shift):
    with pytest.raises(ss.InputError, match=r"away from the cage.*coordinates, axes and units"):
        ss.bake(elbow((0, shift, 0)).surface(), elbow())


@pytest.mark.parametrize(
    ("change", "words"),
    [(lambda at: at[:, [1, 0, 2]], "follows it only roughly"), (lambda at: at / 100, "across")],
)
def test_a_model_on_other_axes_or_in_other_units_gets_a_warning(change, words):
    surface = elbow().surface()
    model = ss.bake(ss.Mesh(change(surface.vertices), surface.faces), elbow(), count=2000)
    assert any(words in warning for warning in model.report.warnings)
