# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads an Armature modifier as a skin, with the weights that Blender deforms the mesh by."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from bpy.types import Context, Modifier, Object

import structsurfel as ss
from structsurfel._host import Doubles, Floats, Indices, Rigging, SmoothedSkin

from ..base import temporary
from ..base.arrays import corner_vertices, integers, positions_of
from ..base.bones import modifier_of, parent_row
from ..base.matrices import doubles, translation, world_of
from ..paint import vertex_groups
from ..sources import captures
from .cages import SMOOTHERS

_NO_BONE = "No Bone"
"""The block of the vertices that stay with their object."""
_LEAST_TOTAL = 1e-4
"""Blender leaves a vertex whose weights sum to less where it is."""
_KEEP_SHAPE = {"WEIGHTED_NORMAL", "NORMAL_EDIT", "TRIANGULATE", "EDGE_SPLIT", "COLLISION", "MASK"}
_OFFSETS = {"SOLIDIFY", "DISPLACE"}
"""What these make lies close enough to a subdivided surface to ride on it."""
_MOST_ROUNDS = 8


def weighted_bones(source: Object) -> list[str]:
    """The deforming bones that have a vertex group."""
    modifier = modifier_of(source)
    bones = modifier.object.data.bones if modifier and modifier.use_vertex_groups else ()
    return [bone.name for bone in bones if bone.use_deform and bone.name in source.vertex_groups]


def obstacle(source: Object) -> str | None:
    if captures.is_capture(source):
        return "A capture is baked from paint or with a cage, and not from weights"
    if (modifier := modifier_of(source)) is None:
        return f'"{source.name}" has no Armature modifier with an armature; try Auto-Rig'
    if not modifier.use_vertex_groups:
        return "Envelopes cannot be baked; turn on Vertex Groups in the Armature modifier"
    if not weighted_bones(source):
        return (
            f'No deforming bone of "{modifier.object.name}" has a vertex group; '
            "parent the mesh with automatic weights, or paint some"
        )
    return None


def blend_of(source: Object) -> Any:
    modifier = modifier_of(source)
    return "dual-quaternion" if modifier and modifier.use_deform_preserve_volume else "linear"


def read(context: Context, source: Object, mesh: ss.Mesh) -> tuple[Rigging, list[str]]:
    """The skinning weights for `mesh`, the source at rest, and warnings of what is left out."""
    later = _later_modifiers(source)
    if not later or not _smooths(later[0]) or any(each.type not in _OFFSETS for each in later[1:]):
        skin, warnings = _skin(context, source, len(mesh.vertices), mesh.origin)
        return skin, [*warnings, *map(_order_warning, later)]
    smoothing = source.modifiers[source.modifiers.find(later[0].name) :]
    with temporary.changed((each, "show_viewport", False) for each in smoothing):
        depsgraph = context.evaluated_depsgraph_get()
        with temporary.mesh_of(source, depsgraph) as coarse:
            vertices = positions_of(coarse) @ world_of(source, depsgraph)[:3, :3].T
            starts = integers(coarse.polygons, "loop_start")
            faces = np.split(corner_vertices(coarse), starts[1:])
        skin, warnings = _skin(context, source, len(vertices), mesh.origin)
    render = context.scene.render
    most = render.simplify_subdivision if render.use_simplify else _MOST_ROUNDS
    smoothed = SmoothedSkin(skin, vertices, faces, max(min(later[0].levels, most), 1))
    return smoothed, [*warnings, *map(_order_warning, later[1:])]


def _later_modifiers(source: Object) -> list[Modifier]:
    """The modifiers after the Armature modifier that change the shape."""
    later = itertools.dropwhile(lambda each: each != modifier_of(source), source.modifiers)
    return [
        each
        for each in list(later)[1:]
        if each.type not in _KEEP_SHAPE and getattr(each, "levels", 1) > 0
        if (each.object if each.type == "ARMATURE" else each.show_viewport)
    ]


