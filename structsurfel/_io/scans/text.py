"""Points as lines of text: XYZ, CSV, PTS and their kin."""

from pathlib import Path
from typing import BinaryIO

from structsurfel._base.errors import InputError
from structsurfel._io.captures import as_points
from structsurfel._io.terrain.esri_grid import is_esri_grid
from structsurfel._sources.points import Points

from .colmap import is_colmap_text, read_colmap_text, refuse_cameras
from .text_columns import assign_columns
from .text_lines import decoded
from .text_table import read_table


def read_text(file: BinaryIO, path: Path) -> Points:
    if is_esri_grid(file):
        way = "read it with ss.load_mesh" if path.suffix.lower() == ".asc" else "rename it to .asc"
        raise InputError(f"it is a height map in Esri's grid format; {way}")
    refuse_cameras(path)
    if is_colmap_text(file, path):
        return read_colmap_text(file, path)
    with decoded(file) as text:
        table = read_table(text, path)
    return as_points(path, *assign_columns(table, path))
