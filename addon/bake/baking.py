# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of a bake, from reading the source to the report."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

import structsurfel as ss
from structsurfel._host import (
    ALPHA_WARNINGS,
    Doubles,
    Floats,
    bake_aside,
    bake_paint_aside,
    corrected_aside,
    embedding_aside,
    followed_at_rest,
    following_aside,
    is_gaussian,
    read_only,
    repainted_ties,
)

from ..base import axes, problems, temporary
from ..base.arrays import read_deep_grey
from ..base.matrices import translation
from ..base.tiles import images_in, read_pixels
from ..capture_paint import posed
from ..materials.attributes import Shading
from ..materials.base_colors import materials_of
from ..materials.emission import Glow, shared_glow
from ..motion import binding, corrections, deforming, exact, rest_shape, shapes
from ..motion.binding import Rest
from ..nodes import material
from ..paint import blocks, canvases, point_labels, session
from ..playback import applied_transforms
from ..rigging import cage_bones, cages, cuts, skins
from ..sources import (
    captures,
    closures,
    point_numbers,
    procedural,
    render_settings,
    shading,
    source_warnings,
)
from ..sources.mesh_reading import read_mesh
from ..surfaces import baked, embedded, scene_objects
from ..ui.jobs import Progress, Steps, find, run_to_end, wait_until_editable, within

_STAGES = {
    "starting": "Sampling the surface",
    "sampling": "Sampling the surface",
    "gaps": "Growing the gaps",
    "neighbours": "Finding neighbors",
    "normals": "Finding normals",
    "colours": "Reading colors",
    "blocks": "Finding the blocks",
    "feature points": "Finding the feature points",
    "links": "Linking the soft surface",
    "weights": "Weighting the soft surface",
    "cage": "Fitting the cage",
    "done": "Fitting the cage",
}
(_WHOLE,) = blocks.fresh_names([], 1)
"""The one block of a source that has no paint."""


@dataclass(frozen=True)
class BakeResult:
    """A model, and its source as it was when it was read."""

    model: ss.Model
    placement: scene_objects.Placement
    rest: Rest
    fingerprint: str
    """The paint's checksum, or empty if the blocks are not painted."""
    warnings: list[str]
    cage: ss.Cage | None = None
    glow: Glow | None = None
    shading: Shading | None = None
    disc_warnings: tuple[str, ...] = ()
    triangles: embedded.Triangles | None = None


class _Subject(NamedTuple):
    source: Object
    surface: Object | None
    follow: Object | None


class _Held(NamedTuple):
    rest: Rest
    ridden: exact.Shape | None
    """The mesh that the bake is to ride on, unless that is what it bakes. It is relative to the
    source's location."""


def may_be_unpainted(source: Object, surface: Object | None) -> bool:
    """Whether it has something to move by besides blocks."""
    is_following = surface is not None and surface.structsurfel_motion.driver == "MESH"
    return (
        is_following or bool(rest_shape.shape_keys(source)) or rest_shape.deforms_over_time(source)
    )


def steps_again(surface: Object) -> Steps:
    source = surface.structsurfel_bake.source
    return steps(source, surface, source.structsurfel.basis)


def bake_now(surface: Object) -> None:
    with contextlib.closing(steps_again(surface)) as work:
        run_to_end(work)


def steps(
    source: Object, surface: Object | None, basis: str, follow: Object | None = None
) -> Steps:
    """The file changes in the last step only, so an early end leaves any earlier bake whole.

    `follow` is a mesh that the bake is to follow exactly from now on.
    """
    follow_uid = follow and follow.session_uid
    source_uid, surface_uid = source.session_uid, surface and surface.session_uid
    is_capture = captures.is_capture(source)
    is_mending = basis == "PAINT" and surface is not None and surface == posed.surface(bpy.context)
    if not is_mending:
        session.finish(bpy.context, source)
    yield "Reading the capture" if is_capture else "Reading the mesh", 0

    found = _Subject(
        find(source_uid), surface_uid and find(surface_uid), follow_uid and find(follow_uid)
    )
    if is_capture:
        made = yield from (_bake_caged_capture if basis == "CAGE" else _bake_capture)(
            bpy.context, found
        )
    else:
        made = yield from _bake_mesh(bpy.context, found, basis)
    if surface_uid and not made.rest.ridden_uid:
        made = yield from _with_corrections(made, find(surface_uid))
    if not is_gaussian(made.model.surfels):
        made = yield from _with_triangles(made)
    yield from wait_until_editable("Building the surfels", 0.9)

    active = getattr(bpy.context.view_layer.objects.active, "name", "")
    surface = finish(bpy.context, find(source_uid), surface_uid and find(surface_uid), made)
    if is_mending:
        baked.select_only(bpy.context, bpy.context.view_layer.objects.get(active, surface))
    kept = surface.structsurfel_bake
    kept.source.structsurfel.basis = basis
    return baked.shown_warnings(kept), kept.summary.splitlines()[0]


