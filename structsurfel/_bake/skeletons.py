"""Gives a model that was baked with a rig its skeleton, and a block for each joint."""

from dataclasses import replace

import numpy as np

from structsurfel._base.arrays import Indices, read_only
from structsurfel._model.blocks import Blocks
from structsurfel._model.model import Model
from structsurfel._model.skeleton import Skeleton
from structsurfel._rigging.binding import Binding

from .assembly import label_colors


def with_skeleton(model: Model, binding: Binding, joints: Indices) -> Model:
    """Spreads the blocks, which are the rising `joints`, out over all the skeleton's."""
    skeleton, structure = binding.skeleton, model._structure
    joint_of = np.append(joints, np.int32(-1))

    def renumbered(blocks: Indices) -> Indices:
        return blocks if len(joints) == len(skeleton) else read_only(joint_of[blocks])

    centers = skeleton.joints.copy()
    is_known = ~np.isnan(model.blocks.centers).any(axis=1)
    centers[joints[is_known]] = model.blocks.centers[is_known]
    cage, field = structure.cage, structure.field
    counts = {**model.report.counts, **binding.counts, "blocks": len(skeleton)}
    if binding.carrier is not None:
        carrier, corners = binding.carrier.trimmed(cage.corners)
        cage = replace(cage, carrier=carrier, corners=corners, rounds=binding.rounds)
        counts["cage faces"] = len(carrier.face_starts) - 1
    structure = replace(
        structure,
        blend=replace(structure.blend, blocks=renumbered(structure.blend.blocks)),
        neighbors=_bones_first(skeleton, renumbered(structure.neighbors)),
        cage=cage,
        field=field and replace(field, rim_blocks=renumbered(field.rim_blocks)),
    )
    sizes = dict.fromkeys(skeleton.names, 0)
    for joint, size in zip(joints, model.report.block_sizes.values(), strict=True):
        sizes[skeleton.names[joint]] = size
    warnings = (*binding.warnings, *model.report.warnings)
    return replace(
        model,
        surfels=replace(model.surfels, block=renumbered(model.surfels.block)),
        blocks=Blocks(
            skeleton.names,
            read_only(label_colors(np.arange(len(skeleton), dtype=np.int32))),
            read_only(centers),
        ),
        features=replace(model.features, block=renumbered(model.features.block)),
        report=replace(model.report, counts=counts, block_sizes=sizes, warnings=warnings),
        _structure=structure,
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
