"""Lays a sheet of any outline out over the whole UV square, so that no cell of a grid is empty."""

import itertools

import numpy as np

from structsurfel._base.arrays import Doubles, Floats, Indices
from structsurfel._sources.mesh import Mesh

from .uv_layouts import sheet_uvs, tells_places_apart

_FULL = 0.995
"""The share of the square that a layout must cover."""
_ALIKE = 0.25
"""How far the artist's UVs may lie from the sheet's shape on average, to be one piece like it."""
_SHARP = np.radians(35)
_MOST_COLLAPSED = 0.05
_SQUARE = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])


def square_uvs(shape: Mesh) -> Doubles | None:
    """(F, 3, 2): by its shape, or by its UVs if it is a tube or tapers. None if neither will do."""
    flat, own = sheet_uvs(shape), None
    flat = None if flat is None else flat[shape.faces]
    if flat is not None and _is_full(flat):
        return flat
    if shape.uvs is not None and tells_places_apart(shape):
        own = shape.uvs.astype(np.float64)
        own = (own - own.min(axis=(0, 1))) / np.ptp(own, axis=(0, 1))
    if own is not None and _is_full(own):
        if flat is None:
            return own
        own = min(_symmetries(own), key=lambda uvs: np.abs(uvs - flat).mean())
        if np.linalg.norm(own - flat, axis=2).mean() < _ALIKE:
            return own
    layout = own if flat is None else flat
    squared = None if layout is None else _squared(shape.vertices[shape.faces], layout)
    return layout if squared is None else squared


def _areas(uvs: Doubles) -> Doubles:
    (a, b), (c, d) = (uvs[:, 1:] - uvs[:, :1]).transpose(1, 2, 0)
    return np.asarray((a * d - b * c) / 2)


def _is_full(uvs: Doubles) -> bool:
    """A sheet with a thickness covers the square once from each side."""
    areas = _areas(uvs)
    return bool(max(areas.clip(0).sum(), -areas.clip(None, 0).sum()) >= _FULL)


def _symmetries(uvs: Doubles) -> list[Doubles]:
    flips = itertools.product((0, 1), repeat=2)
    return [np.abs(flip - each) for flip in flips for each in (uvs, uvs[..., ::-1])]


def _squared(corners: Floats, layout: Doubles) -> Doubles | None:
    """The harmonic map that takes the outline to the square's. None unless it is one piece."""
    keys = np.rint(layout.reshape(-1, 2) * 2**20).astype(np.int64) @ (2**21, 1)
    _, firsts, faces = np.unique(keys, return_index=True, return_inverse=True)
    uvs, places = layout.reshape(-1, 2)[firsts], corners.reshape(-1, 3)[firsts].astype(np.float64)
    faces = faces.reshape(-1, 3)
    turned = np.where(_areas(layout)[:, None] < 0, faces[:, ::-1], faces)
    outline = _outline(turned, uvs)
    ends = None if outline is None else _corners(uvs[outline], places[outline])
    if outline is None or ends is None:
        return None
    closed = np.append(np.roll(outline, -ends[0]), outline[ends[0]])
    lengths = np.cumsum([0, *np.linalg.norm(np.diff(places[closed], axis=0), axis=1)])
    stops = [*lengths[(ends - ends[0]) % len(outline)], lengths[-1]]
    if not (np.diff(stops) > 0).all():
        return None
    uvs[closed] = np.column_stack([np.interp(lengths, stops, axis) for axis in _SQUARE.T])
    sides = np.roll(places[turned], -1, axis=1) - places[turned]
    sizes = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
    _solve_laplace(uvs, outline, turned, sides, sizes)
    is_collapsed = _areas(uvs[turned]) < 1e-3 * sizes / sizes.sum()
    return None if sizes[is_collapsed].sum() > _MOST_COLLAPSED * sizes.sum() else uvs[faces]


def _outline(faces: Indices, uvs: Doubles) -> Indices | None:
    """The one counterclockwise border of counterclockwise faces. Holes run the other way."""
    starts, ends = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    is_border = ~np.isin(starts * len(uvs) + ends, ends * len(uvs) + starts)
    after = dict(zip(starts[is_border].tolist(), ends[is_border].tolist(), strict=True))
    outlines = []
    while after:
        loop = [next(iter(after))]
        while loop[-1] in after:
            loop.append(after.pop(loop[-1]))
        u, v = uvs[loop].T
        if loop[0] != loop[-1] or u[:-1] @ v[1:] > u[1:] @ v[:-1]:
            outlines.append(loop)
    is_one = len(outlines) == 1 and outlines[0][0] == outlines[0][-1]
    return np.array(outlines[0][:-1]) if is_one else None


def _corners(uvs: Doubles, places: Doubles) -> Indices | None:
    """Four places along an outline, from the lower left: its only sharp turns, or its extremes."""
    steps = np.roll(places, -1, axis=0) - places
    steps /= np.linalg.norm(steps, axis=1, keepdims=True).clip(1e-30)
    sharp = np.flatnonzero((steps * np.roll(steps, 1, axis=0)).sum(axis=1) < np.cos(_SHARP))
    reaches = uvs @ (_SQUARE[:4] - 0.5).T
    if len(sharp) == 4:
        turns = [np.roll(sharp, shift) for shift in range(4)]
        return np.asarray(max(turns, key=lambda rows: np.trace(reaches[rows])))
    extremes = reaches.argmax(axis=0)
    return extremes if len(set(extremes)) == 4 else None


def _solve_laplace(
    uvs: Doubles, fixed: Indices, faces: Indices, sides: Doubles, sizes: Doubles
) -> None:
    """In place, with cotangent weights, by conjugate gradients with Jacobi's preconditioner."""
    starts, ends, count = faces.ravel(), np.roll(faces, -1, axis=1).ravel(), len(uvs)
    dots = (np.roll(sides, 1, axis=1) * np.roll(sides, -1, axis=1)).sum(axis=2)
    weights = (-dots / sizes.clip(1e-6 * sizes.mean())[:, None]).ravel()
    diagonal = np.bincount(starts, weights, count) + np.bincount(ends, weights, count)
    scales = 1 / diagonal.clip(1e-9)
    scales[fixed] = 0

    def laplacian(values: Doubles) -> Doubles:
        flows = weights * (values[starts] - values[ends])
        return np.asarray(np.bincount(starts, flows, count) - np.bincount(ends, flows, count))

    for values in uvs.T:
        residual = -laplacian(values)
        step = scales * residual
        error = first = residual @ step
        for _ in range(count):
            if error <= 1e-10 * first or error < 1e-20:
                break
            change = laplacian(step)
            share = error / (step @ change)
            values += share * step
            residual -= share * change
            earlier, error = error, residual @ (scales * residual)
            step = scales * residual + error / earlier * step
