"""The largest input that is taken. Each is checked before any of it is read or copied."""

from ._errors import LimitError

# As csrc/bake/surface.c and csrc/bake/blocks.h have them.
_MOST_TRIANGLES = 500_000_000
MOST_BLOCKS = 65_535
_MOST_POINTS = 1_000_000_000


def check_triangles(count: int) -> None:
    if count > _MOST_TRIANGLES:
        raise LimitError(
            f"the mesh has {count:,} triangles, past the limit of {_MOST_TRIANGLES:,}; decimate it"
        )


def check_points(count: int) -> None:
    if count > _MOST_POINTS:
        raise LimitError(f"{count:,} points are past the limit of {_MOST_POINTS:,}; thin them")
