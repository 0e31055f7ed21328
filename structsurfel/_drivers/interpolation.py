"""The blocks' matrices between two frames.

Each block turns along a screw, so a hinge stays a hinge and blocks that move as one stay one.
Its stretch, about its centre, changes linearly.
"""

import numpy as np

from structsurfel._base.arrays import Doubles, Floats
from structsurfel._base.rotations import axis_angle_from_matrix, matrix_from_axis_angle, polar


def between(before: Doubles, after: Doubles, share: float, centers: Floats) -> Doubles:
    """(B, 3, 4) matrices, `share` of the way from `before` to `after`."""
    (turn, stretch), (next_turn, next_stretch) = polar(before[:, :, :3]), polar(after[:, :, :3])
    step = next_turn @ turn.swapaxes(1, 2)
    # No motion leads to a mirror image without flattening the block on the way.
    mirrors = np.linalg.det(step) < 0
    step[mirrors] = np.eye(3)
    axis, angle = axis_angle_from_matrix(step)
    linear = (
        matrix_from_axis_angle(axis, share * angle)
        @ turn
        @ (stretch + share * (next_stretch - stretch))
    )

    center = centers[:, :, None].astype(np.float64)
    start, end = (ends[:, :, :3] @ center + ends[:, :, 3:] for ends in (before, after))
    along = axis[:, :, None] * (axis[:, None] @ (end - start))
    # Across the axis the centre follows an arc, whose chord so far is the whole one cut and turned.
    cut = share * np.sinc(share * angle / (2 * np.pi)) / np.sinc(angle / (2 * np.pi))
    across = (
        cut[:, None, None]
        * matrix_from_axis_angle(axis, (share - 1) * angle / 2)
        @ (end - start - along)
    )
    shift = start + share * along + across - linear @ center

    matrices = np.concatenate([linear, shift], axis=2)
    matrices[mirrors] = (before if share < 0.5 else after)[mirrors]
    return matrices
