"""Makes some of a model's hard surfels soft, so that a warp can move them. They pose as before."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Floats, Indices, read_only
from structsurfel._base.jobs import Job, Jobs
from structsurfel._model.model import Model
from structsurfel._model.structure import BlendWeights, GaussianField, Links
from structsurfel._sources.points import Points
from structsurfel._sources.stored_mesh import restored

from .requests import request

_FACING = 0.25
"""In spacings: how far its normal sets a surfel apart from one at its place that faces away."""


def loosened(model: Model, is_touched: NDArray[np.bool_], start: float = 0) -> Jobs[Model]:
    """It has no warp. `start` is the fraction of the work that is done."""
    structure, soft = replace(model._structure, warp=None), model._structure.soft_count
    freed = soft + np.flatnonzero(is_touched[soft:])
    if not len(freed):
        return replace(model, _structure=structure)
    order = np.r_[:soft, freed, soft + np.flatnonzero(~is_touched[soft:])]
    rows = np.empty(len(order), np.int32)
    rows[order] = np.arange(len(order), dtype=np.int32)
    blocks = model.surfels.block[freed, None].repeat(4, axis=1)
    weights = np.broadcast_to(np.array((1, 0, 0, 0), np.float32), blocks.shape)
    links, field, cage = structure.links, structure.field, structure.cage
    if links:
        inner = yield _linking(model), start, 1
        links = _joined(model, links, inner, freed, rows)
    if field:
        field = _freed_field(field, freed, blocks, rows)
    if len(cage.corners):
        unbound = (0, len(freed)), (0, 0)
        corners, shares = np.pad(cage.corners, unbound), np.pad(cage.weights, unbound)
        cage = replace(cage, corners=read_only(corners), weights=read_only(shares))
    blend = BlendWeights(
        read_only(np.vstack([structure.blend.blocks, blocks])),
        read_only(np.vstack([structure.blend.weights, weights])),
    )
    structure = replace(structure, blend=blend, links=links, field=field, cage=cage)
    structure = replace(structure, freed_count=(structure.freed_count or 0) + len(freed))
    return _in_order(replace(model, _structure=structure), order)


def _linking(model: Model) -> Job[Links]:
    """Links and chords for the whole surface, as if no block were painted."""
    surfels = model.surfels
    if model._source:
        wanted = request(restored(model._source), spacing=model.spacing, with_weights=True)
    else:
        wanted = request(Points(surfels.positions, normals=surfels.normals), with_weights=True)

    def keys(positions: Floats, normals: Floats) -> Floats:
        return positions + np.float32(_FACING * model.spacing) * normals

    def finish(made: dict[str, Any]) -> Links:
        samples, links = made["samples"], made["links"]
        rows = samples["sources"]
        if model._source:
            own, found = keys(surfels.positions, surfels.normals), samples["positions"]
            rows = _core.nearest_points(own, keys(found, samples["normals"]), 1)[0][:, 0]
        chords = np.arange(len(surfels), dtype=np.int32)[:, None].repeat(4, axis=1)
        chords[rows] = rows[links["chords"]]
        return Links(rows[links["triangles"]], chords)

    return Job(wanted.line, wanted, finish)


def _joined(
    model: Model, links: Links, inner: Links, freed: NDArray[np.intp], rows: Indices
) -> Links:
    """Only what lies within one block is new. The bake's own links know where blocks are apart."""
    block, is_freed = model.surfels.block, np.zeros(len(rows), np.bool_)
    is_freed[freed] = True

    def within_a_block(triangles: Indices) -> NDArray[np.bool_]:
        (a, b, c), touched = block[triangles.T], is_freed[triangles.T]
        return np.asarray((a == b) & (a == c) & (touched[0] | touched[1] | touched[2]))

    old, new = links.triangles, inner.triangles
    triangles = np.vstack([old[~within_a_block(old)], new[within_a_block(new)]])
    ends = inner.chords[freed]
    # A chord must not reach across a cut.
    is_linked = np.zeros(len(rows), np.bool_)
    is_linked[old] = True
    is_joined = (block[ends] == block[freed, None]) | ((block[ends] < 0) & is_linked[freed, None])
    ends = np.where(is_joined, ends, freed[:, None])
    return Links(read_only(rows[triangles]), read_only(rows[np.vstack([links.chords, ends])]))


def _freed_field(
    field: GaussianField, freed: NDArray[np.intp], blocks: Indices, rows: Indices
) -> GaussianField:
    """A rim keeps its slopes, and its blocks are written into `blocks`."""
    soft = len(field.levels) - len(field.rims)
    is_freed = np.isin(field.rims, freed)
    places, old = np.searchsorted(freed, field.rims[is_freed]), soft + np.flatnonzero(is_freed)
    levels, slopes = np.zeros((len(freed), 4), np.float32), np.zeros((len(freed), 4, 3), np.float32)
    levels[places], slopes[places] = field.levels[old], field.slopes[old]
    blocks[places] = field.rim_blocks[is_freed]
    levels[:, 0], levels[:, 1:] = levels[:, 0].clip(1), levels[:, 1:].clip(max=0)
    return GaussianField(
        read_only(rows[field.rims[~is_freed]]),
        read_only(field.rim_blocks[~is_freed]),
        read_only(np.vstack([field.levels[:soft], levels, field.levels[soft:][~is_freed]])),
        read_only(np.vstack([field.slopes[:soft], slopes, field.slopes[soft:][~is_freed]])),
    )


def _in_order(model: Model, order: NDArray[np.intp]) -> Model:
    """Brings all that has a row for each surfel into line with the structure."""
    structure, source, given = model._structure, model._source, model._given
    surfels, soft = model.surfels[order], structure.soft_count
    surfels = replace(surfels, block=np.r_[np.full(soft, -1, np.int32), surfels.block[soft:]])
    if source:
        source = replace(source, surfel_faces=read_only(source.surfel_faces[order]))
    if given and given.rows is not None:
        given = replace(given, rows=read_only(given.rows[order]))
    links = len(structure.links.triangles) if structure.links else 0
    counts = model.report.counts | {"hard": len(order) - soft, "soft": soft, "links": links}
    report = replace(model.report, counts=counts)
    return replace(model, surfels=surfels, report=report, _source=source, _given=given)
