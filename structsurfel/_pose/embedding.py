"""A model's surface as triangles, whose points its poses carry."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Floats, Indices, read_only
from structsurfel._base.errors import InputError
from structsurfel._base.jobs import Job
from structsurfel._base.records import Record, derived
from structsurfel._model.model import Model

from .engine import Engine
from .pose import Pose
from .warping import CoreWarp


class Seats(NamedTuple):
    """Where some points lie on the source."""

    faces: Indices
    """-1 for a vertex that has none."""
    shares: Floats
    is_flat: bool = False
    """Whether the source is shaded so."""


class _StencilWarp(NamedTuple):
    """As `ss_stencil_warp` in csrc/embedding/embedding.h."""

    warp: CoreWarp
    shifts: Floats
    warped: Floats
    faces: Indices
    shares: Floats
    is_flat: bool


def rides_own_mesh(model: Model) -> bool:
    warp = model._structure.warp
    return bool(warp and len(warp.faces) and warp.rounds is None)


@dataclass(frozen=True, eq=False)
class Embedding(Record):
    """As `ss_embedding` in csrc/embedding/embedding.h. A cloud's points are its surfels."""

    points: Floats
    faces: Indices
    """Those that are `whole`, and then the pieces."""
    blocks: Indices
    """For each point, or -1."""
    seeds: Indices | None
    """For each soft point. A cloud has none."""
    whole: NDArray[np.intp]
    """Faces of the source."""
    origins: Indices
    shares: Floats
    """(pieces, 3, 3)"""

    @property
    def source_faces(self) -> NDArray[np.intp]:
        return np.concatenate([self.whole, self.origins])

    def seats(self) -> Seats:
        """Of the soft points."""
        faces, shares = np.full(len(self.points), -1, np.int32), np.zeros_like(self.points)
        faces[self.faces] = self.source_faces[:, None]
        shares[self.faces[: len(self.whole)]] = np.eye(3)
        shares[self.faces[len(self.whole) :]] = self.shares
        return Seats(faces[self.blocks < 0], shares[self.blocks < 0])

    def at_corners(self, values: NDArray[Any]) -> NDArray[Any]:
        """From (F, 3, width) at the corners of the source's faces to the same for `faces`."""
        own = values[self.origins]
        if values.dtype.kind == "f" or values.dtype == np.uint8:
            # A value that the face has all over stays exact.
            mixed = own[:, :1] + self.shares @ (own.astype(np.float32) - own[:, :1])
            own = (mixed if values.dtype.kind == "f" else mixed.round()).astype(values.dtype)
        else:
            own = np.take_along_axis(own, self.shares.argmax(axis=2)[..., None], axis=1)
        return np.concatenate([values[self.whole], own])


def embedding_job(model: Model) -> Job[Embedding]:
    if model._structure.links is None:
        raise InputError("Gaussians have no surface to make a mesh of; bake their points instead")
    return Job("embedding", model, partial(_embedding, model))


@derived
def embedding_of(model: Model) -> Embedding:
    return embedding_job(model).run()


def _embedding(model: Model, made: dict[str, Any]) -> Embedding:
    divided = made["origins"], made["shares"].reshape(-1, 3, 3)
    if model._source:
        whole, blocks = np.flatnonzero(~made["is_divided"]), made["blocks"]
        faces = read_only(np.vstack([model._source.faces[whole], made["pieces"]]))
        return Embedding(made["points"], faces, blocks, made["seeds"][blocks < 0], whole, *divided)
    assert model._structure.links is not None
    links, surfels = model._structure.links.triangles, model.surfels
    faces = read_only(np.vstack([links[links[:, 1] != links[:, 2]], made["pieces"]]))
    return Embedding(surfels.positions, faces, surfels.block, None, np.arange(0), *divided)


class SoftPoints:
    """Poses those of an embedding."""

    def __init__(
        self, model: Model, points: Floats, seeds: Indices | None, seats: Seats | None = None
    ) -> None:
        """A model that `rides_own_mesh` takes `seats`."""
        self._count, self._seats = len(points), seats
        self._stencils = None if seeds is None else _core.make_stencils(model, points, seeds)

    def posed(self, engine: Engine, pose: Pose) -> Floats:
        """(4, N, 3) their positions, and the three columns of a matrix for the normals at each."""
        model, carried, warp = engine.model, np.empty((4, self._count, 3), np.float32), None
        if self._seats and (warped := engine.warped(pose)):
            warp, pose = (
                _StencilWarp(*warped, *self._seats),
                Pose(pose.transforms, has_examples=False),
            )
        # At rest there are no new surfels to make.
        soft = engine.soft(Pose.rest(len(model.blocks)), pose)[0]
        if self._stencils is None:
            carried[0], rest = soft.positions, model.surfels.normals[: self._count]
            np.multiply(rest.T[..., None], soft.normals, out=carried[1:])
        else:
            _core.apply_stencils(
                model, self._stencils, soft.positions, pose.transforms, carried, warp
            )
        return carried
