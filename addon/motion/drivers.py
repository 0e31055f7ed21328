# SPDX-License-Identifier: GPL-3.0-or-later
"""The table of drivers, and what happens for all of them when one is chosen or asked for a pose."""

import contextlib
from collections.abc import Callable, Iterator

import bpy
from bpy.types import Context, Depsgraph, Object

import structsurfel as ss
from structsurfel._host import Doubles, Pose, followed_at_rest

from ..base import problems
from ..sources import captures
from ..surfaces import baked, hidden_objects, storage
from ..ui import jobs
from . import (
    armature,
    controls,
    deforming,
    rest_shape,
    shapes,
    springs,
    stand_ins,
)
from .driver_base import BakeNeededError, Driver

DRIVERS: dict[str, Driver] = {
    "CONTROLS": controls.Controls(),
    "ARMATURE": armature.Armature(),
    "MESH": deforming.DeformingMesh(),
    "MASS_SPRING": springs.MassSpring(),
}
"""By the value of `structsurfel_motion.driver`. Files store a row's number, so add rows last."""

_FAILURE = "failure"
"""Why the last binding failed."""

bakers: list[Callable[[Object], None]] = []
"""Bakes a surface again, to the end. Baking lies above this module, and enters itself here."""
_baking: list[Object] = []


def of(surface: Object) -> Driver:
    return DRIVERS.get(surface.structsurfel_motion.driver, DRIVERS["CONTROLS"])


def default_for(source: Object) -> str:
    return next((name for name, driver in DRIVERS.items() if driver.suits(source)), "CONTROLS")


def transforms(surface: Object, model: ss.Model, depsgraph: Depsgraph) -> Doubles:
    return _working(surface).transforms(surface, model, depsgraph)


def pose(surface: Object, model: ss.Model, depsgraph: Depsgraph) -> Pose:
    return _working(surface).pose(surface, model, depsgraph)


def _working(surface: Object) -> Driver:
    if _FAILURE in surface.structsurfel_motion:
        raise ss.InputError(surface.structsurfel_motion[_FAILURE])
    return of(surface)


def followed(surface: Object) -> list[Object]:
    """The objects, beside the controls, that Blender must evaluate even while they are hidden."""
    return list(filter(None, [of(surface).followed_mesh(surface), stand_ins.update(surface)]))


def tend(surface: Object) -> bool:
    """Connects a mesh, an armature or a parent that is new. Returns whether there was one."""
    shapes.tend(surface)
    earlier = surface.structsurfel_bake.armature
    wanted = followed(surface) if hidden_objects.pose_modifier(surface) else []
    if not wanted or set(wanted) <= set(hidden_objects.named_by(surface)):
        return bool(surface.structsurfel_bake.armature != earlier)
    hidden_objects.connect(surface, wanted)
    of(surface).on_followed_changed(surface)
    return True


def switch(context: Context, surface: Object) -> None:
    """Binds the chosen driver. An update callback cannot report, so the panel shows errors."""
    if not baked.is_surface(surface):
        return
    try:
        bind(context, surface)
    except Exception as error:
        surface.structsurfel_motion[_FAILURE] = problems.explain(error)
    show_controls(context, surface)


def bind(context: Context, surface: Object) -> None:
    driver, model, source = of(surface), storage.model_of(surface), surface.structsurfel_bake.source
    driver.set_parent(surface)
    for each in DRIVERS.values():
        each.unbind(surface)
    if captures.is_capture(source):
        is_followed = any(source == of(each).followed_mesh(each) for each in baked.all_surfaces())
        captures.show_markers(source, wanted=not is_followed)
    surface.structsurfel_motion.pop(_FAILURE, None)
    hidden_objects.connect(surface, followed(surface))
    try:
        driver.bind(context, surface, model)
    except BakeNeededError:
        if _baking or jobs.running or source is None or surface.structsurfel_bake.frozen:
            raise
        bakers[0](surface)
    else:
        if _lacks_shapes(surface, model) and not (_baking or jobs.running):
            bakers[0](surface)
    surface.update_tag()


def _lacks_shapes(surface: Object, model: ss.Model) -> bool:
    """A bake that rode on its source has no shapes, and another driver would not play them."""
    bake, motion = surface.structsurfel_bake, surface.structsurfel_motion
    is_left = motion.driver != "MESH" and not (motion.keyframed_driver or bake.frozen)
    return bool(is_left and followed_at_rest(model) is not None and shapes.keys_of(bake.source))


@contextlib.contextmanager
def in_bake(surface: Object) -> Iterator[None]:
    """A binding meanwhile starts no further bake."""
    _baking.append(surface)
    try:
        yield
    finally:
        _baking.pop()


def belongings(surface: Object) -> list[Object]:
    """The objects in no scene that only the surface uses."""
    return [block.earlier for block in surface.structsurfel_motion.blocks if block.earlier]


def show_controls(context: Context, surface: Object) -> None:
    """Shows only the controls that have an effect under this driver."""
    motion, driver = surface.structsurfel_motion, of(surface)
    shows_all, objects = driver.shows_all_controls(motion), context.view_layer.objects
    for block, own in zip(surface.structsurfel_bake.blocks, motion.blocks, strict=False):
        if (control := block.control) is None:
            continue
        is_pin = driver.is_pin(own)
        if control.hide_viewport == (shows_all or is_pin):
            control.hide_viewport = not (shows_all or is_pin)
        if control.empty_display_type == ("SPHERE" if is_pin else "CUBE"):
            control.empty_display_type = "CUBE" if is_pin else "SPHERE"
        if control.hide_viewport and control == objects.active and surface.name in objects:
            objects.active = surface
            surface.select_set(True)
    surface.update_tag()


def simulate(surface: Object, last: int) -> Iterator[tuple[str, float]]:
    """Plays a followed mesh's cloth up to a frame, after which its frames come in any order."""
    for frame in rest_shape.frames_to_simulate(of(surface).followed_mesh(surface), last):
        yield f"Simulating frame {frame}", 0
        bpy.context.scene.frame_set(frame)
