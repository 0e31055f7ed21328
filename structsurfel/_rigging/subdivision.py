"""Catmull-Clark and Loop subdivision of a whole mesh."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel import _core
from structsurfel._base.arrays import Doubles, Floats, Indices, doubles, indices, whole
from structsurfel._base.device import Device, repeated_if_lost, resolve_device
from structsurfel._base.errors import InputError, InputTypeError, LimitError

Scheme = Literal["catmull-clark", "loop"]

_MAX_ROUNDS = 12


class Subdivision:
    """The faces of a mesh, made ready for `subdivide`'s work on ever new positions of its vertices.

    Preparing takes most of `subdivide`'s time; `refine` then only sums. Threads may share one.
    """

    def __init__(
        self,
        vertex_count: int,
        faces: ArrayLike | Sequence[Sequence[int]],
        rounds: int,
        scheme: Scheme = "catmull-clark",
    ) -> None:
        if not isinstance(scheme, str) or scheme not in get_args(Scheme):
            raise InputError(f'scheme must be "catmull-clark" or "loop", not {scheme!r}')
        self._rounds = whole(rounds, "rounds", 0)
        if self._rounds > _MAX_ROUNDS:
            raise LimitError(f"rounds must be at most {_MAX_ROUNDS}, not {rounds}")
        self._coarse_count = whole(vertex_count, "vertex_count", 0)
        sizes, flat = flatten_faces(faces)
        if self._coarse_count == 0 or len(sizes) == 0:
            raise InputError("the mesh is empty: it needs vertices and faces")
        # The core refuses any count that is cut short here.
        count = min(self._coarse_count, 2**31)
        corners = indices(flat, "faces", 0, count, (None,)).view(np.uint32)
        starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.uint32)
        if self._rounds == 0 and sizes.min() != sizes.max():
            raise InputError("faces of mixed sizes fit no array; use at least 1 round")
        self._tables, self._fine_count, children = _core.subdivision_open(
            count, starts, corners, self._rounds, scheme == "loop"
        )
        sides = sizes[0] if self._rounds == 0 or scheme == "loop" else 4
        self._faces = children.reshape(-1, sides)
        self._coarse_faces, self._scheme = (starts, corners), scheme

    def __reduce__(self) -> tuple[Any, ...]:
        starts, corners = self._coarse_faces
        faces = np.split(corners, starts[1:-1])
        return Subdivision, (self._coarse_count, faces, self._rounds, self._scheme)

    @property
    def faces(self) -> Indices:
        """The new faces."""
        return self._faces

    def refine(self, vertices: ArrayLike) -> Floats:
        """The new vertices, for these positions of the mesh's own."""
        return self._refine(doubles(vertices, "vertices", (self._coarse_count, 3)), on_gpu=False)

    @repeated_if_lost
    def _refine(self, points: Doubles, *, on_gpu: bool) -> Floats:
        if self._rounds == 0:
            return points.astype(np.float32)
        # Sums in float32 lose the least about the mesh's own centre.
        center = ((points.min(axis=0) + points.max(axis=0)) / 2).astype(np.float32)
        control = np.zeros((len(points), 4), np.float32)
        control[:, :3] = points - center
        refined = np.empty((self._fine_count, 4 if on_gpu else 3), np.float32)
        _core.subdivision_refine(self._tables, control, None if on_gpu else center, refined)
        return refined[:, :3] + center if on_gpu else refined

    def _shares(self, groups: Indices, weights: Floats) -> tuple[Indices, Floats]:
        """The 8 strongest groups of each new vertex and their weights, from 8 of each old one."""
        return _core.subdivision_shares(self._tables, groups, weights)

    def __repr__(self) -> str:
        return f"<Subdivision: {self._coarse_count:,} vertices to {self._fine_count:,}>"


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
    points = doubles(vertices, "vertices", (None, 3))
    prepared = Subdivision(len(points), faces, rounds, scheme)
    return prepared._refine(points, on_gpu=resolve_device(device) == "gpu"), prepared.faces


def flatten_faces(faces: Any) -> tuple[NDArray[np.int64], ArrayLike]:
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
