"""A k-d tree of a million points, built and queried, beside SciPy's cKDTree."""

import time

import numpy as np
from numpy.typing import NDArray
from scenes import COUNT, SPOT
from scipy.spatial import cKDTree
from timing import median_ms, report

import structsurfel as ss
from structsurfel import _core

Points = NDArray[np.float32]

SETTINGS = (
    {},
    {"balanced_tree": False},
    {"balanced_tree": False, "compact_nodes": False},
    {"balanced_tree": False, "compact_nodes": False, "leafsize": 32},
)


def compare(work: str, points: Points, queries: Points, k: int) -> None:
    """SciPy gets doubles, our threads, and whichever of its settings is fastest here."""
    threads = _core.configuration()[0]
    doubles, asked = points.astype(float), queries.astype(float)
    times = {}
    for settings in SETTINGS:
        start = time.perf_counter()
        tree = cKDTree(doubles, **settings)
        expected = tree.query(asked, k, workers=threads)[0].reshape(-1, k)
        times[str(settings)] = 1000 * (time.perf_counter() - start)

    found, distances = _core.nearest_points(points, queries, k)
    np.testing.assert_allclose(distances, expected, rtol=1e-6)
    furthest = np.linalg.norm(doubles[found[:, -1]] - asked, axis=1)
    np.testing.assert_allclose(furthest, expected[:, -1], rtol=1e-6)
    best = min(times, key=times.__getitem__)
    report(
        work, median_ms(lambda _: _core.nearest_points(points, queries, k), 3), times[best], best
    )


def main() -> None:
    random = np.random.default_rng(0)
    cube = random.random((2, COUNT, 3), np.float32)
    compare("in a cube, nearest", cube[0], cube[1], 1)

    # As a scanner gives them: in rows along the surface, with noise.
    surfels = ss.stages.sample(ss.load_mesh(SPOT / "spot_triangulated.obj"), count=COUNT)
    noise = random.normal(0, 0.3 * surfels.radii.max(), (2, len(surfels), 3))
    scan, rescan = (surfels.positions + noise).astype(np.float32)
    compare("on Spot, nearest", scan, rescan, 1)
    compare("on Spot, 16 neighbours of each", scan, scan, 16)


if __name__ == "__main__":
    main()
