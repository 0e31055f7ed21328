"""Seats a model's surfels on a warp: on their source's own vertices or points, or on a proxy."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Floats, Indices, batches, read_only, spread_rows
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.geometry import nearest_on_mesh
from structsurfel._base.jobs import Jobs
from structsurfel._model.model import Model
from structsurfel._model.warp import Warp
from structsurfel._rigging.proxies import ProxySurface, welded
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.source import Source

from .loosening import loosened

_PROBES = 256
_FURTHEST = 0.25
"""Of most surfels from a proxy's box, as a share of the model's size."""


def own_points(model: Model) -> tuple[Floats, Indices]:
    """The source's vertices or points that the model has, and the number of each as it was given.

    Their order does not depend on that of the surfels.
    """
    if model._source:
        return model._source.vertices, np.arange(len(model._source.vertices), dtype=np.int32)
    if model._given is None or model._given.rows is None:
        raise InputError(
            "this model has no record of its source's vertices or points; bake it again"
        )
    order = np.argsort(model._given.rows, kind="stable")
    return read_only(model.surfels.positions[order]), model._given.rows[order]


def own_corners(model: Model) -> Indices:
    """(N, 3) the rows of `own_points` that each surfel lies between."""
    if model._source:
        return model._source.faces[model._source.surfel_faces]
    assert model._given and model._given.rows is not None
    ranks = np.empty(len(model.surfels), np.int32)
    ranks[np.argsort(model._given.rows, kind="stable")] = np.arange(len(ranks), dtype=np.int32)
    return ranks[:, None].repeat(3, axis=1)


def on_own_points(model: Model, is_moved: NDArray[np.bool_], start: float = 0) -> Jobs[Model]:
    """With a warp of `own_points`, on which the surfels beside those that `is_moved` ride."""
    points = own_points(model)[0]
    model = yield from loosened(model, _touched(model, points, is_moved), start)
    corners = own_corners(model)[: model._structure.soft_count]
    rows = np.flatnonzero(is_moved[corners].any(axis=1))
    riding, weights = np.full_like(corners, -1), np.zeros(corners.shape, np.float32)
    riding[rows], weights[rows, 0] = corners[rows], 1
    faces = model._source.faces if model._source else read_only(np.empty((0, 3), np.int32))
    for run in batches(len(rows)) if model._source else ():
        own = rows[run]
        weights[own] = _barycentric(model.surfels.positions[own], points[corners[own]])
    carrier_rows = _carrier_rows(model, points, corners)
    warp = Warp(points, faces, read_only(riding), read_only(weights), carrier_rows=carrier_rows)
    return with_warp(model, warp)


def _touched(model: Model, points: Floats, is_moved: NDArray[np.bool_]) -> NDArray[np.bool_]:
    corners, is_bare = own_corners(model), is_moved.copy()
    is_touched, is_bare[corners] = np.asarray(is_moved[corners].any(axis=1)), False
    if is_bare.any() and not is_touched.all():
        # Faces that are clear or tiny have no surfels, and the mesh is soft only beside soft ones.
        is_touched[_core.nearest_points(model.surfels.positions, points[is_bare], 1)[0]] = True
    return is_touched


def with_warp(model: Model, warp: Warp | None) -> Model:
    return replace(model, _structure=replace(model._structure, warp=warp))


def _barycentric(places: Floats, triangles: Floats) -> Floats:
    """Of places in their (N, 3, 3) triangles. One with no area gives its middle."""
    a, b, c = np.moveaxis(triangles.astype(np.float64) - places[:, None], 1, 0)
    parts = np.stack([np.cross(b, c), np.cross(c, a), np.cross(a, b)], axis=1)
    areas = np.einsum("nki,ni->nk", parts, parts.sum(axis=1)).clip(0) + 1e-300
    return np.asarray(areas / areas.sum(axis=1, keepdims=True), np.float32)


def _carrier_rows(model: Model, points: Floats, corners: Indices) -> Indices | None:
    """A skin's carrier has some of the source's vertices, and each surfel is on the same face."""
    cage = model._structure.cage
    if not (model._source and cage.carrier and len(cage.corners)) or len(cage.carrier.corners):
        return None
    bound = np.flatnonzero(cage.weights.any(axis=1))
    # One surfel is enough for each point.
    users = np.zeros(len(cage.carrier.points), np.intp)
    users[cage.corners[bound]] = bound[:, None]
    choices = corners[users]
    distances = np.abs(points[choices] - cage.carrier.points[:, None]).sum(axis=2)
    return read_only(np.asarray(choices[np.arange(len(users)), distances.argmin(axis=1)]))


def check_followed(source: Source, followed: object) -> None:
    if followed is not source and not isinstance(followed, Mesh):
        raise InputTypeError(
            f"follow must be an ss.Mesh or the source itself, not a {type(followed).__name__}"
        )


def following(model: Model, source: Source, followed: Source, start: float) -> Jobs[Model]:
    """Every surfel rides on `followed`."""
    is_own = followed is source or (
        isinstance(source, Mesh)
        and isinstance(followed, Mesh)
        and all(
            np.array_equal(getattr(source, name), getattr(followed, name))
            for name in ("origin", "vertices", "faces")
        )
    )
    if is_own:
        rows = own_points(model)[1]
        model = yield from on_own_points(model, np.ones(len(rows), np.bool_), start)
        assert model._structure.warp
        count = len(source._places)
        if len(added := np.flatnonzero(rows >= count)):
            # What a rig has added to the source moves as the nearest given point does.
            rows, places = rows.copy(), model._structure.warp.points[added]
            rows[added] = _core.nearest_points(source._places, places, 1)[0][:, 0]
        warp = replace(
            model._structure.warp, followed=source._places, followed_rows=read_only(rows)
        )
        return with_warp(model, warp)
    assert isinstance(followed, Mesh)
    rows, faces = welded(followed.vertices, followed.faces)
    points = read_only(
        (followed.vertices[rows] + (followed.origin - model.origin)).astype(np.float32)
    )
    proxy = ProxySurface(len(points), faces)
    refined = proxy.refined(points)
    _check_nearness(model.surfels.positions, points)
    model = yield from loosened(model, np.ones(len(model.surfels), np.bool_), start)
    seats = nearest_on_mesh(model.surfels.positions, refined, proxy.faces, along_normals=True)
    corners, weights = read_only(seats[0]), read_only(seats[1])
    warp = Warp(points, faces, corners, weights, rounds=proxy.rounds)
    return with_warp(model, replace(warp, followed=followed.vertices, followed_rows=rows))


def _check_nearness(positions: Floats, vertices: Floats) -> None:
    probes = positions[spread_rows(len(positions), _PROBES)]
    gaps = np.linalg.norm(probes - probes.clip(vertices.min(axis=0), vertices.max(axis=0)), axis=1)
    if np.median(gaps) > _FURTHEST * np.linalg.norm(np.ptp(probes, axis=0)) > 0:
        raise InputError("the mesh to follow lies far from the model; put the two in one place")
