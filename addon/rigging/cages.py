# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a low-polygon mesh with vertex groups as a cage."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Context, Mesh, Object

import structsurfel as ss
from structsurfel._host import Doubles, Indices, read_parents

from ..base import bones, temporary
from ..base.arrays import corner_vertices, integers, positions_of, triangle_table
from ..base.matrices import transformed, translation, world_of
from ..materials.textures import rendered_uv_layer
from ..motion import rest_shape
from ..paint import vertex_groups
from ..sources import captures
from ..sources.mesh_reading import Appearance, read_appearance
from . import armatures
from .state import state_of

SMOOTHERS = ("SUBSURF", "MULTIRES")
_NEAR_TIE = 0.6
"""A point is also in the groups that have this share of its strongest weight."""


@dataclass(frozen=True)
class Faces:
    loops: Indices
    """Blender's loop index for each corner of the cage's faces."""
    starts: Indices
    polygons: Indices
    """Blender's polygon index for each face."""


def cage_of(source: Object) -> Object:
    state = state_of(source)
    return (state and state.cage) or source


def obstacle(source: Object) -> str | None:
    cage = cage_of(source)
    if captures.is_capture(cage):
        return "Choose a low-polygon mesh as the capture's cage"
    if not cage.vertex_groups:
        return f'"{cage.name}" has no vertex groups; add one for each part that moves as a block'
    if cage.library or cage.data.library:
        return f'"{cage.name}" is linked from another file; make it local'
    for thing in (cage, source):
        if (other := bones.armature_of(thing)) and not armatures.made_by(armatures.CAGE, thing):
            return f'"{other.name}" deforms "{thing.name}"; remove that Armature modifier first'
    return None


def armature_of(source: Object) -> Object | None:
    own = armatures.made_by(armatures.CAGE, cage_of(source))
    return own or armatures.made_by(armatures.CAGE, source)


@contextlib.contextmanager
def unsmoothed(context: Context, thing: Object) -> Iterator[None]:
    """Holds a cage at rest, and leaves the smoothing to the bake."""
    off = [(each, "show_viewport", False) for each in thing.modifiers if each.type in SMOOTHERS]
    with (
        temporary.evaluated(context, thing),
        temporary.changed([*off, *rest_shape.armatures_off(thing)]),
    ):
        yield


def read(context: Context, source: Object, location: Doubles) -> ss.Cage:
    """The cage along the world's axes, relative to `location`. Call it inside `unsmoothed`."""
    thing = cage_of(source)
    state = source.structsurfel_rig
    depsgraph = context.evaluated_depsgraph_get()
    matrix = translation(-location) @ world_of(thing, depsgraph)
    with temporary.mesh_of(thing, depsgraph) as mesh:
        vertices, faces = transformed(matrix, positions_of(mesh)), _faces(source, mesh, matrix)
        corners = np.split(corner_vertices(mesh)[faces.loops], faces.starts[1:])
    parents, pivots = _numeric_parents(thing), {}
    if armature := armature_of(source):
        to_source = translation(-location) @ world_of(armature, depsgraph)
        for bone in [each for each in armature.data.bones if each.name in parents]:
            pivots[bone.name] = transformed(to_source, np.array(bone.head_local))
            # A new group may come between a bone and its parent.
            if parents[bone.name] is None or parents[bone.name] in armature.data.bones:
                above = (each.name for each in bone.parent_recursive if each.name in parents)
                parents[bone.name] = next(above, None)
    return ss.Cage(
        vertices,
        corners,
        _members(context, thing, len(vertices)),
        parents=parents,
        pivots=pivots,
        scheme="loop" if state.scheme == "LOOP" else "catmull-clark",
        rounds=state.rounds,
    )


def smooth_surface(context: Context, source: Object, cage: ss.Cage) -> tuple[ss.Mesh, Appearance]:
    """The subdivided surface of a source that is its own cage, with its colours."""
    depsgraph = context.evaluated_depsgraph_get()
    with temporary.mesh_of(source, depsgraph) as mesh:
        faces = _faces(source, mesh, world_of(source, depsgraph))
        appearance = read_appearance(source, mesh, rendered_uv_layer(mesh))
    return cage.surface(**appearance.of(faces.loops[:, None], faces.polygons)), appearance


def _faces(source: Object, mesh: Mesh, matrix: Doubles) -> Faces:
    name, handedness = cage_of(source).name, np.linalg.det(matrix)
    if not mesh.polygons:
        raise ss.InputError(f'"{name}" has no faces, so it is no cage')
    if np.linalg.matrix_rank(matrix[:3, :3]) < 2:
        raise ss.InputError(f'"{name}" has a scale of zero; clear it with Alt-S')
    if source.structsurfel_rig.scheme == "LOOP":
        loops = triangle_table(mesh, "loops").ravel()
        starts = np.arange(0, len(loops), 3, dtype=np.int32)
        polygons = integers(mesh.loop_triangle_polygons, "value")
    else:
        loops = np.arange(len(mesh.loops), dtype=np.int32)
        starts = integers(mesh.polygons, "loop_start")
        polygons = np.arange(len(starts), dtype=np.int32)
    if handedness < 0:
        ends = np.append(starts[1:], np.int32(len(loops)))
        return Faces(loops[::-1], len(loops) - ends[::-1], polygons[::-1])
    return Faces(loops, starts, polygons)


def _numeric_parents(thing: Object) -> dict[str, str | None]:
    names = tuple(group.name for group in thing.vertex_groups)
    rows = read_parents(None, names)
    return {name: names[row] if row >= 0 else None for name, row in zip(names, rows, strict=True)}


def _members(context: Context, thing: Object, count: int) -> dict[str, Any]:
    names, strongest, found = thing.vertex_groups.keys(), np.zeros(count, np.float32), []
    for weights in vertex_groups.weights(context, thing, names):
        strongest = np.maximum(strongest, weights)
        found.append((np.flatnonzero(weights > 0), weights[weights > 0]))
    if not strongest.any():
        raise ss.InputError(f'the vertex groups of "{thing.name}" are empty; assign them vertices')
    return {
        name: rows[weights > _NEAR_TIE * strongest[rows]]
        for name, (rows, weights) in zip(names, found, strict=True)
    }
