# SPDX-License-Identifier: GPL-3.0-or-later
"""What a bake asks of the drivers: the source's rest shape before it, and a binding after it."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from bpy.types import Context, Object
from mathutils import Matrix

import structsurfel as ss
from structsurfel._host import Doubles

from ..base import temporary
from ..base.matrices import world_of
from ..surfaces import baked
from ..ui import jobs
from . import deforming, drivers, parenting, rest_shape, shapes

_DEFAULT_DRIVER = "natural_driver"
"""A custom property: the driver that suited the source when the surface was made."""


@dataclass(frozen=True)
class Rest:
    """The state in which a source was baked."""

    driver: str
    frame: int
    matrix: Doubles
    shape_keys: dict[str, float]
    is_driver_new: bool
    ridden_uid: int
    """The `session_uid` of the mesh that the bake is to ride on, or 0."""
    has_shapes: bool
    is_follow_asked: bool


@contextlib.contextmanager
def resting(
    context: Context, source: Object, surface: Object | None, follow: Object | None = None
) -> Iterator[Rest]:
    """Holds the source in the shape that is to be baked, and yields what `bind` needs of it.

    `follow` is a mesh that the bake is to follow exactly from now on.
    """
    changes = list(rest_shape.armatures_off(source))
    is_driver_new = surface is None or _is_outdated(surface, source)
    if surface is None or is_driver_new:
        name, frame = drivers.default_for(source), rest_shape.first_frame(context, source)
        name = "MESH" if follow else name
        driver = drivers.DRIVERS[name]
    else:
        motion = surface.structsurfel_motion
        name, frame = motion.driver, motion.rest_frame
        driver = drivers.DRIVERS.get(motion.keyframed_driver) or drivers.of(surface)
        if follow:
            name, driver, is_driver_new = "MESH", drivers.DRIVERS["MESH"], True
        changes += driver.rest_changes(source, motion)
    with (
        rest_shape.at_frame(context, frame if driver.uses_rest_frame(source) else None),
        temporary.changed(changes),
    ):
        matrix = world_of(source, context.evaluated_depsgraph_get())
        keys = {key.name: key.value for key in rest_shape.shape_keys(source)}
        mesh = follow or (surface.structsurfel_motion.mesh if surface else None) or source
        is_exact = follow or surface is None or surface.structsurfel_motion.follow == "EXACT"
        is_followed = name == "MESH" and deforming.can_be_followed(mesh)
        yield Rest(
            name,
            context.scene.frame_current,
            matrix,
            keys,
            is_driver_new,
            mesh.session_uid if is_followed and is_exact else 0,
            has_shapes=not (is_followed and (is_exact or mesh == source)),
            is_follow_asked=follow is not None,
        )


def bind(context: Context, surface: Object, model: ss.Model, rest: Rest) -> None:
    """Ties the blocks of a new bake to what drives them. Those that stay keep their settings."""
    motion, names = surface.structsurfel_motion, model.blocks.names
    for index, name in enumerate(names):
        if name not in motion.blocks:
            motion.blocks.add().name = name
        motion.blocks.move(motion.blocks.find(name), index)
    while len(motion.blocks) > len(names):
        motion.blocks.remove(len(names))
    motion.rest_frame = motion.baked_frame = rest.frame
    motion.rest_matrix = Matrix(rest.matrix.tolist())
    motion.rest_shape_keys.clear()
    for name, value in rest.shape_keys.items():
        key = motion.rest_shape_keys.add()
        key.name, key.value = name, value
    shapes.bind(surface, model)
    parenting.reset(surface)
    with drivers.in_bake(surface):
        if rest.ridden_uid:
            ridden, motion[deforming.MODE] = jobs.find(rest.ridden_uid), 0
            if ridden != (motion.mesh or surface.structsurfel_bake.source):
                motion.mesh = None if ridden == surface.structsurfel_bake.source else ridden
        if rest.is_driver_new:
            motion.driver = rest.driver
        else:
            drivers.switch(context, surface)


def remember_default_driver(surface: Object) -> None:
    source = surface.structsurfel_bake.source
    surface.structsurfel_motion[_DEFAULT_DRIVER] = drivers.default_for(source)


def _is_outdated(surface: Object, source: Object) -> bool:
    """Whether a cleared surface's driver came from an armature or a cache that has changed."""
    if baked.is_surface(surface):
        return False
    motion = surface.structsurfel_motion
    was_default = motion.driver in (motion.get(_DEFAULT_DRIVER), "ARMATURE")
    return was_default and motion.driver != drivers.default_for(source)
