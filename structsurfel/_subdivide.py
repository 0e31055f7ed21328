"""Catmull-Clark and Loop subdivision of a whole mesh."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Floats, Indices, doubles, indices, whole
from ._device import Device, resolve_device
from ._errors import InputError, InputTypeError, LimitError

Scheme = Literal["catmull-clark", "loop"]

_MAX_ROUNDS = 12


def subdivide(
    vertices: ArrayLike,
    faces: ArrayLike | Sequence[Sequence[int]],
    rounds: int,
    scheme: Scheme = "catmull-clark",
    device: Device = "auto",
) -> tuple[Floats, Indices]:
    """Smooths a mesh by `rounds` of subdivision, and returns its new vertices and faces.

    `faces` is an (F, corners) array, or a list of faces of any sizes. "catmull-clark" takes any
    polygons and gives quads; "loop" takes and gives triangles. Vertex `v` keeps its index, and the
    children of a face stay together, in their parents' order and with their winding.

    Borders and non-manifold edges stay sharp. A vertex does not move if it has a single face or
    none, or if separate sheets touch at it. The limits are 12 rounds and 50 million new faces.
    """
    if not isinstance(scheme, str) or scheme not in get_args(Scheme):
        raise InputError(f'scheme must be "catmull-clark" or "loop", not {scheme!r}')
    rounds = whole(rounds, "rounds", 0)
    if rounds > _MAX_ROUNDS:
        raise LimitError(f"rounds must be at most {_MAX_ROUNDS}, not {rounds}")
    points = doubles(vertices, "vertices", (None, 3))
    sizes, flat = _flatten(faces)
    if len(points) == 0 or len(sizes) == 0:
        raise InputError("the mesh is empty: it needs vertices and faces")
    corners = indices(flat, "faces", 0, len(points), (None,)).view(np.uint32)
    starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.uint32)
    if rounds == 0 and sizes.min() != sizes.max():
        raise InputError("faces of mixed sizes fit no array; use at least 1 round")

    # Sums in float32 lose the least about the mesh's own centre.
    center = (points.min(axis=0) + points.max(axis=0)) / 2 if rounds else np.zeros(3)
    control = np.zeros((len(points), 4), np.float32)
    control[:, :3] = points - center
    on_gpu = resolve_device(device) == "gpu"
    refined, children = _core.subdivide(control, starts, corners, rounds, scheme == "loop", on_gpu)
    sides = sizes[0] if rounds == 0 or scheme == "loop" else 4
    moved_back = np.empty((len(refined), 3), np.float32)
    np.add(refined[:, :3], center, out=moved_back)
    return moved_back, children.reshape(-1, sides)


def _flatten(faces: Any) -> tuple[NDArray[np.int64], ArrayLike]:
    """The size of each face, and all their corners in a row."""
    if hasattr(faces, "__array__") and np.ndim(faces) == 2:
        array = np.asarray(faces)
        return np.full(len(array), array.shape[1], np.int64), array.ravel()
    try:
        return np.array([len(face) for face in faces], np.int64), list(chain.from_iterable(faces))
    except TypeError as error:
        raise InputTypeError(
            "faces must be an (F, corners) array, or a list with the vertex indices of each face"
        ) from error
