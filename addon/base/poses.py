# SPDX-License-Identifier: GPL-3.0-or-later
"""A pose, as the mesh of a surface holds it: a vertex for each block, and bytes for the rest."""

import hashlib
from typing import Any

import numpy as np
from bpy.types import Mesh

from structsurfel._host import Pose, read_only

from . import points

_CHANNELS = {"shapes": (-1,), "vertices": (-1, 3)}


def _key(channel: str) -> str:
    return f"structsurfel_{channel}"


def stored(mesh: Mesh) -> Pose:
    channels: dict[str, Any] = {
        name: np.frombuffer(mesh[_key(name)], np.float32).reshape(shape)
        for name, shape in _CHANNELS.items()
        if _key(name) in mesh
    }
    return Pose(read_only(points.matrices(mesh).astype(np.float64)), **channels)


def store(mesh: Mesh, pose: Pose, stamp: str) -> None:
    keep_only_matrices(mesh)
    for name in _CHANNELS:
        if (values := getattr(pose, name)) is not None:
            mesh[_key(name)] = values.tobytes()
    points.write(mesh, points.of_matrices(pose.transforms), stamp)


def keep_only_matrices(mesh: Mesh) -> None:
    for name in _CHANNELS:
        mesh.pop(_key(name), None)


def digest(*poses: Pose, prefix: str = "") -> str:
    """Differs whenever one of them does."""
    found = hashlib.sha256(prefix.encode())
    for pose in poses:
        for name in ("transforms", *_CHANNELS):
            values = getattr(pose, name)
            found.update(b"" if values is None else name.encode() + values.tobytes())
    return found.hexdigest()
