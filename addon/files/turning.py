# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes a whole model between Blender's axes and a file's."""

from dataclasses import replace

import numpy as np

import structsurfel as ss
from structsurfel._host import (
    Clips,
    Doubles,
    Floats,
    harmonics_under,
    is_gaussian,
    read_only,
    turned_rotations,
)


def turned(model: ss.Model, turn: Doubles) -> ss.Model:
    """By a (3, 3) rotation, and without its clips, which are actions in Blender."""
    model = replace(model, clips=Clips())
    if np.array_equal(turn, np.eye(3)):
        return model

    def vectors(rows: Floats) -> Floats:
        return read_only(rows @ turn.T.astype(np.float32))

    surfels, rig, skeleton = model.surfels, model._rig, model.skeleton
    own = dict(surfels.attributes)
    if is_gaussian(surfels):
        own["rotations"] = turned_rotations(own["rotations"], turn)
        own["harmonics"] = harmonics_under(own["harmonics"], turn)
    carrier = rig.carrier and replace(rig.carrier, points=vectors(rig.carrier.points))
    if skeleton is not None:
        axes = turn @ skeleton.axes
        skeleton = ss.Skeleton(vectors(skeleton.joints), skeleton.parents, skeleton.names, axes)
    return replace(
        model,
        surfels=replace(
            surfels,
            positions=vectors(surfels.positions),
            normals=vectors(surfels.normals),
            attributes=own,
        ),
        blocks=replace(model.blocks, centers=vectors(model.blocks.centers)),
        features=replace(model.features, positions=vectors(model.features.positions)),
        origin=turn @ model.origin,
        _rig=replace(rig, slopes=vectors(rig.slopes), carrier=carrier),
        skeleton=skeleton,
    )
