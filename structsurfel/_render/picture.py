"""The view and the image that the core draws discs or Gaussians into."""

from typing import NamedTuple

from structsurfel._base.arrays import Bytes, Doubles, Floats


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
    origin: Doubles
    """What `eye` is relative to."""
