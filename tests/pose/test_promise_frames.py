"""Rest is exact, hard is hard, no flicker, frames stand alone, one answer, and bounded."""

import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import cages
import numpy as np
import pytest
import shapes
import waves
from measures import as_bytes, changed_share, escaped_share
from scipy.spatial import cKDTree
from shapes import ASKEW, at_rest, motion, moved

import structsurfel as ss


def bake_capsule(gap=0.5, turn=ASKEW):
    mesh = shapes.capsule(turn, texture=shapes.checkers(12, 8))
    return ss.bake(mesh, shapes.two_blocks(gap / 3), spacing=0.025)


def bake_cloth():
    hardness, softness = ss.paint.cloth_grid(6, 4)
    return ss.bake(shapes.sheet(texture=shapes.checkers(9, 6)), hardness, softness, spacing=0.02)


def bake_caged():
    """The cage has a gap, so some surfels ride and some are in doubt."""
    vertices, faces = cages.tube(7)
    groups = {1: cages.ring(0, 1), 11: cages.ring(2, 3, 4), 111: cages.ring(5, 6)}
    cage = ss.Cage((vertices - (3, 0, 0)) * 0.45, faces[:16] + faces[20:], groups, rounds=2)
    return ss.bake(shapes.capsule(texture=shapes.checkers(12, 8)), cage, spacing=0.03)


@pytest.fixture(scope="module", params=[bake_capsule, bake_cloth, bake_caged])
def model(request):
    return request.param()


def random_pose(model, seed=0, scaled=False):
    random = np.random.default_rng(seed)
    scales = 1 + scaled * random.uniform(-0.3, 0.4, (len(model.blocks), 3))
    return np.array(
        [
            motion(
                random.normal(0, 0.3, 3), random.normal(0, 0.15, 3) + 0.3 * center, center, scale
            )
            for center, scale in zip(model.blocks.centers, scales, strict=True)
        ]
    )


@pytest.mark.parametrize(
    "common",
    [np.eye(4), motion((2, -1, 2), (5, -3, 1)), motion((np.pi, 0, 0)), motion(move=(900, 0, 0))],
)
def test_rest_is_exact(model, device, common):
    surfels = ss.Player(model, device).pose(common @ at_rest(model)).surfels()
    baked = model.surfels
    assert len(surfels) == len(baked)
    assert not surfels.generated.any()
    expected = moved(common, baked.positions)
    assert np.abs(surfels.positions - expected).max() < 3e-6 * np.abs(expected).max()
    assert np.abs(surfels.normals - baked.normals @ common[:3, :3].T).max() < 2e-4
    for name in ("radii", "colors", "block"):
        assert np.array_equal(getattr(surfels, name), getattr(baked, name))


@pytest.mark.parametrize("scale", [3, 0.01, (-1, 1, 1), (2, -2, 2), (3, 1, 0.5)])
def test_a_common_scale_or_mirror_adds_nothing(model, device, scale):
    common = motion((0.3, 1, -0.4), (0.01, 0.02, 0.03), scale=np.array(scale))
    surfels = ss.Player(model, device).pose(common @ at_rest(model)).surfels()
    largest = np.abs(scale).max()
    assert len(surfels) == len(model.surfels)
    assert np.abs(surfels.positions - moved(common, model.surfels.positions)).max() < 1e-5 * largest
    assert np.allclose(surfels.radii, model.surfels.radii * largest, rtol=1e-5)
    normals = model.surfels.normals @ np.linalg.inv(common[:3, :3])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    assert np.einsum("ij,ij->i", surfels.normals, normals).min() > 0.99


def test_a_pose_is_the_same_wherever_it_is_put(model):
    player, pose = ss.Player(model, "cpu"), random_pose(model)
    common = motion((1, 2, 0.5), (3, 0, 1), scale=2.5)
    here, there = player.pose(pose).soft, player.pose(common @ pose).soft
    baked = (~here.generated).sum()
    assert abs(len(there) - len(here)) <= 0.001 * len(here)
    assert np.abs(moved(common, here.positions[:baked]) - there.positions[:baked]).max() < 1e-4


def test_hard_is_hard(model, device):
    pose = random_pose(model, scaled=True)
    surfels = ss.Player(model, device).pose(pose).surfels()
    for block, matrix in enumerate(pose):
        rest = model.surfels.positions[model.surfels.block == block]
        assert np.abs(surfels.positions[surfels.block == block] - moved(matrix, rest)).max() < 1e-6


@pytest.mark.usefixtures("each_disc_renderer")
@pytest.mark.parametrize("gap", [0.5, 0.02, 0], ids=["wide", "hairline", "touching"])
def test_no_flicker_where_surfels_are_born(gap):
    model = bake_capsule(gap, turn=(0, 0, 0))
    player, step = ss.Player(model, "cpu"), 0.01 * model.spacing
    camera = ss.Camera((0.3, 1, 3.5), (0.3, 0, 0))

    def pulled(distance):
        return player.pose([np.eye(4), motion(move=(distance, 0, 0))])

    # On the grid, whole rings of links get their next surfel in the same step.
    distances = np.arange(0, 400) * step + (0.3 if gap > 0.1 else 0)
    births = np.diff([len(pulled(distance).soft) for distance in distances])
    assert births.max() > 30
    for at in distances[np.argsort(births)[-3:]]:
        for later in (at, at + 8 * step):
            assert changed_share(pulled(later), pulled(later + step), camera) < 0.001


