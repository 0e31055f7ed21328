"""The stray points of a scan, which a camera need not frame, and springs need not carry.

Space is cut into cells, and occupied cells that touch make a connected component. So a thin part
belongs to the body however far it reaches, and only small components far from it are strays.
"""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles, Floats, Indices, batches, fits_float32, spread_rows
from structsurfel._base.records import derived

from .gaussians import is_gaussian
from .model import Model
from .surfels import Surfels

_SAMPLE = 1 << 12
_BULK = 0.9
"""The share of the points that are surely no strays. Lengths are in radii of this bulk."""
_HARMLESS, _NEARBY, _REMOTE, _CELL = 1.5, 3.0, 20.0, 1 / 3
# A component with this share or number of the points is an object, unless it is remote. Nearby, or
# as a block, fewer do.
_OBJECT_SHARE, _OBJECT_POINTS, _FEWEST_POINTS = 0.01, 200, 8
# A cell's three indices are packed into one number, with room for the cells round it.
_SPAN = 1 << 20
_STRIDES = np.array([_SPAN**2, _SPAN, 1])
_NEIGHBORS = [
    step for step in itertools.product((-1, 0, 1), repeat=3) if step > (0, 0, 0)
] @ _STRIDES

Rows = NDArray[np.intp]


def is_of_capture(model: Model) -> bool:
    """All of a mesh is meant, and only the bake of a cloud counts outliers."""
    return "outliers" in model.report.counts or is_gaussian(model.surfels)


@derived
def strays_of(surfels: Surfels) -> Rows:
    positions, none = surfels.positions, np.empty(0, np.intp)
    if not fits_float32(positions):
        return none
    # Points at one place count once, since scanners write 0 0 0 for each ray that hit nothing.
    sample = positions[spread_rows(len(positions), _SAMPLE)].astype(np.float64)
    is_first = _is_first_at_its_place(sample)
    middle = np.median(sample[is_first], axis=0)
    distances = _distances(positions, middle)
    radius = np.quantile(_distances(sample[is_first], middle), _BULK, method="higher")
    if not 0 < _HARMLESS * radius < distances.max():
        return none

    outer = np.flatnonzero(distances > radius)
    places, distances = positions[outer] - middle, distances[outer] / radius
    component = _components(places / (radius * _CELL))
    sizes = np.bincount(component, _is_first_at_its_place(places))
    is_real = sizes >= min(_OBJECT_POINTS, max(_OBJECT_SHARE * is_first.mean() * len(positions), 2))
    is_real &= np.bincount(component, distances <= _REMOTE) > 0
    is_real[component[distances <= _HARMLESS]] = True
    is_real[component[(distances <= _NEARBY) & (sizes[component] >= _FEWEST_POINTS)]] = True
    is_stray = ~is_real[component]
    strays = outer[is_stray]
    return strays[~_are_blocks(surfels.block, strays, sizes[component[is_stray]])]


def _distances(points: Floats | Doubles, middle: Doubles) -> Doubles:
    squares = np.zeros(len(points))
    for run in batches(len(points)):
        for axis in range(3):
            squares[run] += (points[run, axis].astype(np.float64) - middle[axis]) ** 2
    return np.sqrt(squares, out=squares)


def _is_first_at_its_place(points: Doubles) -> NDArray[np.bool_]:
    is_first = np.zeros(len(points), np.bool_)
    is_first[np.unique(points @ (1, np.e, np.pi), return_index=True)[1]] = True
    return is_first


def _components(places: Doubles) -> Rows:
    """A number for each of the places, which are in cells. By hooking and pointer jumping."""
    indices = np.floor(places).clip(2 - _SPAN // 2, _SPAN // 2 - 2).astype(np.int64)
    cells, cell_of = np.unique(indices @ _STRIDES, return_inverse=True)
    pairs = []
    for step in _NEIGHBORS:
        found = np.searchsorted(cells, cells + step).clip(max=len(cells) - 1)
        touching = np.flatnonzero(cells[found] == cells + step)
        pairs.append((touching, found[touching]))
    ends, roots = np.concatenate(pairs, axis=1), np.arange(len(cells))
    while (ends := ends[:, roots[ends[0]] != roots[ends[1]]]).size:
        np.minimum.at(roots, roots[ends].max(axis=0), roots[ends].min(axis=0))
        while not np.array_equal(above := roots[roots], roots):
            roots = above
    return roots[cell_of]


def _are_blocks(block: Indices, strays: Rows, sizes: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each one's component, of that size, is most of its block: a part that was chosen."""
    blocks, which, counts = np.unique(block[strays], return_inverse=True, return_counts=True)
    theirs = np.searchsorted(blocks, block[np.isin(block, blocks)])
    elsewhere = (np.bincount(theirs) - counts)[which]
    return np.asarray((block[strays] >= 0) & (sizes >= np.maximum(elsewhere, _FEWEST_POINTS)))
