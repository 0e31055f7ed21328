# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps strokes through an undo after Blender's autosave.

Blender 5.2 stores unsaved pixels in an image when it autosaves. Undo steps take those along, and
then put them back in place of every stroke since. Packing the image drops them.
"""

import os
from pathlib import Path

import bpy
from bpy.types import Object

from . import maps

_last_times: list[int] = []


def pack_if_due(source: Object) -> None:
    """Packs the maps after an autosave. It has no handler, so this watches its file."""
    global _last_times
    if "save_modified_images" in bpy.context.preferences.filepaths.bl_rna.properties:
        files = Path(bpy.app.tempdir).parent.glob(f"*{os.getpid()}_autosave.blend")
        times = [file.stat().st_mtime_ns for file in files]
        if times != _last_times:
            _last_times = times
            maps.pack(source, files_too=True)