@pytest.mark.usefixtures("each_disc_renderer")
def test_no_flicker_while_the_model_spins():
    model = bake_capsule()
    player, nudge = ss.Player(model, "cpu"), 0.01 * model.spacing
    axis = moved(motion(ASKEW), (1, 0, 0))
    pose = np.array([np.eye(4), motion(axis * np.radians(165), 0.6 * axis)])
    # Quaternions change sign somewhere on the way round.
    for angle in np.linspace(0, 2 * np.pi, 7):
        before, after = (player.pose(motion(axis * (angle + d)) @ pose) for d in (-nudge, nudge))
        assert changed_share(before, after, ss.Camera.framing(before)) < 0.001


@pytest.mark.parametrize("common", [motion((1, 2, 0), (3, 0, 1)), motion(scale=(-2, 2, 2))])
def test_gaps_at_rest_join_those_that_move_without_a_seam(common):
    hardness, _ = ss.paint.cloth_grid(6, 4)
    model = ss.bake(shapes.sheet(), hardness, spacing=0.01)
    pose = common @ at_rest(model)
    pose[5] = common @ motion((0.3, 0, 0), (0, 0, 0.2), model.blocks.centers[5])
    # Blocks that differ by this much are blended in full.
    shaken = pose @ [motion(move=(0, 0, 2e-3 * model.spacing * (b % 3))) for b in range(len(pose))]
    player = ss.Player(model, "cpu")
    quick, full = player.pose(pose).soft, player.pose(shaken).soft
    baked = np.count_nonzero(~full.generated)
    assert np.abs(quick.positions[:baked] - full.positions[:baked]).max() < 0.01 * model.spacing
    assert np.abs(quick.normals[:baked] - full.normals[:baked]).max() < 0.01
    assert len(quick) - baked == pytest.approx(len(full) - baked, rel=0.005)
    # New surfels that are followed to where their gap is at rest lie on the flat sheet again.
    frame = player.pose(pose)
    back = frame.surfels().positions + frame.velocities(at_rest(model), 1)
    assert np.abs(back[:, 2]).max() < 0.01 * model.spacing


def test_frames_stand_alone(model, device):
    poses = [random_pose(model, seed) for seed in range(6)]
    player = ss.Player(model, device)
    frames = [player.pose(pose) for pose in poses]
    expected = [as_bytes(frame.surfels()) for frame in frames]
    other = ss.Player(pickle.loads(pickle.dumps(model)), device)
    with ThreadPoolExecutor(3) as threads:
        backwards = list(
            threads.map(lambda pose: as_bytes(other.pose(pose).surfels()), poses[::-1])
        )
    assert backwards[::-1] == expected
    assert [as_bytes(frame.surfels()) for frame in frames] == expected


@pytest.mark.parametrize("make", [bake_capsule, bake_cloth, bake_caged])
def test_one_answer_for_any_thread_count_and_simd(make, configure):
    results = []
    for threads, simd in [(1, False), (1, True), (2, True), (7, True)]:
        configure(threads, simd)
        model = make()
        player = ss.Player(model, "cpu")
        frames = (player.pose(random_pose(model, scaled=scaled)) for scaled in (False, True))
        results.append([as_bytes(frame.surfels()) for frame in frames])
    assert all(result == results[0] for result in results)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("scaled", [False, True])
def test_the_gpu_agrees_with_scalar(model, configure, scaled):
    configure(simd=False)
    pose = random_pose(model, scaled=scaled)
    cpu, gpu = (ss.Player(model, device).pose(pose).soft for device in ("cpu", "gpu"))
    baked, tolerance = (~cpu.generated).sum(), 0.01 * model.spacing
    assert np.linalg.norm(cpu.positions[:baked] - gpu.positions[:baked], axis=1).max() < tolerance
    assert np.abs(cpu.normals[:baked] - gpu.normals[:baked]).max() < 0.01
    assert cpu.generated.sum() > 1000
    assert abs(gpu.generated.sum() / cpu.generated.sum() - 1) < 0.005
    distances, twins = cKDTree(cpu.positions).query(gpu.positions)
    alike = distances < tolerance
    alike &= np.abs(gpu.radii - cpu.radii[twins]) < tolerance
    alike &= np.abs(gpu.normals - cpu.normals[twins]).max(axis=1) < 0.01
    alike &= np.abs(gpu.colors.astype(int) - cpu.colors[twins]).max(axis=1) <= 2
    assert alike[baked:].mean() >= 0.995


def test_past_the_budget_discs_grow_and_there_is_one_warning(device):
    model = bake_capsule(turn=(0, 0, 0))
    player = ss.Player(model, device, budget=3000)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        frames = [player.pose([np.eye(4), motion(move=(pull, 0, 0))]) for pull in (3, 3, 1e5)]
    assert [warning.category for warning in caught] == [ss.BudgetWarning]
    assert all(frame.soft.generated.sum() <= 3000 for frame in frames)
    assert frames[0].soft.radii.max() > 1.5 * model.spacing
    assert escaped_share(frames[0].surfels(), (1.5, 0, 0)) <= 0.0005


@pytest.mark.parametrize("dots", ["softness.png", "softness_one_dot.png"])
def test_the_cage_follows_the_wave(data, device, dots):
    folder = data / "cloth"
    mesh, errors = ss.load_mesh(folder / "sheet.obj"), []
    for softness in (folder / dots, None):
        model = ss.bake(mesh, folder / "hardness.png", softness, spacing=waves.SPACING)
        frame = ss.Player(model, device).pose(waves.wave_transforms(model))
        errors.append(waves.wave_error(model, frame.soft.positions))
    assert errors[0] < 1.2 < errors[1]
