"""What of a subject a format cannot hold."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Floats, spread_rows
from structsurfel._render.draw_list import DrawList

from .as_gaussians import Gaussians
from .splat import spz_layout

LOST_ANTIALIASING = "the anti-aliasing flag, which SPZ and a 3DGS PLY keep"


def lost_in_any_format(drawn: DrawList) -> tuple[str, ...]:
    return getattr(drawn.model or drawn.source, "_unread", ())


def lost_in_ply(further: Mapping[str, NDArray[Any]]) -> Iterator[str]:
    if long := [name for name, values in further.items() if values.itemsize > 8]:
        yield f"the digits past a double's in {_listed(long)}"


def lost_in_splat_format(gaussians: Gaussians, format: str) -> Iterator[str]:
    if format == "3dgs":
        yield from lost_in_ply(gaussians.further)
    else:
        if names := list(gaussians.further):
            yield f"the column{'s' * (len(names) > 1)} {_listed(names)}, which a PLY keeps"
        if gaussians.normals is not None:
            yield "the normals, which a PLY keeps"
    if format == "splat" and np.any(gaussians.harmonics[:, 1:]):
        yield "the harmonics past the base colour, which SPZ and a 3DGS PLY keep"
    if format == "splat" and gaussians.antialiased:
        yield LOST_ANTIALIASING
    if format == "spz" and _lost_to_clamping(gaussians.harmonics) > 1 / 255:
        yield "the strongest colours, since it clamps the harmonics, which a 3DGS PLY keeps"
    if gaussians.origin.any():
        noted = ", as only a comment says" if format == "3dgs" else ""
        yield (
            "the survey origin, which a plain PLY keeps, so positions are relative to "
            f"{tuple(gaussians.origin.tolist())}{noted}"
        )


def _lost_to_clamping(harmonics: Floats) -> float:
    """The mean error of a colour in SPZ, from 0 to 1. Every capture has a few such Gaussians."""
    reach = np.ones((harmonics.shape[1], 1))
    reach[0] = 0.5 / spz_layout.COLOR_SCALE
    excess = (np.abs(harmonics[spread_rows(len(harmonics), 1 << 14)]) - reach).clip(min=0)
    return float(
        np.linalg.norm(excess, axis=1).sum() / max(3 * len(excess), 1) / np.sqrt(4 * np.pi)
    )


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))
