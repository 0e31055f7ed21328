# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes capture objects, of the library's points and splats."""

import contextlib

import bpy
import numpy as np
from bpy.types import Context, Mesh, Object
from mathutils import Matrix

import structsurfel as ss
from structsurfel._gaussians import GAUSSIAN_ATTRIBUTES
from structsurfel._picking import usual_gap

from .. import axes, captures, points


def new(context: Context, name: str, capture: ss.Points, up: str) -> Object:
    """The mesh keeps the file's axes, and the object's rotation stands it up."""
    attributes, turn = captures.attributes_of(capture), axes.to_blender(up)
    mesh = bpy.data.meshes.new(name)
    captures.write(mesh, capture, attributes)
    _keep_columns(mesh, capture)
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


def _keep_columns(mesh: Mesh, capture: ss.Points) -> None:
    """Such as labels, to make blocks from."""
    own = GAUSSIAN_ATTRIBUTES if isinstance(capture, ss.Splats) else ()
    for name, column in capture.attributes.items():
        if column.ndim != 1 or name in own:
            continue
        kind, dtype = ("FLOAT", np.float32) if column.dtype.kind == "f" else ("INT", np.int32)
        attribute = None
        if name not in mesh.attributes and not name.startswith(captures.OWN_PREFIXES):
            # Blender keeps some names for itself: 4.2 gives None for them, and 5.2 raises.
            with contextlib.suppress(RuntimeError):
                attribute = mesh.attributes.new(name, kind, "POINT")
        attribute = attribute or mesh.attributes.new(f"file {name}", kind, "POINT")
        attribute.data.foreach_set("value", column.astype(dtype))
