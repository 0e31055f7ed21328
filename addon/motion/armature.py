# SPDX-License-Identifier: GPL-3.0-or-later
"""The driver that moves each block as the source's Armature modifier moves its bone's vertices."""

from collections import Counter
from typing import Any

import numpy as np
from bpy.types import Bone, Context, Depsgraph, Mesh, Object, UILayout

import structsurfel as ss
from structsurfel._host import (
    Doubles,
    block_samples,
    nearest_on_mesh,
    nearest_segment,
    nearest_vertices,
)

from ..base import bones, temporary
from ..base.matrices import doubles, inverse, transformed, translation, world_of
from ..paint.state import link_namesake, state_of
from ..sources import captures
from ..surfaces import baked
from ..ui.widgets import paragraph
from . import parenting, rest_shape
from .driver_base import Driver, block_list
from .tracks import Timeline, indirect_cause

_SAMPLE_STEP = 4
"""Blender gives weights one vertex at a time, so few are read."""


class Armature(Driver):
    label, icon = "Armature", "ARMATURE_DATA"
    description = "The bones that deform the source mesh"
    has_binding = True

    def transforms(self, surface: Object, model: ss.Model, depsgraph: Depsgraph) -> Doubles:
        _, armature = _source_and_armature(surface)
        found = [bones.find(block, armature) for block in surface.structsurfel_motion.blocks]
        posed = skinning_matrices(armature.evaluated_get(depsgraph), found)
        return to_surface(surface, depsgraph) @ posed @ from_model(surface, depsgraph)

    def suits(self, source: Object) -> bool:
        return bones.armature_of(source) is not None

    def uses_rest_frame(self, source: Object) -> bool:
        return rest_shape.changes_over_time(source)

    def set_parent(self, surface: Object) -> None:
        if parenting.is_child_of_source(surface):
            surface.parent = None

    def on_followed_changed(self, surface: Object) -> None:
        parenting.adopt(surface)

    def bind(self, context: Context, surface: Object, model: ss.Model) -> None:
        """Gives each block a bone: the chosen one, its namesake, or the strongest under it."""
        bake, motion = surface.structsurfel_bake, surface.structsurfel_motion
        (_, armature), paint = _source_and_armature(surface), state_of(bake.source)
        unbound = {}
        for index, block in enumerate(motion.blocks):
            if block.is_bone_chosen and (not block.bone_name or bones.find(block, armature)):
                continue
            block.is_bone_chosen = False
            made = bake.blocks[index] if model.skeleton else paint and paint.blocks.get(block.name)
            if made and not model.skeleton and not bake.source.library:
                link_namesake(made, armature)
            if made and (bone := bones.find(made, armature)):
                bones.remember(block, armature, bone.name)
            elif model.skeleton:
                bones.remember(block, armature, bake.blocks[index].bone_name)
            else:
                unbound[index] = block
        if unbound and bake.source:
            _bind_by_place(context, surface, model, unbound)
        parenting.adopt(surface)

    def draw(self, context: Context, layout: UILayout, surface: Object) -> None:
        if armature := baked.armature_of(surface):
            layout.label(text=armature.name, icon="OUTLINER_OB_ARMATURE", translate=False)
            block_list(layout, surface, selects=False)
            motion = surface.structsurfel_motion
            if 0 <= motion.active_block < len(motion.blocks):
                layout.prop_search(
                    motion.blocks[motion.active_block], "bone", armature.data, "bones"
                )
            names = {block.bone for block in motion.blocks} - {""}
            if missing := sorted(name for name in names if name not in armature.data.bones):
                paragraph(context, layout, f'There is no bone "{missing[0]}"; press Bind', "ERROR")
            elif not names:
                paragraph(
                    context, layout, "No block has a bone; paint weights, and press Bind", "ERROR"
                )
        elif captures.is_capture(surface.structsurfel_bake.source):
            layout.menu("STRUCTSURFEL_MT_armatures", icon="OUTLINER_OB_ARMATURE")
            return
        row = layout.row(align=True)
        row.operator("structsurfel.bind")
        if any(block.is_bone_chosen for block in surface.structsurfel_motion.blocks):
            row.operator("structsurfel.bind", text="Reset Bones").reset_bones = True

    def draw_block(self, layout: UILayout, block: Any, settings: Any) -> None:
        # Blocks from vertex groups are named after their bones already.
        if settings.bone != block.label:
            layout.label(text=settings.bone or "No bone", icon="BONE_DATA", translate=False)


def to_surface(surface: Object, depsgraph: Depsgraph) -> Doubles:
    """The matrix from the armature's space to the surface's."""
    source, armature = _source_and_armature(surface)
    carried = parenting.motion_of(surface, depsgraph, source, armature)
    carried = carried @ translation(surface.structsurfel_bake.origin)
    return inverse(carried) @ world_of(armature, depsgraph)


def skinning_matrices(evaluated: Object, found: list[Bone | None]) -> Doubles:
    """(B, 4, 4) from rest to posed, in the armature's own space."""
    posed, matrices = evaluated.pose.bones, np.tile(np.eye(4), (len(found), 1, 1))
    for matrix, bone in zip(matrices, found, strict=True):
        if bone and bone.name in posed:
            matrix[:] = posed[bone.name].matrix @ bone.matrix_local.inverted_safe()
    return matrices


