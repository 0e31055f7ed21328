"""The mass-spring driver against closed-form mechanics."""

import dataclasses

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from spring_models import assemble, ball, centers, points, sheet, size_of, tile

import structsurfel as ss

G = 9.81
WEIGHTLESS = (0, 0, 0)


def track(model, driver, times, block=-1):
    return np.array([centers(model, driver.transforms(time))[block] for time in times])


def rigid(rotation, shift=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_rotvec(rotation).as_matrix(), shift
    return matrix


def test_with_no_force_nothing_moves():
    driver = ss.MassSpring(sheet(), [0], gravity=WEIGHTLESS, anchor=5, wind=(0, 0, 0))
    assert (driver.transforms(1.234) == np.eye(4)).all()


@pytest.mark.parametrize("gravity", [(0, -G, 0), (1, 2, -3)])
def test_free_fall(gravity):
    driver = ss.MassSpring(sheet(), gravity=gravity, damping=0)
    assert (driver.transforms(0) == np.eye(4)).all()
    for seconds in (0.7531, 4):
        expected = rigid((0, 0, 0), np.multiply(gravity, seconds**2 / 2))
        assert np.allclose(driver.transforms(seconds), expected, rtol=2e-3, atol=1e-4)


@pytest.mark.parametrize(
    ("up", "down"), [(None, (0, -1, 0)), ("+z", (0, 0, -1)), ("-y", (0, 1, 0))]
)
def test_gravity_and_the_floor_follow_the_models_up(up, down):
    model = dataclasses.replace(assemble([ball((0, 0, 0))]), up=up)
    fallen = centers(model, ss.MassSpring(model, damping=0).transforms(1))[0]
    assert np.allclose(fallen, np.multiply(down, G / 2), atol=0.01)
    muscles = [ss.Muscle(0, np.multiply(down, 3.0), strength=10)]
    pressed = ss.MassSpring(model, gravity=WEIGHTLESS, floor=-1, muscles=muscles).transforms(3)
    assert (points(model, pressed) @ down).max() == pytest.approx(1, abs=0.015)


def test_damping_is_a_rate_per_second():
    fallen = -ss.MassSpring(sheet(), damping=2).transforms(1.5)[0, 1, 3]
    assert fallen == pytest.approx(G / 2 * (1.5 - (1 - np.exp(-3)) / 2), rel=3e-3)


@pytest.mark.parametrize(("width", "gravity"), [(0.1, G), (1, G), (20, G), (1, 1.6), (1, 98)])
def test_a_hanging_block_obeys_hookes_law(width, gravity):
    model = sheet(1, 2, width)
    driver = ss.MassSpring(model, [0], stiffness=20, damping=5, gravity=(0, -gravity, 0))
    # Half of the weight hangs on the spring.
    assert -driver.transforms(8)[1, 1, 3] == pytest.approx(0.5 / 20 * size_of(model), rel=0.01)


def test_gravity_that_only_places_the_floor_leaves_the_springs_as_they_are():
    model = sheet(2, 1)
    muscles = [ss.Muscle(1, (1, 0, 0), strength=100)]
    faint, none = (
        ss.MassSpring(model, [0], gravity=gravity, muscles=muscles).transforms(1)
        for gravity in ((0, 0, -1e-9), WEIGHTLESS)
    )
    assert none[1, 0, 3] == pytest.approx(0.25, rel=0.02)
    assert np.allclose(faint, none, atol=1e-6)


def test_pendulum_period():
    model = assemble([tile((0, 0.5, 0)), tile((0, -0.5, 0))], [(0, 1)])
    driver = ss.MassSpring(model, [0], gravity=(0, -G, 0.3), stiffness=1e4, bending=0, damping=0)
    times = np.arange(0, 8, 0.01)
    swing = track(model, driver, times)[:, 2]
    peaks = np.flatnonzero((swing[1:-1] > swing[:-2]) & (swing[1:-1] >= swing[2:])) + 1
    # A plate of length 1 that is hinged at its edge swings as a string of length 2/3.
    assert np.diff(times[peaks]).mean() == pytest.approx(2 * np.pi * np.sqrt(2 / 3 / G), rel=0.01)
    assert swing[peaks[-1]] > 0.97 * swing[peaks[0]]


def test_a_block_with_one_neighbor_turns_to_hang():
    model = sheet(1, 2, flat=True)
    transforms = ss.MassSpring(model, [0], bending=0, damping=3).transforms(8)
    assert np.allclose(transforms[1, :3, :3] @ (0, 0, 1), (0, -1, 0), atol=1e-3)
    assert np.allclose(centers(model, transforms)[1], (0, -0.5, 0.5), atol=0.01)


def test_bending_holds_a_cantilever():
    model = sheet(1, 2, flat=True)
    matrix = ss.MassSpring(model, [0], bending=2, damping=5).transforms(5)[1]
    moment, stiffness = 0.5 * G * 0.5, 2 * G * size_of(model)
    angle = Rotation.from_matrix(matrix[:3, :3]).magnitude()
    assert angle == pytest.approx(moment / stiffness, rel=0.02)


def test_by_default_sheets_fold_and_solids_hold():
    solid = assemble([ball((0, 0, 0)), ball((0, 0, 1))], [(0, 1)])
    folds = [
        Rotation.from_matrix(ss.MassSpring(model, [0], damping=3).transforms(4)[1, :3, :3])
        for model in (sheet(1, 2, flat=True), solid)
    ]
    assert folds[0].magnitude() > 1.4 > 0.1 > folds[1].magnitude()


def test_soft_surfels_keep_a_block_off_the_floor():
    corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    mesh = ss.Mesh(corners, [(0, 1, 2, 3)], uvs=corners[:, :2])
    hardness, _ = ss.paint.cloth_grid(2, 1, gap=0.8)
    model = ss.bake(mesh, hardness, count=2000)
    frame = ss.Player(model, device="cpu").pose(ss.MassSpring(model, floor=-0.2).transforms(0.5))
    assert frame.soft.positions[:, 1].min() == pytest.approx(-0.2, abs=0.01)


def test_shear_resists_sliding():
    model = sheet(2, 1)
    driver = ss.MassSpring(model, [0], shear=10, bending=1e3, damping=5)
    sag = -centers(model, driver.transforms(5))[1, 1]
    assert sag == pytest.approx(0.5 / 10 * size_of(model), rel=0.02)


@pytest.mark.parametrize("stiffness", [1, 100, 1e12])
def test_energy_never_grows(stiffness):
    model = sheet(flat=True)
    driver = ss.MassSpring(model, [0], stiffness=stiffness, damping=0)
    step = 1 / 120
    for tick in range(1, 720, 7):
        before, now, after = (
            points(model, driver.transforms((tick + k) * step)) for k in (-1, 0, 1)
        )
        kinetic = (((after - before) / (2 * step)) ** 2).sum(axis=1).mean() / 2
        assert kinetic + G * now[:, 1].mean() < 1e-3 * G


@pytest.mark.parametrize("diagonals", [False, True])
def test_cloth_drapes_without_stretching(diagonals):
    model = sheet(6, 4, flat=True, diagonals=diagonals)
    posed = centers(model, ss.MassSpring(model, [0, 5], damping=3).transforms(5))
    # The last row hangs two and a half tiles below the edge of the first.
    assert posed[18:, 1].max() < -2.5 / 6
    lengths = np.linalg.norm(np.diff(posed.reshape(4, 6, 3), axis=0), axis=-1)
    assert lengths.max() < 1.05 / 6


@pytest.mark.parametrize("scale", [1e-4, 1e5])
def test_units_do_not_matter(scale):
    def fall(unit):
        model = sheet(width=unit, flat=True)
        driver = ss.MassSpring(
            model,
            [0, 3],
            gravity=(0, -G * unit, 0),
            wind=(unit, 0, 2 * unit),
            spheres=[((0.4 * unit, -0.5 * unit, 0.2 * unit), 0.2 * unit)],
        )
        return centers(model, driver.transforms(0.5)) / unit

    assert np.allclose(fall(scale), fall(1), atol=2e-3)


def test_a_tiny_model_moves_as_a_large_one_but_sooner():
    tiny, large = sheet(width=1e-4, flat=True), sheet(flat=True)
    expected = centers(large, ss.MassSpring(large, [0, 3], damping=0).transforms(0.8333333))
    actual = centers(tiny, ss.MassSpring(tiny, [0, 3], damping=0).transforms(0.008333333))
    assert np.allclose(actual / 1e-4, expected, atol=0.01)


def test_a_huge_model_starts_to_fall_freely():
    model = sheet(width=1e5, flat=True)
    transforms = ss.MassSpring(model, [0], damping=0, shear=0, bending=0).transforms(2)
    assert centers(model, transforms)[-1, 1] == pytest.approx(-2 * G, rel=0.1)


@pytest.mark.parametrize("seed", range(12))
def test_random_systems_stay_rigid_and_near(seed):
    random = np.random.default_rng(seed)
    parts = [
        (ball if random.random() < 0.5 else tile)(random.random(3), 10 ** random.uniform(-3, -0.3))
        for _ in range(8)
    ]
    tree = [(index, random.integers(index)) for index in range(1, 8)]
    model = assemble(parts, [*tree, *random.integers(8, size=(4, 2))])
    stiffness, shear, bending = 10 ** random.uniform((1, 1, -4), (12, 12, 12))
    driver = ss.MassSpring(
        model,
        [0],
        stiffness=stiffness,
        shear=shear,
        bending=bending * (seed % 2),
        damping=0,
        wind=random.normal(size=3) * 10 if seed % 3 == 0 else None,
    )
    for seconds in np.linspace(0, 2, 9):
        transforms = driver.transforms(seconds)
        rotations = transforms[:, :3, :3]
        assert np.allclose(rotations @ rotations.swapaxes(1, 2), np.eye(3), atol=1e-5)
        posed, rest = centers(model, transforms), model.blocks.centers
        for a, b in tree:
            assert np.linalg.norm(posed[a] - posed[b]) < np.linalg.norm(rest[a] - rest[b]) + 0.25


@pytest.mark.parametrize("up", [(0, 1, 0), (0, 0, 1)])
def test_a_ball_comes_to_rest_on_the_floor(up):
    model = assemble([ball(np.multiply(up, 2.0))])
    driver = ss.MassSpring(model, gravity=np.multiply(up, -G), floor=0.25, damping=2)
    assert (points(model, driver.transforms(6)) @ up).min() == pytest.approx(0.25, abs=0.015)
    assert np.allclose(driver.transforms(6), driver.transforms(7), atol=1e-3)


def test_a_tilted_tile_falls_flat_and_stays():
    positions, normals = tile((0, 0, 0), flat=True)
    tilt = Rotation.from_rotvec((0.5, 0, 0.3))
    model = assemble([(tilt.apply(positions) + np.array([0, 1, 0]), tilt.apply(normals))])
    driver = ss.MassSpring(model, floor=0)
    assert np.abs(points(model, driver.transforms(3))[:, 1]).max() < 1e-4
    assert np.allclose(driver.transforms(3), driver.transforms(10), atol=1e-4)


def test_a_block_that_starts_in_the_floor_is_not_shot_out():
    model = assemble([ball((0, 0, 0))])
    heights = track(model, ss.MassSpring(model, floor=0), np.arange(0, 4, 0.05))[:, 1]
    assert heights.max() < 0.52
    assert heights[-1] > 0.48


@pytest.mark.parametrize(("friction", "push"), [(0.5, 0.45), (0.5, 0.7), (0, 0.2)])
def test_coulomb_friction(friction, push):
    model = assemble([tile((0, 0, 0), flat=True)])
    # A slack spring to a far target is a steady force: `push` times the weight.
    far = 1e4
    muscle = ss.Muscle(0, (far, 0, 0), strength=push * size_of(model) / far)
    driver = ss.MassSpring(model, floor=0, friction=friction, damping=0, muscles=[muscle])
    slid = centers(model, driver.transforms(0.5))[0, 0]
    assert slid == pytest.approx(max(push - friction, 0) * G / 8, rel=0.02, abs=1e-3)


def test_cloth_lies_over_a_sphere():
    model = sheet(5, 5, flat=True)
    center = np.array([0.4, -0.35, 0.4])
    driver = ss.MassSpring(model, spheres=[(center, 0.25)], damping=2, shear=1, bending=1e-4)
    posed = points(model, driver.transforms(3))
    assert np.linalg.norm(posed - center, axis=1).min() == pytest.approx(0.25, abs=0.002)
    assert posed[:, 1].max() == pytest.approx(-0.1, abs=0.03)
    assert posed[:, 1].min() < -0.35


def test_a_moving_sphere_pushes_a_block():
    model = assemble([tile((0, 0, 0), flat=True)])
    driver = ss.MassSpring(model, spheres=[(lambda seconds: (0, seconds / 2 - 2, 0), 2)])
    assert centers(model, driver.transforms(1))[0, 1] == pytest.approx(0.5, abs=0.01)


def test_wind_pushes_on_the_side_that_faces_it():
    model = assemble([tile((0, 0, 0))])

    def blown(wind, seconds=0.01):
        driver = ss.MassSpring(model, gravity=WEIGHTLESS, damping=0, wind=wind, gusts=0)
        return centers(model, driver.transforms(seconds))[0]

    assert blown((0, 0, 2))[2] == pytest.approx(4 * blown((0, 0, 1))[2], rel=0.05)
    assert 0 < blown((1, 0, 0))[0] < blown((0, 0, 1))[2] / 10
    assert blown((0, 0, 1e4), 2)[2] == pytest.approx(2e4, rel=1e-3)
    assert blown(lambda seconds: (0, 0, seconds > 1), 1)[2] == 0


def test_gusts_keep_a_cloth_moving():
    model = sheet()

    def unrest(gusts):
        driver = ss.MassSpring(model, range(4), wind=(0, 0, 2), gusts=gusts, damping=2)
        return track(model, driver, np.arange(6, 9, 0.1)).std(axis=0).max()

    assert unrest(0) < 1e-3 < 0.02 < unrest(0.4)


def test_pins_follow_positions_and_matrices():
    model = sheet()
    rest = model.blocks.centers
    driver = ss.MassSpring(
        model,
        {
            "b0": lambda seconds: rigid((0, 0, 0.2 * np.sin(seconds))),
            3: lambda seconds: rest[3] + np.array([0, 0, 0.3 * seconds]),
            1: None,
        },
    )
    transforms = driver.transforms(1.001)
    assert np.allclose(transforms[0], rigid((0, 0, 0.2 * np.sin(1.001))))
    assert np.allclose(transforms[3], rigid((0, 0, 0), (0, 0, 0.3003)))
    assert (transforms[1] == np.eye(4)).all()
    assert centers(model, transforms)[7, 2] > 0.1


def test_the_first_pin_carries_the_start_the_anchor_and_the_targets():
    model = sheet(2, 1)
    carried = rigid((1, 2, 0.5), (3, 4, 5))
    lifted = rigid((0.3, 0, 0), (0, 0.2, 0))
    loose = {"stiffness": 0, "shear": 0, "bending": 0, "gravity": WEIGHTLESS}
    anchored = ss.MassSpring(model, {0: carried}, anchor=50, **loose)
    assert np.allclose(anchored.transforms(0), carried, atol=1e-5)
    assert np.allclose(anchored.transforms(1), carried, atol=1e-5)
    pulled = ss.MassSpring(model, {0: carried}, muscles=[ss.Muscle(1, lifted)], **loose)
    assert np.allclose(pulled.transforms(1)[1], carried @ lifted, atol=1e-4)


def test_activation_is_the_share_of_the_way_and_muscles_add_up():
    model = assemble([ball((0, 0, 0))])
    rest = model.blocks.centers[0]
    muscles = [
        ss.Muscle("b0", rest + np.array([1, 0, 0]), 0.25),
        ss.Muscle(0, rest + np.array([0, 0, 1]), lambda seconds: float(seconds > 1)),
    ]
    driver = ss.MassSpring(model, gravity=WEIGHTLESS, muscles=muscles)
    assert np.allclose(driver.transforms(1)[0, :3, 3], (0.25, 0, 0), atol=1e-4)
    assert np.allclose(driver.transforms(2)[0, :3, 3], (0.25, 0, 1), atol=1e-4)


def test_the_anchor_balances_a_muscle_and_then_brings_the_block_back():
    model = assemble([ball((0, 0, 0))])
    muscle = ss.Muscle(0, rigid((0, 0.4, 0), (1, 0, 0)), lambda time: float(time < 2), strength=30)
    driver = ss.MassSpring(model, gravity=WEIGHTLESS, anchor=10, muscles=[muscle])
    assert np.allclose(driver.transforms(1.9)[0], rigid((0, 0.3, 0), (0.75, 0, 0)), atol=0.01)
    assert np.allclose(driver.transforms(4)[0], np.eye(4), atol=1e-4)
