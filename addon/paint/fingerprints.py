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


@dataclass
class _Reading:
    digest: str
    stamp: tuple[Any, ...]
    file_time: int
    is_doubtful: bool = False
    """Blender has said that some image changed, but not which."""


_readings: dict[int, _Reading] = {}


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
    """None if only the pixels can tell."""
    reading = _readings.get(image.session_uid)
    # A reload frees the pixels.
    if reading is None or not image.has_data or reading.stamp != _stamp(image):
        return None
    if reading.is_doubtful and (image.is_dirty or reading.file_time != _file_time(image)):
        return None
    return reading.digest


def digest(image: Image | None) -> str:
    if image is None:
        return ""
    if (known := _known_digest(image)) is not None:
        return known
    # Saving rounds floats.
    values = read_image(image) if image.is_float else raw_pixels(image)
    found = f"{values.shape} {zlib.crc32(np.ascontiguousarray(values).data):08x}"
    last = _readings.get(image.session_uid)
    # A file that has changed under the same pixels is yet to be reloaded.
    file_time = last.file_time if last and last.digest == found else _file_time(image)
    _readings[image.session_uid] = _Reading(found, _stamp(image), file_time)
    return found


def doubt() -> None:
    for reading in _readings.values():
        reading.is_doubtful = True


def forget(image: Image | None = None) -> None:
    """With no image, forgets them all."""
    if image is None:
        _readings.clear()
    else:
        _readings.pop(image.session_uid, None)


def is_painted_over(image: Image, fingerprint: str) -> bool:
    """Whether the image was known to differ from `fingerprint` before its latest strokes.

    More strokes do not bring the old paint back, and an undo forgets the reading.
    """
    reading = _readings.get(image.session_uid)
    if reading is None or not (image.is_dirty and reading.is_doubtful):
        return False
    return reading.digest not in fingerprint
