"""Paints hardness and softness maps from code.

The maps of meshes are (H, W, 3) uint8 arrays, top row first, ready for `bake` or for saving.
"""

from ._painting.flooding import flood
from ._painting.maps import cloth_grid, dots, gaps, palette, regions

__all__ = ["cloth_grid", "dots", "flood", "gaps", "palette", "regions"]
