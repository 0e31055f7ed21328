"""When a motion's feet are planted. Points are (F, feet, N, 3), in lengths of a leg, with y up."""

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles, Floats

# How high and how fast a planted point can be. A running figure's feet never quite stop, and
# those of one that was keyed on the spot keep no steady speed.
_HEIGHT, _SPEED, _SHARE_OF_PACE, _SHARE_OF_BELT = 0.06, 0.2, 0.25, 0.35
# In seconds: half the time over which a speed is measured, and the shortest lift and contact.
_WINDOW, _SHORTEST_LIFT, _SHORTEST_CONTACT = 1 / 40, 0.1, 0.03
# How far a point's height when standing may be from what the rest pose suggests.
_LEVEL_LEEWAY = 0.04
_BELT_HEIGHT, _SLOWEST_BELT = 0.015, 0.15


def standing_levels(points: Floats, at_rest: Doubles) -> Doubles:
    """(feet, N) the height of each point when its foot is flat on the floor.

    `at_rest` has their heights above the lowest of their foot. Twins share what they show.
    """
    heights = points[..., 1]
    floor = np.quantile(heights.min(axis=(1, 2)), 0.05)
    lows = np.quantile(heights, 0.08, axis=0).reshape(-1, 2, heights.shape[2]).min(axis=1)
    usual = floor + at_rest
    return np.asarray(lows.repeat(2, axis=0).clip(usual - _LEVEL_LEEWAY, usual + _LEVEL_LEEWAY))


def velocities(places: Floats, rate: float) -> Doubles:
    reach, frames = max(round(_WINDOW * rate), 1), np.arange(len(places))
    before, after = (frames - reach).clip(0), (frames + reach).clip(None, len(places) - 1)
    seconds = (after - before).clip(1).reshape(-1, *[1] * (places.ndim - 1)) / rate
    return np.asarray((places[after] - places[before]) / seconds)


def belt_velocity(points: Floats, levels: Doubles, path: Floats, rate: float) -> Doubles:
    """How fast a figure would travel, if it walks on the spot as on a treadmill; or else zero."""
    # Of a foot that rolls, only the lowest point goes with the belt.
    heights = points[..., 1] - levels
    is_low = (heights < _BELT_HEIGHT) & (heights <= heights.min(axis=2, keepdims=True))
    if len(points) < 2 or not is_low.any():
        return np.zeros(3)
    belt = -np.median(velocities(points, rate)[is_low], axis=0) * (1, 0, 1)
    speed, own = np.linalg.norm(belt), np.linalg.norm(path[-1] - path[0]) * rate / (len(path) - 1)
    return np.asarray(belt if speed > max(_SLOWEST_BELT, 4 * own) else np.zeros(3))


def find_contacts(
    points: Floats, levels: Doubles, path: Floats, belt: Doubles, rate: float
) -> NDArray[np.bool_]:
    """(F, feet) true where any point of a foot is low and still."""
    pace = np.linalg.norm(velocities(path, rate)[:, ::2], axis=1)[:, None, None]
    fastest = _SPEED + _SHARE_OF_PACE * pace + _SHARE_OF_BELT * np.linalg.norm(belt)
    is_still = np.linalg.norm(velocities(points, rate), axis=3) < fastest
    contacts: NDArray[np.bool_] = (is_still & (points[..., 1] - levels < _HEIGHT)).any(axis=2)
    for foot in contacts.T:
        _flip_short_runs(foot, False, _SHORTEST_LIFT * rate)
        _flip_short_runs(foot, True, _SHORTEST_CONTACT * rate)
    return contacts


def _flip_short_runs(flags: NDArray[np.bool_], value: bool, shortest: float) -> None:
    """Runs at either end stay, since they may go on."""
    edges = np.flatnonzero(np.diff(flags)) + 1
    is_short = (np.diff(edges) < shortest) & (flags[edges[:-1]] == value)
    for start, end in zip(edges[:-1][is_short], edges[1:][is_short], strict=True):
        flags[start:end] = not value
