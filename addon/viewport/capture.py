# SPDX-License-Identifier: GPL-3.0-or-later
"""Surfels that have no bake, as the viewport draws them."""

import numpy as np

import structsurfel as ss
from structsurfel._host import Indices, is_gaussian

from ..base import points
from . import uploads


class Capture:
    """Gaussians or discs. They go to the GPU when they are first drawn."""

    def __init__(self, surfels: ss.Surfels) -> None:
        self.upload: uploads.Gaussians | uploads.Discs
        if is_gaussian(surfels):
            self.upload = uploads.Gaussians(surfels, 0, uploads.Harmonics(surfels))
        else:
            self.upload = uploads.Discs(surfels, 0, points.usual_radius(surfels), len(surfels))

    def tint(self, codes: Indices | None) -> None:
        """For each surfel, red + 256 green + 65536 blue, or 0 for no tint."""
        if codes is not None and codes.shape != (len(self.upload.surfels),):
            raise ss.InputError("there must be one tint for each surfel")
        self.upload.tints = None if codes is None else uploads.Column(codes.astype(np.float32))
