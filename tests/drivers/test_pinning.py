"""The first pins and wind that a model gets."""

import numpy as np
import pytest
import shapes
from scipy.spatial.transform import Rotation

import structsurfel as ss
from structsurfel._drivers.pinning import first_pins, flying_direction, is_cloth

UP, CALM = np.array([0, 0, 1.0]), np.zeros(3)


def cloth(width, height, turn):
    model = ss.bake(shapes.sheet(width, height, turn), *ss.paint.cloth_grid(5, 4), count=6000)
    # Each block's centre on the sheet before it was turned.
    return model, shapes.moved(shapes.motion(turn).T, model.blocks.centers)


def upright(yaw):
    return Rotation.from_euler("xz", (np.pi / 2, yaw)).as_rotvec()


@pytest.mark.parametrize("yaw", [0, 0.6, 1.3])
@pytest.mark.parametrize("wind", [0, 1, -1])
def test_a_flag_hangs_by_its_upwind_edge_and_flies_away_from_it(yaw, wind):
    model, flat = cloth(3, 2, upright(yaw))
    along = np.array([np.cos(yaw), np.sin(yaw), 0])
    pins = first_pins(model, UP, wind * along)
    assert pins == np.flatnonzero(flat[:, 0] > 2.4 if wind < 0 else flat[:, 0] < 0.6).tolist()
    assert flying_direction(model, pins, UP) @ along * (wind or 1) > 0.99


def test_a_curtain_hangs_by_its_top_and_is_blown_at():
    model, flat = cloth(1, 2, upright(0))
    pins = first_pins(model, UP, CALM)
    assert pins == np.flatnonzero(flat[:, 1] > 1.5).tolist()
    assert abs(flying_direction(model, pins, UP)[1]) > 0.99


def test_a_lying_sheet_is_held_at_one_end():
    model, flat = cloth(2, 3, (0, 0, 0))
    assert first_pins(model, UP, CALM) == np.flatnonzero(flat[:, 1] < 0.75).tolist()


def test_a_solid_is_held_by_its_largest_block():
    mesh = shapes.capsule()
    long = np.ptp(mesh.vertices, axis=0).argmax()
    heights = mesh.vertices[:, long]
    model = ss.bake(mesh, (heights < np.quantile(heights, 0.8)).astype(int), count=3000)
    assert not is_cloth(model)
    assert first_pins(model, UP, CALM) == [model.blocks.names.index("1")]
    assert np.linalg.norm(flying_direction(model, [], UP)) == pytest.approx(1)


@pytest.mark.parametrize(("radius", "is_rope"), [(0.02, True), (0.2, False)])
def test_a_rope_drapes_from_its_upper_end(radius, is_rope):
    around, along = np.random.default_rng(0).random((2, 6000))
    ring = radius * np.exp(2j * np.pi * around)
    tube = Rotation.from_rotvec((0, 1, 0)).apply(np.column_stack([ring.real, ring.imag, along]))
    model = ss.bake(ss.Points(tube), (along * 8).astype(int))
    assert is_cloth(model) == is_rope
    if is_rope:
        assert first_pins(model, UP, CALM) == [model.blocks.names.index("7")]


def test_the_small_discs_on_its_creases_do_not_make_a_rope_thick():
    ring = 0.06 * np.exp(2j * np.pi * np.arange(6) / 6)
    vertices = [(at.real, at.imag, row / 10) for row in range(40) for at in ring]
    faces = [
        (i, i + step, i + step + 6, i + 6) for i in range(234) for step in [-5 if i % 6 == 5 else 1]
    ]
    assert is_cloth(ss.bake(ss.Mesh(vertices, faces), np.arange(240) // 12, spacing=0.05))
