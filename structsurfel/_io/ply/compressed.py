"""PlayCanvas's compressed PLY: four words for each Gaussian, within the bounds of its chunk."""

from pathlib import Path

import numpy as np

from structsurfel import _core
from structsurfel._base.errors import InputError
from structsurfel._base.up import Up
from structsurfel._io.captures import GaussianArrays
from structsurfel._model.gaussians import GAUSSIAN_ATTRIBUTES
from structsurfel._model.surfels import free_name
from structsurfel._sources.points import Splats

from .harmonics import rest_names
from .rows import Rows

_CHUNK = 256
_WORDS = "packed_position", "packed_rotation", "packed_scale", "packed_color"
_BOUNDED = "x", "y", "z", "scale_x", "scale_y", "scale_z", "r", "g", "b"


def read_compressed(elements: dict[str, Rows], path: Path, up: Up | None) -> Splats:
    vertex, chunks, rest = elements["vertex"], elements.get("chunk"), elements.get("sh")
    needed = -(-vertex.count // _CHUNK)
    if chunks is None or chunks.count < needed:
        raise InputError(f"it has too few chunks for its {vertex.count:,} Gaussians")
    if rest and (rest.count != vertex.count or rest.dtype.itemsize != len(rest.names)):
        raise InputError("its harmonics are not a row of bytes for each Gaussian")
    names = rest.names if rest else ()
    order = np.array([names.index(name) for name in rest_names(names)], np.int32)
    made = GaussianArrays(path, vertex.count, 1 + len(order) // 3)

    stored, everything = chunks.read(slice(0, needed)), slice(0, vertex.count)
    bounds = np.zeros((needed, 2, len(_BOUNDED)), np.float32)
    bounds[:, 1] = 1
    # Early files have no bounds for their colours.
    for index, name in enumerate(_BOUNDED if "min_r" in chunks.names else _BOUNDED[:-3]):
        bounds[:, 0, index], bounds[:, 1, index] = stored[f"min_{name}"], stored[f"max_{name}"]
    rows = vertex.read(everything)
    records = rows[list(_WORDS)]
    further = {
        free_name(name, GAUSSIAN_ATTRIBUTES): rows[name]
        for name in vertex.names
        if name not in _WORDS
    }
    words = records.astype([(name, np.uint32) for name in _WORDS], copy=False).view(np.uint32)
    levels = rest.read(everything).view(np.uint8) if rest else np.empty(0, np.uint8)
    wanted = order[: 3 * made.terms - 3]
    _core.unpack_chunked(words, bounds, levels, len(names), wanted, made)
    return made.as_splats(up, further)
