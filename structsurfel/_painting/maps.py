"""The functions of `ss.paint`."""

from __future__ import annotations

import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import (
    Bytes,
    Doubles,
    Indices,
    color_bytes,
    doubles,
    indices,
    numeric,
    positive,
    whole,
)
from structsurfel._base.errors import InputError, InputTypeError, LimitError
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.points import Points

from .apart import Pairs
from .gaps import grow_gaps
from .texels import Integers, Texels, cover, dilate

_WHITE = (255, 255, 255)
_MOST_BLOCKS = 16_384
_LARGEST_SIZE = 8192
# A bake takes values within 4 levels of each other as one column, row or grid.
_LEAST_LEVEL_STEP = 5


def palette(count: int) -> Bytes:
    """(count, 3) block colours, far from white and from each other.

    A longer palette starts with the shorter one, so a label keeps its colour and its block's name.
    """
    count = whole(count, "count", 0)
    if count > _MOST_BLOCKS:
        raise LimitError(f"at most {_MOST_BLOCKS:,} blocks can be painted, not {count:,}")
    levels = np.arange(230, 19, -7, dtype=np.int32)
    lattice = np.stack(np.meshgrid(levels, levels, levels, indexing="ij")).reshape(3, -1)
    lattice = lattice[:, lattice.min(axis=0) < 150]
    # Each colour is the one furthest from those before it, and from white and black.
    room = np.minimum(((lattice - 255) ** 2).sum(axis=0), (lattice**2).sum(axis=0))
    chosen = np.empty((count, 3), np.uint8)
    color = np.array([[230], [25], [75]], np.int32)
    for index in range(count):
        chosen[index] = color[:, 0]
        room = np.minimum(room, ((lattice - color) ** 2).sum(axis=0))
        color = lattice[:, [room.argmax()]]
    return chosen


