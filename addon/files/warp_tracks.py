# SPDX-License-Identifier: GPL-3.0-or-later
"""What an .ssf has beside its matrices, as keys: its shapes, and the mesh that it follows."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

import structsurfel as ss
from structsurfel._host import Doubles, followed_at_rest, followed_faces, with_keyed_shapes

from ..bake import proxies
from ..base import points
from ..base.matrices import doubles, transformed
from ..motion import fcurves, shapes
from ..motion.bone_actions import Motion
from ..surfaces import storage


def key_shapes(
    surface: Object, loaded: ss.Model | ss.Animation, motions: list[Motion], fps: float
) -> None:
    """As with the bones, each clip gets a muted NLA track, and the first motion plays."""
    model, playing = loaded.model if isinstance(loaded, ss.Animation) else loaded, None
    for motion in motions:
        played: Any = loaded if motion.name is None else ss.Clip(model, motion.name, loop=False)
        if played.shapes(0) is None:
            continue
        frames = _every_frame(motion)
        weights = doubles([played.shapes(frame / fps) for frame in frames])
        for slider, column in zip(surface.structsurfel_motion.shapes, weights.T, strict=True):
            fcurves.write(surface, slider.path_from_id("value"), frames, column[:, None], "Shapes")
        animation = surface.animation_data
        animation.action.name = f"{motion.name or surface.name} shapes"
        if motion is motions[0]:
            playing = animation.action, getattr(animation, "action_slot", None)
        fcurves.stash(animation, motion.name)
    if playing:
        fcurves.play(surface.animation_data, *playing)


def with_shape_tracks(
    model: ss.Model, surface: Object, motions: list[Motion], active: list[str], fps: float
) -> ss.Model:
    """A clip takes the shapes' NLA track of its name, or if it is `active` their active action."""
    keys: dict[str, dict[str, tuple[Doubles, Doubles]]] = {}
    for slider in surface.structsurfel_motion.shapes:
        keyed = shapes.slider_of(surface, slider)
        animation, path = keyed.id_data.animation_data, keyed.path_from_id("value")
        for motion in motions if animation else ():
            track = animation.nla_tracks.get(motion.name)
            user = (
                track.strips[0] if track and track.strips else motion.name in active and animation
            )
            curves = fcurves.of_action(user.action, user) if user else ()
            for curve in (each for each in curves if each.data_path == path):
                frames = _every_frame(motion)
                weights = doubles([curve.evaluate(frame) for frame in frames])
                times = (frames - frames[0]) / fps
                keys.setdefault(slider.name, {})[str(motion.name)] = times, weights
    return with_keyed_shapes(model, keys)


def _every_frame(motion: Motion) -> Doubles:
    return np.union1d(motion.frames, np.arange(motion.frames[0], motion.frames[-1]))


def add_proxy(surface: Object, loaded: ss.Model | ss.Animation, turn: Doubles, fps: float) -> None:
    """The mesh that the model follows, if any. `turn` takes the file's axes to Blender's.

    Each recorded frame becomes an absolute shape key.
    """
    model, motion = storage.model_of(surface), surface.structsurfel_motion
    is_recorded = isinstance(loaded, ss.Animation) and loaded.vertices(0) is not None
    is_unused = not is_recorded and (isinstance(loaded, ss.Animation) or loaded.clips)
    if (rest := followed_at_rest(model)) is None or is_unused:
        return
    mesh = bpy.data.meshes.new(f"{surface.structsurfel_bake.source.name} proxy")
    if len(faces := followed_faces(model)):
        points.write_triangles(mesh, rest, faces)
    else:
        points.write(mesh, {"position": rest})
    matrix = doubles(motion.rest_matrix)
    proxy = proxies.new_proxy(surface.structsurfel_bake.source, mesh, matrix, np.zeros(3))
    if isinstance(loaded, ss.Animation):
        times = doubles(loaded.frames) / loaded.fps
        for seconds in times:
            posed = transformed(turn @ loaded.transforms(seconds)[0], loaded.vertices(seconds))
            key = proxy.shape_key_add(from_mix=False)
            key.data.foreach_set("co", posed.astype(np.float32).ravel())
            key.interpolation = "KEY_LINEAR"
        keys = mesh.shape_keys
        keys.use_relative = False
        places = doubles([[key.frame] for key in keys.key_blocks])
        fcurves.write(keys, "eval_time", times * fps, places, "Frames")
    motion.mesh, motion.driver = proxy, "MESH"
