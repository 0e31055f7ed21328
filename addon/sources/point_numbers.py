# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the point of a capture that each baked surfel comes from.

A bake reorders the points, and may drop or add some, and rows shift when points are deleted. So the
points have rising numbers in an attribute, and a bake keeps the number of each of its surfels.
"""

from dataclasses import replace

import numpy as np
from bpy.types import Mesh

import structsurfel as ss
from structsurfel._host import Indices, read_only

from . import columns

_NUMBER = "structsurfel_point"
"""An attribute of the capture's mesh, and a custom property of the mesh that stores a bake."""


def of_points(mesh: Mesh) -> Indices | None:
    """None if they have none, or if points were since copied, joined on or sorted."""
    if _NUMBER not in mesh.attributes or not mesh.vertices:
        return None
    numbers: Indices = columns.values(mesh, _NUMBER)
    return numbers if (numbers[1:] > numbers[:-1]).all() else None


def attach(capture: ss.Points, mesh: Mesh) -> None:
    """Gives the capture that was read from the mesh a column, which a bake carries along."""
    if of_points(mesh) is None and not mesh.library:
        attribute = mesh.attributes.get(_NUMBER) or mesh.attributes.new(_NUMBER, "INT", "POINT")
        # Past the old numbers, so that no earlier bake takes these points for its own.
        first = (int(columns.values(mesh, _NUMBER).max()) + 1) % 2**30
        attribute.data.foreach_set("value", np.arange(first, first + len(capture), dtype=np.int32))
    if (numbers := of_points(mesh)) is not None:
        capture.attributes = capture.attributes | {_NUMBER: read_only(numbers)}


def detach(model: ss.Model) -> tuple[ss.Model, Indices | None]:
    """The model without that column, which no export should have, and the column."""
    others = dict(model.surfels.attributes)
    if (numbers := others.pop(_NUMBER, None)) is None:
        return model, None
    return replace(model, surfels=replace(model.surfels, attributes=others)), numbers


def keep(stored: Mesh, numbers: Indices) -> None:
    stored[_NUMBER] = numbers.astype("<i4").tobytes()


def are_kept(stored: Mesh) -> bool:
    return _NUMBER in stored


def rows_of_surfels(stored: Mesh, numbers: Indices) -> Indices:
    """For each baked surfel, the row of its point among these `numbers`, or -1 if that is gone."""
    baked = np.frombuffer(stored[_NUMBER], "<i4")
    rows = np.searchsorted(numbers[:-1], baked).astype(np.int32)
    rows[numbers[rows] != baked] = -1
    return rows
