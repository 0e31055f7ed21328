"""How large a cage may grow. A few bytes of a file could otherwise ask for gigabytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import LimitError

MOST_ROUNDS = 8
MOST_FACES = 4_000_000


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
