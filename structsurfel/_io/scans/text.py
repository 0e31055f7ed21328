"""Points as lines of text: XYZ, CSV, PTS and their kin."""

import io
from pathlib import Path
from typing import BinaryIO

from structsurfel._io.captures import as_points
from structsurfel._sources.points import Points

from .text_columns import assign_columns
from .text_table import read_table


def read_text(file: BinaryIO, path: Path) -> Points:
    with io.TextIOWrapper(file, "utf-8-sig", "replace") as text:
        table = read_table(text, path)
    return as_points(path, *assign_columns(table, path))
