"""Rotations and matrices, in batches. Matrices take column vectors; quaternions are w, x, y, z."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Doubles
from .errors import InputError


def identities(count: int) -> Doubles:
    return np.tile(np.eye(4), (count, 1, 1))


def homogeneous(rows: NDArray[Any]) -> Doubles:
    """(..., 4, 4) matrices of their top three rows."""
    matrices = np.zeros((*rows.shape[:-2], 4, 4))
    matrices[..., :3, :], matrices[..., 3, 3] = rows, 1
    return matrices


def check_affine(matrices: NDArray[Any], name: str) -> None:
    projective = np.abs(matrices[..., 3, :] - (0, 0, 0, 1)).max(axis=-1) > 1e-5
    if projective.any():
        where = "".join(f"[{index}]" for index in np.argwhere(projective)[0])
        raise InputError(
            f"the last row of {name}{where} must be 0, 0, 0, 1; the matrices take column "
            "vectors, so the translation goes in the last column"
        )


def normalized(vectors: NDArray[Any]) -> Doubles:
    """Zero stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-30)[..., None])


def rejected(vectors: NDArray[Any], normal: Doubles) -> Doubles:
    """Without their parts along a unit vector."""
    return np.asarray(vectors - (vectors @ normal)[..., None] * normal)


def polar(linear: Doubles, *, proper: bool = False) -> tuple[Doubles, Doubles]:
    """The polar decomposition of (..., 3, 3) matrices: `linear == orthogonal @ stretch`.

    A mirroring goes into the orthogonal part, or with `proper` into the stretch.
    """
    left, scales, right = np.linalg.svd(linear)
    if proper:
        sign = np.sign(np.linalg.det(left @ right))
        left[..., 2] *= sign[..., None]
        scales[..., 2] *= sign
    return left @ right, right.swapaxes(-1, -2) * scales[..., None, :] @ right


def nearest_rotations(linear: Doubles) -> Doubles:
    return polar(linear, proper=True)[0]


def unflattened(linear: Doubles, least: float, noise: float) -> Doubles:
    """(N, 3, 3) matrices with no scale under `least`, nor under that share of their largest.

    One whose smallest scale is within `noise` of its largest does not come out mirrored.
    """
    left, scales, right = np.linalg.svd(linear)
    floors = least * scales[:, :1].clip(1)
    is_unsure = scales[:, 2] <= noise * scales[:, 0]
    left[is_unsure & (np.linalg.det(left @ right) < 0), :, 2] *= -1
    thick = left * np.maximum(scales, floors)[:, None] @ right
    return np.where((scales[:, 2:] < floors)[:, None], thick, linear)


def rotated(vectors: NDArray[Any], quaternions: NDArray[Any]) -> NDArray[Any]:
    w, axis = quaternions[..., :1], quaternions[..., 1:]
    return np.asarray(vectors + 2 * np.cross(axis, np.cross(axis, vectors) + w * vectors))


def matrix_from_quaternion(quaternions: NDArray[Any]) -> Doubles:
    return rotated(np.eye(3), quaternions[..., None, :]).swapaxes(-1, -2)


def quaternion_from_matrix(rotations: Doubles) -> Doubles:
    """Of (N, 3, 3). Every row of q q^T is a multiple of q, and the longest is the most exact."""
    outer, trace = np.empty((len(rotations), 4, 4)), np.einsum("nii->n", rotations)
    transposed = rotations.swapaxes(1, 2)
    outer[:, 0, 0] = 1 + trace
    outer[:, 0, 1:] = outer[:, 1:, 0] = (rotations - transposed)[:, (2, 0, 1), (1, 2, 0)]
    outer[:, 1:, 1:] = rotations + transposed + (1 - trace)[:, None, None] * np.eye(3)
    return normalized(outer[np.arange(len(outer)), np.einsum("nii->ni", outer).argmax(axis=1)])


def matrix_from_axis_angle(axis: Doubles, radians: Doubles | float) -> Doubles:
    """Rodrigues' formula, for (..., 3) unit axes."""
    cross, angle = np.cross(np.eye(3), axis[..., None, :]), np.asarray(radians)[..., None, None]
    return np.asarray(np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross)


def matrix_from_arc(start: Doubles, end: Doubles, share: float = 1) -> Doubles:
    """A share of the shortest turn from one direction to another."""
    normal = np.cross(start, end)
    angle = np.arctan2(np.linalg.norm(normal), start @ end)
    if not normal.any():
        normal = np.cross(start, np.eye(3)[np.abs(start).argmin()])
    return matrix_from_axis_angle(normalized(normal), share * angle)


def axis_angle_from_matrix(rotations: Doubles) -> tuple[Doubles, Doubles]:
    """The shorter way round, in radians. The axis is zero where the angle is."""
    quaternions = quaternion_from_matrix(rotations)
    quaternions[quaternions[:, 0] < 0] *= -1
    w, axis = quaternions[:, 0], quaternions[:, 1:]
    return normalized(axis), 2 * np.arctan2(np.linalg.norm(axis, axis=1), w)


def quaternion_from_turns(axes: list[int], radians: Doubles) -> Doubles:
    """(N, 4) of a row of N angles for each of `axes`. Each turn takes the later axes along."""
    parts = np.zeros((4, radians.shape[1]))
    parts[0] = 1
    for axis, cosine, sine in zip(axes, np.cos(radians / 2), np.sin(radians / 2), strict=True):
        rows = [0, 1 + axis, 1 + (axis + 1) % 3, 1 + (axis + 2) % 3]
        w, a, b, c = before = parts[rows]
        parts[rows] = cosine * before + sine * np.array([-a, w, c, -b])
    return parts.T


def matrix_from_euler(radians: Doubles) -> Doubles:
    """Of (N, 3) turns about x, then y, then z."""
    (cx, cy, cz), (sx, sy, sz) = np.cos(radians.T), np.sin(radians.T)
    rows = (
        (cy * cz, sx * sy * cz - cx * sz, cx * sy * cz + sx * sz),
        (cy * sz, sx * sy * sz + cx * cz, cx * sy * sz - sx * cz),
        (-sy, sx * cy, cx * cy),
    )
    return np.array(rows).transpose(2, 0, 1)
