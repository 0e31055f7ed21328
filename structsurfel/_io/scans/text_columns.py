"""Tells which columns of a text file are positions, normals and colours."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles
from structsurfel._base.errors import InputError
from structsurfel._base.up import Up
from structsurfel._io.captures import COLORS, NORMALS, POSITIONS, Columns, find_columns, up_by_names
from structsurfel._io.reading import warn
from structsurfel._model.surfels import free_name

from .text_numbers import whole_numbers
from .text_table import Table

_SAMPLES = 2000
_CLEARLY = 0.1
_LABEL_RANGE = 32, 96
_NAME_THEM = "name the columns in a first line, such as: x y z red green blue intensity"


def assign_columns(
    table: Table, path: Path
) -> tuple[Doubles, Doubles | None, NDArray[Any] | None, Columns, Up | None]:
    """Positions, normals, colours, further attributes, and the axis that points up."""
    if len(table.names) < 3:
        raise InputError("it has fewer than three columns of numbers, for x, y and z")
    names = table.names if find_columns(table.names, POSITIONS) else _inferred(table, path)
    columns, given = dict[str, int](), set(names)
    for index, (name, place) in enumerate(zip(names, table.places, strict=True)):
        if not name or name in columns:
            name = free_name(f"column_{place}", given)
        columns[name] = index
    up = up_by_names(find_columns(columns, POSITIONS))

    def take(spellings: Any) -> Any:
        found = [table.values[columns.pop(name)] for name in find_columns(columns, spellings)]
        return np.stack(found, axis=1) if found else None

    positions, normals, colors = take(POSITIONS), take(NORMALS), take(COLORS)
    if colors is not None and np.fmax.reduce(colors, axis=None, initial=0) > 255:
        colors = np.nan_to_num(colors).clip(0, 65535).astype(np.uint16)
    further = {name: _narrowed(table, index) for name, index in columns.items()}
    return positions, normals, colors, further, up


def _narrowed(table: Table, column: int) -> NDArray[Any]:
    """Whole numbers as such, so that they can be labels and keep every digit."""
    integers = whole_numbers(table.values[column], table.tails[column])
    return table.values[column].copy() if integers is None else integers


def _inferred(table: Table, path: Path) -> list[str]:
    """Names for the columns, from their order and their values."""
    values, names = table.values, list(table.names)
    counts_rows = len(names) > 3 and _are_point_numbers(values)
    start = int(counts_rows)
    if any(names):
        if any(name.lower().startswith(("lat", "lon")) for name in names):
            raise InputError("latitude and longitude are no lengths; project them to x and y first")
        taken = ", ".join(names[start : start + 3])
        warn(path, f"no columns are named x, y and z, so {taken} are taken for them")
        names[start : start + 3] = "xyz"
        return names
    if counts_rows:
        warn(path, f"the first column is taken for the points' numbers; if it is not, {_NAME_THEM}")
    names[: start + 3] = ["index", "x", "y", "z"][1 - start :]
    sample = values[:, :: values.shape[1] // _SAMPLES + 1]
    sample = sample[:, np.isfinite(sample).all(axis=0)]
    suffix = path.suffix.lower()

    def free_triples(fits: Any) -> list[int]:
        starts = (at for at in range(len(names) - 2) if not any(names[at : at + 3]))
        return [at for at in starts if sample.size and fits(sample[at : at + 3])]

    if suffix == ".pts" and len(names) - start in (4, 7, 10):
        names[start + 3] = "intensity"
    if suffix != ".xyzrgb" and (found := free_triples(_are_normals)):
        names[found[0] : found[0] + 3] = NORMALS[0]
    if found := free_triples(_are_colors):
        doubts = [_doubt_as_colors(sample[at : at + 3]) for at in found]
        # Colours mostly come before labels, so later columns must be clearly more like them.
        best = found[np.argmax(np.array(doubts) <= min(doubts) + _CLEARLY)]
        names[best : best + 3] = COLORS[0]
        if len(found) > 1:
            place = table.places[best]
            warn(
                path, f"columns {place} to {place + 2} are taken for colours; if not, {_NAME_THEM}"
            )
    return names


def _are_point_numbers(values: Doubles) -> bool:
    """Whether the first column counts up, or is whole and never repeats beside two that are not."""
    first, sample = values[0], values[:3, :: values.shape[1] // _SAMPLES + 1]
    whole = (sample == np.floor(sample)).all(axis=1)
    if len(first) <= 3 or not whole[0]:
        return False
    is_count = (np.diff(first) == 1).all()
    return bool(is_count or (not whole[1:].any() and np.diff(np.sort(first)).all()))


def _are_normals(columns: Doubles) -> bool:
    if np.abs(columns).max() > 1.02:
        return False
    lengths = np.linalg.norm(columns, axis=0)
    return bool(lengths.any() and (np.abs(lengths[lengths > 0] - 1) < 0.02).mean() > 0.99)


def _doubt_as_colors(columns: Doubles) -> float:
    """The channels of real colours rise and fall together, and are numbers of one kind."""
    whole = (columns == np.floor(columns)).all(axis=1)
    spread = np.ptp(columns, axis=0).sum() / (columns.max(axis=0).sum() or 1)
    # Labels are small numbers: this rises to 1 as the largest falls through the range.
    smallness = whole.all() * np.interp(columns.max(), _LABEL_RANGE, (1, 0))
    is_mixed = not whole.all() and np.ptp(columns[whole], axis=1).any()
    return float(spread + smallness + is_mixed)


def _are_colors(columns: Doubles) -> bool:
    whole = (columns == np.floor(columns)).all()
    return bool(columns.min() >= 0 and columns.max() <= (65535 if whole else 1))
