"""Motions that end as they start, and so can repeat while they travel on."""

from typing import NamedTuple

import numpy as np

from structsurfel._base.arrays import Doubles, Floats, Indices
from structsurfel._base.rotations import normalized

# In lengths of a leg: how near the last pose is to the first when they are the same.
_SAME_POSE = 0.006
# In steps from one frame to the next: the same, and the gap in a cycle that omits its last frame.
_SAME_STEP, _ONE_STEP = 0.3, 2.0


class Tracks(NamedTuple):
    turns: Floats
    """(F, N, 4) from rest, as x, y, z and w."""
    places: Floats
    """(F, N, 3) in lengths of a leg, with y up."""


def closed(tracks: Tracks, hips: Indices, body: Indices, steps: int) -> Tracks | None:
    """With a last frame that is the first, moved along the floor; None if it is no cycle.

    Only the tracks of the `body` count. The source's own frames are `steps` apart.
    """
    if len(tracks.places) <= 4 * steps:
        return None
    # Blender numbers frames from one, so its clips start by holding a pose. The seam goes there.
    is_held = np.array_equal(tracks.places[0], tracks.places[steps])
    turns, places = (each[steps if is_held else 0 :] for each in tracks)
    ends = places[[0, steps, -1 - steps, -1]]
    centers = ends[:, hips].mean(axis=1) * np.array([1, 0, 1], np.float32)
    first, second, before, last = ends[:, body] - centers[:, None]

    def distance(a: Floats, b: Floats) -> float:
        return float(np.linalg.norm(a - b, axis=1).max())

    gap, step = distance(first, last), max(distance(first, second), distance(before, last))
    travel = centers[3] - centers[0]
    if gap > max(_SAME_POSE, _ONE_STEP * step):
        return None
    if is_held or gap > max(_SAME_POSE, _SAME_STEP * step):
        travel += (centers[1] - centers[0] + centers[3] - centers[2]) / 2
    else:
        turns, places, steps = turns[:-1], places[:-1], 1
    shares = np.linspace(0, 1, steps + 1, dtype=np.float32)[:, None, None]
    near = np.copysign(1, np.einsum("ni,ni->n", turns[0], turns[-1]))[:, None] * turns[0]
    seam = Tracks(
        normalized(turns[-1] + shares * (near - turns[-1])).astype(np.float32),
        places[-1] + shares * (places[0] + travel - places[-1]),
    )
    if is_held:
        pieces = (seam.turns[:-1], turns), (seam.places[:-1] - travel, places)
    else:
        pieces = (turns, seam.turns[1:]), (places, seam.places[1:])
    return Tracks(*map(np.concatenate, pieces))


def tripled(cycle: Tracks, travel: Doubles) -> Tracks:
    """With a turn before and a turn after, so that a foot is planted alike across the seam."""
    turns, places = cycle
    shift = travel.astype(np.float32)
    return Tracks(
        np.concatenate([turns[:-1], turns[:-1], turns]),
        np.concatenate([places[:-1] - shift, places[:-1], places + shift]),
    )
