# SPDX-License-Identifier: GPL-3.0-or-later
"""A bake's shapes. Each has the value of its source's shape key, or else a slider of its own."""

import contextlib
from typing import Any

import numpy as np
from bpy.types import Context, Depsgraph, Key, Object

import structsurfel as ss
from structsurfel._host import Floats, Riders

from ..base import temporary
from ..base.arrays import positions_of
from ..base.matrices import doubles, linear_of
from . import rest_shape

_HOOK = "structsurfel_keys"
"""A driven property, by which Blender evaluates the keys without the source's whole mesh."""


def keys_of(source: Object | None) -> Key | None:
    keys = source.data.shape_keys if source and source.type == "MESH" else None
    return keys if keys and keys.use_relative and len(keys.key_blocks) > 1 else None


def read(
    context: Context, source: Object, count: int
) -> tuple[tuple[ss.MorphTarget, ...], list[str]]:
    """What each key does to the evaluated mesh of `count` vertices, and warnings."""
    if (keys := keys_of(source)) is None:
        return (), ["Absolute shape keys play only with the Mesh driver"] * bool(
            rest_shape.shape_keys(source)
        )

    def positions() -> Floats:
        with temporary.mesh_of(source, context.evaluated_depsgraph_get()) as mesh:
            return positions_of(mesh)

    linear = linear_of(source.evaluated_get(context.evaluated_depsgraph_get())).astype(np.float32)
    targets, warnings = [], []
    drivers = keys.animation_data.drivers if keys.animation_data else ()
    with contextlib.ExitStack() as stack:
        stack.enter_context(temporary.changed((curve, "mute", True) for curve in drivers))
        plain, riders = positions(), None
        if remeshers := rest_shape.remeshers(source):
            # Their vertices differ from shape to shape, so those at rest ride on the mesh before.
            stack.enter_context(temporary.changed((it, "show_viewport", False) for it in remeshers))
            with temporary.mesh_of(source, context.evaluated_depsgraph_get()) as mesh:
                riders = Riders.on(doubles(plain), *rest_shape.triangles_of(mesh, np.eye(4)))
                plain = positions_of(mesh)

        def carried(vertices: Floats) -> Floats:
            return (
                riders.carried(doubles(vertices[riders.vertices])).astype(np.float32)
                if riders
                else vertices
            )

        rest = carried(plain)
        for key in keys.key_blocks[1:]:
            weight = 0.0 if key.mute else key.value
            other = max(key.slider_max, key.slider_min, key=lambda end: abs(end - weight))
            with temporary.changed([(key, "mute", False), (key, "value", other)]):
                moved = positions()
            if len(moved) != len(plain) or len(rest) != count:
                warnings.append(
                    f'The shape key "{key.name}" changes the vertex count, and is left out'
                )
                continue
            moved = carried(moved)
            rows = np.flatnonzero((moved != rest).any(axis=1)).astype(np.int32)
            offsets = (moved[rows] - rest[rows]) @ linear.T / np.float32(other - weight)
            targets.append(ss.MorphTarget(key.name, weight, rows, offsets.astype(np.float32)))
    return tuple(targets), warnings


def bind(surface: Object, model: ss.Model) -> None:
    """Lists the model's shapes. Those that stay keep their values."""
    sliders = surface.structsurfel_motion.shapes
    for index, (name, weight) in enumerate(model.shapes.items()):
        if name not in sliders:
            slider = sliders.add()
            slider.name, slider.value = name, weight
        sliders.move(sliders.find(name), index)
    while len(sliders) > len(model.shapes):
        sliders.remove(len(model.shapes))
    tend(surface)


def tend(surface: Object) -> None:
    bake = surface.structsurfel_bake
    keys = keys_of(bake.source) if surface.structsurfel_motion.shapes else None
    if keys is None:
        return
    animation, path = bake.soft.animation_data, f'["{_HOOK}"]'
    if not (curve := animation and animation.drivers.find(path)):
        bake.soft[_HOOK] = 0.0
        curve = bake.soft.driver_add(path)
        curve.driver.type = "SUM"
        curve.driver.variables.new().targets[0].id_type = "KEY"
    target = curve.driver.variables[0].targets[0]
    if target.id != keys:
        target.id, target.data_path = keys, "key_blocks[1].value"


def slider_of(surface: Object, slider: Any) -> Any:
    """What the artist is to drag and key."""
    keys = keys_of(surface.structsurfel_bake.source)
    return keys.key_blocks.get(slider.name, slider) if keys else slider


def weights(surface: Object, depsgraph: Depsgraph) -> Floats | None:
    if not surface.structsurfel_motion.shapes:
        return None
    keys = keys_of(surface.structsurfel_bake.source)
    blocks = keys.evaluated_get(depsgraph).key_blocks if keys else ()
    keyed = {key.name: 0 if key.mute else key.value for key in blocks}
    sliders = surface.evaluated_get(depsgraph).structsurfel_motion.shapes
    return np.array([keyed.get(each.name, each.value) for each in sliders], np.float32)
