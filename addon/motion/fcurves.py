# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds, compares and writes F-curves, in plain actions and in those with slots (Blender 4.4)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import ID, Action, FCurve

from structsurfel._host import Doubles

from ..base.arrays import read_array

_KEY_FIELDS = (
    *((name, 2, np.float32) for name in ("co", "handle_left", "handle_right")),
    *((name, 1, np.float32) for name in ("back", "amplitude", "period")),
    *((name, 1, np.int32) for name in ("interpolation", "easing")),
)
_LINEAR = 1
_INTERFACE_ONLY = ("rna_type", "active", "show_expanded", "select", "name")


def of_action(action: Action | None, user: Any) -> Any:
    """The collection of curves that an action has for `user`: animation data, or an NLA strip."""
    if action is None:
        return ()
    if not hasattr(user, "action_slot"):
        return action.fcurves
    strips = [strip for layer in action.layers for strip in layer.strips]
    bag = strips[0].channelbag(user.action_slot) if strips and user.action_slot else None
    return bag.fcurves if bag else ()


def keyed(owner: ID) -> Any:
    animation = owner.animation_data
    return of_action(animation and animation.action, animation)


def is_live(curve: FCurve) -> bool:
    return not (curve.mute or curve.is_empty or (curve.group and curve.group.mute))


def beyond_keys(owner: ID) -> Iterator[tuple[str, str]]:
    """The data paths that a Blender driver or the NLA animates, each with that cause."""
    if (animation := owner.animation_data) is None:
        return
    yield from ((curve.data_path, "a driver") for curve in animation.drivers if not curve.mute)
    blended = []
    for track in animation.nla_tracks:
        if animation.use_nla and (track.is_solo or not track.mute):
            blended += [of_action(strip.action, strip) for strip in track.strips if not strip.mute]
    if animation.action_influence != 1 or animation.action_blend_type != "REPLACE":
        blended.append(keyed(owner))
    yield from ((curve.data_path, "the NLA") for curves in blended for curve in curves)


def fingerprint(curve: FCurve) -> tuple[Any, ...]:
    """A key that changes whenever the curve's values may."""
    keys = curve.keyframe_points
    return (
        curve.extrapolation,
        *(read_array(keys, *field).tobytes() for field in _KEY_FIELDS if len(keys)),
        read_array(curve.sampled_points, "co", 2).tobytes(),
        *map(_settings, curve.modifiers),
    )


def _settings(thing: Any) -> tuple[Any, ...]:
    found = []
    for setting in thing.bl_rna.properties:
        if setting.identifier not in _INTERFACE_ONLY:
            value = getattr(thing, setting.identifier)
            if setting.type == "COLLECTION":
                value = tuple(map(_settings, value))
            found.append(tuple(value) if getattr(setting, "is_array", False) else value)
    return tuple(found)


def play(animation: Any, action: Action, slot: Any) -> None:
    animation.action = action
    if slot is not None:
        animation.action_slot = slot


def stash(animation: Any, name: str | None) -> None:
    """Stops the active action, and with a `name` keeps it on a muted NLA track."""
    if name is not None:
        track = animation.nla_tracks.new()
        track.name, track.mute = name, True
        track.strips.new(name, 0, animation.action)
    animation.action = None


def write(
    owner: ID, path: str, frames: range | Doubles, values: Doubles, group: str = "Object Transforms"
) -> None:
    """Keys a vector that has no keys yet, with a row of `values` for each frame."""
    owner.keyframe_insert(path, frame=frames[0], group=group)
    for index, column in enumerate(values.T):
        curve = keyed(owner).find(path, index=index)
        keys = curve.keyframe_points
        keys.add(len(frames) - len(keys))
        keys.foreach_set("co", np.column_stack([frames, column]).astype(np.float32).ravel())
        keys.foreach_set("interpolation", np.full(len(frames), _LINEAR, np.int32))
        curve.update()
