"""One pose of a model."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._bake.riding import own_corners, own_points
from structsurfel._base.arrays import Doubles, Floats, positive, read_only
from structsurfel._base.shown import Shown
from structsurfel._model.model import Model
from structsurfel._model.surfels import Surfels
from structsurfel._sources.mesh import Mesh

from .pose import Pose, Shapes
from .posed_mesh import posed_mesh
from .poser import Poser


class Frame(Shown):
    """Made by `Player.pose`. It never changes, and stays valid after later poses.

    Its surfels are worked out when they are first read or drawn.
    """

    def __init__(
        self, poser: Poser, pose: Pose, check: Callable[[Pose], None] | None = None
    ) -> None:
        """`check` is owed before the frame is used in full."""
        self._poser, self._pose, self._check = poser, pose, check
        read_only(pose.transforms)  # Pickle hands arrays back writeable.
        self._soft: Surfels | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Frame, (self._poser, self._pose)

    @property
    def model(self) -> Model:
        return self._poser.model

    @property
    def transforms(self) -> Doubles:
        """(B, 4, 4) the matrix of each block."""
        return self._pose.transforms

    @property
    def soft(self) -> Surfels:
        """The soft surfels and the new ones. The hard ones cost nothing until asked for."""
        if self._soft is None:
            self._soft = self._in_full().for_arrays().soft(self._pose)[0]
        return self._soft

    def surfels(self) -> Surfels:
        """All the surfels, in no promised order."""
        return self._in_full().for_arrays().whole(self._pose)

    def mesh(self) -> Mesh:
        """The surface as triangles, which are the same in every frame.

        A source mesh's vertices come first, in order, and it keeps its UVs and materials. Its faces
        are divided where they are soft. A cloud's vertices are its surfels.
        """
        return posed_mesh(self._in_full().for_arrays(), self._pose)

    def points(self) -> Floats:
        """Where the source's vertices or points are, in its order, as `with_example` takes them.

        Those that the bake left out are NaN.
        """
        given, numbers = self.model._given, own_points(self.model)[1]
        found = np.full((given.count if given else len(numbers), 3), np.nan, np.float32)
        is_given = numbers < len(found)
        found[numbers[is_given]] = self._own_points()[is_given]
        return found

    def _own_points(self) -> Floats:
        """Where `own_points` are."""
        model = self.model
        if model._source:
            return self.mesh().vertices[: len(model._source.vertices)]
        surfels = self._in_full().for_arrays().whole(Pose.rest(len(model.blocks)), self._pose)
        positions = np.empty_like(surfels.positions)
        positions[own_corners(model)[:, 0]] = surfels.positions
        return positions

    def velocities(
        self,
        next_transforms: ArrayLike | None,
        seconds: float,
        *,
        shapes: Shapes | None = None,
        vertices: ArrayLike | None = None,
    ) -> Floats:
        """(N, 3) for the rows of `surfels()` on their way to the next pose in `seconds`.

        `shapes` and `vertices` are by default this frame's.
        """
        rate, own = np.float32(1 / positive(seconds, "seconds")), self._pose
        shapes = own.shapes if shapes is None else shapes
        vertices = own.vertices if vertices is None else vertices
        moved = Pose.checked(self.model, next_transforms, "next_transforms", shapes, vertices)
        here = self.surfels().positions
        return (self._poser.engine.whole(self._pose, moved).positions - here) * rate

    def _in_full(self) -> Poser:
        check, self._check = self._check, None
        if check:
            check(self._pose)
        return self._poser

    def __repr__(self) -> str:
        new = self._poser.lay_out(self._pose).new_count
        return f"<Frame: {len(self.model.surfels) + new:,} surfels, {new:,} of them new>"
