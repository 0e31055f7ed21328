"""A pose: all that a frame depends on, besides its model."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from structsurfel import _core
from structsurfel._base.arrays import Doubles, finite, numeric, read_only
from structsurfel._base.errors import InputTypeError
from structsurfel._base.records import Record
from structsurfel._base.rotations import check_affine, identities
from structsurfel._model.model import Model

_LEAST_PLAIN = 1e-5
"""Of a matrix's norm, and of its determinant over the cube of that."""


@dataclass(frozen=True, eq=False)
class Pose(Record):
    """A further channel is a further field, here and in csrc/records/frame.h.

    A pose never changes, so an engine that is given the same one again does no work.
    """

    transforms: Doubles
    """(B, 4, 4) for each block, from rest to posed. Read-only."""

    @classmethod
    def rest(cls, block_count: int) -> Pose:
        return cls(read_only(identities(block_count)))

    @classmethod
    def checked(cls, model: Model, transforms: ArrayLike, name: str = "transforms") -> Pose:
        """Of a copy of what a user gave as the argument `name`."""
        if isinstance(transforms, dict):
            way = "model.skeleton.pose(angles) makes them"
            way = way if model.skeleton else "give one for each of model.blocks.names, in order"
            raise InputTypeError(f"{name} must be matrices; {way}")
        if callable(getattr(transforms, "transforms", None)):
            raise InputTypeError(f"{name} must be matrices; call its transforms(seconds)")
        given = numeric(transforms, name, (len(model.blocks), 4, 4))
        pose = cls(read_only(np.array(given, np.float64, order="C")))
        if not pose.is_plain:
            check_affine(finite(given, name), name)
        return pose

    @property
    def is_plain(self) -> bool:
        """Whether every matrix is affine, and well within what a player takes."""
        return min(_core.survey_transforms(self.transforms)) > _LEAST_PLAIN
