"""A model's warp and its poses, as the core reads them."""

from typing import NamedTuple

import numpy as np

from structsurfel._base.arrays import Doubles, Floats, Indices
from structsurfel._model.model import Model
from structsurfel._model.warp import Targets, Warp
from structsurfel._rigging.proxies import ProxySurface

from .pose import Pose
from .pose_space import PoseSpace


class CoreWarp(NamedTuple):
    """As `ss_warp` in csrc/records/model.h."""

    points: Floats
    faces: Indices
    is_smooth: bool
    corners: Indices
    weights: Floats
    carrier_rows: Indices | None
    targets: Targets


class CorePose(NamedTuple):
    """As `ss_pose` in csrc/records/frame.h."""

    transforms: Doubles
    target_weights: Floats
    displacements: Floats | None

    @property
    def is_warped(self) -> bool:
        return self.displacements is not None or bool(self.target_weights.any())


class Warping:
    def __init__(self, model: Model, warp: Warp) -> None:
        self._warp, self._proxy, self._space = warp, None, None
        points, faces = warp.points, warp.faces
        if warp.rounds is not None:
            self._proxy = ProxySurface(len(points), faces, warp.rounds)
            points, faces = self._proxy.refined(points), self._proxy.faces
        if warp.channels is not None and len(warp.channels):
            self._space = PoseSpace(model, warp.channels)
        riders = warp.corners, warp.weights, warp.carrier_rows
        self.for_core = CoreWarp(points, faces, self._proxy is not None, *riders, warp.targets)

    def posed(self, pose: Pose) -> CorePose:
        warp, moves = self._warp, None
        weights = np.zeros(len(warp.targets.starts) - 1, np.float32)
        if pose.shapes is not None:
            weights[: len(pose.shapes)] = pose.shapes - warp.shape_weights
        if self._space and pose.has_examples:
            weights[len(warp.shape_names) :] = self._space.weights(pose.transforms)
        if pose.vertices is not None:
            assert warp.followed is not None and warp.followed_rows is not None
            moves = (pose.vertices - warp.followed).take(warp.followed_rows, axis=0)
            if not moves.any():
                moves = None
            elif self._proxy:
                moves = self._proxy.refined(moves)
        return CorePose(pose.transforms, weights, moves)
