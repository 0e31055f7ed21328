"""The blocks' matrices between two frames.

Each block turns along a screw, so a hinge stays a hinge and blocks that move as one stay one.
Its stretch, about its centre, changes linearly.
"""

import numpy as np

from structsurfel._base.arrays import Doubles, Floats


def between(before: Doubles, after: Doubles, share: float, centers: Floats) -> Doubles:
    """(B, 3, 4) matrices, `share` of the way from `before` to `after`."""
    (turn, stretch), (next_turn, next_stretch) = _polar(before), _polar(after)
    step = next_turn @ turn.swapaxes(1, 2)
    # No motion leads to a mirror image without flattening the block on the way.
    mirrors = np.linalg.det(step) < 0
    step[mirrors] = np.eye(3)
    axis, angle = _axis_and_angle(step)
    linear = _rotation(axis, share * angle) @ turn @ (stretch + share * (next_stretch - stretch))

    center = centers[:, :, None].astype(np.float64)
    start, end = (ends[:, :, :3] @ center + ends[:, :, 3:] for ends in (before, after))
    along = axis[:, :, None] * (axis[:, None] @ (end - start))
    # Across the axis the centre follows an arc, whose chord so far is the whole one cut and turned.
    cut = share * np.sinc(share * angle / (2 * np.pi)) / np.sinc(angle / (2 * np.pi))
    across = cut[:, None, None] * _rotation(axis, (share - 1) * angle / 2) @ (end - start - along)
    shift = start + share * along + across - linear @ center

    matrices = np.concatenate([linear, shift], axis=2)
    matrices[mirrors] = (before if share < 0.5 else after)[mirrors]
    return matrices


def _polar(matrices: Doubles) -> tuple[Doubles, Doubles]:
    left, scales, right = np.linalg.svd(matrices[:, :, :3])
    return left @ right, right.swapaxes(1, 2) * scales[:, None] @ right


def _axis_and_angle(turns: Doubles) -> tuple[Doubles, Doubles]:
    """The shorter way round. The axis is zero where the angle is."""
    trace = np.trace(turns, axis1=1, axis2=2)
    # Four times the outer product of the quaternion with itself. Its longest row is the surest.
    outer = np.empty((len(turns), 4, 4))
    outer[:, 0, 0] = 1 + trace
    outer[:, 0, 1:] = outer[:, 1:, 0] = (turns - turns.swapaxes(1, 2))[:, (2, 0, 1), (1, 2, 0)]
    outer[:, 1:, 1:] = turns + turns.swapaxes(1, 2) + (1 - trace)[:, None, None] * np.eye(3)
    rows = outer[np.arange(len(turns)), outer.diagonal(axis1=1, axis2=2).argmax(axis=1)]
    rows[rows[:, 0] < 0] *= -1
    sine = np.linalg.norm(rows[:, 1:], axis=1)
    return rows[:, 1:] / np.where(sine > 0, sine, 1)[:, None], 2 * np.arctan2(sine, rows[:, 0])


def _rotation(axis: Doubles, angle: Doubles) -> Doubles:
    cross, angle = np.cross(np.eye(3), axis[:, None]), angle[:, None, None]
    return np.asarray(np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross)
