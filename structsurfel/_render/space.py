"""The coordinates that a subject is in, and how it stands in another's."""

from typing import NamedTuple

import numpy as np

from structsurfel._base.arrays import Doubles
from structsurfel._base.up import Up, turn_between


class Space(NamedTuple):
    origin: Doubles
    up: Up | None = None
    """None if nothing says. It is then taken to share the other's axes."""

    def to(self, scene: "Space") -> tuple[Doubles, Doubles]:
        """The rotation and then the shift that take its points to the scene's, upright."""
        turn = turn_between(self.up, scene.up) if self.up and scene.up else np.eye(3)
        return turn, turn @ self.origin - scene.origin
