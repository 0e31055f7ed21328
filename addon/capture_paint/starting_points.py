# SPDX-License-Identifier: GPL-3.0-or-later
"""Paints many of a capture's points at once: all the rest, or by a column of the file."""

import numpy as np
from bpy.props import StringProperty
from bpy.types import Context, Menu, Object

import structsurfel as ss

from ..base import registry
from ..paint import blocks, point_labels
from ..paint.state import SOFT
from ..sources import captures, closures, columns
from .strokes import CaptureCommand, begin


class STRUCTSURFEL_OT_fill_rest(CaptureCommand):
    bl_idname = "structsurfel.fill_rest"
    bl_label = "Fill the Rest"
    bl_description = "Give all the points that are still soft to the picked block"

    @classmethod
    def obstacle(cls, context: Context, subject: Object) -> str | None:
        if subject.structsurfel_paint.active_block <= SOFT:
            return "Pick a block in the list first"
        return super().obstacle(context, subject)

    def run(self, context: Context, subject: Object) -> None:
        begin(context, subject)
        codes = captures.codes(subject.data)
        is_due = (codes == captures.SOFT_CODE) & ~closures.is_left_out(subject.data)
        codes[is_due] = point_labels.active_code(subject)
        point_labels.store(subject, codes)


class STRUCTSURFEL_OT_blocks_from_column(CaptureCommand):
    bl_idname = "structsurfel.blocks_from_column"
    bl_label = "Blocks from Column"
    bl_description = (
        "A block for each whole number in this column of the file. Negative ones are soft. "
        "Replaces the painted blocks"
    )

    column: StringProperty(name="Column", description="The attribute that holds the labels")

    def run(self, context: Context, subject: Object) -> None:
        if self.column not in (names := columns.plain(subject.data)):
            known = ", ".join(names) or "none"
            raise ss.InputError(f'there is no column "{self.column}"; "{subject.name}" has {known}')
        values = columns.values(subject.data, self.column)[~closures.is_patch(subject.data)]
        labels, rows = np.unique(np.maximum(values, -1), return_inverse=True)
        kept = labels[labels >= 0]
        if not (labels % 1 == 0).all() or not 0 < len(kept) <= blocks.MOST_BLOCKS:
            raise ss.InputError(
                f'"{self.column}" holds no labels, which are 1 to {blocks.MOST_BLOCKS:,} '
                "different whole numbers from 0 up"
            )
        titles = [f"{self.column} {int(label)}" for label in kept]
        origins = [f"COLUMN {title}" for title in titles]
        names = blocks.names_for(subject, origins)
        closures.forget(subject)
        blocks.start_over(subject, names, titles, origins)
        begin(context, subject)
        point_labels.store_labels(subject, names, rows - (len(labels) - len(kept)))


class STRUCTSURFEL_MT_columns(Menu):
    bl_label = "Start From"
    bl_description = "Make the blocks of labels in the file. They can be painted further"

    def draw(self, context: Context) -> None:
        source = CaptureCommand.subject(context)
        for name in columns.plain(source.data) if source else ():
            entry = self.layout.operator(
                "structsurfel.blocks_from_column", text=name, translate=False
            )
            entry.column = name


register, unregister = registry.of(
    STRUCTSURFEL_OT_fill_rest, STRUCTSURFEL_OT_blocks_from_column, STRUCTSURFEL_MT_columns
)
