"""What a motion needs to know of the model that it is fitted to."""

from typing import Protocol

import numpy as np

from structsurfel._base.arrays import spread_rows
from structsurfel._base.errors import InputError
from structsurfel._base.up import Up, up_vector
from structsurfel._kinematics.figure import Surface
from structsurfel._kinematics.retarget import Target

from .skeleton import Skeleton
from .structure import Structure
from .surfels import Surfels

# Enough to show the soles and the trunk.
_STUDIED_SURFELS = 60_000


class RiggedModel(Protocol):
    """An `ss.Model`, which is defined after its clips."""

    @property
    def skeleton(self) -> Skeleton | None: ...
    @property
    def surfels(self) -> Surfels: ...
    @property
    def up(self) -> Up | None: ...
    @property
    def _structure(self) -> Structure: ...


def target_of(model: RiggedModel) -> Target:
    if (skeleton := model.skeleton) is None:
        raise InputError(
            "the model has no skeleton to play a motion on; bake it with ss.auto_rig(source) or a "
            "skin, or with --auto-rig or --skin on the command line"
        )
    return skeleton._target(surface_of(model), model.up and up_vector(model.up))


def surface_of(model: RiggedModel) -> Surface:
    """Some of its surfels, each with the block that moves it most."""
    surfels = model.surfels
    rows = np.sort(spread_rows(len(surfels), _STUDIED_SURFELS))
    blocks = surfels.block[rows]
    soft = np.searchsorted(np.flatnonzero(surfels.block < 0), rows[blocks < 0])
    blocks[blocks < 0] = model._structure.blend.blocks[soft, 0]
    return Surface(surfels.positions[rows].astype(np.float64), blocks)
