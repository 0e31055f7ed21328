"""Reads maps and textures as RGBA bytes, top row first, with no colour management."""

import os
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Bytes, color_bytes
from ._errors import InputError

if TYPE_CHECKING:
    import PIL.Image

ImageLike: TypeAlias = Union[str, os.PathLike[str], "PIL.Image.Image", ArrayLike]


def read_image(source: ImageLike, name: str) -> Bytes:
    """(H, W, 4) bytes from a path, a Pillow image or an array. `name` is for messages."""
    if isinstance(source, str | os.PathLike):
        import PIL.Image

        source = PIL.Image.open(source)
    if hasattr(source, "getbands"):
        source = source.convert("RGBA")
    pixels = color_bytes(source, name, (None, None, 3), (None, None, 4))
    if pixels.size == 0:
        raise InputError(f"{name} is an empty image")
    if pixels.shape[2] == 3:
        pixels = np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
    return pixels
