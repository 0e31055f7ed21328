# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells whether the maps have changed, reading their pixels as seldom as it can."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Image

from ..base.arrays import raw_pixels, read_image
from ..base.tiles import stored_tiles


@dataclass
class _CachedDigest:
    digest: str
    stamp: tuple[Any, ...]
    file_time: int
    may_be_stale: bool = False
    """Blender has said that some image changed, but not which."""


_cache: dict[int, _CachedDigest] = {}


def _stamp(image: Image) -> tuple[Any, ...]:
    return (
        image.is_dirty,
        image.source,
        image.filepath,
        image.size[:],
        image.generated_color[:],
        image.packed_file and image.packed_file.size,
        image.colorspace_settings.name,
    )


def _file_time(image: Image) -> int:
    file = Path(bpy.path.abspath(image.filepath, library=image.library))
    try:
        return file.stat().st_mtime_ns if image.filepath else 0
    except OSError:
        return 0


def _known_digest(image: Image) -> str | None:
    """The cached digest, or None if the pixels must be read again."""
    cached = _cache.get(image.session_uid)
    # A reload frees the pixels.
    if cached is None or not image.has_data or cached.stamp != _stamp(image):
        return None
    if cached.may_be_stale and (image.is_dirty or cached.file_time != _file_time(image)):
        return None
    return cached.digest


def digest(image: Image | None) -> str:
    if image is None:
        return ""
    if (known := _known_digest(image)) is not None:
        return known
    # Saving rounds floats.
    values = read_image(image) if image.is_float else raw_pixels(image)
    found = f"{values.shape} {zlib.crc32(np.ascontiguousarray(values).data):08x}"
    for tile, contents in stored_tiles(image).items() if image.source == "TILED" else ():
        found += f" {tile} {zlib.crc32(contents):08x}"
    last = _cache.get(image.session_uid)
    # A file that has changed under the same pixels is yet to be reloaded.
    file_time = last.file_time if last and last.digest == found else _file_time(image)
    _cache[image.session_uid] = _CachedDigest(found, _stamp(image), file_time)
    return found


def mark_stale() -> None:
    for cached in _cache.values():
        cached.may_be_stale = True


def forget(image: Image | None = None) -> None:
    """Drops an image's cached digest, or with no image all of them."""
    if image is None:
        _cache.clear()
    else:
        _cache.pop(image.session_uid, None)


def is_painted_over(image: Image, fingerprint: str) -> bool:
    """Whether the image was known to differ from `fingerprint` before its latest strokes.

    More strokes do not bring the old paint back, and an undo forgets the reading.
    """
    cached = _cache.get(image.session_uid)
    if cached is None or not (image.is_dirty and cached.may_be_stale):
        return False
    return cached.digest not in fingerprint
