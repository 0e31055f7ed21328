"""What the readers share: text, side files, normals and messages."""

import os
import warnings
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Bytes, Doubles
from structsurfel._base.errors import Error, InputError
from structsurfel._base.tiles import Tiles, names_tiles, read_texture

from .side_files import SideFiles


def as_text(contents: bytes) -> str:
    return contents.decode("utf-8-sig", "surrogateescape")


def no_faces() -> InputError:
    return InputError("the file has no faces, and a mesh needs them")


def warn(path: Path, message: str) -> None:
    warnings.warn(f"{path}: {message}", stacklevel=2)


def side_texture(files: SideFiles, name: str, named_in: Path | None = None) -> Bytes | Tiles | None:
    try:
        find = files.tiles if names_tiles(name) else files.image
        return read_texture(find(name, named_in=named_in), "texture")
    except Error as error:
        warn(named_in or files.model, f"a texture is left out: {error}")
        return None


def face_normals(corners: NDArray[Any]) -> Doubles:
    """Unit normals of (F, corners, 3) polygons, and zero where one has no area."""
    spokes = corners[:, 1:] - corners[:, :1].astype(np.float64)
    normals = np.cross(spokes[:, :-1], spokes[:, 1:]).sum(axis=1)
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    return np.asarray(normals / np.where(lengths > 0, lengths, 1))


def file_size(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size


def cut_short(count: int, things: str) -> InputError:
    return InputError(f"the file is cut short: it lacks some of its {count:,} {things}")
