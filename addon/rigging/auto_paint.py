# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a source for the auto-rig, and paints the rig's labels on it."""

import math

import bpy
import numpy as np
from bpy.types import Context, Object

import structsurfel as ss
from structsurfel._host import (
    BLEED,
    Closure,
    Doubles,
    Indices,
    dilate,
    label_map,
    nearest_rotations,
    placed,
    tells_places_apart,
)

from ..base import axes, temporary
from ..base.matrices import linear_of, translation
from ..motion import rest_shape
from ..nodes import builder
from ..paint import blocks, maps, meshes, point_labels
from ..sources import captures, closures
from ..surfaces import baked
from ..surfaces.scene_objects import cleared_surface

ORIGIN = "AUTO_RIG "
"""The prefix of the `origin` of the blocks that the auto-rig makes."""
STAGES = {
    "starting": "Reading the shape",
    "neighbours": "Finding neighbors",
    "ground": "Finding the ground",
    "subject": "Finding the subject",
    "sampling": "Sampling the surface",
    "joints": "Placing the joints",
    "hardness": "Finding the blocks",
    "done": "Finishing",
}
_UPRIGHT = math.cos(math.radians(20))
_FEWEST_FACES = 20_000
"""The rig labels vertices, and a coarse mesh has too few for its joints."""


def shape_of(context: Context, source: Object) -> tuple[ss.Mesh | ss.Points, Doubles]:
    """The source at rest, in the world's units, and the matrix from its own space to that.

    A capture has no patches. While it is about upright it keeps its own axes, so that it is rigged
    as its file is.
    """
    shape: ss.Mesh | ss.Points
    with temporary.evaluated(context, source):
        linear = linear_of(source)
    if np.linalg.matrix_rank(linear) < 3:
        raise ss.InputError(f'"{source.name}" has a scale of zero; clear it with Alt-S')
    if captures.is_capture(source):
        turn, scanned = nearest_rotations(linear), ~closures.is_patch(source.data)
        cosine, up = max((axes.to_blender(name)[2] @ turn[2], name) for name, *_ in axes.NAMED)
        linear, up = (axes.snapped(turn.T @ linear), up) if cosine > _UPRIGHT else (linear, "Z")
        shape = placed(captures.read(source)[scanned], linear, up=axes.to_library(up))
    else:
        shape = _subdivided(context, source)
    to_shape = translation(-shape.origin)
    to_shape[:3, :3] = linear
    return shape, to_shape


def _subdivided(context: Context, source: Object) -> ss.Mesh:
    with temporary.evaluated(context, source), temporary.changed(rest_shape.armatures_off(source)):
        evaluated = source.evaluated_get(context.evaluated_depsgraph_get())
        mesh = bpy.data.meshes.new_from_object(evaluated)
    level = math.ceil(math.log(_FEWEST_FACES / max(len(mesh.loop_triangles), 1), 4))

    def split(tree: builder.Tree, geometry: builder.Socket) -> builder.Socket:
        # As triangles first, or a bent quad would leave the surface that is baked.
        triangles = tree.geometry("Triangulate", {"Mesh": geometry})
        return tree.geometry("SubdivideMesh", {"Mesh": triangles, "Level": level})

    group = builder.group("Structsurfel", split, "Geometry") if level > 0 else None
    try:
        with meshes.temporary_object(context, mesh) as thing:
            thing.modifiers.new("Structsurfel", "NODES").node_group = group
            with temporary.mesh_of(thing, context.evaluated_depsgraph_get()) as fine:
                return meshes.shape(source, fine)
    finally:
        bpy.data.batch_remove([group] if group else [])


def paint(
    context: Context,
    source: Object,
    labels: Indices,
    titles: list[str],
    closure: Closure | None,
    to_own: Doubles,
) -> None:
    """Paints a label on each vertex of `shape_of`, or point and patch. Each title is a block."""
    origins = [ORIGIN + title for title in titles]
    names = blocks.names_for(source, origins)
    if closure is not None:
        check_count(source, len(closure.subject), np.count_nonzero(~closures.is_patch(source.data)))
        closures.store(source, closure, point_labels.code_table(names), to_own)
        blocks.start_over(source, names, titles, origins)
        point_labels.store_labels(source, names, labels)
        return
    with meshes.trial_uvs(context, source) as has_new_uvs:
        shape = _subdivided(context, source)
        check_count(source, len(labels), len(shape.vertices))
        repeaters = [each for each in source.modifiers if each.type in ("MIRROR", "ARRAY")]
        is_unseen = any(each.show_render and not each.show_viewport for each in repeaters)
        if is_unseen or (repeaters and not tells_places_apart(shape)):
            raise ss.InputError(
                f'"{repeaters[0].name}" repeats the UVs, so its copies cannot get their own '
                "blocks; apply that modifier first"
            )
        image = label_map(shape, labels[shape.faces], size=maps.size_for(source))
    table = np.vstack([blocks.colors(names), np.full((1, 3), 255, np.uint8)])
    blocks.start_over(source, names, titles, origins)
    blocks.replace_map(source, shape, table[dilate(image, BLEED)])
    if has_new_uvs or source.structsurfel.softness is None:
        maps.replace(source, "softness")


def finish(source: Object, warnings: list[str]) -> None:
    """Keeps the warnings for the panel, and has any bake follow the armature."""
    source.structsurfel_rig.warnings = "\n".join(warnings)
    if surface := baked.surface_of(source) or cleared_surface(source):
        surface.structsurfel_motion.driver = "ARMATURE"


def check_count(source: Object, before: int, now: int | np.integer) -> None:
    if before != now:
        raise ss.InputError(f'"{source.name}" was edited meanwhile; try again')
