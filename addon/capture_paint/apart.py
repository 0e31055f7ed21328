# SPDX-License-Identifier: GPL-3.0-or-later
"""Which of a capture's blocks are not joined, and so get no gap and part cleanly."""

from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Menu, Object

import structsurfel as ss

from ..base import registry
from ..paint import point_labels
from .strokes import CaptureCommand


class STRUCTSURFEL_OT_set_apart(CaptureCommand):
    bl_idname = "structsurfel.set_apart"
    bl_label = "Set Apart"
    bl_description = (
        "Blocks that touch but are not joined, such as a foot and the ground, part cleanly: "
        "no soft surface stretches between them"
    )

    first: StringProperty(name="First", description="A block, by its name in the list or its color")
    second: StringProperty(name="Second", description="The other block")
    apart: BoolProperty(
        name="Apart", description="Off joins them again", default=True, options={"SKIP_SAVE"}
    )

    def run(self, context: Context, subject: Object) -> None:
        state = subject.structsurfel_paint
        names = {title: block.name for block in state.blocks for title in (block.label, block.name)}
        for title in (self.first, self.second):
            if title not in names:
                raise ss.InputError(f'"{subject.name}" has no block "{title}"')
        if names[self.first] == names[self.second]:
            raise ss.InputError("choose two different blocks")
        pair = point_labels.pair_name(names[self.first], names[self.second])
        if not self.apart and pair in state.apart:
            state.apart.remove(state.apart.find(pair))
        elif self.apart and pair not in state.apart:
            state.apart.add().name = pair


class STRUCTSURFEL_MT_apart(Menu):
    bl_label = "Apart From"
    bl_description = "Choose a block that the picked one touches, but should part from cleanly"

    def draw(self, context: Context) -> None:
        if (source := CaptureCommand.subject(context)) is None:
            return
        state = source.structsurfel_paint
        picked = state.blocks[state.active_block]
        for block in state.blocks:
            if block != picked:
                is_apart = point_labels.pair_name(picked.name, block.name) in state.apart
                icon = "CHECKBOX_HLT" if is_apart else "CHECKBOX_DEHLT"
                entry = self.layout.operator(
                    "structsurfel.set_apart", text=block.label, icon=icon, translate=False
                )
                entry.first, entry.second, entry.apart = picked.name, block.name, not is_apart


register, unregister = registry.of(STRUCTSURFEL_OT_set_apart, STRUCTSURFEL_MT_apart)
