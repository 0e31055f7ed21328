"""The view and the image that the core draws discs or Gaussians into."""

from typing import NamedTuple

import numpy as np

from structsurfel._base.arrays import Bytes, Doubles, Floats

from .space import Space


class Picture(NamedTuple):
    """As csrc/python/render.c reads it."""

    eye: Doubles
    axes: Doubles
    """(3, 3) the directions to the right, down and ahead."""
    focal_length: float
    """In pixels."""
    background: Bytes
    """(4,) sRGB with straight alpha."""
    width: int
    height: int
    image: Bytes | None
    """None leaves a picture of discs on the GPU."""
    nearness: Floats | None
    """With discs and Gaussians together, 1 / depth of each pixel's discs. It starts as zeros."""
    space: Space
    """That of `eye` and `axes`."""

    def view_of(self, space: Space) -> Doubles:
        """(3, 4) from a subject's points to how far right, down and ahead of the eye they are."""
        turn, shift = space.to(self.space)
        return np.asarray(self.axes @ np.column_stack([turn, shift - self.eye]), np.float64)