def _smooths(modifier: Modifier) -> bool:
    is_curved = getattr(modifier, "subdivision_type", "CATMULL_CLARK") == "CATMULL_CLARK"
    return modifier.type in SMOOTHERS and is_curved


def _order_warning(later: Modifier) -> str:
    if later.type == "ARMATURE":
        return f'Only the first Armature modifier counts, so "{later.name}" is left out'
    return (
        f'"{later.name}" comes after the Armature modifier, but is baked at rest, '
        "so a pose may look different"
    )


def _skin(
    context: Context, source: Object, count: int, origin: Doubles
) -> tuple[ss.Skin, list[str]]:
    modifier, named = modifier_of(source), weighted_bones(source)
    assert modifier is not None
    bones = [bone for bone in modifier.object.data.bones if bone.use_deform]
    rows = {bone.name: row for row, bone in enumerate(bones)}
    found = vertex_groups.weights(context, source, named)
    joints, weights = _influences(zip(found, map(rows.__getitem__, named), strict=True), count)
    totals = weights.sum(axis=1)
    moves = (totals > _LEAST_TOTAL).astype(np.float32)
    if modifier.vertex_group in source.vertex_groups:
        (mask,) = vertex_groups.weights(context, source, [modifier.vertex_group])
        moves *= (1 - mask if modifier.invert_vertex_group else mask).clip(0, 1)
    if not moves.any():
        raise ss.InputError(f'no vertex of "{source.name}" has a bone\'s weight; paint some')
    weights *= (moves / totals.clip(_LEAST_TOTAL))[:, None]

    depsgraph = context.evaluated_depsgraph_get()
    to_mesh = translation(-world_of(source, depsgraph)[:3, 3] - origin)
    to_mesh = to_mesh @ world_of(modifier.object, depsgraph)
    rests = [to_mesh @ doubles(bone.matrix_local) for bone in bones]
    names, parents = list(rows), [parent_row(bone, rows) for bone in bones]
    warnings = list(_warnings(modifier, [bones[row] for row in np.unique(joints[weights > 0])]))
    if (moves < 1).any():
        joints = np.column_stack([joints, np.full(count, len(bones), np.int32)])
        weights = np.column_stack([weights, 1 - moves])
        rests, parents = [*rests, np.eye(4)], [*parents, -1]
        names.append(_unused_name(modifier.object))
    if unweighted := np.count_nonzero(totals <= _LEAST_TOTAL):
        warnings.append(f"No bone moves {unweighted:,} of the vertices, which stay with the object")
    return ss.Skin(skeleton(np.array(rests), parents, names), joints, weights), warnings


def _influences(columns: Iterable[tuple[Floats, int]], count: int) -> tuple[Indices, Floats]:
    """The joints and weights of each vertex, padded to the most influences that any has."""
    used, entries = np.zeros(count, np.intp), []
    for column, joint in columns:
        members = np.flatnonzero(column > 0)
        entries.append((members, used[members], joint, column[members]))
        used[members] += 1
    shape = count, max(used.max(), 1)
    joints, weights = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    for members, slots, joint, values in entries:
        joints[members, slots], weights[members, slots] = joint, values
    return joints, weights


def skeleton(rests: Doubles, parents: list[int], names: list[str]) -> ss.Skeleton:
    if not np.linalg.det(rests).all():
        raise ss.InputError("the armature has a scale of zero; clear it with Alt-S")
    return ss.Skeleton(rests[:, :3, 3], parents, names, rests[:, :3, :3])


def _unused_name(armature: Object) -> str:
    name = _NO_BONE
    while name in armature.data.bones:
        name += "_"
    return name


def _warnings(modifier: Modifier, bones: list[Any]) -> Iterator[str]:
    if bendy := [bone.name for bone in bones if bone.bbone_segments > 1]:
        yield f'Bendy bones, such as "{bendy[0]}", stay straight'
    if modifier.use_bone_envelopes:
        yield "Bone envelopes are left out; only vertex groups count"
