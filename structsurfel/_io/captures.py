"""Makes `Points` and `Splats` of a file's columns, leaving out the rows that cannot be used."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Floats, fits_float32, fitting_float32, read_only, spread_rows
from structsurfel._base.errors import InputError
from structsurfel._base.up import SPLAT_UP, Up
from structsurfel._model.gaussians import HARMONIC_COUNTS
from structsurfel._model.surfels import free_name
from structsurfel._sources.points import Points, Splats

from .reading import warn

Columns = dict[str, NDArray[Any]]

_TWELVE_BITS = 1 << 12
_FINEST_SURVEY = 5e-4  # Half of a millimetre, if the unit is a metre.
_AXIS_NAMES = (
    *("?", "p?", "pos?", "position?", "point?", "coord?", "coordinate?"),
    *("?pos", "?position", "?coord", "?coordinate", "?m", "?cm", "?mm", "?ft"),
)
_GROUND = ("x", "y"), ("easting", "northing"), ("east", "north"), ("e", "n")
_HEIGHTS = "z", "elevation", "elev", "height", "altitude", "alt", "up", "h"
POSITIONS = (
    *(tuple(name.replace("?", axis) for axis in "xyz") for name in _AXIS_NAMES),
    *((*ground, height) for ground in _GROUND for height in _HEIGHTS),
    ("points0", "points1", "points2"),
)
NORMALS = (
    *(("nx", "ny", "nz"), ("normalx", "normaly", "normalz")),
    *(("xnormal", "ynormal", "znormal"), ("normals0", "normals1", "normals2")),
)
COLORS = (
    *(("red", "green", "blue"), ("r", "g", "b"), ("rf", "gf", "bf")),
    *(("diffusered", "diffusegreen", "diffuseblue"), ("colorr", "colorg", "colorb")),
)


def plain_spelling(name: str) -> str:
    """Without case, punctuation or a unit in brackets."""
    return re.sub(r"[(\[].{0,80}[)\]]|[\W_]", "", name.lower())


def up_by_names(axes: Sequence[str]) -> Up | None:
    """Columns that are named as a survey's, such as easting or elevation, have z up."""
    first, _, third = map(plain_spelling, axes)
    return "+z" if third in _HEIGHTS and (first, third) != ("x", "z") else None


def find_columns(names: Iterable[str], spellings: Sequence[tuple[str, ...]]) -> list[str]:
    """The names that are one of `spellings`, in their plain spelling."""
    plain: dict[str, str] = {}
    for name in names:
        plain.setdefault(plain_spelling(name), name)
    found = (words for words in spellings if all(word in plain for word in words))
    return [plain[word] for word in next(found, ())]


def unpacked_rgb(packed: NDArray[Any]) -> NDArray[np.uint8]:
    """(N, 3) of PCL's N colours, each 0xAARRGGBB in an integer or in the bits of a float.

    As a float, such bits are tiny, huge or NaN, so whole numbers are what a program made of the
    integer.
    """
    with np.errstate(all="ignore"):
        are_bits = (
            packed.dtype.kind == "f"
            and not ((np.abs(packed) < 2.0**32) & (packed == np.floor(packed))).all()
        )
        words = packed.astype(np.float32).view(np.uint32) if are_bits else packed.astype(np.int64)
    return (words[:, None] >> np.array([16, 8, 0], np.uint8)).astype(np.uint8)


def as_points(
    path: Path,
    positions: NDArray[Any],
    normals: NDArray[Any] | None,
    colors: NDArray[Any] | None,
    attributes: Columns,
    up: Up | None,
    to_scanner: NDArray[Any] | None = None,
) -> Points:
    """Takes the arrays over."""
    kept = _rows_to_keep(path, _finite_rows(positions), len(positions), "points", "no position")
    if colors is not None and is_deeper_than_bytes(colors):
        attributes = {**attributes, free_name("color16", attributes): colors}
        if colors.max() < _TWELVE_BITS:
            colors = colors << 4
    positions = _kept(positions, kept)
    points = Points(
        positions,
        normals=_usable_normals(normals, kept),
        colors=None if colors is None else _kept(colors, kept, zeroing=True),
        attributes={name: _kept(values, kept) for name, values in attributes.items()},
        up=up,
        to_scanner=_usable_normals(to_scanner, kept),
    )
    if points.origin.any():
        points._unread = tuple(_rounding_of(positions, points))
    return points


