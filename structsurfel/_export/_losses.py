"""What of a subject a format cannot hold."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._points import Points
from .._surfels import Surfels
from ._as_gaussians import Gaussians


def of_any_format(subject: Surfels | Points) -> tuple[str, ...]:
    return subject._unread if isinstance(subject, Points) else ()


def of_ply(further: Mapping[str, NDArray[Any]]) -> Iterator[str]:
    if long := [name for name, values in further.items() if values.itemsize > 8]:
        yield f"the digits past a double's in {_listed(long)}"


def of_splat_format(gaussians: Gaussians, format: str) -> Iterator[str]:
    if format == "3dgs":
        yield from of_ply(gaussians.further)
    else:
        if names := list(gaussians.further):
            yield f"the column{'s' * (len(names) > 1)} {_listed(names)}, which a PLY keeps"
        if gaussians.normals is not None:
            yield "the normals, which a PLY keeps"
    if format == "splat" and np.any(gaussians.harmonics[:, 1:]):
        yield "the harmonics past the base colour, which SPZ and a 3DGS PLY keep"
    if gaussians.origin.any():
        noted = ", as only a comment says" if format == "3dgs" else ""
        yield (
            "the survey origin, which a plain PLY keeps, so positions are relative to "
            f"{tuple(gaussians.origin.tolist())}{noted}"
        )


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))
