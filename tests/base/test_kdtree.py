"""The nearest points of a cloud, against SciPy."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

import structsurfel as ss
from structsurfel import _core

CLOUDS = {
    "even": lambda random, count: random.normal(size=(count, 3)),
    "lattice": lambda random, count: random.integers(-4, 5, (count, 3)),
    "line": lambda _, count: np.arange(count)[:, None] * (0, 1, 0),
    "one place": lambda _, count: np.ones((count, 3)),
    "outliers": lambda random, count: random.standard_cauchy((count, 3)) * (1, 1, 1e-3),
}


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize(
    ("count", "k"), [(1, 1), (5, 9), (33, 2), (700, 256), (40_000, 1), (40_000, 16)]
)
def test_neighbours_are_those_of_scipy(cloud, count, k):
    random = np.random.default_rng(count)
    points = CLOUDS[cloud](random, count).astype(np.float32)
    queries = np.vstack([points[:200], 3 * random.normal(size=(200, 3))]).astype(np.float32)
    found, distances = _core.nearest_points(points, queries, k)
    expected = cKDTree(points).query(queries, k)[0].reshape(-1, k)
    np.testing.assert_allclose(distances, expected, rtol=1e-6)
    assert (found[:, count:] == -1).all()
    found = found[:, :count]
    measured = np.linalg.norm(points[found] - queries[:, None], axis=2)
    np.testing.assert_allclose(measured, expected[:, :count], rtol=1e-6)
    assert (np.diff(np.sort(found), axis=1) > 0).all()


def test_bad_searches_are_refused():
    points = np.zeros((4, 3), np.float32)
    with pytest.raises(ss.InputError, match="NaN"):
        _core.nearest_points(points, points + np.float32("nan"), 1)
    for k in (0, 257):
        with pytest.raises(ss.LimitError, match="from 1 to 256"):
            _core.nearest_points(points, points, k)
