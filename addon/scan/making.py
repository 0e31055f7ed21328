# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes capture objects, of the library's points and splats."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Mesh, Object
from mathutils import Matrix
from numpy.typing import NDArray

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
    columns: dict[str, NDArray[Any]] = {
        name: values.astype(np.float32 if values.dtype.kind == "f" else np.int32)
        for name, values in capture.attributes.items()
        if values.ndim == 1 and name not in own and name not in mesh.attributes
    }
    for name, values in columns.items():
        kind = "FLOAT" if values.dtype == np.float32 else "INT"
        try:
            attribute = mesh.attributes.new(name, kind, "POINT")
        except RuntimeError:  # Blender keeps some names for its own attributes.
            attribute = mesh.attributes.new(f"file {name}", kind, "POINT")
        attribute.data.foreach_set("value", values)
