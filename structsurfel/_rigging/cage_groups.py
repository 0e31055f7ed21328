"""A cage's groups: their hierarchy, their shares of each control point, and their pivots."""

import numbers
from collections.abc import Iterator, Mapping, Set
from typing import Any

import numpy as np

from structsurfel._base.arrays import Doubles, Floats, Indices, doubles, indices, numeric
from structsurfel._base.errors import InputError, InputTypeError, LimitError

UNGROUPED = "ungrouped"
# As csrc/geometry/sparse_weights.h has it.
_MOST_SHARES = 8
_MOST_GROUPS = 4096
_LISTED_NAMES = 12


def _group_name(name: Any, argument: str) -> str:
    if isinstance(name, numbers.Integral):
        return str(int(name))
    if not isinstance(name, str) or not name:
        raise InputTypeError(f"{argument} must name groups by text or whole numbers, not {name!r}")
    return name


def _by_name(given: Any, argument: str, value: str) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise InputTypeError(
            f"{argument} must be a dict from each group's name to its {value}, "
            f"not {type(given).__name__}"
        )
    named: dict[str, Any] = {}
    for key, entry in given.items():
        if (name := _group_name(key, argument)) in named:
            raise InputError(f"{argument} has {name!r} twice, as a number and as text")
        named[name] = entry
    return named


def row_of(name: Any, names: tuple[str, ...], argument: str) -> int:
    name = _group_name(name, argument)
    if name not in names:
        listed = ", ".join(map(repr, names[:_LISTED_NAMES]))
        more = " and more" if len(names) > _LISTED_NAMES else ""
        raise InputError(f"{argument} names {name!r}, which is no group; there are {listed}{more}")
    return names.index(name)


def read_groups(groups: Any, point_count: int) -> dict[str, Indices]:
    """Rising indices for each name. Points that are in no group get one of their own."""
    named = _by_name(groups, "groups", "control points")
    if not named:
        raise InputError('groups is empty; name the points that move together: {"1": [0, 1, 2]}')
    is_left = np.ones(point_count, np.bool_)
    for name, members in named.items():
        label = f"groups[{name!r}]"
        is_lazy = isinstance(members, Set | Iterator)
        array = numeric(list(members) if is_lazy else members, label)
        if array.dtype.kind == "b":
            array = np.flatnonzero(numeric(array, f"the mask {label}", (point_count,)))
        named[name] = np.unique(indices(array, label, 0, point_count))
        is_left[named[name]] = False
    if is_left.any():
        is_left[named.get(UNGROUPED, [])] = True
        named[UNGROUPED] = np.flatnonzero(is_left).astype(np.int32)
    if len(named) > _MOST_GROUPS:
        raise LimitError(f"there are {len(named):,} groups, and the limit is {_MOST_GROUPS:,}")
    return named


def read_parents(parents: Any, names: tuple[str, ...]) -> Indices:
    if parents is None:
        rows = {name: row for row, name in enumerate(names)}
        return np.array([_numeric_parent(name, rows) for name in names], np.int32)
    found = np.full(len(names), -1, np.int32)
    for name, parent in _by_name(parents, "parents", "parent's name").items():
        row = row_of(name, names, "parents")
        if parent is not None:
            found[row] = row_of(parent, names, "parents")
    _refuse_cycles(found.tolist(), names)
    return found


def _numeric_parent(name: str, rows: Mapping[str, int]) -> int:
    """The longest prefix that is a group."""
    lengths = range(len(name) - 1, 0, -1) if name.isdecimal() else ()
    return next((rows[name[:length]] for length in lengths if name[:length] in rows), -1)


def _refuse_cycles(parents: list[int], names: tuple[str, ...]) -> None:
    rooted = {-1}
    for row in range(len(parents)):
        path: dict[int, None] = {}
        while row not in rooted:
            if row in path:
                circle = [*path][[*path].index(row) :][:_LISTED_NAMES]
                raise InputError(
                    f"parents go round in a circle ({', '.join(repr(names[i]) for i in circle)}); "
                    "give one of these groups None for a parent"
                )
            path[row] = None
            row = parents[row]
        rooted.update(path)


def unnested(members: list[Indices], parents: Indices) -> list[Indices]:
    """A group that lies wholly within its parent takes its points from all its ancestors."""
    kept, above = list(members), parents.tolist()
    for group, points in enumerate(members):
        ancestor = above[group]
        if ancestor < 0 or not len(points) or not np.isin(points, members[ancestor]).all():
            continue
        while ancestor >= 0:
            kept[ancestor] = np.setdiff1d(kept[ancestor], points, assume_unique=True)
            ancestor = above[ancestor]
    return kept


def shares(members: list[Indices], point_count: int) -> tuple[Indices, Floats]:
    """(V, 8) the groups of each control point, and their weights, which are equal."""
    counts = np.bincount(np.concatenate(members), minlength=point_count)
    if counts.max() > _MOST_SHARES:
        raise LimitError(
            f"control point {counts.argmax()} is in {counts.max()} groups, and the limit is "
            f"{_MOST_SHARES}"
        )
    groups, filled = np.zeros((point_count, _MOST_SHARES), np.int32), np.zeros_like(counts)
    for group, points in enumerate(members):
        groups[points, filled[points]] = group
        filled[points] += 1
    is_used = np.arange(_MOST_SHARES) < counts[:, None]
    return np.where(is_used, groups, groups[:, :1]), (is_used / counts[:, None]).astype(np.float32)


def read_pivots(pivots: Any, names: tuple[str, ...]) -> dict[int, Doubles]:
    given = {} if pivots is None else _by_name(pivots, "pivots", "pivot")
    return {
        row_of(name, names, "pivots"): doubles(place, f"pivots[{name!r}]", (3,))
        for name, place in given.items()
    }


def usual_pivots(
    points: Doubles, edges: Indices, members: list[Indices], parents: Indices, still: int
) -> Doubles:
    """Where each group meets its parent, or the `still` group; failing that, its own middle.

    A group with no points turns about the middle of its children's pivots.
    """
    pivots = np.tile(points.mean(axis=0), (len(members), 1))
    order = np.argsort(edges[:, 0], kind="stable")
    starts = np.searchsorted(edges[order, 0], np.arange(len(points) + 1))
    above = parents.tolist()
    for group, own in enumerate(members):
        if not len(own):
            continue
        holder = above[group]
        while holder >= 0 and not len(members[holder]):
            holder = above[holder]
        holder = still if holder < 0 and group != still else holder
        held = members[holder] if holder >= 0 else own[:0]
        degrees = starts[own + 1] - starts[own]
        rows = np.repeat(starts[own] - np.cumsum(degrees) + degrees, degrees)
        outgoing = edges[order[rows + np.arange(len(rows))]]
        choices = np.intersect1d(own, held), outgoing[np.isin(outgoing[:, 1], held)].ravel(), own
        pivots[group] = points[next(choice for choice in choices if len(choice))].mean(axis=0)
    is_filled = np.array([len(own) > 0 for own in members])
    for group in np.flatnonzero(~is_filled).tolist():
        if (children := is_filled & (parents == group)).any():
            pivots[group] = pivots[children].mean(axis=0)
    return pivots
