"""The largest input that is taken. A count is checked before any of it is read or copied."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import LimitError

# As csrc/bake/surface.c and csrc/bake/blocks.h have them.
_MOST_TRIANGLES = 500_000_000
MOST_EXAMPLES = 256
MOST_BLOCKS = 65_535
MOST_LABELS = 2**31
_MOST_POINTS = 1_000_000_000
# Of a subdivided cage. A few bytes of a file could otherwise ask for gigabytes.
MOST_ROUNDS = 8
MOST_FACES = 4_000_000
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


def check_cage_size(sides: NDArray[Any], scheme: str, rounds: int, most: int = MOST_FACES) -> None:
    """`sides` has each face's number of corners."""
    if rounds > MOST_ROUNDS:
        raise LimitError(f"rounds must be at most {MOST_ROUNDS}, not {rounds}")
    faces = (4 * len(sides) if scheme == "loop" else int(sides.sum())) * 4**rounds // 4
    if faces > most:
        raise LimitError(
            f"{rounds} rounds would make {faces:,} faces of the cage's {len(sides):,}, and the "
            f"limit is {most:,}; use fewer rounds, or a lighter cage"
        )
    # Each corner of a face weighs on every other.
    if np.square(sides, dtype=np.float64).sum() > 8 * most:
        raise LimitError(f"the cage has faces of up to {sides.max():,} corners; split the largest")