def _with_corrections(made: BakeResult, surface: Object) -> Progress[BakeResult]:
    place = translation(-made.placement.location - made.model.origin) @ made.rest.matrix
    found, warnings = corrections.read(surface.structsurfel_motion.corrections, made.model, place)
    if not found:
        return replace(made, warnings=[*made.warnings, *warnings])
    model = yield from within(
        corrected_aside(made.model, found), 0.9, 0.9, "Adding the corrections"
    )
    return replace(made, model=model, warnings=[*made.warnings, *warnings])


def _riding(model: ss.Model, source: ss.Mesh | ss.Points, held: _Held) -> Progress[ss.Model]:
    """`source` is what was baked."""
    if not held.rest.ridden_uid:
        return model
    followed = source
    if held.ridden is not None:
        vertices = held.ridden.vertices - model.origin
        followed = ss.Mesh(vertices, held.ridden.triangles)
        followed.vertices, followed.origin = read_only(vertices.astype(np.float32)), model.origin
    return (
        yield from within(following_aside(model, source, followed), 0.9, 0.9, "Binding to the mesh")
    )


def _with_triangles(made: BakeResult) -> Progress[BakeResult]:
    model, embedding, mesh = yield from within(
        embedding_aside(made.model), 0.9, 0.9, "Making the triangles"
    )
    triangles = embedded.Triangles(embedding, mesh, made.shading) if len(embedding.faces) else None
    return replace(made, model=model, triangles=triangles)


def finish(context: Context, source: Object, surface: Object | None, made: BakeResult) -> Object:
    is_first, (model, numbers) = surface is None, point_numbers.detach(made.model)
    baked_at = Matrix(made.rest.matrix.tolist())
    is_new = surface is None or not baked.is_surface(surface)
    was_painted = is_first or bool(surface and surface.structsurfel_bake.paint_fingerprint)
    if made.cage is not None:
        cage_bones.build(context, source, made.cage, baked_at)
    elif made.fingerprint:
        canvases.of(source).list_baked_blocks(model)
    is_rigged = bool(model.skeleton and not made.fingerprint)
    labels = {} if is_rigged else {_WHOLE: "Whole"} | blocks.labels(source)
    surface = scene_objects.build(
        context, source, surface, model, made.placement, labels, made.triangles
    )
    bake = surface.structsurfel_bake
    if numbers is not None:
        point_numbers.keep(bake.stored, numbers)
    bake.paint_fingerprint = made.fingerprint or (
        "" if is_rigged else canvases.of(source).fingerprint()
    )
    bake.show_source = False
    material.set_glow(surface.active_material, made.glow)
    bake.cage = made.cage and source.structsurfel_rig.cage
    axes.remember(surface, axes.up_of(source), axes.survey_of(source))
    applied_transforms.forget_source(surface)
    binding.bind(context, surface, model, made.rest)
    is_due = was_painted and is_rigged and not made.rest.is_follow_asked
    if is_due and surface.structsurfel_motion.driver != "ARMATURE":
        surface.structsurfel_motion.driver = "ARMATURE"
    if is_new:
        binding.remember_default_driver(surface)
    is_due = is_new and surface.structsurfel_motion.driver == "CONTROLS"
    scene_objects.parent_to_source(
        surface, baked_at, is_due=is_due, is_driver_new=made.rest.is_driver_new
    )
    bake.summary = "\n".join(_summary(model, is_of_mesh=made.shading is not None))
    found = [*_warnings(model, bake)]
    of_alpha = [problems.sentence(each) for each in model.report.warnings if each in ALPHA_WARNINGS]
    bake.warnings = "\n".join([*made.warnings, *(each for each in found if each not in of_alpha)])
    left_out = [f"Left out {part}" for part in model.report.left_out if made.shading]
    bake.disc_warnings = "\n".join([*made.disc_warnings, *of_alpha, *left_out])
    baked.select_only(context, surface)
    return surface


