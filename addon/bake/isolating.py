# SPDX-License-Identifier: GPL-3.0-or-later
"""Isolate: parts a capture's subject from its ground, backdrop and floaters."""

import time

import bpy
import numpy as np
from bpy.props import FloatVectorProperty
from bpy.types import Context, Object
from mathutils import Vector
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._host import floaters_among, isolating, nearest_vertices

from ..base import axes, registry, temporary
from ..base.matrices import inverse, transformed
from ..paint import point_labels, session
from ..rigging import auto_paint, floors
from ..rigging.marks import IsolateCommand
from ..sources import captures, closures
from ..surfaces import baked
from ..ui import jobs
from . import baking


class STRUCTSURFEL_OT_isolate(jobs.Stepped, IsolateCommand):
    bl_idname = "structsurfel.isolate"
    bl_label = "Isolate"
    bl_description = (
        "Find the capture's subject, and part it from the ground, the backdrop and floaters. "
        "The imported file stays as it is"
    )

    at: FloatVectorProperty(
        name="At",
        description="A place in the world that is on the subject, if that is not in the middle",
        subtype="XYZ",
        options={"HIDDEN", "SKIP_SAVE"},
    )

    def steps(self, context: Context, subject: Object) -> jobs.Steps:
        with temporary.evaluated(context, subject):
            place = subject.matrix_world.inverted_safe() @ self.at
        return _steps(subject, place if self.properties.is_property_set("at") else None)


def _steps(source: Object, place: Vector | None) -> jobs.Steps:
    """Only the last step changes the file. `place` is in the source's own space."""
    uid = source.session_uid
    session.finish(bpy.context, source)
    yield "Reading the capture", 0

    capture, to_shape = auto_paint.shape_of(bpy.context, jobs.find(uid))
    assert isinstance(capture, ss.Points)
    work = isolating(capture, None if place is None else transformed(to_shape, np.array(place)))
    found = yield from jobs.within(work.steps(), 0, 0.8, auto_paint.STAGES)
    floaters = floaters_among(capture, np.flatnonzero(~found.subject))
    yield from jobs.wait_until_editable("Parting the points", 0.8)

    source = jobs.find(uid)
    is_patch = closures.is_patch(source.data)
    auto_paint.check_count(source, len(found.subject), np.count_nonzero(~is_patch))
    if found.subject.all():
        return [], "It is all one subject already"
    is_kept, places = np.empty(len(is_patch), bool), captures.positions(source.data)
    is_kept[~is_patch] = found.subject
    if is_patch.any():
        is_kept[is_patch] = found.subject[nearest_vertices(places[is_patch], places[~is_patch])]
    surface = baked.surface_of(source)
    was_shown = surface is not None and not surface.structsurfel_bake.show_source
    session.show(bpy.context, source)
    floors.remember(bpy.context, source, found.floor, inverse(to_shape), is_ground=True)
    fate, still = "were removed", None
    if source.structsurfel_rig.keep_rest:
        is_taken = is_kept | is_patch
        is_taken[np.flatnonzero(~is_patch)[floaters]] = True
        still = _still_set(bpy.context, source, is_taken) if not is_taken.all() else None
    if still is not None:
        fate = f'are now "{still.name}", less any floaters'
    captures.delete(source, np.flatnonzero(~is_kept))
    closures.take_in_surroundings(source.data)
    point_labels.count(source, captures.codes(source.data))
    if still is not None:
        # Only a bake shows in renders.
        for _ in baking.steps(still, None, "PAINT"):
            time.sleep(0.002)
        for control in baked.controls(baked.surface_of(still)):
            control.hide_set(True)
        baked.select_only(bpy.context, source)
    if surface is not None and was_shown:
        surface.structsurfel_bake.show_source = False
    count = np.count_nonzero(found.subject)
    return [], f"Kept {count:,} points. The other {len(found.subject) - count:,} {fate}"


def _still_set(context: Context, source: Object, is_taken: NDArray[np.bool_]) -> Object:
    """A capture of the points that are not taken, with no paint, where the source is now."""
    still = bpy.data.objects.new(f"{source.name} set", source.data.copy())
    still.data.name = still.name
    captures.delete(still, np.flatnonzero(is_taken))
    closures.forget(still)
    captures.set_codes(still.data, np.full(len(still.data.vertices), captures.SOFT_CODE, np.int32))
    with temporary.evaluated(context, source):
        still.matrix_world = source.matrix_world
    axes.remember(still, axes.up_of(source), axes.survey_of(source))
    captures.show_markers(still, wanted=True)
    still.structsurfel_paint.own_gap = source.structsurfel_paint.own_gap
    homes = [each for each in source.users_collection if not each.library]
    (homes[0] if homes else context.scene.collection).objects.link(still)
    return still


register, unregister = registry.of(STRUCTSURFEL_OT_isolate)
