"""What always holds, on seeded random meshes, paintings and poses."""

import pickle
import warnings
from dataclasses import dataclass

import numpy as np
import pytest
import shapes
from measures import as_bytes, changed_share, disc_rims, interpolated, points_on, uncovered_share
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation
from shapes import at_rest, motion, moved

import structsurfel as ss

COUNT = 8000


@dataclass
class Case:
    model: ss.Model
    mesh: ss.Mesh
    labels: np.ndarray
    size: float
    gap: float
    seed: int

    def random(self):
        return np.random.default_rng(self.seed)

    def anywhere(self, random):
        return motion(random.normal(0, 2, 3), random.normal(0, 2 * self.size, 3))

    def pose(self, scaled=False, spread=0.3):
        """Blocks turn by some 30 degrees, and move outward by `spread` times their distance.

        By default they part by up to about three gaps.
        """
        random, centers = self.random(), self.model.blocks.centers.astype(float)
        moves = spread * (centers - centers.mean(axis=0)) + random.normal(
            0, self.gap / 2, centers.shape
        )
        turns = random.normal(0, 0.3, centers.shape)
        scales = 1 + scaled * random.uniform(-0.3, 0.4, centers.shape)
        return self.anywhere(random) @ list(map(motion, turns, moves, centers, scales))


def random_surface(random, kind):
    """A lumpy ball, a lumpy ring or a wavy sheet, about 2 across."""

    def shape(u, v):
        around, up = 2 * np.pi * u, np.pi * v
        if kind == 0:
            return np.cos(around) * np.sin(up), np.sin(around) * np.sin(up), -np.cos(up)
        if kind == 1:
            radius = 0.8 + 0.3 * np.cos(2 * up)
            return radius * np.cos(around), radius * np.sin(around), 0.3 * np.sin(2 * up)
        return 2.6 * u - 1.3, 2 * v - 1, 0.0

    points, quads, _ = shapes.patch(shape, *random.integers(40, 70, 2))
    points = points.round(9)
    for _ in range(4):
        wave = np.sin(points @ random.normal(0, 1.5, 3) + random.uniform(0, 7))
        points = points + wave[:, None] * random.normal(0, 0.06, 3)
    return points, quads


def random_painting(random, points, gap):
    """The cells round some of the points, with gaps between them."""
    sites = points[random.choice(len(points), random.integers(3, 8), replace=False)]
    distances, nearest = cKDTree(sites).query(points, 2)
    return np.where(distances[:, 1] - distances[:, 0] < gap, -1, nearest[:, 0])


@pytest.fixture(scope="module", params=range(6))
def case(request):
    random = np.random.default_rng(request.param)
    points, quads = random_surface(random, request.param % 3)
    size, gap = 10 ** random.uniform(-2, 3), random.uniform(0.2, 0.4)
    labels = random_painting(random, points, gap)
    placed = size * (Rotation.random(rng=random).apply(points) + random.normal(0, 2, 3))
    mesh = ss.Mesh(placed, quads, colors=random.random((len(points), 3)))
    return Case(ss.bake(mesh, labels, count=COUNT), mesh, labels, size, gap * size, request.param)


def test_rest_is_exact(case, device):
    model, common = case.model, case.anywhere(case.random())
    surfels = ss.Player(model, device).pose(common @ at_rest(model)).surfels()
    assert len(surfels) == len(model.surfels)
    error = np.abs(surfels.positions - moved(common, model.surfels.positions)).max()
    assert error < 1e-3 * model.spacing


def test_hard_is_hard(case):
    model, pose = case.model, case.pose(scaled=True)
    surfels = ss.Player(model).pose(pose).surfels()
    for block, matrix in enumerate(pose):
        expected = moved(matrix, model.surfels.positions[model.surfels.block == block])
        error = np.abs(surfels.positions[surfels.block == block] - expected).max()
        assert error < 1e-3 * model.spacing


def triangle_areas(corners):
    sides = corners[:, 1:] - corners[:, :1]
    return np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / 2


@pytest.mark.parametrize("spread", [0.3, 2])
def test_no_holes_and_no_cheating_by_size(case, spread):
    """Points of the source's soft surface move with the baked surfels round them.

    That asks nothing of the model's links. A missing link shows at the wide spread, since in a
    mild pose the discs at its corners cover it.
    """
    model = case.model
    surfels = ss.Player(model).pose(case.pose(spread=spread)).surfels()
    rest = model.surfels.positions.astype(float)
    posed = surfels.positions[~surfels.generated].astype(float)
    points = points_on(case.mesh, 20_000)
    is_soft = model.surfels.block[cKDTree(rest).query(points)[1]] < 0
    carried, triangles = interpolated(points[is_soft], rest, posed)
    assert len(carried) > 0.9 * is_soft.sum()
    assert uncovered_share(surfels, carried, model.spacing) <= 0.0005
    assert surfels.radii.max() <= 1.5 * model.spacing

    stretch = triangle_areas(posed[triangles]) / triangle_areas(rest[triangles])
    soft_area = triangle_areas(case.mesh.vertices[case.mesh.faces]).sum() * is_soft.mean()
    assert 0 < surfels.generated.sum() <= 3 * soft_area * stretch.mean() / model.spacing**2


