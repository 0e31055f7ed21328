"""The colours of an OBJ file's vertices: after their positions, or as ZBrush's polypaint."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from structsurfel._base.arrays import Bytes, color_bytes
from structsurfel._io.reading import warn

from .geometry import Geometry, Keyword


def vertex_colors(geometry: Geometry, path: Path) -> Bytes | None:
    """White for a vertex that has none, if others have."""
    if geometry.is_colored.any():
        colors = color_bytes(geometry.colors, "colors")
        colors[~geometry.is_colored] = 255
        return colors
    if not geometry.has(Keyword.POLYPAINT):
        return None
    try:
        return _polypaint(geometry)
    except ValueError:
        warn(path, "its #MRGB colours are left out: they are not 8 hex digits for each vertex")
        return None


def _polypaint(geometry: Geometry) -> Bytes:
    """A block of #MRGB lines has a mask, red, green and blue for each vertex just before it."""
    lines = defaultdict(list)
    for statement in geometry.each(Keyword.POLYPAINT):
        lines[statement.vertices].append(bytes.fromhex(statement.text))
    blocks = {
        end: np.frombuffer(b"".join(block), np.uint8).reshape(-1, 4)[:, 1:]
        for end, block in lines.items()
    }
    if sum(map(len, blocks.values())) == len(geometry.vertices):
        return np.concatenate(list(blocks.values()))
    colors, painted = np.full(geometry.vertices.shape, 255, np.uint8), 0
    for end, block in blocks.items():
        if end - len(block) < painted:
            raise ValueError("more colours than vertices")
        colors[end - len(block) : end], painted = block, end
    return colors
