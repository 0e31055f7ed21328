"""A pose: all that a frame depends on, besides its model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from structsurfel import _core
from structsurfel._base.arrays import Doubles, Floats, finite, floats, numeric, read_only
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.records import Record
from structsurfel._base.rotations import check_affine, identities
from structsurfel._model.model import Model

Shapes: TypeAlias = Mapping[str, float] | ArrayLike
"""Some weights by name, or all in order."""

_LISTED_NAMES = 20
_LEAST_PLAIN = 1e-5
"""Of a matrix's norm, and of its determinant over the cube of that."""


@dataclass(frozen=True, eq=False)
class Pose(Record):
    """A further channel is a further field, here and in csrc/records/frame.h.

    A pose never changes, so an engine that is given the same one again does no work.
    """

    transforms: Doubles
    """(B, 4, 4) for each block, from rest to posed. Read-only."""
    shapes: Floats | None = None
    """(K,) the weight of each of the model's shapes. None is as at rest."""
    vertices: Floats | None = None
    """(V, 3) of the mesh that the model follows. None is as at rest."""
    has_examples: bool = True
    """Whether the model's examples act."""

    @classmethod
    def rest(cls, block_count: int) -> Pose:
        return cls(read_only(identities(block_count)))

    @classmethod
    def checked(
        cls,
        model: Model,
        transforms: ArrayLike | None,
        name: str = "transforms",
        shapes: Shapes | None = None,
        vertices: ArrayLike | None = None,
    ) -> Pose:
        """Of a copy of what a user gave. The matrices were the argument `name`."""
        if transforms is None and model._structure.warp:
            transforms = identities(len(model.blocks))
        if isinstance(transforms, dict):
            way = "model.skeleton.pose(angles) makes them"
            way = way if model.skeleton else "give one for each of model.blocks.names, in order"
            way = "weights go in shapes=" if transforms.keys() & model.shapes else way
            raise InputTypeError(f"{name} must be matrices; {way}")
        if callable(getattr(transforms, "transforms", None)):
            raise InputTypeError(f"{name} must be matrices; call its transforms(seconds)")
        given = numeric(transforms, name, (len(model.blocks), 4, 4))
        matrices = read_only(np.array(given, np.float64, order="C"))
        pose = cls(matrices, _checked_shapes(model, shapes), _checked_vertices(model, vertices))
        if not pose.is_plain:
            check_affine(finite(given, name), name)
        return pose

    @property
    def is_plain(self) -> bool:
        """Whether every matrix is affine, and well within what a player takes."""
        return min(_core.survey_transforms(self.transforms)) > _LEAST_PLAIN

    @property
    def is_warped(self) -> bool:
        """Whether it has more than the matrices."""
        return self.shapes is not None or self.vertices is not None


def _checked_shapes(model: Model, shapes: Shapes | None) -> Floats | None:
    weights = None if shapes is None else shape_weights(model, shapes)
    return None if weights is None or weights.tolist() == [*model.shapes.values()] else weights


def shape_weights(model: Model, shapes: Shapes | None) -> Floats:
    """(K,) with those at rest for any that are not given."""
    known, shapes = model.shapes, {} if shapes is None else shapes
    if isinstance(shapes, Mapping):
        for name in shapes.keys() - known.keys():
            listed = ", ".join(map(repr, list(known)[:_LISTED_NAMES])) or "none"
            more = " and more" * (len(known) > _LISTED_NAMES)
            raise InputError(f"there is no shape named {name!r:.60}; the model has {listed}{more}")
        shapes = list((known | dict(shapes)).values())
    return read_only(floats(shapes, "shapes", (len(known),)))


def _checked_vertices(model: Model, vertices: ArrayLike | None) -> Floats | None:
    if vertices is None:
        return None
    warp = model._structure.warp
    if warp is None or warp.followed is None:
        raise InputError("the model follows no mesh; bake it with follow=, or leave vertices out")
    return read_only(floats(vertices, "vertices", warp.followed.shape))
