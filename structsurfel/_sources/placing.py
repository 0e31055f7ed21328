"""Turns, scales or mirrors a whole capture, with its normals, covariances and harmonics."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel._base.arrays import Doubles, Floats, doubles
from structsurfel._base.errors import InputError
from structsurfel._base.rotations import (
    matrix_from_quaternion,
    nearest_rotations,
    normalized,
    polar,
    quaternion_from_matrix,
)
from structsurfel._model.gaussians import turned_harmonics

from .points import Points, Splats

_EVEN = 1e-5
"""How much the scales of a matrix may differ, for it to count as the same along all axes."""
_FLATTEST = 1e-6
_SAMPLES = 2048


def placed(
    capture: Points, linear: ArrayLike, shift: ArrayLike = (0, 0, 0), up: str | None = None
) -> Points:
    """The capture with each place p, its origin included, at `linear @ p + shift`, and `up` up."""
    matrix = doubles(linear, "linear", (3, 3))
    orthogonal, stretches = polar(matrix)[0], np.linalg.svd(matrix, compute_uv=False)
    if not stretches[2] > _FLATTEST * stretches[0]:
        raise InputError("the capture is scaled flat; give it a size along each axis")
    # In doubles, so that a survey's origin costs it no precision.
    positions = capture.positions @ matrix.T
    positions += matrix @ capture.origin + doubles(shift, "shift", (3,))
    normals = capture.normals
    if normals is not None:
        inverse = np.linalg.inv(matrix / stretches[2]).astype(np.float32)
        normals = normalized(normals @ inverse).astype(np.float32)
    shared: dict[str, Any] = {"normals": normals, "attributes": capture.attributes, "up": up}
    if not isinstance(capture, Splats):
        if capture.to_scanner is not None:
            shared["to_scanner"] = capture.to_scanner @ (matrix / stretches[0]).astype(np.float32).T
        return Points(positions, colors=capture.colors, **shared)
    rotations: ArrayLike
    if stretches[0] - stretches[2] <= _EVEN * stretches[0]:
        scales = capture.scales * np.float32(stretches[1])
        rotations = turned_rotations(capture.rotations, orthogonal)
    else:
        axes, scales, _ = np.linalg.svd(
            matrix @ matrix_from_quaternion(capture.rotations) * capture.scales[:, None]
        )
        rotations = quaternion_from_matrix(axes * np.linalg.det(axes)[:, None, None])
    return Splats(
        positions,
        scales=scales,
        rotations=rotations,
        opacity=capture.opacity,
        harmonics=harmonics_under(capture.harmonics, orthogonal),
        antialiased=capture.antialiased,
        **shared,
    )


def turned_rotations(rotations: Floats, orthogonal: Doubles) -> Floats:
    """Those of Gaussians that the (3, 3) matrix turns or mirrors."""
    w, x, y, z = _signed_quaternion(orthogonal)
    product = [(w, x, y, z), (-x, w, z, -y), (-y, -z, w, x), (-z, y, -x, w)]
    return rotations @ np.array(product, np.float32)


def harmonics_under(harmonics: Floats, orthogonal: Doubles) -> Floats:
    turns = np.tile(_signed_quaternion(orthogonal).astype(np.float32), (len(harmonics), 1))
    rows = np.arange(len(harmonics), dtype=np.int32)
    return turned_harmonics(np.require(harmonics, None, ["C", "A"]), rows, turns)


def _signed_quaternion(orthogonal: Doubles) -> Doubles:
    """A Gaussian is its own image through its centre, so a mirroring is a turn, with w negative."""
    handedness = np.sign(np.linalg.det(orthogonal))
    turn = quaternion_from_matrix((handedness * orthogonal)[None])[0]
    return np.asarray(turn * (np.copysign(1, turn[0]) * handedness))


def linear_between(
    before: NDArray[Any], after: NDArray[Any], *, may_stretch: bool = False
) -> Doubles | None:
    """The matrix that, with a shift, took all these points to their new places, if one did.

    Flat points are taken to have turned and scaled evenly, unless they `may_stretch`.
    """
    step = len(before) // _SAMPLES + 1
    start, end = (each[::step] - each[::step].mean(axis=0, dtype="d") for each in (before, after))
    _, spreads, axes = np.linalg.svd(start, full_matrices=False)
    rank = np.count_nonzero(spreads > 1e-4 * spreads[:1])
    if (rank < 2) if may_stretch else (len(start) < 4 or not rank):
        return None
    matrix = np.linalg.lstsq(start, end, rcond=1e-4)[0].T
    # Flat points say nothing of their normal, which is taken to stay one.
    if rank < 3 and may_stretch:
        normal = np.cross(*axes[:2] @ matrix.T) * np.linalg.det(axes)
        matrix += np.outer(normal / max(np.linalg.norm(normal) ** 0.5, 1e-30), axes[2])
    elif rank < 3:
        matrix = nearest_rotations(end.T @ start) * np.linalg.norm(end) / np.linalg.norm(start)
    rounding = 1e-5 * (np.abs(after[::step]).max() + np.abs(before[::step] @ matrix.T).max())
    return np.asarray(matrix) if np.abs(start @ matrix.T - end).max() <= rounding else None
