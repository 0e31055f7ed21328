"""Moving a whole capture, against SciPy's rotations and harmonics."""

import numpy as np
import pytest
from gaussian_pictures import basis
from scipy.linalg import polar
from scipy.spatial.transform import Rotation

import structsurfel as ss
from structsurfel._sources.placing import linear_between, placed

TURN = Rotation.from_rotvec((0.4, -1.1, 2.0)).as_matrix()
MATRICES = [TURN, 2.5 * TURN, -TURN, np.diag([1.0, -1, -1]), TURN * (1, 3, 0.5), TURN * (1, -2, 1)]


def covariances(splats):
    turns = Rotation.from_quat(np.roll(splats.rotations, -1, axis=1)).as_matrix()
    axes = turns * splats.scales[:, None]
    return axes @ axes.swapaxes(1, 2)


@pytest.mark.parametrize("terms", [1, 4, 16])
@pytest.mark.parametrize("matrix", MATRICES)
def test_gaussians_keep_their_shape_and_their_colour_from_each_side(matrix, terms):
    random = np.random.default_rng(0)
    before = ss.Splats(
        random.normal(size=(200, 3)),
        scales=random.random((200, 3)) * (random.random((200, 3)) > 0.1),
        rotations=random.normal(size=(200, 4)),
        opacity=random.random(200),
        harmonics=random.normal(size=(200, terms, 3)),
    )
    after = placed(before, matrix, (1, 2, 3))
    assert np.allclose(after.positions, before.positions @ matrix.T + (1, 2, 3), atol=1e-5)
    assert np.allclose(covariances(after), matrix @ covariances(before) @ matrix.T, atol=1e-4)
    rays = Rotation.random(20, random).apply((0, 0, 1))
    seen = basis(rays @ polar(matrix)[0].T, terms) @ after.harmonics
    assert np.allclose(seen, basis(rays, terms) @ before.harmonics, atol=1e-4)


@pytest.mark.parametrize("matrix", MATRICES)
def test_normals_stay_upright_and_outward(matrix):
    ball = Rotation.random(100, 1).apply((0, 0, 1))
    after = placed(ss.Points(ball, normals=ball), matrix)
    outward = after.positions @ np.linalg.inv(matrix @ matrix.T)
    assert np.allclose(after.normals, outward / np.linalg.norm(outward, axis=1)[:, None], atol=1e-5)


def test_a_survey_keeps_its_millimetres():
    places = np.random.default_rng(2).random((100, 3)) * 50 + (596_700, 5_243_600, 80)
    after = placed(ss.Points(places), TURN, (7, 0, 0))
    assert np.abs(after.positions + after.origin - (places @ TURN.T + (7, 0, 0))).max() < 1e-5
    with pytest.raises(ss.InputError, match="flat"):
        placed(after, np.diag([1, 1, 0]))


def test_the_matrix_that_moved_all_points_is_found():
    before = np.random.default_rng(3).normal(size=(9000, 3)).astype(np.float32)
    for matrix in MATRICES:
        after = (before @ matrix.T + 5).astype(np.float32)
        assert np.allclose(linear_between(before, after), matrix, atol=1e-5)
    flat = before * np.float32((1, 1, 0))
    assert np.allclose(linear_between(flat, np.float32(flat @ TURN.T * 2)), 2 * TURN, atol=1e-5)
    stretched = np.float32(flat * (3, 1, 1))
    assert linear_between(flat, stretched) is None
    assert np.allclose(
        flat @ linear_between(flat, stretched, may_stretch=True).T, stretched, atol=1e-5
    )
    assert linear_between(before, np.where(before[:, :1] > 1, before + 1, before)) is None
