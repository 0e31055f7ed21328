# SPDX-License-Identifier: GPL-3.0-or-later
"""The driver that moves each block with its control."""

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix
from numpy.typing import NDArray


def transforms(surface: Object, depsgraph: Depsgraph) -> NDArray[np.float64]:
    """In the space of the surface. A block with no control stays at rest."""
    bake, surface = surface.structsurfel_bake, surface.evaluated_get(depsgraph)
    # In doubles, because the translations of a far model cancel.
    to_surface = np.eye(4)
    world = _doubles(surface.matrix_world)
    to_surface[:3, :3] = np.linalg.pinv(world[:3, :3])
    to_surface[:3, 3] = -to_surface[:3, :3] @ world[:3, 3]
    controls, offsets = np.tile(np.eye(4), (2, len(bake.blocks), 1, 1))
    for index, block in enumerate(bake.blocks):
        if block.control is None:
            continue
        # In a render, only the evaluated objects are at the frame that is being made.
        control = block.control.evaluated_get(depsgraph)
        if control.parent == surface and not control.constraints and not control.rigid_body:
            # Free of the rounding in world matrices, so that moving the whole model poses nothing.
            inverse = _doubles(control.matrix_parent_inverse)
            controls[index] = inverse @ _doubles(control.matrix_basis)
        else:
            controls[index] = to_surface @ _doubles(control.matrix_world)
        offsets[index, :3, 3] = bake.origin - block.rest
    return controls @ offsets


def _doubles(matrix: Matrix) -> NDArray[np.float64]:
    return np.array(matrix, np.float64)
