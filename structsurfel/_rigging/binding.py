"""What a bake takes in place of a hardness map, to make a block for each joint of a skeleton."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from structsurfel._base.arrays import Bytes, Floats, Indices, read_only
from structsurfel._base.unpickling import Realigned
from structsurfel._model.carrier import Blend, Carrier, WeightTable
from structsurfel._model.clips import Clips
from structsurfel._model.model import Blocks, Model
from structsurfel._model.skeleton import Skeleton

if TYPE_CHECKING:
    from structsurfel._bake.requests import Landmarks, Source


@dataclass(frozen=True)
class Seating:
    """Triangles with weights at their vertices, on which each surfel takes the nearest place."""

    table: WeightTable
    vertices: Floats | None = None
    """None for the source's own mesh."""
    triangles: Indices | None = None


@dataclass(frozen=True)
class Binding:
    """Either `labels`, or a `seating` with the `carrier` that `rounds` refine into it."""

    skeleton: Skeleton
    labels: Indices | None = None
    """A joint, or -1, for each vertex or point."""
    landmarks: "Landmarks | None" = field(default=None, kw_only=True)
    clips: Clips = field(default_factory=Clips, kw_only=True)
    seating: Seating | None = None
    carrier: Carrier | None = None
    rounds: int = 0
    warnings: tuple[str, ...] = ()

    def seating_arrays(self) -> tuple[Any, ...] | None:
        """As csrc/python/skeleton.c reads them."""
        if (seating := self.seating) is None:
            return None
        return len(self.skeleton), seating.table.arrays(), seating.vertices, seating.triangles


class Rigging(Realigned, ABC):
    skeleton: Skeleton

    @abstractmethod
    def _bind(self, source: "Source", blend: Blend | None) -> Binding:
        """`blend` is None unless the user chose one."""


def with_skeleton(model: Model, binding: Binding, joints: Indices, colors: Bytes) -> Model:
    """Spreads the blocks, which are the rising `joints`, out over all the skeleton's."""
    skeleton, rig = binding.skeleton, model._rig
    joint_of = np.append(joints, np.int32(-1))

    def renumbered(blocks: Indices) -> Indices:
        return blocks if len(joints) == len(skeleton) else read_only(joint_of[blocks])

    centers = skeleton.joints.copy()
    is_known = ~np.isnan(model.blocks.centers).any(axis=1)
    centers[joints[is_known]] = model.blocks.centers[is_known]
    rig = replace(
        rig,
        weight_blocks=renumbered(rig.weight_blocks),
        rim_blocks=renumbered(rig.rim_blocks),
        neighbors=_bones_first(skeleton, renumbered(rig.neighbors)),
    )
    if binding.carrier is not None:
        carrier, corners = binding.carrier.trimmed(rig.cage_corners)
        rig = replace(rig, carrier=carrier, cage_corners=corners, cage_rounds=binding.rounds)
    sizes = dict.fromkeys(skeleton.names, 0)
    for joint, size in zip(joints, model.report.block_sizes.values(), strict=True):
        sizes[skeleton.names[joint]] = size
    counts = {**model.report.counts, "blocks": len(skeleton)}
    if rig.carrier is not None:
        counts["cage faces"] = len(rig.carrier.face_starts) - 1
    warnings = (*binding.warnings, *model.report.warnings)
    return replace(
        model,
        surfels=replace(model.surfels, block=renumbered(model.surfels.block)),
        blocks=Blocks(skeleton.names, read_only(colors), read_only(centers)),
        features=replace(model.features, block=renumbered(model.features.block)),
        report=replace(model.report, counts=counts, block_sizes=sizes, warnings=warnings),
        _rig=rig,
        skeleton=skeleton,
        clips=binding.clips,
    )


def _bones_first(skeleton: Skeleton, neighbors: Indices) -> Indices:
    """Quaternion signs follow the first pairs, and a joint turns least from its parent."""
    children = np.flatnonzero(skeleton.parents >= 0)
    bones = np.sort(np.column_stack([skeleton.parents[children], children]), axis=1)
    pairs = np.concatenate([bones, neighbors])
    first = np.unique(pairs @ (len(skeleton), 1), return_index=True)[1]
    return read_only(pairs[np.sort(first)].astype(np.int32))
