"""A baked model: what the assembling line makes and the animation line plays."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pickle import PickleBuffer
from typing import Any, ClassVar, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import Doubles
from structsurfel._base.files import PathLike
from structsurfel._base.records import Record
from structsurfel._base.shown import Shown
from structsurfel._base.up import Up

from . import chunks, ssf
from .blocks import Blocks, Features
from .clips import Clips
from .report import Report
from .skeleton import Skeleton
from .source_mesh import SourceMesh
from .structure import Structure
from .surfels import Surfels
from .warp import Examples, Given


@dataclass(frozen=True, eq=False, repr=False)
class Model(Record, Shown):
    """Made by `bake` or `load_model`, and never changed afterwards."""

    surfels: Surfels
    blocks: Blocks
    features: Features
    spacing: float
    origin: Doubles
    """(3,) what positions and matrices are relative to; zero except for survey coordinates."""
    report: Report
    _structure: Structure
    skeleton: Skeleton | None = None
    """Of a skin, an auto-rig or a grouped cage. Its joints are the blocks."""
    clips: Clips = field(default_factory=Clips)
    """Those of the skin that it was baked with, by name."""
    up: Up | None = None
    """The axis that points up, such as "+z", if its source had one."""
    _unread: tuple[str, ...] = ()
    """What else a survey's file held, which an export names as left out."""
    _source: SourceMesh | None = None
    _given: Given | None = None
    _examples: Examples | None = None
    _plain: Model | None = None
    """What the examples were added to. A file holds that and them, which is much smaller."""

    # These need the bake and the player, so the package sets them as it is imported.
    _with_example: ClassVar[Callable[[Model, ArrayLike, ArrayLike | None], Model]]
    _taught: ClassVar[Callable[[Model], Model]]

    def __post_init__(self) -> None:
        surfels = self.surfels
        if surfels.up != self.up or not np.array_equal(surfels.origin, self.origin):
            surfels = replace(surfels, origin=self.origin, up=self.up)
        vars(self).update(surfels=surfels, origin=surfels.origin, up=surfels.up)

    @property
    def antialiased(self) -> bool:
        """Whether it was baked from `Splats` that are."""
        return self.surfels.antialiased

    @property
    def blend(self) -> str:
        """How the blocks' motions mix: "elastic", "dual-quaternion" or "linear"."""
        if carrier := self._structure.cage.carrier:
            return carrier.blend
        return "elastic" if self._structure.is_elastic else "dual-quaternion"

    @property
    def shapes(self) -> dict[str, float]:
        """The source's morph targets, by name, and the weight that each has at rest."""
        warp = self._structure.warp
        return dict(zip(warp.shape_names, warp.shape_weights.tolist(), strict=True)) if warp else {}

    @property
    def examples(self) -> Doubles:
        """(E, B, 4, 4) the pose of each example."""
        return (
            self._examples.transforms if self._examples else np.empty((0, len(self.blocks), 4, 4))
        )

    def with_example(self, transforms: ArrayLike, positions: ArrayLike | None) -> Model:
        """A model that, in this pose, has its source's vertices or points at `positions`.

        Start from `frame.points()` in that pose. Rest and the earlier examples stay as they are,
        and other poses blend between them. A second example for one pose replaces the first, and
        None removes it.
        """
        return self._with_example(transforms, positions)

    def __copy__(self) -> Self:
        return replace(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return replace(self, **copy.deepcopy(vars(self), memo))

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        values = ssf.chunks_of(self)
        # A file cannot hold an attribute of long doubles, so that goes beside it.
        others = {name: value for name, value in values.items() if not chunks.holds(value)}
        contents = b"".join(chunks.encode(values | dict.fromkeys(others)))
        # Dask, for one, sends such a buffer with no further copy.
        return _unpickle_model, (PickleBuffer(contents) if int(protocol) >= 5 else contents, others)

    def save(self, path: PathLike) -> None:
        """Writes an .ssf file. A file of that name stays whole if the writing fails."""
        ssf.save(ssf.chunks_of(self), path)

    def __repr__(self) -> str:
        return (
            f"<Model: {len(self.surfels):,} surfels, {len(self.blocks):,} blocks, "
            f"{len(self.features):,} feature points>"
        )


def _unpickle_model(contents: bytes, others: dict[str, Any]) -> Model:
    return Model(**ssf.fields_of(chunks.decode(bytes(contents)) | others))._taught()


# Pickles name it as the top package has it, so that they do not depend on the layout.
_unpickle_model.__module__ = "structsurfel"
