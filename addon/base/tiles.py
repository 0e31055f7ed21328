# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the tiles of a UDIM image, of which Blender gives the pixels of the first only."""

import tempfile
from pathlib import Path

import bpy
from bpy.types import Image

from structsurfel._host import Bytes

from .arrays import read_image

Pixels = Bytes | dict[int, Bytes]


def read_pixels(image: Image) -> Pixels:
    """As `read_image`, or that for each tile. Unsaved paint on tiles is packed first."""
    if image.source != "TILED":
        return read_image(image)
    if image.is_dirty:
        image.pack()
    stored = stored_tiles(image)
    if len(stored) < len(image.tiles):
        stored = _generated_tiles(image) | stored
    return {tile: _decoded(image, contents) for tile, contents in stored.items()} or read_image(
        image
    )


def images_in(pixels: Pixels) -> list[Bytes]:
    return list(pixels.values()) if isinstance(pixels, dict) else [pixels]


def stored_tiles(image: Image) -> dict[int, bytes]:
    """The contents of each tile's file, packed or on disk."""
    packed = {each.tile_number: each.packed_file.data for each in image.packed_files}
    return packed or _files(image, bpy.path.abspath(image.filepath, library=image.library))


def _files(image: Image, pattern: str) -> dict[int, bytes]:
    found = {}
    for number in (tile.number for tile in image.tiles):
        row, column = divmod(number - 1001, 10)
        name = pattern.replace("<UDIM>", str(number)).replace(
            "<UVTILE>", f"u{column + 1}_v{row + 1}"
        )
        if name != pattern and Path(name).is_file():
            found[number] = Path(name).read_bytes()
    return found


def _generated_tiles(image: Image) -> dict[int, bytes]:
    """Saving marks a tile as no longer generated, so a copy is saved."""
    copy = image.copy()
    try:
        with tempfile.TemporaryDirectory() as folder:
            pattern = str(Path(folder, "tile.<UDIM>.png"))
            copy.file_format = "PNG"
            copy.save(filepath=pattern)
            return _files(copy, pattern)
    except RuntimeError:  # A tile's file is missing.
        return {}
    finally:
        bpy.data.images.remove(copy)


def _decoded(image: Image, contents: bytes) -> Bytes:
    tile = bpy.data.images.new(f"{image.name} tile", 1, 1)
    try:
        tile.pack(data=contents, data_len=len(contents))
        tile.source = "FILE"
        tile.colorspace_settings.name = image.colorspace_settings.name
        tile.alpha_mode = image.alpha_mode
        return read_image(tile)
    finally:
        bpy.data.images.remove(tile)
