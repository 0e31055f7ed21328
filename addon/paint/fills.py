# SPDX-License-Identifier: GPL-3.0-or-later
"""Fills that can be undone. Blender's own undo covers only the pixels of strokes."""

import zlib
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Image, Object
from numpy.typing import NDArray

from structsurfel._host import linear_from_srgb

from ..base.arrays import raw_pixels
from . import fingerprints, maps
from .state import state_of


@dataclass
class _Edit:
    source: int
    image: int
    number: int
    """The source's `last_edit`, which undo does restore, once this edit is made."""
    texels: bytes
    """A compressed mask."""
    values: tuple[bytes, bytes]
    """The texels' values before and after the edit, compressed."""
    digests: tuple[str, str]
    is_applied: bool = True


_history: list[_Edit] = []


def include_in_undo() -> None:
    """Makes the next undo step hold objects' properties.

    In Edit Mode and Texture Paint a step holds only the mesh or the strokes, unless a data-block
    was added or removed since the last one.
    """
    bpy.data.texts.remove(bpy.data.texts.new("Structsurfel"))


def _write(image: Image, values: NDArray[np.float32]) -> None:
    image.pixels.foreach_set(values.ravel())
    image.update()
    fingerprints.forget(image)


def fill(source: Object, mask: NDArray[np.bool_], color: tuple[float, ...]) -> None:
    """Paints the hardness map's texels in `mask`, whose top row is first, with an sRGB colour."""
    state, image, mask = source.structsurfel_paint, source.structsurfel.hardness, mask[::-1]
    if image.is_float and not image.colorspace_settings.is_data:
        color = tuple(linear_from_srgb(color))
    fingerprints.forget(image)
    digest, values = fingerprints.digest(image), raw_pixels(image)
    before = values[mask]
    values[mask] = (*color, 1)[: image.channels]
    _write(image, values)
    is_listed = state.listed_map == image.name
    image.name = maps.unstroked_name(image.name)
    if is_listed:
        state.listed_map = image.name
    state.last_edit += 1
    _history[:] = [edit for edit in _history if edit.is_applied]
    _history.append(
        _Edit(
            source.session_uid,
            image.session_uid,
            state.last_edit,
            zlib.compress(mask.tobytes(), 1),
            (zlib.compress(before.data, 1), zlib.compress(values[mask].data, 1)),
            (digest, fingerprints.digest(image)),
        )
    )
    del _history[: -max(bpy.context.preferences.edit.undo_steps, 1)]


def follow_undo() -> None:
    if not _history:
        return
    numbers = {o.session_uid: state.last_edit for o in bpy.data.objects if (state := state_of(o))}
    images = {image.session_uid: image for image in bpy.data.images}
    for make, edits in ((False, reversed(_history)), (True, _history)):
        for edit in edits:
            is_wanted = numbers.get(edit.source, 0) >= edit.number
            if is_wanted == make != edit.is_applied and edit.source in numbers:
                edit.is_applied = make
                image = images.get(edit.image)
                # Otherwise a stroke was undone or redone too, and that restores the whole image.
                if image is not None and fingerprints.digest(image) == edit.digests[not make]:
                    _replay(image, edit)


def _replay(image: Image, edit: _Edit) -> None:
    values = raw_pixels(image)
    mask = np.frombuffer(zlib.decompress(edit.texels), bool).reshape(values.shape[:2])
    stored = np.frombuffer(zlib.decompress(edit.values[edit.is_applied]), np.float32)
    values[mask] = stored.reshape(-1, image.channels)
    _write(image, values)


def forget() -> None:
    _history.clear()
