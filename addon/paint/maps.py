# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes the images of the two maps, and keeps their paint safe."""

import re
import zlib
from itertools import count

import bpy
import numpy as np
from bpy.types import Image, Object

import structsurfel as ss
from structsurfel._host import Bytes

from ..base.arrays import raw_pixels, require_pixels

KINDS = ("hardness", "softness")
_OURS = "structsurfel_map"
_LONGEST_STEM = 58
_stroked_names: set[str] = set()
_packings: dict[int, int | None] = {}
"""A checksum of what was last packed for each image, by its `session_uid`."""


def note_strokes() -> None:
    _stroked_names.update(image.name for image in bpy.data.images if image.is_dirty)


def forget() -> None:
    _packings.clear()
    _stroked_names.clear()


def unstroked_name(name: str) -> str:
    """The name for an image whose pixels were changed by other means than a stroke.

    Blender takes what lay before a stroke from the last stroke on an image of the same name. Under
    that name, undoing the next stroke would wipe out the change as well.
    """
    if name not in _stroked_names:
        return name
    stem = re.sub(r"\.\d{3,}$", "", name)[:_LONGEST_STEM]
    names = (f"{stem}.{number:03}" for number in count(1))
    return next(n for n in names if n not in _stroked_names and n not in bpy.data.images)


def images_of(source: Object) -> list[Image]:
    if not source.is_property_set("structsurfel"):
        return []
    return [image for kind in KINDS if (image := getattr(source.structsurfel, kind))]


def size_for(source: Object) -> int:
    return int(source.structsurfel_paint.map_size)


def require_paintable(image: Image) -> None:
    if image.library:
        raise ss.InputError(f'the image "{image.name}" is linked from another file; make it local')
    if image.source not in ("FILE", "GENERATED"):
        raise ss.InputError(
            f'"{image.name}" is tiled or moving; only a single image can be painted here'
        )
    require_pixels(image)


def replace(source: Object, kind: str, pixels: Bytes | None = None) -> None:
    """Gives the source a new image of RGB `pixels`, top row first, or a white one.

    The old image stays as it is, for undo and for whoever else uses it.
    """
    height, width = (size_for(source),) * 2 if pixels is None else pixels.shape[:2]
    old, name = getattr(source.structsurfel, kind), f"{source.name} {kind}"
    if old is not None and _OURS in old and old.users == 1:
        name, old.name = old.name, f"Former {kind}"
    image = bpy.data.images.new(unstroked_name(name), width, height)
    image[_OURS] = True
    image.generated_color = (1, 1, 1, 1)
    if pixels is not None:
        values = np.ones((height, width, 4), np.float32)
        np.divide(pixels[::-1], np.float32(255), out=values[..., :3])
        image.pixels.foreach_set(values.ravel())
        image.pack()
    setattr(source.structsurfel, kind, image)


def pack(source: Object, *, files_too: bool) -> None:
    """Puts unsaved paint in the .blend. A map's own file is never written to."""
    for image in images_of(source):
        has_file = image.source != "GENERATED" and image.packed_file is None
        if image.is_dirty and not image.library and (files_too or not has_file):
            image.pack()
            _packings[image.session_uid] = _packing(image)


def _packing(image: Image) -> int | None:
    return zlib.crc32(image.packed_file.data) if image.packed_file else None


def follow_undo() -> None:
    """Marks images as unsaved again: undo reverts packing, but keeps pixels that seem saved."""
    for image in bpy.data.images:
        is_at_risk = image.session_uid in _packings and image.has_data and not image.is_dirty
        if is_at_risk and _packings[image.session_uid] != _packing(image):
            image.pixels.foreach_set(raw_pixels(image).ravel())
