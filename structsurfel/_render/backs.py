"""Finds whether a model's discs may be left out where they face away, as on a closed surface."""

import itertools

import numpy as np

from structsurfel._base.arrays import Floats
from structsurfel._base.records import derived
from structsurfel._model.model import Model

from .camera import Camera, picture_for
from .discs import draw_discs
from .draw_list import DrawList
from .picture import Picture
from .space import Space

_SIDE = 96
_MOST_SHOWN = 0.005
"""Of the pixels that the model covers, from any one side."""
_BEHIND = 2
"""In spacings or pixels, whichever is more."""
_SKEW = (1.0, 0.8, 0.6)


@derived
def hides_backs(model: Model) -> bool:
    """By drawing it from eight sides, with and without them."""
    discs = DrawList(model.surfels)
    fronts = DrawList(model.surfels[:], use="closed")
    for signs in itertools.product((-1, 1), repeat=3):
        camera = Camera.framing(model.surfels.positions, np.multiply(signs, _SKEW))
        picture = picture_for(camera, (_SIDE, _SIDE), Space(model.origin))
        whole, part = (_depths(drawn, picture) for drawn in (discs, fronts))
        step = _BEHIND * np.maximum(model.spacing, whole / picture.focal_length)
        # The nearest of four, since backs also widen an outline a little.
        nearest = np.minimum.reduce([np.roll(part, by, axis) for by in (-1, 1) for axis in (0, 1)])
        shown = np.count_nonzero(np.minimum(part, nearest) > whole + step)
        if shown > _MOST_SHOWN * np.count_nonzero(whole < np.inf):
            return False
    return True


def _depths(drawn: DrawList, picture: Picture) -> Floats:
    """Infinite where a pixel is under half covered."""
    image, nearness = np.empty((_SIDE, _SIDE, 4), np.uint8), np.zeros((_SIDE, _SIDE), np.float32)
    draw_discs([drawn], picture._replace(image=image, nearness=nearness), "color")
    return np.divide(1, nearness, out=np.full_like(nearness, np.inf), where=image[..., 3] > 127)
