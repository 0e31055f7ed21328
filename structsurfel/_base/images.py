"""Reads maps and textures as RGBA bytes, top row first, with no colour management."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias, TypeGuard, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Bytes, color_bytes, numeric
from .errors import InputError, LimitError
from .files import as_path, decoding, open_file
from .libraries import library
from .locks import new_lock

if TYPE_CHECKING:
    import PIL.Image

ImageLike: TypeAlias = Union[str, os.PathLike[str], "PIL.Image.Image", ArrayLike]

MOST_PIXELS = 16_384**2

# Pillow knows more, but hands some of them, such as EPS, to an interpreter.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF", "PSD", "DDS", "PPM", "TGA")
_pillow_limit = new_lock()


def read_image(source: ImageLike, name: str) -> Bytes:
    """(H, W, 4) bytes from a path, a Pillow image or an array. `name` is for messages."""
    with stored_image(source, name) as image:
        return rgba_of(image, name)


def rgba_of(image: Any, name: str) -> Bytes:
    """Of what `stored_image` gives."""
    return _from_pillow(image) if is_pillow(image) else _from_array(image, name)


def is_pillow(image: object) -> TypeGuard["PIL.Image.Image"]:
    pillow = sys.modules.get("PIL.Image")
    return pillow is not None and isinstance(image, pillow.Image)


@contextmanager
def stored_image(source: ImageLike, name: str) -> Iterator[Any]:
    """A Pillow image in its file's own mode and depth. An array stays as it is."""
    if isinstance(source, str | os.PathLike):
        path = as_path(source)
        with open_file(path) as file, decoding(path, "image"), opened_image(file) as image:
            yield image
    elif is_pillow(source):
        with decoding(name, "image"):
            _check_size(source.width, source.height, "the image")
            yield source
    else:
        yield source


def decode_image(file: BinaryIO, name: str) -> Bytes:
    with decoding(name, "image"), opened_image(file) as image:
        return _from_pillow(image)


@contextmanager
def opened_image(file: BinaryIO) -> Iterator["PIL.Image.Image"]:
    """Its size is known and within the limit, and its pixels are decoded when they are read."""
    pillow = library("PIL.Image", "pillow", "reading images")
    with _pillow_limit:
        # Pillow's own limit would refuse a 16K texture; ours is checked before any decoding.
        limit, pillow.MAX_IMAGE_PIXELS = pillow.MAX_IMAGE_PIXELS, None
        try:
            image = pillow.open(file, formats=_FORMATS)
            _check_size(image.width, image.height, "the image")
            yield image
        except pillow.UnidentifiedImageError:
            raise InputError("not an image that can be read; save it as PNG") from None
        finally:
            pillow.MAX_IMAGE_PIXELS = limit


def is_cut_to_bytes(image: "PIL.Image.Image") -> bool:
    """Whether it has several channels of 16 bits, of which Pillow keeps 8. Ask before reading."""
    return image.mode.startswith(("RGB", "LA")) and ";16" in str(getattr(image, "tile", ""))


def _from_pillow(image: "PIL.Image.Image") -> Bytes:
    if image.mode == "F":
        return _from_array(np.asarray(image), "the image")
    if not image.mode.startswith("I"):
        return np.array(image.convert("RGBA"))
    # Pillow's conversion clips 16-bit grey, where it should scale it.
    levels = np.asarray(image)
    if image.mode != "I" or levels.max() > 255:
        pixels = _from_array(np.clip(levels >> 8, 0, 255).astype(np.uint8), "the image")
    else:
        pixels = _from_array(levels, "the image")
    if "transparency" in image.info:
        pixels[levels == image.info["transparency"], 3] = 0
    return pixels


def _from_array(source: Any, name: str) -> Bytes:
    array: NDArray[Any] = numeric(source, name)
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4:
        raise InputError(
            f"{name} must be an image of shape (H, W), (H, W, 3) or (H, W, 4), not {array.shape}"
        )
    height, width, channels = array.shape
    _check_size(width, height, name)
    values = color_bytes(array, name)
    if channels == 4:
        return values
    pixels = np.empty((height, width, 4), np.uint8)
    pixels[..., :3] = values if channels == 3 else values[..., :1]
    pixels[..., 3] = values[..., 1] if channels == 2 else 255
    return pixels


def _check_size(width: int, height: int, name: str) -> None:
    if width * height == 0:
        raise InputError(f"{name} is empty")
    if width * height > MOST_PIXELS:
        raise LimitError(
            f"{name} has {width:,} by {height:,} pixels, more than 16,384 squared; scale it down"
        )