def from_model(surface: Object, depsgraph: Depsgraph) -> Doubles:
    """The matrix from the model's space at rest to the armature's."""
    source, armature = _source_and_armature(surface)
    to_source = inverse(doubles(surface.structsurfel_motion.rest_matrix))
    to_world = _source_world(source, depsgraph) @ to_source
    origin = translation(surface.structsurfel_bake.origin)
    return inverse(world_of(armature, depsgraph)) @ to_world @ origin


def _bind_by_place(
    context: Context, surface: Object, model: ss.Model, blocks: dict[int, Any]
) -> None:
    (source, armature), rows = _source_and_armature(surface), list(blocks)
    samples = block_samples(model)[rows, ::_SAMPLE_STEP]
    is_capture, is_timed = captures.is_capture(source), rest_shape.changes_over_time(source)
    with rest_shape.as_baked(context, surface, source, at_baked_frame=is_timed) as to_model:
        depsgraph = context.evaluated_depsgraph_get()
        if is_capture:
            vertices = transformed(to_model, captures.positions(source.data))
            corners = nearest_vertices(samples.reshape(-1, 3), vertices)
            shares = np.ones(len(corners), np.float32)
            weights = _weights(source, armature, source.data, np.unique(corners).tolist())
        else:
            with temporary.mesh_of(source, depsgraph, all_layers=True) as mesh:
                vertices, triangles = rest_shape.triangles_of(mesh, to_model)
                corners, shares = nearest_on_mesh(samples.reshape(-1, 3), vertices, triangles)
                weights = _weights(source, armature, mesh, np.unique(corners).tolist())
        to_armature = from_model(surface, depsgraph)
    by_block = (each.reshape(len(samples), -1).tolist() for each in (corners, shares))
    centers = transformed(to_armature, model.blocks.centers[rows])
    spreads = transformed(to_armature, samples)
    # Blender cannot weight points by itself, so a capture's bones need no weights. Nor do ours.
    needs_none = is_capture or bones.MADE_BY in armature.data
    is_unweighted = needs_none and not any(weights.values())
    for block, center, spread, *under in zip(
        blocks.values(), centers, spreads, *by_block, strict=True
    ):
        totals = Counter[str]()
        for vertex, share in zip(*under, strict=True):
            totals.update({name: share * weight for name, weight in weights[vertex].items()})
        name = totals.most_common(1)[0][0] if totals else _by_envelope(source, armature, center)
        bones.remember(block, armature, _nearest(armature, spread) if is_unweighted else name)


def _source_and_armature(surface: Object) -> tuple[Object, Object]:
    """The source or its stand-in, and their armature."""
    source, armature = baked.source_or_stand_in(surface), baked.armature_of(surface)
    if source and armature:
        return source, armature
    if surface.structsurfel_bake.source is None:
        raise ss.InputError("there is no armature to follow, and the source mesh was deleted")
    if captures.is_capture(source):
        raise ss.InputError("the capture has no armature yet; choose one under Use Armature")
    name = surface.structsurfel_bake.source.name
    raise ss.InputError(f'"{name}" has no Armature modifier; rig it, and press Bind')


def _source_world(source: Object, depsgraph: Depsgraph) -> Doubles:
    if indirect_cause(source):
        return world_of(source, depsgraph)
    own = Timeline().local(source).at(depsgraph.scene_eval.frame_current_final)
    return world_of(source.parent, depsgraph) @ own if source.parent else own


def _weights(
    source: Object, armature: Object, mesh: Mesh, vertices: list[int]
) -> dict[int, dict[str, float]]:
    """The skinning weights by vertex and bone, normalised as in the modifier."""
    deforming = {bone.name for bone in armature.data.bones if bone.use_deform}
    names = {group.index: group.name for group in source.vertex_groups if group.name in deforming}
    weights = {}
    for vertex in vertices:
        groups = mesh.vertices[vertex].groups
        own = {names[each.group]: each.weight for each in groups if each.group in names}
        total = sum(own.values())
        weights[vertex] = {name: weight / total for name, weight in own.items() if weight > 0}
    return weights


def _nearest(armature: Object, points: Doubles) -> str:
    deforming = [bone for bone in armature.data.bones if bone.use_deform]
    ends = doubles([(bone.head_local, bone.tail_local) for bone in deforming])
    return str(deforming[nearest_segment(points, ends[:, 0], ends[:, 1])].name) if deforming else ""


def _by_envelope(source: Object, armature: Object, point: Doubles) -> str:
    """The bone whose envelope weighs most at `point`, if the modifier uses envelopes."""
    if not any(each.type == "ARMATURE" and each.use_bone_envelopes for each in source.modifiers):
        return ""
    deforming = [bone for bone in armature.data.bones if bone.use_deform]
    weights = {bone.name: bone.evaluate_envelope(point) for bone in deforming}
    return max((name for name in weights if weights[name] > 0), key=weights.__getitem__, default="")
