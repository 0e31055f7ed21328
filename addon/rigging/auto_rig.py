# SPDX-License-Identifier: GPL-3.0-or-later
"""Auto-Rig: an armature, and paint with a block for each of its bones."""

import contextlib
import math
from collections.abc import Generator
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.props import BoolProperty, CollectionProperty, FloatVectorProperty
from bpy.types import Context, Object, PropertyGroup
from mathutils import Matrix, Vector

import structsurfel as ss
from structsurfel._host import Closure, Doubles, Pruned, auto_rig_aside, mark_name, rig_pieces

from ..base import bones, problems, registry, temporary
from ..base.matrices import doubles, inverse, transformed
from ..paint import session
from ..paint.operators import PaintCommand
from ..paint.state import link
from ..surfaces import baked
from ..ui import jobs
from ..ui.commands import enter_object_mode
from . import armatures, auto_paint, bone_matching, cuts, floors
from .state import state_of

Marks = list[tuple[str, Vector]]
"""Kinds, and places in the source's own space."""

_FOUND = ("HEAD", "END")
_SAME_PLACE = 0.05
"""As a share of the model's size."""


class _Result(NamedTuple):
    rig: "ss.AutoRig"
    kept: Pruned
    closure: Closure | None
    choices: Marks
    joints: dict[str, Vector]
    """The marks that the artist gave, in the source's own space."""
    has_same_body: bool
    """Only limbs have come or gone, so the bones that stay are left as the artist has them."""


def own_armature(source: Object) -> Object | None:
    """The armature that Auto-Rig made for this source, not another model's that it is bound to."""
    state = state_of(source)
    return armatures.made_by(armatures.AUTO_RIG, source) if state and state.marks else None


class AutoRigCommand(PaintCommand):
    needs_object_mode = True

    @classmethod
    def obstacle(cls, context: Context, subject: Object) -> str | None:
        armature, surface = bones.armature_of(subject), baked.active_surface(context)
        if armature and not own_armature(subject):
            return f'"{armature.name}" deforms it already; remove its Armature modifier first'
        for twin in bones.deformed_by(armature) if armature else ():
            if twin != subject and own_armature(twin):
                return f'It shares its armature with "{twin.name}"; remove its Armature modifier'
        if surface and surface.structsurfel_bake.frozen:
            return baked.FROZEN
        return super().obstacle(context, subject)


def _place(name: str, description: str) -> object:
    options = {"HIDDEN", "SKIP_SAVE"}
    return FloatVectorProperty(name=name, description=description, subtype="XYZ", options=options)


class StructsurfelGivenMark(PropertyGroup):
    location: FloatVectorProperty(name="Location", description="In the world", subtype="XYZ")


class STRUCTSURFEL_OT_auto_rig(jobs.Stepped, AutoRigCommand):
    bl_idname = "structsurfel.auto_rig"
    bl_label = "Auto-Rig"
    bl_description = (
        "Find the model's limbs, and make an armature with a block for each bone. "
        "Replaces the paint, and the places of the bones that it made before"
    )

    head: _place("Head", "A place in the world that is on the head")
    add: _place("Add", "A place in the world where one more limb ends")
    remove: _place("Remove", "A place in the world, near the end of a limb to leave out")
    marks: CollectionProperty(
        type=StructsurfelGivenMark,
        name="Marks",
        description='Places in the world, by names such as "wrist.L". Earlier ones stay',
        options={"HIDDEN", "SKIP_SAVE"},
    )
    reset: BoolProperty(
        name="Reset",
        description="Forget the marks, the head and the extremities that were given",
        options={"HIDDEN", "SKIP_SAVE"},
    )

    @classmethod
    def description(cls, _: Context, properties: bpy.types.OperatorProperties) -> str:
        forgetting = "Forget the marks, the head and the extremities that you gave, and rig again"
        return forgetting if properties.reset else cls.bl_description

    def steps(self, context: Context, subject: Object) -> jobs.Steps:
        with temporary.evaluated(context, subject):
            to_own = subject.matrix_world.inverted_safe()
        marks = [(mark.name, mark.location.copy()) for mark in subject.structsurfel_rig.marks]
        marks, is_limb = [] if self.reset else marks, False
        earlier = marks
        for name, kind in (("head", "CHOSEN_HEAD"), ("add", "ADDED"), ("remove", "PRUNED")):
            if self.properties.is_property_set(name):
                marks = _with_mark(marks, kind, to_own @ getattr(self, name))
                is_limb = name != "head" and bool(earlier)
        choices = [mark for mark in marks if mark[0] not in _FOUND]
        joints = {} if self.reset else _given_joints(subject)
        # Another head turns the whole figure round.
        if self.properties.is_property_set("head"):
            joints = {}
        joints |= {mark_name(mark.name): to_own @ mark.location for mark in self.marks}
        return _steps(subject, choices, joints, earlier if is_limb and not self.marks else None)