def is_deeper_than_bytes(colors: NDArray[Any]) -> bool:
    """Programs widen a byte by repeating it, or with a low byte of zero or 255."""
    if colors.dtype != np.uint16 or colors.max() <= 255:
        return False
    low, high = colors & 255, colors >> 8
    return not any((low == filler).all() for filler in (high, 0, 255))


def _rounding_of(positions: NDArray[Any], points: Points) -> Iterator[str]:
    """Float32 blurs a survey that is tens of kilometres long."""
    rows = spread_rows(len(points), 4096)
    error = np.abs(points.positions[rows] + points.origin - positions[rows]).max(axis=1)
    if (usual := np.quantile(error, 0.9)) > _FINEST_SURVEY:
        yield f"the last digits of positions, which are rounded by about {usual:.1g}"


class GaussianArrays:
    """What a reader fills in. Only the harmonics of degree 3 and below have room."""

    def __init__(self, path: Path, count: int, terms: int, position_type: Any = np.float32) -> None:
        if terms > HARMONIC_COUNTS[-1]:
            warn(path, "harmonics past degree 3 are left out")
        self.path, self.terms = path, min(terms, HARMONIC_COUNTS[-1])
        self.positions = np.empty((count, 3), position_type)
        self.scales: Floats = np.zeros((count, 3), np.float32)
        self.rotations: Floats = np.empty((count, 4), np.float32)
        self.opacity: Floats = np.empty(count, np.float32)
        self.harmonics: Floats = np.empty((count, self.terms, 3), np.float32)

    @property
    def arrays(self) -> tuple[NDArray[Any], ...]:
        return self.positions, self.scales, self.rotations, self.opacity, self.harmonics

    def as_splats(
        self,
        up: Up | None = SPLAT_UP,
        attributes: Columns | None = None,
        normals: NDArray[Any] | None = None,
    ) -> Splats:
        # Four bytes that are all false make a zero.
        usable = (self.rotations != 0).view(np.uint32)[:, 0] != 0
        for array in self.arrays:
            if (finite := _finite_rows(array)) is not True:
                usable &= finite
        if not self.scales.min() >= 0:
            usable &= (self.scales >= 0).all(axis=1)
        fault = "a value that is NaN, infinite or impossible"
        kept = _rows_to_keep(self.path, usable, len(usable), "Gaussians", fault)
        positions, scales, rotations, opacity, harmonics = (_kept(it, kept) for it in self.arrays)
        return Splats(
            positions,
            scales=scales,
            rotations=rotations,
            opacity=opacity,
            harmonics=harmonics,
            attributes={name: _kept(values, kept) for name, values in (attributes or {}).items()},
            normals=_usable_normals(normals, kept),
            up=up,
        )


def _usable_normals(normals: NDArray[Any] | None, rows: Any) -> NDArray[Any] | None:
    """Trainers and some scanners write normals that are all zero."""
    normals = None if normals is None else _kept(normals, rows, zeroing=True)
    return normals if normals is not None and normals.any() else None


def _finite_rows(array: NDArray[Any]) -> Any:
    """True if all are, and else which."""
    return fits_float32(array) or fitting_float32(array).reshape(len(array), -1).all(axis=1)


def _rows_to_keep(path: Path, usable: Any, count: int, things: str, fault: str) -> Any:
    """A mask, or None for all."""
    if not count:
        raise InputError(f"the file holds no {things}")
    if np.all(usable):
        return None
    if not usable.any():
        raise InputError(f"all of its {count:,} {things} have {fault}")
    lost = count - np.count_nonzero(usable)
    warn(path, f"left out {lost:,} of {count:,} {things}, which had {fault}")
    return usable


def _kept(array: NDArray[Any], rows: Any, zeroing: bool = False) -> NDArray[Any]:
    """`zeroing` is for what a point can do without."""
    array = array if rows is None else array[rows]
    if zeroing and (finite := _finite_rows(array)) is not True:
        array[~finite] = 0
    return read_only(array)
