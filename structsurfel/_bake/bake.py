"""The assembling line: from a painted mesh or capture to a model."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import read_only
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.jobs import Job, Jobs, Progress, Steps, run_all, steps_of_all
from structsurfel._base.limits import check_spacing
from structsurfel._base.tiles import TextureLike
from structsurfel._model.carrier import BLENDS, Blend
from structsurfel._model.model import Model
from structsurfel._model.skeleton import Skeleton
from structsurfel._model.warp import Given
from structsurfel._painting.apart import Pairs
from structsurfel._rigging.binding import Binding
from structsurfel._rigging.cage import Cage
from structsurfel._rigging.skins import Rigging, bind
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.points import Points
from structsurfel._sources.source import Source, check_source
from structsurfel._sources.stored_mesh import stored

from .assembly import assembled
from .reporting import Asked, report_of
from .requests import Request, request
from .riding import check_followed, following
from .shapes import checked_targets, with_shapes
from .skeletons import with_skeleton

_FIRST_SHARE = 0.6
"""Of the progress, where the blocks' insides are linked afterwards."""


def bake(
    source: Source,
    hardness: TextureLike | Rigging | None = None,
    softness: TextureLike | None = None,
    *,
    follow: Source | None = None,
    count: int | None = None,
    spacing: float | None = None,
    blocks: int | None = None,
    apart: Pairs = (),
    blend: Blend | None = None,
    texture: TextureLike | None = None,
    progress: Progress | None = None,
) -> Model:
    """Turns a mesh or a capture into surfels, and sorts them into rigid blocks and soft surface.

    `hardness` has one flat colour for each block, and white where the surface is soft. `softness`
    has the dots of a cage. A map is a colour for each vertex or point, or for a mesh also a path, a
    Pillow image or an array with its top row first. `hardness` may also be a label for each vertex
    or point, with -1 for soft. Or it is a skin, an auto-rig or a cage, which gives a block for each
    joint. The `blend` is "elastic" or "dual-quaternion", or for a skin or a cage "linear" or
    "dual-quaternion", by default the first. In a grey or indexed
    image of few flat values, each value is a block however near they are, and white is soft. An
    image may be a UDIM set: a mapping from tile number to image, or a path with <UDIM> in its name.

    With `follow`, every surfel rides on that mesh, whose vertices a pose then gives. It is the
    source itself, or a light proxy in the same place. A mesh's morph targets become `model.shapes`.
    With either, `hardness` may be left out, which gives one block.

    Give the number of surfels as `count`, or their `spacing`. By default a mesh gets 200,000, and a
    capture keeps all its points. `blocks` merges the smallest blocks until that many are left.
    `apart` has the pairs of a capture's blocks that are not joined, by name or label. `texture`
    replaces a mesh's own colours. `progress(stage, fraction)` is called as the work goes on, and
    may raise to cancel it.
    """
    options = {"count": count, "spacing": spacing, "texture": texture}
    return run_all(
        _jobs(source, hardness, softness, blocks, apart, blend, follow, **options), progress
    )


def bake_aside(
    source: Source,
    hardness: TextureLike | Rigging,
    softness: TextureLike | None,
    count: int | None,
    apart: Pairs = (),
    blend: Blend | None = None,
) -> Steps[Model]:
    return steps_of_all(_jobs(source, hardness, softness, None, apart, blend, None, count=count))