def _given_joints(source: Object) -> dict[str, Vector]:
    """Those of another kind of figure mean nothing."""
    state = source.structsurfel_rig
    marks = state.joint_marks if state.kind in ("AUTO", state.found_kind) else ()
    return {mark.name: mark.location.copy() for mark in marks if mark.is_given}


def _with_mark(marks: Marks, kind: str, place: Vector) -> Marks:
    """Adds a mark. Adding an extremity that was removed, or the reverse, cancels the old mark."""
    ends = [at for name, at in marks if name == "END"]
    if kind == "PRUNED" and ends:
        place = min(ends, key=lambda end: math.dist(end, place))
    found = [at for name, at in marks if name in _FOUND]
    reach = _SAME_PLACE * float(np.linalg.norm(np.ptp(found, axis=0))) if found else 0
    near = {name for name, at in marks if math.dist(at, place) <= reach}
    kept = [(name, at) for name, at in marks if name in _FOUND or math.dist(at, place) > reach]
    if kind == "CHOSEN_HEAD":
        kept = [mark for mark in kept if mark[0] != kind]
    elif near & ({"PRUNED", "REMOVED"} if kind == "ADDED" else {"ADDED"}):
        return kept
    return [*kept, (kind, place)]


def _steps(
    source: Object, choices: Marks, joints: dict[str, Vector], earlier: Marks | None
) -> jobs.Steps:
    """Only the last step changes the file. `earlier` has the old marks if just a limb changes."""
    uid = source.session_uid
    session.finish(bpy.context, source)
    yield "Reading the model", 0

    source = jobs.find(uid)
    shape, to_shape = auto_paint.shape_of(bpy.context, source)
    state, found_kind = source.structsurfel_rig, source.structsurfel_rig.found_kind
    # A mark that is dragged belongs to the figure that it was shown on.
    wanted = found_kind if state.kind == "AUTO" and joints and state.joint_marks else state.kind
    given: dict[str, Any] = {
        "kind": None if wanted == "AUTO" else wanted.lower(),
        "marks": {name: transformed(to_shape, np.array(at)) for name, at in joints.items()},
    }

    def chosen(*kinds: str) -> list[Doubles]:
        return [transformed(to_shape, np.array(place)) for name, place in choices if name in kinds]

    def search(*removed: str) -> Generator[tuple[str, float], None, "ss.AutoRig"]:
        head = next(iter(chosen("CHOSEN_HEAD")), None)
        return auto_rig_aside(
            shape, head=head, add=chosen("ADDED"), remove=chosen(*removed), **given
        )

    armature = own_armature(source)
    is_keyed = armature is not None and armature.animation_data is not None
    rig = yield from jobs.within(search("REMOVED"), 0, 0.6, auto_paint.STAGES)
    if rig.kind == "plain" and chosen("PRUNED") and not is_keyed and wanted == "AUTO":
        # A horn or a wing may be all that kept it from being a biped or a quadruped.
        with contextlib.suppress(ss.InputError):
            body = yield from jobs.within(search("REMOVED", "PRUNED"), 0.6, 0.7, auto_paint.STAGES)
            if body.kind != "plain":
                choices = [("REMOVED" if name == "PRUNED" else name, at) for name, at in choices]
                rig = body
    yield from jobs.wait_until_editable("Painting the blocks", 0.7)

    kept, closure = rig_pieces(rig, shape, chosen("PRUNED"))
    # What is added to a creature is grafted on to it, where a plain skeleton is found anew.
    shaping = {"CHOSEN_HEAD", "REMOVED", *(["ADDED"] if rig.kind == "plain" else [])}
    before, now = ([mark for mark in own if mark[0] in shaping] for own in (earlier or [], choices))
    has_same_body = earlier is not None and before == now and rig.kind.upper() == found_kind
    found = _Result(rig, kept, closure, choices, joints, has_same_body)
    _apply(bpy.context, jobs.find(uid), found, inverse(to_shape))
    cuts.store(bpy.context, jobs.find(uid), rig, shape, inverse(to_shape))
    warnings = [*map(problems.sentence, rig.warnings)]
    auto_paint.finish(jobs.find(uid), warnings)
    kind = "a plain skeleton" if rig.kind == "plain" else f"a {rig.kind}"
    return warnings, f"Made {kind} with {len(kept.joints)} bones; press Bake, and pose it"


