# SPDX-License-Identifier: GPL-3.0-or-later
"""The Mesh driver's exact mode, in which the bake rides on the mesh that it follows.

It rides on the mesh as a bake reads that. Where the viewport or a render has other vertices, those
of the bake are bound to them.
"""

import functools
import io
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Context, Depsgraph, Object

import structsurfel as ss
from structsurfel._host import Doubles, Floats, Indices, Pose, Riders, followed_at_rest

from ..base import temporary
from ..base.arrays import positions_of, read_array
from ..base.matrices import doubles, inverse, transformed
from ..sources import captures, closures, render_settings
from ..surfaces.baked import PROXY
from . import rest_shape
from .driver_base import BakeNeededError

KEY = "exact_binding"
AT_REST = "structsurfel_rest"
"""An attribute of a proxy that we made, so that sculpting it stays a pose through a new bake."""

_SAME = 0.05
"""In spacings: how far a rest shape may be from the baked one."""
_UNMOVED = 2e-3


class Shape(NamedTuple):
    """A followed mesh at rest."""

    to_model: Doubles
    vertices: Doubles
    """In the model's space."""
    triangles: Indices
    vertex_count: int
    """In Blender."""
    rows: Indices | None = None
    """Those that a capture's bake keeps."""


@dataclass(frozen=True)
class _Binding:
    to_model: Doubles
    count: int
    rows: Indices | None
    riders: dict[int, Riders]
    """By the vertex count of the mesh that they are on."""


def shape_of(context: Context, thing: Object, to_model: Doubles, of_source: Doubles) -> Shape:
    """Inside `rest_shape.as_baked`, which gives `to_model`. `of_source` is the source's."""
    if captures.is_capture(thing):
        is_rigged = thing.structsurfel.basis == "PAINT" and closures.ties(thing.data) is not None
        rows = np.flatnonzero(~(closures.is_left_out(thing.data) & is_rigged)).astype(np.int32)
        vertices = transformed(to_model, captures.positions(thing.data)[rows])
        return Shape(to_model, vertices, np.empty((0, 3), np.int32), len(thing.data.vertices), rows)
    with (
        temporary.changed(render_settings.for_bake(thing, context.scene)),
        temporary.mesh_of(thing, context.evaluated_depsgraph_get()) as mesh,
    ):
        if PROXY in thing:
            to_model = of_source @ doubles(thing[PROXY]).reshape(4, 4)
        vertices, triangles = rest_shape.triangles_of(mesh, to_model)
    if (
        PROXY in thing
        and AT_REST in thing.data.attributes
        and len(vertices) == len(thing.data.vertices)
    ):
        vertices = transformed(
            to_model, read_array(thing.data.attributes[AT_REST].data, "vector", 3)
        )
    return Shape(to_model, vertices, triangles, len(vertices))


def bind(context: Context, thing: Object, model: ss.Model, shape: Shape) -> bytes:
    """Inside `rest_shape.as_baked` too."""
    baked = followed_at_rest(model)
    if (
        baked is None
        or baked.shape != shape.vertices.shape
        or np.abs(baked - shape.vertices).max() > _SAME * model.spacing
    ):
        raise BakeNeededError(
            f'the bake does not ride on "{thing.name}" as that is at rest; press Bake'
        )
    arrays: dict[str, Any] = {"to_model": shape.to_model, "count": shape.vertex_count}
    if shape.rows is not None:
        arrays["rows"] = shape.rows
    for changes in (
        ((), render_settings.exactly(thing, context.scene)) if shape.rows is None else ()
    ):
        with (
            temporary.changed(changes),
            temporary.mesh_of(thing, context.evaluated_depsgraph_get()) as mesh,
        ):
            if len(mesh.vertices) != shape.vertex_count and mesh.polygons:
                riders = Riders.on(shape.vertices, *rest_shape.triangles_of(mesh, shape.to_model))
                arrays |= riders.named(str(len(mesh.vertices)))
    contents = io.BytesIO()
    np.savez(contents, **arrays)
    return contents.getvalue()


def pose(
    contents: bytes, thing: Object, model: ss.Model, to_model: Doubles, depsgraph: Depsgraph
) -> Pose:
    """The object's own motion goes into the matrices, so that alone it stretches nothing."""
    binding, baked = _decoded(contents), followed_at_rest(model)
    assert baked is not None
    with temporary.mesh_of(thing, depsgraph) as mesh:
        own = positions_of(mesh)
    if riders := binding.riders.get(len(own)):
        vertices = _floats(riders.carried(transformed(binding.to_model, own[riders.vertices])))
    elif len(own) == binding.count:
        own, matrix = own if binding.rows is None else own[binding.rows], _floats(binding.to_model)
        vertices = own @ matrix[:3, :3].T + matrix[:3, 3]
    else:
        raise rest_shape.changed_count(thing, len(own), binding.count)
    transforms = np.tile(to_model @ inverse(binding.to_model), (len(model.blocks), 1, 1))
    is_unmoved = np.abs(vertices - baked).max() < _UNMOVED * model.spacing
    return Pose(transforms, vertices=None if is_unmoved else vertices)


def _floats(values: Doubles) -> Floats:
    return values.astype(np.float32)


@functools.lru_cache(16)
def _decoded(contents: bytes) -> _Binding:
    arrays = np.load(io.BytesIO(contents), allow_pickle=False)
    counts = {name.split()[0] for name in arrays if " " in name}
    riders = {int(count): Riders.of_named(arrays, count) for count in counts}
    return _Binding(arrays["to_model"], int(arrays["count"]), arrays.get("rows"), riders)
