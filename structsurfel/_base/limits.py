"""The largest input that is taken. A count is checked before any of it is read or copied."""

from .errors import LimitError

# As csrc/bake/surface.c and csrc/bake/blocks.h have them.
_MOST_TRIANGLES = 500_000_000
MOST_BLOCKS = 65_535
_MOST_POINTS = 1_000_000_000
# Between these, the squares of a model's lengths fit a float32.
_LEAST_SPACING, _MOST_SPACING = 1e-15, 1e15


def check_triangles(count: int) -> None:
    if count > _MOST_TRIANGLES:
        raise LimitError(
            f"the mesh has {count:,} triangles, past the limit of {_MOST_TRIANGLES:,}; decimate it"
        )


def check_points(count: int) -> None:
    if count > _MOST_POINTS:
        raise LimitError(f"{count:,} points are past the limit of {_MOST_POINTS:,}; thin them")


def check_spacing(spacing: float) -> None:
    if not _LEAST_SPACING <= spacing <= _MOST_SPACING:
        raise LimitError(
            f"the model's spacing is outside the range {_LEAST_SPACING:g} to {_MOST_SPACING:g}; "
            f"scale its source {'up' if spacing < _LEAST_SPACING else 'down'}"
        )
