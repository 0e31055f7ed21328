# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of a bake, from reading the source to the report."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

import structsurfel as ss
from structsurfel._bake import bake_aside

from . import baked, doubts, motion, paint, procedural, rig, temporary
from .source import read_image, read_mesh
from .stepping import Steps, find, settled, within

_STAGES = {
    "starting": "Sampling the surface",
    "sampling": "Sampling the surface",
    "colours": "Reading colors",
    "blocks": "Finding the blocks",
    "feature points": "Finding the feature points",
    "links": "Linking the soft surface",
    "weights": "Weighting the soft surface",
    "cage": "Fitting the cage",
    "done": "Fitting the cage",
}


def steps(source: Object, surface: Object | None) -> Steps:
    """The file changes in the last step only, so an early end leaves any earlier bake whole."""
    source_uid, surface_uid = source.session_uid, surface and surface.session_uid
    paint.finish(bpy.context, source)
    yield "Reading the mesh", 0

    context, source, surface = bpy.context, find(source_uid), surface_uid and find(surface_uid)
    settings = source.structsurfel
    hardness = read_image(settings.hardness)
    if hardness[..., :3].min() == 255:
        raise ss.InputError("nothing is painted yet, and white is soft; paint at least one block")
    softness = read_image(settings.softness) if settings.softness else None
    if softness is not None and softness.min() == 255:
        softness = None  # Painting starts with a blank one, which deserves no warning.
    fingerprint, count = paint.fingerprint(source), settings.count
    with temporary.evaluated(context, source), motion.resting(context, source, surface) as captured:
        depsgraph = context.evaluated_depsgraph_get()
        mesh, warnings = read_mesh(source, depsgraph)
        warnings += doubts.about(source, depsgraph, mesh)
        evaluated = source.evaluated_get(depsgraph)
        world = evaluated.matrix_world.copy()
        location = np.array(world.translation)
        is_open = len(evaluated.data.loops) != 2 * len(evaluated.data.edges)
        taken = procedural.snapshot(context, source)
    box = location + mesh.origin + np.stack([mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)])

    try:
        share = 0.3 if taken else 0.9
        model = yield from within(bake_aside(mesh, hardness, softness, count), 0, share, _STAGES)
        if taken:
            model = yield from within(procedural.recolored(model, taken), share, 0.9)
    finally:
        if taken:
            taken.discard()
    yield from settled("Building the surfels", 0.9)

    context, source, surface = bpy.context, find(source_uid), surface_uid and find(surface_uid)
    is_first = surface is None
    paint.adopt(source, model)
    surface = rig.build(
        context, source, surface, model, rig.Reading(location, box, is_open), paint.labels(source)
    )
    bake = surface.structsurfel_bake
    bake.paint_fingerprint, bake.show_source = fingerprint, False
    motion.bind(context, surface, model, captured)
    rig.carry(surface, world, is_due=is_first and surface.structsurfel_motion.driver == "CONTROLS")
    bake.summary = "\n".join(_summary(model))
    bake.warnings = "\n".join([*warnings, *_warnings(model, bake)])
    baked.select_only(context, surface)
    return bake.warnings.splitlines(), bake.summary.splitlines()[0]


def _summary(model: ss.Model) -> Iterator[str]:
    counts = model.report.counts
    blocks, soft = counts["blocks"], counts["soft"] / counts["surfels"]
    yield f"{counts['surfels']:,} surfels in {blocks:,} rigid block{'s' * (blocks != 1)}."
    if counts["soft"]:
        yield f"{max(soft, 0.01):.0%} of them are soft, and bend between the blocks."
    if counts["cage faces"]:
        yield f"A cage of {counts['feature points']:,} feature points keeps them smooth."
    for merge in model.report.merges:
        yield f"Merged {merge}.".replace("colour", "color")


def _warnings(model: ss.Model, bake: Any) -> Iterator[str]:
    blocks, is_thick = bake.blocks, any(each.type == "SOLIDIFY" for each in bake.source.modifiers)
    for warning in model.report.warnings:
        # The two sides of a thick sheet are meant to share their paint.
        if is_thick and warning.startswith("mirrored"):
            continue
        for name in filter(warning.__contains__, model.blocks.names):
            warning = warning.replace(name, f'"{blocks[name].label}"')
        yield warning[:1].upper() + warning[1:].replace("colour", "color")
