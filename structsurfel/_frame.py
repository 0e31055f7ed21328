"""One pose of a model."""

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Doubles, Floats, positive
from ._engine import Engine
from ._model import Model
from ._surfels import Surfels


class Frame:
    """Made by `Player.pose`. It never changes, and stays valid after later poses."""

    def __init__(self, engine: Engine, transforms: Doubles, soft: Surfels) -> None:
        self._engine, self._transforms, self._soft = engine, transforms, soft

    @property
    def model(self) -> Model:
        return self._engine.model

    @property
    def transforms(self) -> Doubles:
        """(B, 4, 4) the matrix of each block."""
        return self._transforms

    @property
    def soft(self) -> Surfels:
        """The soft surfels and the new ones. The hard ones cost nothing until asked for."""
        return self._soft

    def surfels(self) -> Surfels:
        """All the surfels, in no promised order."""
        return self._engine.whole(self._soft, self._transforms)

    def velocities(self, next_transforms: ArrayLike, seconds: float) -> Floats:
        """(N, 3) for the rows of `surfels()` on their way to `next_transforms` in `seconds`."""
        rate = np.float32(1 / positive(seconds, "seconds"))
        moved = self._engine.checked(next_transforms, "next_transforms")
        soft, _ = self._engine.soft(self._transforms, moved)
        return (self._engine.whole(soft, moved).positions - self.surfels().positions) * rate

    def __repr__(self) -> str:
        new = int(np.count_nonzero(self._soft.generated))
        return f"<Frame: {len(self.model.surfels) + new:,} surfels, {new:,} of them new>"