def _bake_mesh(context: Context, subject: _Subject, basis: str) -> Progress[BakeResult]:
    source, count = subject.source, subject.source.structsurfel.count
    hardness: Any
    is_optional = bool(subject.follow) or may_be_unpainted(source, subject.surface)
    hardness, softness = (
        _maps(source, is_optional=is_optional) if basis == "PAINT" else (None, None)
    )
    is_painted, blend = hardness is not None, _painted_blend(source)
    fingerprint = canvases.of(source).fingerprint() if is_painted else ""
    is_own_cage = basis == "CAGE" and cages.cage_of(source) == source
    with _rest(context, subject, basis) as held:
        rest, depsgraph = held.rest, context.evaluated_depsgraph_get()
        evaluated = source.evaluated_get(depsgraph)
        is_open = len(evaluated.data.loops) != 2 * len(evaluated.data.edges)
        glow = shared_glow(materials_of(source, evaluated.data))
        if basis == "CAGE":
            hardness = cages.read(context, source, rest.matrix[:3, 3])
        if is_own_cage:
            mesh, appearance = cages.smooth_surface(context, source, hardness)
            warnings = appearance.warnings
        else:
            mesh, warnings = read_mesh(
                source, context.evaluated_depsgraph_get(), is_painted=is_painted
            )
        depsgraph = context.evaluated_depsgraph_get()
        warnings += source_warnings.about(source, depsgraph, is_own_cage=is_own_cage)
        of_discs = (*source_warnings.about_discs(source, depsgraph, mesh, is_painted=is_painted),)
        shaded = shading.read(context, source)
        if rest.has_shapes and not is_own_cage:
            mesh.morph_targets, left_out = shapes.read(context, source, len(mesh.vertices))
            warnings += left_out
        may_part = is_painted and rest.ridden_uid != source.session_uid
        if is_own_cage:
            shaded = shading.of_smoothed(shaded, mesh, appearance.slots)
        elif may_part and (cut := cuts.parted(source, mesh, hardness, shaded.linear)):
            mesh, hardness, corners = cut
            shaded = replace(shaded, loops=shaded.loops.ravel()[corners])
        if basis == "SKIN":
            hardness, left_out = skins.read(context, source, mesh)
            warnings += left_out
        if hardness is None:
            hardness = np.tile(blocks.colors([_WHOLE]), (len(mesh.vertices), 1))
        if basis != "PAINT":
            blend = skins.blend_of(cages.cage_of(source) if basis == "CAGE" else source)
        snapshot = procedural.snapshot(context, source, is_painted=is_painted)
    try:
        if snapshot and is_own_cage:
            snapshot = procedural.reshaped(snapshot, mesh, appearance.slots)
        share = 0.3 if snapshot else 0.9
        work = bake_aside(mesh, hardness, softness, count, (), blend)
        model = yield from within(work, 0, share, _STAGES)
        if snapshot:
            model = yield from within(procedural.recolored(model, snapshot), share, 0.9)
    finally:
        if snapshot:
            snapshot.discard()
    model = yield from _riding(model, mesh, held)
    is_open |= bool({"clear triangles", "cut triangles"} & model.report.counts.keys())
    placement = placement_of(rest, mesh.origin, mesh.vertices, is_open=is_open)
    cage = hardness if basis == "CAGE" else None
    return BakeResult(model, placement, rest, fingerprint, warnings, cage, glow, shaded, of_discs)


def _painted_blend(source: Object) -> Any:
    """None is elastic, unless feature points make a cage."""
    return None if source.structsurfel.use_elastic else "dual-quaternion"


def _maps(source: Object, *, is_optional: bool) -> tuple[Any, Any]:
    settings = source.structsurfel
    hardness = read_pixels(settings.hardness) if settings.hardness else None
    if hardness is None or all(image[..., :3].min() == 255 for image in images_in(hardness)):
        if is_optional:
            return None, None
        raise ss.InputError("nothing is painted yet, and white is soft; paint at least one block")
    softness = read_pixels(settings.softness) if settings.softness else None
    if softness is not None and all(image.min() == 255 for image in images_in(softness)):
        softness = None  # Painting starts with a blank one, which deserves no warning.
    levels = read_deep_grey(settings.hardness)
    # Bytes are enough unless they lose a level, as in a 16-bit image of labels.
    if levels is not None and len(np.unique(levels)) > len(np.unique(levels >> 8)):
        return levels, softness
    return hardness, softness


@contextlib.contextmanager
def _rest(context: Context, subject: _Subject, basis: str) -> Iterator[_Held]:
    """Holds the source, and any cage, in the rest shape while they are read."""
    source = subject.source
    with contextlib.ExitStack() as stack:
        stack.enter_context(temporary.evaluated(context, source))
        stack.enter_context(temporary.changed(render_settings.for_bake(source, context.scene)))
        rest, ridden = stack.enter_context(binding.resting(context, *subject)), None
        is_smoothed = basis == "CAGE" and cages.cage_of(source) == source
        if rest.ridden_uid and (rest.ridden_uid != source.session_uid or is_smoothed):
            ridden = deforming.rest_for_bake(
                context, find(rest.ridden_uid), source, subject.surface, rest.matrix
            )
        if basis == "CAGE":
            stack.enter_context(cages.unsmoothed(context, cages.cage_of(source)))
        yield _Held(rest, ridden)