def _jobs(
    source: Source,
    hardness: TextureLike | Rigging | None,
    softness: TextureLike | None,
    blocks: int | None,
    apart: Pairs,
    blend: Blend | None,
    follow: Source | None,
    **options: Any,
) -> Jobs[Model]:
    """`options` are further arguments of `request`."""
    if isinstance(source, Cage):
        raise InputTypeError("a cage is no source; bake cage.surface(), with the cage as hardness")
    if isinstance(hardness, Skeleton):
        raise InputTypeError(
            "a skeleton has no weights; give its skin or cage, or the blocks that "
            "ss.auto_rig(source, skeleton=skeleton) finds for it"
        )
    check_source(source)
    targets = checked_targets(source) if isinstance(source, Mesh) else ()
    if follow is not None:
        check_followed(source, follow)
    if hardness is None and (follow is not None or targets):
        hardness = np.zeros(len(source._places), np.int32)
    if hardness is None:
        raise InputError(
            "hardness is None; give an image, a colour or label for each vertex or point, "
            "mesh.skin, or ss.auto_rig(source). Or give a mesh to follow"
        )
    job, owners = _job(source, hardness, softness, blocks, apart, blend, **options)
    share = 1 if follow is None and not targets else _FIRST_SHARE
    model: Model = yield job, 0, share
    if follow is not None:
        model = yield from following(model, source, follow, share)
    if targets and not (model._structure.warp and model._structure.warp.rounds is not None):
        model = yield from with_shapes(model, targets, owners, share)
    return model


def _job(
    source: Source,
    hardness: TextureLike | Rigging,
    softness: TextureLike | None,
    blocks: int | None,
    apart: Pairs,
    blend: Blend | None,
    **options: Any,
) -> tuple[Job[Model], NDArray[np.intp] | None]:
    """With the rig's `rows`."""
    count = len(source._places)
    if blend is not None and blend not in BLENDS:
        raise InputError(f"blend must be one of {BLENDS}, not {blend!r}")
    binding = None
    if isinstance(hardness, Rigging):
        binding = bind(hardness, source, blend)
        is_cut = isinstance(source, Mesh) and binding.rows is not None
        if is_cut and np.asarray(softness).shape[:-1] == (count,):
            softness = np.asarray(softness)[binding.rows]
        source = binding.source or source
    else:
        options["hardness"] = hardness
    is_carried = binding is not None and binding.carrier is not None
    if blend == "linear" and not is_carried:
        raise InputError(
            'blend "linear" is for a skin or a cage; give "elastic" or "dual-quaternion"'
        )
    if blend == "elastic" and is_carried:
        raise InputError(
            'a skin or a cage shapes the soft surface itself, so it cannot be "elastic"'
        )
    if binding is not None:
        if blocks is not None:
            raise InputError("a skeleton has one block for each joint, so leave blocks out")
        if binding.weighted is not None and softness is not None:
            raise InputError(
                "a skin or a cage shapes the soft surface itself, so leave softness out"
            )
        apart = binding.skeleton._pairs(apart)
    options |= {"softness": softness, "blocks": blocks, "apart": apart, "binding": binding}
    wanted = request(source, with_weights=True, **options)
    asked = Asked(options["count"], blocks, softness is not None, binding is not None)
    finish = partial(_model, wanted, asked, binding, blend, count)
    return Job(wanted.line, wanted, finish), binding.rows if binding else None


def _model(
    wanted: Request,
    asked: Asked,
    binding: Binding | None,
    blend: Blend | None,
    given_count: int,
    arrays: dict[str, Any],
) -> Model:
    made, source = assembled(wanted, arrays), wanted.source
    check_spacing(made.spacing)
    unread = source._unread if isinstance(source, Points) and source.origin.any() else ()
    parts = made.surfels, made.blocks, made.features, made.spacing, source.origin
    is_caged = len(made.structure.cage.faces) > 0 or bool(binding and binding.carrier)
    if blend == "elastic" and is_caged:
        raise InputError('the dots of softness make a cage, so the blend cannot be "elastic"')
    structure = replace(made.structure, is_elastic=blend != "dual-quaternion" and not is_caged)
    model = Model(*parts, report_of(made, asked), structure, up=source.up, _unread=unread)
    rows = arrays["samples"]["sources"]
    if wanted.given is not None:
        shown = wanted.shown_faces
        faces = rows if shown is None else read_only(shown[rows].astype(np.int32))
        model = replace(model, _source=stored(wanted.given, faces), _given=Given(given_count))
    else:
        if binding and binding.rows is not None:
            rows = read_only(binding.rows[rows].astype(np.int32))
        model = replace(model, _given=Given(given_count, rows))
    return model if binding is None else with_skeleton(model, binding, made.regions.ids)
