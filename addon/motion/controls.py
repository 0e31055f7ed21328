# SPDX-License-Identifier: GPL-3.0-or-later
"""The driver that moves each block with its control."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Context, Depsgraph, Object, UILayout
from mathutils import Matrix

import structsurfel as ss
from structsurfel._host import Doubles

from ..base.matrices import doubles, inverse, translation
from ..ui.widgets import paragraph
from .driver_base import Driver, block_list


class Controls(Driver):
    label, icon = "Controls", "EMPTY_AXIS"
    description = "An empty for each block, to key as usual"

    def transforms(self, surface: Object, model: ss.Model, depsgraph: Depsgraph) -> Doubles:
        return transforms(surface, depsgraph)

    def shows_all_controls(self, motion: Any) -> bool:
        return True

    def draw(self, context: Context, layout: UILayout, surface: Object) -> None:
        block_list(layout, surface, selects=True)
        if not surface.structsurfel_motion.keyframed_driver:
            paragraph(context, layout, "Move or turn a control, and press I to key it")


def transforms(
    surface: Object, depsgraph: Depsgraph, indices: Sequence[int] | None = None
) -> Doubles:
    """The controls' motions in the surface's space. A block with no control stays at rest."""
    bake, surface = surface.structsurfel_bake, surface.evaluated_get(depsgraph)
    blocks = bake.blocks if indices is None else [bake.blocks[index] for index in indices]
    to_surface = inverse(doubles(surface.matrix_world))
    controls, offsets = np.tile(np.eye(4), (2, len(blocks), 1, 1))
    for index, block in enumerate(blocks):
        if block.control is None:
            continue
        # In a render, only the evaluated objects are at the frame that is being made.
        control = block.control.evaluated_get(depsgraph)
        if control.parent == surface and not control.constraints and not control.rigid_body:
            # Free of the rounding in world matrices, so that moving the whole model poses nothing.
            controls[index] = doubles(control.matrix_parent_inverse) @ doubles(control.matrix_basis)
        else:
            controls[index] = to_surface @ doubles(control.matrix_world)
        offsets[index, :3, 3] = bake.origin - block.rest
    return np.asarray(controls @ offsets)


def without_pins(surface: Object, depsgraph: Depsgraph) -> Doubles:
    """The pose that a muscle would take: pins at rest, and their children free of their motion."""
    blocks, posed = surface.structsurfel_motion.blocks, transforms(surface, depsgraph)
    result = posed.copy()
    for index, above in enumerate(ancestors(surface)):
        if pins := [each for each in (index, *above) if blocks[each].is_pinned]:
            result[index] = inverse(posed[pins[0]]) @ posed[index]
    return result


def about_pivot(block: Any, transform: Doubles) -> Matrix:
    """The location, rotation and scale at which a control gives its block `transform`."""
    pivot = block.rest - block.id_data.structsurfel_bake.origin
    return Matrix((translation(-pivot) @ transform @ translation(pivot)).tolist())


def place(block: Any, transform: Doubles) -> None:
    """Moves the block by `transform`, on top of what its control's parent does."""
    block.control.matrix_basis = Matrix.Translation(block.rest) @ about_pivot(block, transform)


def ancestors(surface: Object) -> list[list[int]]:
    """For each block, the blocks whose controls are above its own, nearest first."""
    blocks = surface.structsurfel_bake.blocks
    numbers = {block.control: index for index, block in enumerate(blocks) if block.control}
    found: list[list[int]] = [[] for _ in blocks]
    for control, index in numbers.items():
        while control := control.parent:
            found[index] += [numbers[control]] if control in numbers else []
    return found