def _bake_caged_capture(context: Context, subject: _Subject) -> Progress[BakeResult]:
    source = subject.source
    with _rest(context, subject, "CAGE") as held:
        rest = held.rest
        capture = captures.in_axes(source, rest.matrix[:3, :3])
        cage = cages.read(context, source, rest.matrix[:3, 3])
    work = bake_aside(capture, cage, None, None, (), skins.blend_of(cages.cage_of(source)))
    model = yield from within(work, 0, 0.9, _STAGES)
    model = yield from _riding(model, capture, held)
    placement = placement_of(rest, capture.origin, capture.positions, is_open=True)
    return BakeResult(model, placement, rest, "", [], cage)


def _bake_capture(context: Context, subject: _Subject) -> Progress[BakeResult]:
    """Bakes the points as they are stored and painted, ignoring modifiers."""
    source, surface, _ = subject
    with _rest(context, subject, "PAINT") as held:
        rest = held.rest
        capture = captures.in_axes(source, rest.matrix[:3, :3])
    point_numbers.attach(capture, source.data)
    is_unmoved = bool(surface and np.allclose(surface.structsurfel_motion.rest_matrix, rest.matrix))
    painted, labels = point_labels.sizes(captures.codes(source.data)), blocks.labels(source)
    fingerprint, pairs = canvases.of(source).fingerprint(), point_labels.pairs(source)
    ties = closures.ties(source.data) if painted else None
    is_kept = ~closures.is_left_out(source.data)
    if painted:
        growing = point_labels.with_gaps(source, capture)
        codes = yield from within(growing, 0, 0.3, _STAGES)
    else:
        codes = np.full(len(capture), captures.code_of(_WHOLE), np.int32)
    left = point_labels.sizes(codes)
    if not left:
        raise ss.InputError("the gaps leave the whole capture soft; narrow them")
    lost = [label for name, label in labels.items() if name in painted and name not in left]
    warnings = [f"The gaps leave no room for {', '.join(lost)}"] if lost else []
    apart = [(int(a[1:], 16), int(b[1:], 16)) for a, b in pairs if a in left and b in left]
    paint = point_labels.for_bake(codes)
    count = len(capture)
    if ties is not None:
        capture, paint = capture[is_kept], paint[is_kept]
        ties = repainted_ties(point_labels.for_bake(ties[is_kept]), paint)
    work = bake_paint_aside(
        capture, paint, ties, apart, count - len(capture), _painted_blend(source)
    )
    model = yield from within(work, 0.3, 0.9, _STAGES)
    model = yield from _riding(model, capture, held)
    placement = placement_of(rest, capture.origin, capture.positions, is_open=True)
    return BakeResult(model, replace(placement, is_unmoved=is_unmoved), rest, fingerprint, warnings)


def placement_of(
    rest: Rest, origin: Doubles, places: Floats, *, is_open: bool
) -> scene_objects.Placement:
    location = rest.matrix[:3, 3]
    box = location + origin + np.stack([places.min(axis=0), places.max(axis=0)])
    return scene_objects.Placement(location, box, is_open)


def _summary(model: ss.Model, *, is_of_mesh: bool) -> Iterator[str]:
    counts = model.report.counts
    count, soft = counts["blocks"], counts["soft"] / counts["surfels"]
    kind = "Gaussians" if is_gaussian(model.surfels) else "surfels"
    parts = f"on {count:,} bone" if model.skeleton else f"in {count:,} rigid block"
    yield f"{counts['surfels']:,} {kind} {parts}{'s' * (count != 1)}."
    if followed_at_rest(model) is not None:
        yield "All of them ride on the mesh that they follow."
    elif counts["soft"]:
        also = " or by their shapes" if model.shapes or len(model.examples) else ""
        yield f"{max(soft, 0.01):.0%} of them are soft, and bend between the blocks{also}."
    if counts["feature points"] and counts["cage faces"]:
        yield f"A cage of {counts['feature points']:,} feature points keeps them smooth."
    for part in () if is_of_mesh else model.report.left_out:
        yield f"Left out {part}."
    for merge in model.report.merges:
        yield f"Merged {merge}.".replace("colour", "color")


def _warnings(model: ss.Model, bake: Any) -> Iterator[str]:
    is_thick = any(each.type == "SOLIDIFY" for each in bake.source.modifiers)
    for warning in model.report.warnings:
        # The two sides of a thick sheet are meant to share their paint.
        if is_thick and warning.startswith("mirrored"):
            continue
        for name in filter(warning.__contains__, () if model.skeleton else model.blocks.names):
            warning = warning.replace(name, f'"{bake.blocks[name].label}"')
        yield problems.sentence(warning)
