# SPDX-License-Identifier: GPL-3.0-or-later
"""Blocks from Bones: the auto-rig's paint, for an armature that the artist built or edited."""

import contextlib

import bpy
import numpy as np
from bpy.props import StringProperty
from bpy.types import Context, Menu, Object

import structsurfel as ss
from structsurfel._host import Doubles, auto_rig_aside, rig_pieces

from ..base import bones, problems, registry, temporary
from ..base.matrices import doubles, inverse, transformed
from ..paint import session
from ..paint.operators import PaintCommand
from ..paint.state import link
from ..surfaces import baked
from ..ui import jobs
from . import armatures, auto_paint, cuts, skins
from .use_armature import draw_armatures, hand_place_to_source

_IN_LINE = 0.8
"""A cosine."""


class STRUCTSURFEL_OT_blocks_from_bones(jobs.Stepped, PaintCommand):
    bl_idname = "structsurfel.blocks_from_bones"
    bl_label = "Blocks from Bones"
    bl_description = (
        "Find a block for each deforming bone of the armature, which must lie inside the model "
        "at rest. Needs no weights, and replaces the paint"
    )
    needs_object_mode = True

    armature: StringProperty(
        name="Armature",
        description="The name of the armature's object, if the model has none yet",
        options={"HIDDEN", "SKIP_SAVE"},
    )

    @classmethod
    def obstacle(cls, context: Context, subject: Object) -> str | None:
        return baked.frozen_obstacle(context) or super().obstacle(context, subject)

    def steps(self, context: Context, subject: Object) -> jobs.Steps:
        present = bones.armature_of(subject)
        armature = context.scene.objects.get(self.armature) if self.armature else present
        if armature is None or armature.type != "ARMATURE":
            named = f'the scene has no armature "{self.armature}"'
            raise ss.InputError(named if self.armature else "choose an armature for the model")
        if present not in (None, armature):
            raise ss.InputError(
                f'"{present.name}" deforms it already; remove its Armature modifier first'
            )
        if not any(bone.use_deform for bone in armature.data.bones):
            raise ss.InputError(f'"{armature.name}" has no deforming bones')
        if not present and (surface := baked.active_surface(context)):
            hand_place_to_source(context, surface, armature)
        return _steps(subject, armature)


def _steps(source: Object, armature: Object) -> jobs.Steps:
    uids = source.session_uid, armature.session_uid
    session.finish(bpy.context, source)
    yield "Reading the model", 0

    source, armature = map(jobs.find, uids)
    shape, to_shape = auto_paint.shape_of(bpy.context, source)
    with temporary.evaluated(bpy.context, source), temporary.evaluated(bpy.context, armature):
        matrix = to_shape @ inverse(doubles(source.matrix_world)) @ doubles(armature.matrix_world)
    deforming = [bone for bone in armature.data.bones if bone.use_deform]
    rows = {bone.name: row for row, bone in enumerate(deforming)}
    rests = matrix @ doubles([bone.matrix_local for bone in deforming])
    skeleton = skins.skeleton(rests, [bones.parent_row(bone, rows) for bone in deforming], [*rows])
    tips = transformed(matrix, doubles([bone.tail_local for bone in deforming]))
    work: jobs.Progress[ss.AutoRig] | None = auto_rig_aside(
        shape, skeleton=skeleton, tips=tips if _are_aimed(skeleton, tips) else None
    )
    has_cuts, kind = cuts.are_stored(source), source.structsurfel_rig.found_kind.lower()
    marks = set(source.structsurfel_rig.joint_marks.keys()) & set(skeleton.names)
    if has_cuts and kind in ("biped", "quadruped"):
        # Only a figure's limbs are parted, so its joints are given as the marks of one.
        places = {name: skeleton.joints[rows[name]] for name in marks}
        with contextlib.suppress(ss.InputError):
            figure = auto_rig_aside(shape, kind=kind, marks=places)
            rig = yield from jobs.within(figure, 0, 0.3, auto_paint.STAGES)
            work = None if set(rig.skeleton.names) == set(skeleton.names) else work
    if work is not None:
        rig = yield from jobs.within(work, 0.3, 0.7, auto_paint.STAGES)
    skeleton = rig.skeleton
    yield from jobs.wait_until_editable("Painting the blocks", 0.7)

    source, armature = map(jobs.find, uids)
    kept, closure = rig_pieces(rig, shape, ())
    session.reveal(bpy.context, source)
    titles = _titles(source, armature, skeleton.names)
    auto_paint.paint(bpy.context, source, kept.labels, titles, closure, inverse(to_shape))
    cuts.store(bpy.context, source, rig, shape, inverse(to_shape))
    armatures.attach(bpy.context, source, armature)
    for block, name in zip(source.structsurfel_paint.blocks, skeleton.names, strict=True):
        link(block, armature, name)
    warnings = [*map(problems.sentence, rig.warnings)]
    if has_cuts and not cuts.are_stored(source):
        warnings.append("With other bones than Auto-Rig's, fused limbs stay joined by a web")
    auto_paint.finish(source, warnings)
    count = len(np.unique(kept.labels[kept.labels >= 0]))
    return warnings, f"Found blocks for {count} of {len(skeleton)} bones; press Bake, and pose it"


def _are_aimed(skeleton: ss.Skeleton, tips: Doubles) -> bool:
    """Whether most bones point at a child. An importer's may point anywhere."""
    children = np.flatnonzero(skeleton.parents >= 0)
    parents = skeleton.parents[children]
    along, to_child = (
        ends - skeleton.joints[parents] for ends in (tips[parents], skeleton.joints[children])
    )
    lengths = np.linalg.norm(along, axis=1) * np.linalg.norm(to_child, axis=1)
    is_aimed = (along * to_child).sum(axis=1) >= _IN_LINE * lengths
    return len(set(parents[is_aimed])) >= len(set(parents)) // 2


def _titles(source: Object, armature: Object, names: tuple[str, ...]) -> list[str]:
    """A bone that was renamed keeps its block."""
    known = {
        bone.name: block.origin.removeprefix(auto_paint.ORIGIN)
        for block in source.structsurfel_paint.blocks
        if block.origin.startswith(auto_paint.ORIGIN) and (bone := bones.find(block, armature))
    }
    titles = [known.get(name, name) for name in names]
    return titles if len(set(titles)) == len(titles) else [*names]


class STRUCTSURFEL_MT_bones(Menu):
    bl_label = "Blocks from Bones"
    bl_description = "Choose an armature that you built inside the model, for a block on each bone"

    def draw(self, context: Context) -> None:
        draw_armatures(context, self.layout, STRUCTSURFEL_OT_blocks_from_bones.bl_idname)


register, unregister = registry.of(STRUCTSURFEL_OT_blocks_from_bones, STRUCTSURFEL_MT_bones)
