"""The smooth surface through a light mesh's vertices, on which a dense model rides."""

import numpy as np

from structsurfel._base.arrays import Floats, Indices, read_only
from structsurfel._base.errors import InputError

from .subdivision import Subdivision

_MOST_ROUNDS, _MOST_FACES = 4, 100_000
_CORRECTIONS = 3


def welded(vertices: Floats, faces: Indices) -> tuple[Indices, Indices]:
    """The rows of those vertices that are first at their places, and the faces between them.

    A seam of the UVs would otherwise be a crease.
    """
    _, rows, numbers = np.unique(vertices + 0, axis=0, return_index=True, return_inverse=True)
    faces = numbers.reshape(-1).astype(np.int32)[faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    if not len(faces):
        raise InputError("the mesh to follow has no face with an area")
    return read_only(rows.astype(np.int32)), read_only(faces)


class ProxySurface:
    """Loop subdivision, of control points that are moved until it nearly passes through the mesh's.

    It is linear in the vertices, so it refines displacements as it does places.
    """

    def __init__(self, vertex_count: int, faces: Indices, rounds: int | None = None) -> None:
        if rounds is None:
            rounds = sum(len(faces) * 4**it <= _MOST_FACES for it in range(1, _MOST_ROUNDS + 1))
        self.rounds, self._subdivision = rounds, Subdivision(vertex_count, faces, rounds, "loop")
        self._once = Subdivision(vertex_count, faces, min(rounds, 1), "loop")
        self.faces = self._subdivision.faces

    def refined(self, vertices: Floats) -> Floats:
        controls = vertices
        for _ in range(_CORRECTIONS * (self.rounds > 0)):
            # A vertex goes about 4/3 as far in the limit as in the first round.
            step = self._once.refine(controls)[: len(vertices)] - controls
            controls = vertices - np.float32(4 / 3 - 4 ** (1 - self.rounds) / 3) * step
        return self._subdivision.refine(controls)
