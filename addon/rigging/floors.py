# SPDX-License-Identifier: GPL-3.0-or-later
"""The floor that the auto-rig found a figure on, which motions keep its feet on."""

import numpy as np
from bpy.types import Object

from structsurfel._host import Doubles, Floats

from ..base.matrices import doubles, inverse

_FLOOR = "structsurfel_floor"
"""A custom property of an armature's data: a unit normal that points up, and an offset."""
_TOUCHING = 0.03
"""As a share of the figure's size."""
_STRAYS = 0.001


def remember(armature: Object, floor: Floats | None, to_armature: Doubles) -> None:
    armature.data.pop(_FLOOR, None)
    if floor is not None:
        plane = np.append(floor[:3], -floor[3]) @ inverse(to_armature)
        armature.data[_FLOOR] = (plane * (1, 1, 1, -1) / np.linalg.norm(plane[:3])).tolist()


def under(armature: Object, body: Doubles) -> Doubles | None:
    """In the armature's space, as the points of `body` are. None if they no longer stand on it."""
    if _FLOOR not in armature.data:
        return None
    floor = doubles(armature.data[_FLOOR])
    clearance = np.quantile(body @ floor[:3], _STRAYS) - floor[3]
    return floor if abs(clearance) <= _TOUCHING * np.ptp(body, axis=0).max() else None
