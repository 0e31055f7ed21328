# SPDX-License-Identifier: GPL-3.0-or-later
"""Records, frame by frame, the mass-spring's inputs that only Blender can work out."""

import contextlib
from collections.abc import Iterator

import numpy as np
from bpy.types import Context, Depsgraph, Object

import structsurfel as ss
from structsurfel._host import Doubles

from ..base.matrices import doubles
from . import rest_shape, spring_inputs
from .tracks import IndirectInput

_MOST_FRAMES = 100_000


@contextlib.contextmanager
def stepping(context: Context, frames: range) -> Iterator[Iterator[Depsgraph]]:
    """Gives the evaluated scene at each frame, and then goes back to the current one."""
    if len(frames) > _MOST_FRAMES:
        raise ss.LimitError(f"that is {len(frames):,} frames; the limit is {_MOST_FRAMES:,}")

    def steps() -> Iterator[Depsgraph]:
        for done, frame in enumerate(frames):
            context.window_manager.progress_update(100 * done // len(frames))
            context.scene.frame_set(frame)
            yield context.evaluated_depsgraph_get()

    context.window_manager.progress_begin(0, 100)
    try:
        with rest_shape.at_frame(context, None):
            yield steps()
    finally:
        context.window_manager.progress_end()


def record(context: Context, surface: Object, last_frame: int) -> int:
    """Replaces the surface's recordings, and returns their number of frames."""
    motion = surface.structsurfel_motion
    wanted = indirect_inputs(context, surface)
    first = motion.springs.frame_start - motion.springs.preroll
    # One more, for the motion blur of the last.
    frames = range(first, max(first, last_frame) + 2) if wanted else range(0)
    with stepping(context, frames) as steps:
        rows = [[_now(each, depsgraph) for each in wanted] for depsgraph in steps]
    motion.recordings.clear()
    for column, each in enumerate(wanted):
        recording = motion.recordings.add()
        recording.is_own = each.owner == surface
        recording.owner = None if recording.is_own else each.owner
        recording.path, recording.frame_start = each.path, first
        recording["values"] = np.array([row[column] for row in rows], "<f4").tobytes()
    surface.update_tag()
    return len(frames)


def indirect_inputs(context: Context, surface: Object) -> list[IndirectInput]:
    return spring_inputs.read(surface, context.scene, context.view_layer).indirect_inputs


def is_stale(context: Context, recorded: IndirectInput) -> bool:
    """Whether the recording differs from the scene at the current frame."""
    assert recorded.recording is not None
    then = recorded.recording.at(context.scene.frame_current_final)
    now = _now(recorded, context.view_layer.depsgraph)
    is_whole = context.scene.frame_current_final % 1 == 0
    return is_whole and not np.allclose(then, now, rtol=1e-4, atol=1e-4)


def _now(wanted: IndirectInput, depsgraph: Depsgraph) -> Doubles:
    return doubles(wanted.owner.evaluated_get(depsgraph).path_resolve(wanted.path))
