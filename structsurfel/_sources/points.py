"""Captures that a bake starts from: point clouds and Gaussian splats."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel._base.arrays import (
    Bytes,
    Floats,
    Shape,
    color_bytes,
    finite,
    frozen,
    numeric,
    read_only,
    selection,
)
from structsurfel._base.errors import InputError
from structsurfel._base.limits import check_points
from structsurfel._base.origin import origin_of, relative
from structsurfel._base.records import Record
from structsurfel._base.shown import Shown
from structsurfel._base.up import Up, checked_up
from structsurfel._model.gaussians import (
    GAUSSIAN_ATTRIBUTES,
    HARMONIC_COUNTS,
    base_colors,
    base_harmonics,
    discs_for,
)
from structsurfel._model.surfels import Surfels, attribute


class Points(Record, Shown):
    """A point cloud. `attributes` are further arrays of N rows, by name.

    `colors` are sRGB, as floats from 0 to 1 or integers from 0 to 255.
    Coordinates far from zero, as in a survey, are kept relative to the float64 `origin`.
    `up` is the axis that points up, such as "+z". `points[rows]` takes a slice, a mask or indices.
    `to_scanner` is the direction from each point to the scanner that saw it, of any length, or zero
    where that is unknown. Normals that a bake estimates face it.
    """

    up: Up | None = None
    to_scanner: Floats | None = None
    _unread: tuple[str, ...] = ()
    """What else its file held, such as faces, which an export names as left out."""

    def __init__(
        self,
        positions: ArrayLike,
        *,
        normals: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        attributes: Mapping[str, ArrayLike] | None = None,
        up: str | None = None,
        to_scanner: ArrayLike | None = None,
    ) -> None:
        self.up = checked_up(up)
        places = numeric(positions, "positions", (None, 3))
        check_points(count := len(places))
        finite(places, "positions")
        if count == 0:
            raise InputError("positions is empty: there must be at least one point")
        self.origin = read_only(origin_of(places))
        self.positions: Floats = read_only(relative(places, self.origin))
        self.normals: Floats | None = (
            None if normals is None else _kept(normals, "normals", (count, 3))
        )
        if to_scanner is not None:
            self.to_scanner = _kept(to_scanner, "to_scanner", (count, 3))
        self.colors: Bytes | None = None
        if colors is not None:
            shades = color_bytes(colors, "colors", (count, 3), (count, 4))
            self.colors = read_only(np.ascontiguousarray(shades[:, :3]))
        self.attributes: dict[str, NDArray[Any]] = {}
        for name, values in (attributes or {}).items():
            array = attribute(values, name, count)
            self.attributes[name] = frozen(array, array.dtype.newbyteorder("="))

    @property
    def _places(self) -> Floats:
        """What hardness can be given for, a row at a time."""
        return self.positions

    @property
    def _surface_normals(self) -> Floats | None:
        return self.normals

    def __len__(self) -> int:
        return len(self.positions)

    # Without this, Python would iterate by asking for row 0, row 1 and so on.
    __iter__ = None

    def __getitem__(self, rows: slice | ArrayLike) -> Self:
        chosen = selection(rows, len(self))
        if not len(chosen):
            raise InputError("no rows are chosen: there must be at least one point")

        def taken(array: Any) -> Any:
            return None if array is None else read_only(array.take(chosen, axis=0))

        part = copy.copy(self)
        part.positions, part.normals, part.colors, part.to_scanner = map(
            taken, (self.positions, self.normals, self.colors, self.to_scanner)
        )
        part.attributes = {name: taken(values) for name, values in self.attributes.items()}
        return part

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,}>"


class Splats(Points):
    """Gaussian splats. The arrays below are also in `attributes`, as they are in a frame's surfels.

    `scales` (N, 3) are standard deviations, `rotations` (N, 4) quaternions as w, x, y, z, and
    `opacity` (N,) runs from 0 to 1. Give `harmonics` (N, 1, 4, 9 or 16, 3), whose first row is the
    base colour's, or plain `colors`. `normals` are only kept for export.

    `antialiased` says that they were trained with anti-aliasing. A Gaussian that is widened to a
    pixel then loses as much in opacity as it gains in area.
    """

    antialiased = False

    def __init__(
        self,
        positions: ArrayLike,
        *,
        scales: ArrayLike,
        rotations: ArrayLike,
        opacity: ArrayLike,
        harmonics: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        attributes: Mapping[str, ArrayLike] | None = None,
        normals: ArrayLike | None = None,
        up: str | None = None,
        antialiased: bool = False,
    ) -> None:
        super().__init__(positions, normals=normals, colors=colors, attributes=attributes, up=up)
        self.antialiased = bool(antialiased)
        count = len(self)
        if self.colors is not None and harmonics is None:
            self.harmonics = read_only(base_harmonics(self.colors))
        elif self.colors is None and harmonics is not None:
            shapes = ((count, terms, 3) for terms in HARMONIC_COUNTS)
            self.harmonics = _kept(harmonics, "harmonics", *shapes)
            self.colors = read_only(base_colors(self.harmonics))
        else:
            raise InputError("give harmonics or colors, and not both")
        self.scales = _kept(scales, "scales", (count, 3))
        if self.scales.min() < 0:
            raise InputError("scales must be standard deviations, not their logarithms")
        self.opacity = _kept(opacity, "opacity", (count,))
        if self.opacity.min() < 0 or self.opacity.max() > 1:
            raise InputError("opacity must be from 0 to 1, not a logit")
        self.rotations = _unit(_kept(rotations, "rotations", (count, 4)))
        self.attributes.update(
            opacity=self.opacity,
            scales=self.scales,
            rotations=self.rotations,
            harmonics=self.harmonics,
        )

    def __getitem__(self, rows: slice | ArrayLike) -> Self:
        part = super().__getitem__(rows)
        vars(part).update({name: part.attributes[name] for name in GAUSSIAN_ATTRIBUTES})
        return part

    @property
    def _surface_normals(self) -> None:
        """Trainers write zeros, so a bake finds its own."""

    def _surfels(self) -> Surfels:
        """The capture as it is, with no blocks."""
        return Surfels(
            self.positions,
            *discs_for(self.scales, self.rotations),
            base_colors(self.harmonics),
            np.full(len(self), -1, np.int32),
            np.zeros(len(self), np.bool_),
            self.attributes,
            self.origin,
            self.up,
            self.antialiased,
        )


def _kept(values: ArrayLike, name: str, *shapes: Shape) -> Floats:
    return frozen(finite(values, name, *shapes), np.float32)


def _unit(rotations: Floats) -> Floats:
    """Quaternions that are of unit length keep their bits, so that a round trip changes none."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rotations, rotations, dtype=np.float64))
    if not lengths.all():
        raise InputError(f"rotations[{lengths.argmin()}] is zero, which is no rotation")
    lengths[np.abs(lengths - 1) < 1e-6] = 1
    if (lengths == 1).all():
        return rotations
    unit = np.empty_like(rotations)
    np.divide(rotations, lengths[:, None], out=unit, casting="unsafe")
    return read_only(unit)