def _apply(context: Context, source: Object, found: _Result, to_own: Doubles) -> None:
    rig, kept, closure, _, _, has_same_body = found
    enter_object_mode(context)
    session.reveal(context, source)
    context.view_layer.update()
    is_ground = closure is not None and closure.has_ground
    floors.remember(context, source, rig.skeleton.floor, to_own, is_ground=is_ground)
    is_new = own_armature(source) is None
    armature = own_armature(source) or armatures.new(context, source, armatures.AUTO_RIG)
    to_armature = doubles(armature.matrix_world.inverted_safe() @ source.matrix_world) @ to_own
    places = transformed(to_armature, np.stack([rig.skeleton.joints, rig.tips], axis=1))
    known = bone_matching.names(
        source, armature, rig.skeleton.names, places, has_same_body=has_same_body
    )
    names = {joint: known[joint] for joint in kept.joints}
    titles = [name.title for name in names.values()]
    try:
        auto_paint.paint(context, source, kept.labels, titles, closure, to_own)
    except Exception:
        bpy.data.batch_remove([armature, armature.data] if is_new else [])
        raise
    only_new = has_same_body and not any(name.renames for name in known)
    _build_bones(context, armature, rig, names, Matrix(to_armature.tolist()), only_new=only_new)
    armatures.attach(context, source, armature)
    for block, name in zip(source.structsurfel_paint.blocks, names.values(), strict=True):
        link(block, armature, name.bone)
    _keep_marks(source, found, to_own)


def _keep_marks(source: Object, found: _Result, to_own: Doubles) -> None:
    state, rig = source.structsurfel_rig, found.rig
    ends = [("END", place) for place in transformed(to_own, found.kept.extremities)]
    state.marks.clear()
    for kind, place in (*found.choices, ("HEAD", transformed(to_own, rig.head)), *ends):
        mark = state.marks.add()
        mark.name, mark.location = kind, place
    state.found_kind = rig.kind.upper()
    state.joint_marks.clear()
    pruned = set(rig.skeleton.names) - {rig.skeleton.names[row] for row in found.kept.joints}
    for name, place in rig.marks.items():
        if name in found.joints or name not in pruned:
            mark = state.joint_marks.add()
            mark.name, mark.is_given = name, name in found.joints
            mark.location = found.joints.get(name, transformed(to_own, place))


def _build_bones(
    context: Context,
    armature: Object,
    rig: "ss.AutoRig",
    names: dict[int, bone_matching.Name],
    matrix: Matrix,
    *,
    only_new: bool,
) -> None:
    """Makes or updates a bone for each joint in `names`."""
    skeleton = rig.skeleton
    with armatures.editing(context, armature) as edit_bones:
        for name in names.values():
            if name.renames in edit_bones and name.bone not in edit_bones:
                edit_bones[name.renames].name = name.bone
        fresh = armatures.keep_only(edit_bones, [name.bone for name in names.values()])
        made = {
            joint: edit_bones[name.bone]
            for joint, name in names.items()
            if name.bone in fresh or not only_new
        }
        for bone in made.values():
            bone.use_connect, bone.parent = False, None
        for joint, bone in made.items():
            z_axis = matrix.to_3x3() @ Vector(skeleton.axes[joint][:, 2])
            if names[joint].keeps_roll and bone.name not in fresh:
                z_axis = bone.z_axis.copy()
            bone.head = matrix @ Vector(skeleton.joints[joint])
            bone.tail = matrix @ Vector(rig.tips[joint])
            bone.align_roll(z_axis)
        for joint, bone in made.items():
            if (parent := skeleton.parents[joint]) >= 0:
                bone.parent = edit_bones[names[parent].bone]
                # A joint is then dragged as one, in Edit Mode.
                bone.use_connect = (bone.head - bone.parent.tail).length < 1e-3 * bone.length
    armatures.use_euler(armature, fresh)


register, unregister = registry.of(StructsurfelGivenMark, STRUCTSURFEL_OT_auto_rig)