def unpaired_edges(triangles):
    directed = np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=2).reshape(-1, 2)
    keys = directed.astype(np.int64) @ np.array([[1, 2**31], [2**31, 1]])
    return directed[~np.isin(keys[:, 0], keys[:, 1])]


def test_links_end_only_at_a_block_or_at_the_sources_border(case):
    """The rim of even one missing link would be such an end, however small its hole."""
    mesh, surfels = case.mesh, case.model.surfels
    ends = unpaired_edges(case.model._structure.links.triangles)
    ends = surfels.positions[ends[(surfels.block[ends] < 0).any(axis=1)].ravel()]
    border = mesh.vertices[unpaired_edges(mesh.faces)]
    along = np.linspace(border[:, 0], border[:, 1], 50).reshape(-1, 3)
    assert (cKDTree(along).query(ends)[0] < 1.5 * case.model.spacing).all()


def test_no_webs(case):
    """A copy of the mesh lies within a spacing of it, and is pulled away."""
    mesh, random = case.mesh, case.random()
    shift = random.normal(0, 0.3 * case.model.spacing, 3)
    labels = np.where(case.labels < 0, -1, 0)
    both = ss.Mesh(
        np.vstack([mesh.vertices, mesh.vertices + shift]),
        np.vstack([mesh.faces, mesh.faces + len(labels)]),
    )
    model = ss.bake(both, np.r_[labels, 2 * labels + 1], spacing=case.model.spacing)
    frame = ss.Player(model).pose([np.eye(4), motion(move=(9 * case.size, 0, 0))])
    assert not frame.soft.generated.any()


def test_no_flicker(case, each_disc_renderer):
    player, pose, random = ss.Player(case.model, "cpu"), case.pose(), case.random()
    step = Rotation.random(rng=random).apply((0.01 * case.model.spacing, 0, 0))
    nudged = pose.copy()
    nudged[random.integers(len(pose)), :3, 3] += step
    before = player.pose(pose)
    assert changed_share(before, player.pose(nudged), ss.Camera.framing(before)) < 0.001


@pytest.mark.parametrize("seed", range(4))
def test_crisp_outline(seed):
    random = np.random.default_rng(seed)
    sides, turn = random.uniform(0.5, 2, 3), motion(random.normal(0, 2, 3))
    box = ss.Mesh(moved(turn, shapes.CUBE_VERTICES * sides), shapes.CUBE_QUADS)
    model = ss.bake(box, shapes.one_block(box), count=COUNT)
    rims = moved(turn.T, disc_rims(model.surfels))
    assert np.linalg.norm(rims - rims.clip(0, sides), axis=1).max() < 0.35 * model.spacing


def test_frames_stand_alone_and_have_one_answer(case, configure):
    pose, player = case.pose(scaled=True), ss.Player(case.model, "cpu")
    first = as_bytes(player.pose(pose).surfels())
    player.pose(case.pose()).surfels()
    assert as_bytes(player.pose(pose).surfels()) == first
    for threads, simd in ((1, False), (5, True)):
        configure(threads, simd)
        model = pickle.loads(pickle.dumps(ss.bake(case.mesh, case.labels, count=COUNT)))
        assert as_bytes(ss.Player(model, "cpu").pose(pose).surfels()) == first


def test_the_gpu_has_the_same_answer(case, gpu):
    pose, tolerance = case.pose(scaled=True), 0.01 * case.model.spacing
    ours, theirs = (ss.Player(case.model, device).pose(pose).soft for device in ("cpu", "gpu"))
    apart = cKDTree(ours.positions).query(theirs.positions)[0]
    assert apart[~theirs.generated].max() < tolerance
    assert (apart[theirs.generated] < tolerance).mean() >= 0.995
    assert abs(theirs.generated.sum() / ours.generated.sum() - 1) < 0.005


def test_bounded(case):
    pose = case.pose()
    budget = int(ss.Player(case.model).pose(pose).soft.generated.sum() * case.random().random())
    player = ss.Player(case.model, budget=budget)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        frames = [player.pose(pose), player.pose(pose)]
    assert [warning.category for warning in caught] == [ss.BudgetWarning]
    assert frames[1].soft.generated.sum() <= budget