def cloth_grid(
    columns: int, rows: int, *, dots: int = 4, gap: float = 0.4
) -> tuple[Bytes, Bytes | None]:
    """The hardness and softness maps of a grid of blocks that fills the UV square.

    `gap` is the soft share of each cell's width. Each block gets 4 `dots`, in its corners, or 1, in
    its middle; with 0 the softness map is None. Counting from (u, v) = (0, 0), a block has the
    colour `palette(columns * rows)[row * columns + column]`.
    """
    columns, rows = whole(columns, "columns", 1), whole(rows, "rows", 1)
    if whole(dots, "dots", 0) not in (0, 1, 4):
        raise InputError(f"dots must be 4, 1 or 0, not {dots}")
    if not 0 <= float(numeric(gap, "gap", ())) <= 0.9:
        raise InputError(f"gap is a share of a cell's width from 0 to 0.9, not {gap}")
    colors = palette(columns * rows)
    cell = int(np.clip(2048 // max(columns, rows), 32, 128))
    from_middle = np.arange(cell) - (cell - 1) / 2
    half_width = cell * (1 - gap) / 2
    if gap > 0:
        half_width = min(half_width, cell / 2 - 1)

    def on_white(cell_colors: Bytes, painted: ArrayLike) -> Bytes:
        """Gives each (row, column) its colour where the pattern of one cell is `painted`."""
        mask = np.tile(painted, (rows, columns))[..., None]
        spread = cell_colors[np.arange(rows * cell) * len(cell_colors) // (rows * cell)]
        spread = spread[:, np.arange(columns * cell) * cell_colors.shape[1] // (columns * cell)]
        return np.ascontiguousarray(np.where(mask, spread, 255)[::-1], np.uint8)

    inside = np.abs(from_middle) < half_width
    hardness = on_white(colors.reshape(rows, columns, 3), inside & inside[:, None])
    if dots == 0:
        return hardness, None
    across = 2 if dots == 4 else 1
    radius = max(min(half_width / 5, cell / 16), 0.75)
    from_dot = np.abs(from_middle) - (half_width - radius - cell / 64 if dots == 4 else 0)
    places = np.indices((rows * across, columns * across, 1)).reshape(3, -1).T[:, [1, 0, 2]]
    dot_colors = _place_colors(places).reshape(rows * across, columns * across, 3)
    return hardness, on_white(dot_colors, np.hypot(from_dot, from_dot[:, None]) <= radius)


def regions(
    mesh: Mesh,
    rule: Callable[[Doubles], ArrayLike],
    *,
    colors: ArrayLike | None = None,
    size: int = 1024,
    bleed: int = 4,
) -> Bytes:
    """A hardness map for `mesh`, from a rule on 3D position.

    `rule` takes (N, 3) points, in the space of `mesh.vertices`, and gives either (N,) labels, where
    -1 is soft, or (N, 3) colours, where white is. Label i is painted `colors[i]`, by default from
    `palette`. Paint runs `bleed` texels past the UV seams.
    """
    if not callable(rule):
        raise InputTypeError("rule must be a function from (N, 3) points to labels or colours")
    distance = whole(bleed, "bleed", 0)
    texels = cover(mesh, _checked_size(size))
    count, name = len(texels.points), "the rule's result"
    result = numeric(rule(texels.points), name, (count,), (count, 3))
    if result.ndim == 2:
        if colors is not None:
            raise InputError("the rule gives colours itself, so leave out colors=")
        packed = color_bytes(result, name).astype(np.intp) @ (1 << 16, 1 << 8, 1)
        distinct, labels = np.unique(packed, return_inverse=True)
        table = (distinct[:, None] >> np.array([16, 8, 0])).astype(np.uint8)
    elif result.dtype == bool:
        raise InputError("the rule gives true and false; use np.where(test, 0, -1) for labels")
    elif colors is None:
        labels = indices(result, name, -1, _MOST_BLOCKS).astype(np.intp)
        table = palette(int(labels.max()) + 1)
    else:
        table = color_bytes(colors, "colors", (None, 3))
        labels = indices(result, name, -1, len(table)).astype(np.intp)
    return _paint(texels, labels, table, distance)


def dots(
    mesh: Mesh,
    positions: ArrayLike,
    grid: ArrayLike,
    *,
    radius: float | None = None,
    size: int = 1024,
    bleed: int = 4,
) -> Bytes:
    """A softness map for `mesh`, with a dot on the surface next to each of (F, 3) `positions`.

    `grid` is each dot's (column, row), or (column, row, grid) where there are several grids.
    `radius` is in the mesh's units; by default dots are small and do not touch.
    """
    wanted = doubles(positions, "positions", (None, 3))
    if len(wanted) == 0:
        raise InputError("positions is empty; a bake with no dots needs no softness map")
    places = indices(grid, "grid", -(2**31), 2**31, (len(wanted), 2), (len(wanted), 3))
    distinct, uses = np.unique(places, axis=0, return_counts=True)
    if uses.max() > 1:
        raise InputError(f"grid gives two dots the place {tuple(distinct[uses.argmax()].tolist())}")
    table = _place_colors(np.pad(places, ((0, 0), (0, 3 - places.shape[1]))))
    distance = whole(bleed, "bleed", 0)
    texels = cover(mesh, _checked_size(size))

    extent = np.ptp(mesh.vertices, axis=0).astype(np.float64)
    small = float(np.linalg.norm(extent)) / 150 or 1.0
    axis = int(extent.argmax())
    order = np.argsort(texels.points[:, axis])
    ordered = texels.points[order]
    along = np.ascontiguousarray(ordered[:, axis])

    def within(center: Doubles, reach: float) -> Integers:
        """The samples in a ball, nearest first."""
        first = np.searchsorted(along, center[axis] - reach)
        last = np.searchsorted(along, center[axis] + reach, "right")
        gaps = np.linalg.norm(ordered[first:last] - center, axis=1)
        near = np.flatnonzero(gaps <= reach)
        return np.asarray(order[first + near[np.argsort(gaps[near])]])

    def nearest(position: Doubles) -> int:
        reach = small
        while len(found := within(position, reach)) == 0:
            reach *= 2
        return int(found[0])

    centers = texels.points[[nearest(position) for position in wanted]]
    if radius is None:
        closest = min(
            np.linalg.norm(centers[:dot] - center, axis=1).min(initial=np.inf)
            for dot, center in enumerate(centers)
        )
        radius = min(small, float(closest) / 3)
    else:
        radius = positive(radius, "radius")
    labels = np.full(len(order), -1, np.intp)
    for dot, center in enumerate(centers):
        near = within(center, radius)
        a, b, c = mesh.vertices[mesh.faces[texels.faces[near]]].astype(np.float64).swapaxes(0, 1)
        normals = np.cross(b - a, c - a)
        # The far side of a thin part is near too, but faces away.
        labels[near[normals @ normals[0] >= 0]] = dot
    lost = np.setdiff1d(np.arange(len(centers)), texels.label_image(labels))
    if len(lost):
        raise InputError(
            f"dot {lost[0]} is covered by another dot or by overlapping UVs; "
            "move the dots apart, or use a smaller radius or a larger size"
        )
    return _paint(texels, labels, table, distance)


def gaps(points: Points, labels: ArrayLike, width: float, apart: Pairs = ()) -> Indices:
    """A copy of the (N,) `labels` of points or splats, with -1 for soft where two blocks meet.

    Each gap is `width` wide along the surface. Points that are soft stay so, and count towards the
    width. The pairs of labels in `apart` get no gap.
    """
    return grow_gaps(points, labels, width, apart)


def _checked_size(size: int) -> int:
    if whole(size, "size", 1) > _LARGEST_SIZE:
        raise LimitError(f"size must be at most {_LARGEST_SIZE}, not {size}")
    return int(size)


def _place_colors(places: ArrayLike) -> Bytes:
    """Codes (column, row, grid) as red, green and blue, with their levels well apart."""
    channels = []
    # Blue stays low, so that no dot comes near white.
    for values, kind, top in zip(
        np.transpose(places), ("columns", "rows", "grids"), (255, 255, 160), strict=True
    ):
        distinct, ranks = np.unique(values, return_inverse=True)
        step = top // max(len(distinct) - 1, 1)
        if step < _LEAST_LEVEL_STEP:
            raise LimitError(
                f"a softness map holds at most {top // _LEAST_LEVEL_STEP + 1} {kind} of dots, "
                f"not {len(distinct)}; use fewer dots"
            )
        channels.append(ranks * step)
    return np.column_stack(channels).astype(np.uint8)


def _paint(texels: Texels, labels: Integers, table: Bytes, bleed: int) -> Bytes:
    image = texels.label_image(labels)
    own = slice(len(labels) - texels.centered, None)
    clashes = np.count_nonzero(image.flat[texels.places[own]] != labels[own])
    if clashes > texels.centered / 100:
        warnings.warn(
            f"the mesh's UVs overlap, so {clashes / texels.centered:.0%} of the map shows another "
            "place's paint; unwrap it with no overlap, or give bake a label for each vertex",
            stacklevel=3,
        )
    with_soft_last = np.vstack([table, np.array([_WHITE], np.uint8)])
    return np.asarray(with_soft_last[dilate(image, bleed)])
