# SPDX-License-Identifier: GPL-3.0-or-later
"""Corrections as the file keeps them: a sculpted mesh, and the pose that it was sculpted in.

Both are in the space that the model had then, and the source's place in that space is kept too. A
correction counts by how far it was sculpted, so it outlasts a new bake.
"""

from typing import Any

import numpy as np
from bpy.types import Mesh, Object

import structsurfel as ss
from structsurfel._host import Correction, Doubles, Floats, matching_pose

from ..base.arrays import positions_of, read_array, triangle_table
from ..base.matrices import doubles, inverse, transformed
from .exact import AT_REST
from .rest_shape import place_of

_BEFORE = "structsurfel_before"
"""An attribute: where the pose has the vertices with no correction."""
_BLOCKS, _TRANSFORMS, _PLACE = "structsurfel_blocks", "structsurfel_pose", "structsurfel_place"


def prepare(
    mesh: Mesh, surface: Object, model: ss.Model, transforms: Doubles, rest: Floats, before: Floats
) -> None:
    for name, values in ((AT_REST, rest), (_BEFORE, before)):
        attribute = mesh.attributes.get(name) or mesh.attributes.new(name, "FLOAT_VECTOR", "POINT")
        attribute.data.foreach_set("vector", values.ravel())
    mesh[_BLOCKS], mesh[_TRANSFORMS] = "\n".join(model.blocks.names), transforms.ravel()
    mesh[_PLACE] = place_of(surface).ravel()


def to_model(mesh: Mesh, place: Doubles) -> Doubles:
    """From a correction's space to that of a model in which the source has this place."""
    return place @ inverse(doubles(mesh[_PLACE]).reshape(4, 4))


def pose_of(mesh: Mesh, model: ss.Model, place: Doubles) -> Doubles | None:
    """None if the model has blocks now that the pose says nothing of."""
    known = doubles(mesh[_TRANSFORMS]).reshape(-1, 4, 4)
    by_name, matrix = (
        dict(zip(mesh[_BLOCKS].split("\n"), known, strict=True)),
        to_model(mesh, place),
    )
    if not by_name.keys() >= set(model.blocks.names):
        return None
    return matrix @ doubles([by_name[name] for name in model.blocks.names]) @ inverse(matrix)


def is_whole(mesh: Mesh | None) -> bool:
    return bool(
        mesh and mesh.polygons and AT_REST in mesh.attributes and _BEFORE in mesh.attributes
    )


def read(listed: Any, model: ss.Model, place: Doubles) -> tuple[list[Correction], list[str]]:
    """Those that fit the model, and warnings of the others."""
    found, warnings = [], []
    for each in listed:
        pose = pose_of(each.mesh, model, place) if is_whole(each.mesh) else None
        if pose is None or matching_pose(model, [], pose) is not None:
            warnings.append(
                f'"{each.name}" was sculpted for other blocks; remove it, and sculpt it again'
            )
            continue
        mesh, matrix = each.mesh, to_model(each.mesh, place)
        rest, before = (
            read_array(mesh.attributes[it].data, "vector", 3) for it in (AT_REST, _BEFORE)
        )
        moves = ((positions_of(mesh) - before) @ matrix[:3, :3].T).astype(np.float32)
        rest = transformed(matrix, rest).astype(np.float32)
        found.append(Correction(pose, rest, triangle_table(mesh, "vertices"), moves))
    return found, warnings
