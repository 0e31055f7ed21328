"""Refuses a file that is past a limit by its header and size alone."""

from typing import BinaryIO

from structsurfel._base.limits import check_points, check_triangles

from .ply.header import read_header
from .reading import file_size
from .splat.splat import ROW

# A header that claims too much in a smaller file is damaged, and its reader says so.
_SMALLEST_PAST_A_LIMIT = 1 << 30


def check_size(file: BinaryIO, suffix: str) -> None:
    size = file_size(file)
    if size < _SMALLEST_PAST_A_LIMIT:
        return
    if suffix == ".splat":
        check_points(size // ROW.itemsize)
    elif suffix == ".stl":
        count = int.from_bytes(file.read(84)[80:], "little")
        check_triangles(count if size == 84 + 50 * count else 0)
    elif suffix == ".ply":
        counts = {name: each.count for name, each in read_header(file).elements.items()}
        check_triangles(counts.get("face", 0))
        check_points(counts.get("vertex", 0))
    file.seek(0)
