"""Where the cameras of a COLMAP reconstruction stood, from images.txt or images.bin."""

import os
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from structsurfel._base.arrays import Doubles
from structsurfel._base.errors import Error, InputError
from structsurfel._base.files import decoding, open_file
from structsurfel._base.rotations import normalized, rotated
from structsurfel._io.reading import cut_short, file_size, warn

from .text_lines import decoded, numbers_of

# The image's id, a quaternion and a translation from the world to the camera, and the camera's id.
_IMAGE = struct.Struct("<I7d4x")
_FEATURE = 24


def camera_places(points: Path) -> dict[int, Doubles]:
    """By image, from the file beside `points`. The points can do without them."""
    readers = {".txt": _text_images, ".bin": _binary_images}
    for suffix in sorted(readers, key=lambda suffix: suffix != points.suffix.lower()):
        if not (path := points.with_name(f"images{suffix}")).is_file():
            continue
        try:
            with open_file(path) as file, decoding(path.name, "list of COLMAP's images"):
                images = np.array(list(readers[suffix](file)), np.float64).reshape(-1, 8)
        except Error as error:
            warn(points, f"the cameras' places are left out: {error}")
            continue
        images = images[np.isfinite(images).all(axis=1)]
        with np.errstate(all="ignore"):
            places = -rotated(images[:, 5:], normalized(images[:, 1:5]) * (1, -1, -1, -1))
        return dict(zip(map(int, images[:, 0]), places, strict=True))
    return {}


def _text_images(file: BinaryIO) -> Iterator[Sequence[float]]:
    with decoded(file) as text:
        for line in text:
            if line.strip() and not line.lstrip().startswith("#"):
                yield numbers_of(" ".join(line.split()[:8]), 8)
                # The next line lists the image's features, and may be empty.
                if len(text.readline().split()) % 3:
                    raise InputError("each image needs a second line, with its features")


def _binary_images(file: BinaryIO) -> Iterator[Sequence[float]]:
    size, count = file_size(file), int.from_bytes(file.read(8), "little")
    for _ in range(count):
        if len(image := file.read(_IMAGE.size)) < _IMAGE.size:
            raise cut_short(count, "images")
        yield _IMAGE.unpack(image)
        while file.read(1) not in (b"\0", b""):  # The name.
            pass
        features = _FEATURE * int.from_bytes(file.read(8), "little")
        if file.tell() + features > size:
            raise cut_short(count, "images")
        file.seek(features, os.SEEK_CUR)
