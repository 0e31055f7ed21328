# SPDX-License-Identifier: GPL-3.0-or-later
"""Keys what an imported .ssf has beside its matrices: its shapes, and the mesh that it follows."""

import bpy
import numpy as np
from bpy.types import Object

import structsurfel as ss
from structsurfel._host import Doubles, followed_at_rest, followed_faces

from ..bake import proxies
from ..base import points
from ..base.matrices import doubles, transformed
from ..motion import fcurves
from ..surfaces import storage


def key_shapes(
    surface: Object, played: ss.Animation | ss.Clip, frames: Doubles, fps: float
) -> None:
    if played.shapes(0) is not None:
        weights = doubles([played.shapes(frame / fps) for frame in frames])
        for slider, column in zip(surface.structsurfel_motion.shapes, weights.T, strict=True):
            fcurves.write(surface, slider.path_from_id("value"), frames, column[:, None], "Shapes")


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
