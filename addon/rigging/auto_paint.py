# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a source for the auto-rig, and paints the rig's labels on it."""

import math

import bpy
import numpy as np
from bpy.types import Context, Object

import structsurfel as ss
from structsurfel._host import BLEED, Indices, dilate, label_map, placed, tells_places_apart

from ..base import temporary
from ..base.matrices import linear_of
from ..motion import rest_shape
from ..nodes import builder
from ..paint import blocks, maps, meshes, point_labels
from ..sources import captures

ORIGIN = "AUTO_RIG "
"""The prefix of the `origin` of the blocks that the auto-rig makes."""
_FEWEST_FACES = 20_000
"""The rig labels vertices, and a coarse mesh has too few for its joints."""


def shape_of(context: Context, source: Object) -> ss.Mesh | ss.Points:
    """The source at rest, with its rotation and scale applied, but not its location."""
    if np.linalg.matrix_rank(linear_of(source)) < 3:
        raise ss.InputError(f'"{source.name}" has a scale of zero; clear it with Alt-S')
    if captures.is_capture(source):
        return placed(captures.read(source), linear_of(source))
    return _subdivided(context, source)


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


def paint(context: Context, source: Object, labels: Indices, titles: list[str]) -> None:
    """Paints a label for each vertex or point of `shape_of`, and lists a block for each title."""
    origins = [ORIGIN + title for title in titles]
    names = blocks.names_for(source, origins)
    if captures.is_capture(source):
        _check_count(source, labels, len(source.data.vertices))
        blocks.start_over(source, names, titles, origins)
        point_labels.store_labels(source, names, labels)
        return
    with meshes.trial_uvs(context, source) as has_new_uvs:
        shape = _subdivided(context, source)
        _check_count(source, labels, len(shape.vertices))
        repeaters = [each for each in source.modifiers if each.type in ("MIRROR", "ARRAY")]
        if repeaters and not tells_places_apart(shape):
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


def _check_count(source: Object, labels: Indices, count: int) -> None:
    if len(labels) != count:
        raise ss.InputError(f'"{source.name}" was edited meanwhile; press Auto-Rig again')
