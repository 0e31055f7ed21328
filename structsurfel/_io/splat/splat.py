"""antimatter15's .splat: 32 bytes for each Gaussian, and no header."""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from structsurfel._base.arrays import batches
from structsurfel._base.errors import InputError
from structsurfel._io.captures import GaussianArrays
from structsurfel._io.reading import file_size
from structsurfel._model.gaussians import base_harmonics
from structsurfel._sources.points import Splats

ROW = np.dtype(
    [
        *(("position", "<f4", 3), ("scale", "<f4", 3)),
        *(("color", "u1", 3), ("opacity", "u1"), ("rotation", "u1", 4)),
    ]
)


def read_splat(file: BinaryIO, path: Path) -> Splats:
    start = file.read(2 * ROW.itemsize)
    if re.match(rb"ply\s+(format|comment)", start):
        raise InputError("it is a PLY file; let its name end in .ply")
    if re.fullmatch(rb"[\s!-~]+", start):
        raise InputError("it is text, such as a web page or a Git LFS pointer, and no .splat")
    count, spare = divmod(file_size(file), ROW.itemsize)
    if spare:
        raise InputError(
            "the file is cut short, or no .splat: it is not 32 bytes for each Gaussian"
        )
    file.seek(0)
    made = GaussianArrays(path, count, 1)
    for run in batches(count):
        rows = np.frombuffer(file.read((run.stop - run.start) * ROW.itemsize), ROW)
        made.positions[run], made.scales[run] = rows["position"], rows["scale"]
        made.harmonics[run] = base_harmonics(rows["color"])
        made.opacity[run] = rows["opacity"] / np.float32(255)
        made.rotations[run] = rows["rotation"].astype(np.float32) - 128
    return made.as_splats()
