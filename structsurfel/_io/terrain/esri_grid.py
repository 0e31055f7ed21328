"""Esri's ASCII grid: a header of names and numbers, and then the heights from the top row on."""

import re
from typing import BinaryIO

import numpy as np

from structsurfel._base.errors import InputError
from structsurfel._io.reading import as_text, cut_short, file_size

from .grid import HeightGrid, check_grid_size

_START = re.compile(r"(?i)\s*n(cols|rows)\s+\d+\s+n(rows|cols)\s")
_ENTRY = re.compile(
    r"(?i)\s*(ncols|nrows|[xy]ll(?:corner|center)|cellsize|d[xy]|nodata_value)\s+(\S+)"
)


def is_esri_grid(file: BinaryIO) -> bool:
    start = as_text(file.read(256))
    file.seek(0)
    return bool(_START.match(start))


def read_esri_grid(file: BinaryIO) -> HeightGrid:
    text, header, end = as_text(file.read()).replace(",", "."), dict[str, float](), 0
    while entry := _ENTRY.match(text, end):
        header[entry[1].lower()], end = float(entry[2]), entry.end()
    width, height = int(header["ncols"]), int(header["nrows"])
    check_grid_size(width, height, file_size(file))
    # A row may run over several lines.
    rows = [np.array(line.split(), np.float64) for line in text[end:].splitlines()]
    values = np.concatenate([np.empty(0), *rows])
    if len(values) < width * height:
        raise cut_short(width * height, "heights")
    if len(values) > width * height:
        raise InputError(f"the file is damaged: it holds more than {width} by {height} heights")
    dx, dy = (header.get(name, header.get("cellsize", 1)) for name in ("dx", "dy"))
    left, bottom = (
        header.get(f"{axis}llcenter", header.get(f"{axis}llcorner", 0) + pitch / 2)
        for axis, pitch in (("x", dx), ("y", dy))
    )
    placement = np.array([(dx, 0, left), (0, -dy, bottom + dy * (height - 1))])
    values = values.reshape(height, width)
    return HeightGrid(values, values == header.get("nodata_value", -9999), placement)
