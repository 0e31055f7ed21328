# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes capture objects from the library's points and splats."""

import bpy
from bpy.types import Context, Object
from mathutils import Matrix

import structsurfel as ss
from structsurfel._host import GAUSSIAN_ATTRIBUTES, usual_gap

from ..base import axes, points
from ..sources import captures, columns


def new(context: Context, name: str, capture: ss.Points, up: str) -> Object:
    """The mesh keeps the file's axes, and the object's rotation stands it up."""
    attributes, turn = captures.attributes_of(capture), axes.to_blender(up)
    mesh = bpy.data.meshes.new(name)
    captures.write(mesh, capture, attributes)
    own = GAUSSIAN_ATTRIBUTES if isinstance(capture, ss.Splats) else ()
    columns.write(
        mesh, {name: each for name, each in capture.attributes.items() if name not in own}
    )
    thing = bpy.data.objects.new(name, mesh)
    origin = turn @ capture.origin
    survey = axes.survey_for(context.scene, origin, origin + turn @ capture.positions[0])
    thing.location = origin - survey
    thing.rotation_euler = Matrix(turn.tolist()).to_euler()
    axes.remember(thing, up, survey)
    set_up(thing, attributes)
    home = context.collection
    (context.scene.collection if home is None or home.library else home).objects.link(thing)
    return thing


def set_up(thing: Object, attributes: points.Attributes) -> None:
    captures.show_markers(thing, wanted=True)
    state = thing.structsurfel_paint
    state.own_gap = usual_gap(attributes["position"], attributes[points.RADIUS])
    state.show_paint = False
