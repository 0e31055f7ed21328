# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a source keeps its paint: a mesh in two images, and a capture on its points."""

from dataclasses import dataclass

import bpy
from bpy.types import Context, Object

import structsurfel as ss
from structsurfel._host import texels_of_color

from ..base.arrays import read_image
from ..sources import captures
from ..ui.commands import enter_object_mode
from . import autosave, blocks, fills, fingerprints, maps, point_labels, session, toolbar


@dataclass
class Maps:
    source: Object

    def has_paint(self) -> bool:
        return self.source.structsurfel.hardness is not None

    def start_painting(self, context: Context) -> None:
        source = self.source
        session.ensure_maps(context, source)
        autosave.pack_if_due(source)
        if not source.structsurfel_paint.blocks:
            blocks.add(source)
        if source.mode != "TEXTURE_PAINT":
            bpy.ops.object.mode_set(mode="TEXTURE_PAINT")
        source.structsurfel_paint.is_painting = True
        session.sync(context)
        if not bpy.app.background:
            # With one step only before the strokes, undoing the change after them drops the pixels.
            fills.include_in_undo()
            bpy.ops.ed.undo_push(message="Set Up Painting")

    def erase_block(self, context: Context, index: int) -> None:
        if (image := self.source.structsurfel.hardness) is not None:
            maps.require_paintable(image)
            colors = blocks.colors(self.source.structsurfel_paint.blocks.keys())
            fills.fill(self.source, texels_of_color(read_image(image), colors, index), (1.0,) * 3)

    def list_baked_blocks(self, model: ss.Model) -> None:
        blocks.show_sizes(self.source, dict(model.report.block_sizes), is_estimate=False)

    def fingerprint(self) -> str:
        """A checksum of the paint, which stays valid when the file is opened again."""
        for image in maps.images_of(self.source):
            fingerprints.forget(image)
        return self._cached_fingerprint()

    def is_newer(self, fingerprint: str) -> bool:
        """Cheap enough for a panel: it reads pixels once after a change, not after each stroke."""
        hardness = self.source.structsurfel.hardness
        is_painting = self.source.mode == "TEXTURE_PAINT" and hardness is not None
        if is_painting and fingerprints.is_painted_over(hardness, fingerprint):
            return True
        return self._cached_fingerprint() != fingerprint

    def _cached_fingerprint(self) -> str:
        settings = self.source.structsurfel
        digests = (fingerprints.digest(getattr(settings, kind)) for kind in maps.KINDS)
        return "|".join([*digests, settings.uv_map])


@dataclass
class PointLabels:
    source: Object

    def has_paint(self) -> bool:
        return bool(self.source.structsurfel_paint.blocks)

    def start_painting(self, context: Context) -> None:
        enter_object_mode(context)
        if not self.has_paint():
            blocks.add(self.source)
        toolbar.take(context)

    def erase_block(self, context: Context, index: int) -> None:
        enter_object_mode(context)
        point_labels.remove(self.source, self.source.structsurfel_paint.blocks[index].name)

    def list_baked_blocks(self, model: ss.Model) -> None:
        """The list already has the counts of painted points."""

    def fingerprint(self) -> str:
        return point_labels.digest(self.source)

    def is_newer(self, fingerprint: str) -> bool:
        return not self.source.data.is_editmode and self.fingerprint() != fingerprint


def of(source: Object) -> Maps | PointLabels:
    return PointLabels(source) if captures.is_capture(source) else Maps(source)
