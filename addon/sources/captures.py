# SPDX-License-Identifier: GPL-3.0-or-later
"""A capture: a point cloud or Gaussian splats, as a mesh of bare vertices with attributes."""

from dataclasses import replace
from typing import Any

import bmesh
import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._host import (
    Doubles,
    Floats,
    Indices,
    linear_between,
    placed,
    read_only,
    set_unread,
    unread_of,
)

from ..base import axes, points
from ..base.arrays import read_array
from ..nodes import surfels as surfel_nodes
from . import columns

PAINT = "structsurfel_block"
"""The code of each point's block. It is the block's colour, so that it outlasts any list."""
SOFT_CODE = 0
DELETED_CODE = -1
"""Never stored: a stroke marks the points that it will delete with it."""
_CAPTURED = "structsurfel_captured"
"""Where each point was when its normal or Gaussian was written."""
_HAS_NORMALS = "structsurfel_has_normals"
"""A custom property of the mesh: whether its normals come from the file or are estimated."""
_FACES_SCANNER = "structsurfel_faces_scanner"
"""Whether estimated normals face the scanner. If so, they tell a bake which side it was on."""
_HAS_COLORS, _UNREAD = "structsurfel_has_colors", "structsurfel_unread"
"""Whether the file had colours, and a line for each part that was not read, such as faces."""
_ANTIALIASED = "structsurfel_antialiased"
"""Whether its Gaussians were trained with anti-aliasing."""
_MARKERS = "Structsurfel Capture"


def is_capture(thing: Object | None) -> bool:
    return thing is not None and thing.type == "MESH" and _HAS_NORMALS in thing.data


def has_gaussians(mesh: Mesh) -> bool:
    return points.OPACITY in mesh.attributes


def can_become_capture(thing: Object | None) -> bool:
    """Whether the object is a point cloud, or a mesh with no faces, and not yet a capture."""
    if thing is None or thing.type not in ("MESH", "POINTCLOUD") or is_capture(thing):
        return False
    return thing.type == "POINTCLOUD" or (len(thing.data.vertices) > 0 and not thing.data.polygons)


def code_of(name: str) -> int:
    """The code of the block "#rrggbb": red + 256 green + 65536 blue."""
    return int.from_bytes(bytes.fromhex(name[1:]), "little")


def attributes_of(capture: ss.Points) -> points.Attributes:
    """With the discs of a cloud, which take a while to find."""
    if not isinstance(capture, ss.Splats):
        return points.of_surfels(ss.stages.sample(capture))
    normals = {} if capture.normals is None else {points.NORMAL: capture.normals}
    return points.of_surfels(ss.stages.sample(capture)) | normals


def write(mesh: Mesh, capture: ss.Points, attributes: points.Attributes) -> None:
    """`attributes` are the capture's. The mesh may have its vertices already."""
    if capture.origin.any() and len(mesh.vertices):
        attributes = attributes | {"position": positions(mesh)}
    points.write(mesh, attributes | {_CAPTURED: attributes["position"]})
    mesh[_HAS_NORMALS], mesh[_HAS_COLORS] = capture.normals is not None, capture.colors is not None
    mesh[_FACES_SCANNER] = capture.to_scanner is not None
    mesh[_UNREAD] = "\n".join(unread_of(capture))
    if isinstance(capture, ss.Splats):
        mesh[_ANTIALIASED] = capture.antialiased


def in_axes(thing: Object, linear: Doubles, shift: Any = (0, 0, 0)) -> ss.Points:
    """With its columns, for a bake or an export."""
    capture = placed(read(thing), axes.snapped(linear), shift)
    further = columns.read(thing.data, is_gaussian=isinstance(capture, ss.Splats))
    capture.attributes = {
        name: read_only(each) for name, each in further.items()
    } | capture.attributes
    set_unread(capture, thing.data.get(_UNREAD, "").splitlines())
    return capture


def read(thing: Object) -> ss.Points:
    """In the object's own space."""
    mesh = thing.data
    if not mesh.vertices:
        raise ss.InputError(f'"{thing.name}" has no points left')
    if has_gaussians(mesh):
        return _splats(mesh)
    normals, colors = _normals(mesh), _colors(mesh) if mesh.get(_HAS_COLORS, True) else None
    sides = _values(mesh, points.NORMAL, 3) if mesh.get(_FACES_SCANNER) else None
    return ss.Points(positions(mesh), normals=normals, colors=colors, to_scanner=sides)


def _normals(mesh: Mesh) -> Floats | None:
    return _values(mesh, points.NORMAL, 3) if mesh[_HAS_NORMALS] else None


def _splats(mesh: Mesh) -> ss.Splats:
    names = [name for name in points.HARMONICS if name in mesh.attributes]
    harmonics = np.empty((len(mesh.vertices), len(names), 3), np.float32)
    for term, name in enumerate(names):
        harmonics[:, term] = _values(mesh, name, 3)
    return ss.Splats(
        positions(mesh),
        scales=_values(mesh, points.SCALES, 3),
        rotations=_values(mesh, points.ROTATION, 4),
        opacity=_values(mesh, points.OPACITY, 1),
        harmonics=read_only(harmonics),
        normals=_normals(mesh),
        antialiased=mesh.get(_ANTIALIASED, False),
    )


def surfels(thing: Object) -> ss.Surfels:
    """What the viewport draws, in the object's own space."""
    mesh, count = thing.data, len(thing.data.vertices)
    if has_gaussians(mesh):
        return replace(ss.stages.sample(_splats(mesh)), positions=positions(mesh))
    discs = _values(mesh, points.NORMAL, 3), _values(mesh, points.RADIUS, 1), _colors(mesh)
    return ss.Surfels(positions(mesh), *discs, np.full(count, -1, np.int32), np.zeros(count, bool))


def positions(mesh: Mesh) -> Floats:
    return _values(mesh, "position", 3)


def codes(mesh: Mesh) -> Indices:
    if PAINT not in mesh.attributes:
        return np.full(len(mesh.vertices), SOFT_CODE, np.int32)
    return _values(mesh, PAINT, 1, np.int32)


def set_codes(mesh: Mesh, values: Indices) -> None:
    attribute = mesh.attributes.get(PAINT) or mesh.attributes.new(PAINT, "INT", "POINT")
    attribute.data.foreach_set("value", values)
    mesh.update_tag()


def delete(thing: Object, rows: NDArray[Any]) -> None:
    if len(rows) == len(thing.data.vertices):
        raise ss.InputError(f'that would delete all of "{thing.name}"')
    replace_points(thing, rows, rows[:0], {})


def replace_points(
    thing: Object, deleted: NDArray[Any], likes: NDArray[Any], attributes: points.Attributes
) -> None:
    """Adds a point at the end for each row in `likes`, with `attributes` in place of that one's.

    It works as Edit Mode does, so that columns, vertex groups and shape keys follow.
    """
    mesh, edited = thing.data, bmesh.new()
    try:
        edited.from_mesh(mesh)
        vertices = edited.verts
        vertices.ensure_lookup_table()
        gone, examples = ([vertices[row] for row in rows.tolist()] for rows in (deleted, likes))
        for example, place in zip(examples, attributes.get("position", ()), strict=True):
            vertices.new(place, example)
        bmesh.ops.delete(edited, geom=gone, context="VERTS")
        edited.to_mesh(mesh)
    finally:
        edited.free()
    if len(likes):
        whole = {}
        for name, values in (attributes | {_CAPTURED: attributes["position"]}).items():
            whole[name] = _values(mesh, name, values[0].size)
            whole[name][-len(likes) :] = values
        points.write(mesh, whole)
    mesh.update_tag()


def follow_applied_transform(thing: Object) -> None:
    """Apply Transform and Edit Mode move only vertices, so this turns normals and Gaussians."""
    mesh = thing.data
    before, after = _values(mesh, _CAPTURED, 3), positions(mesh)
    if np.array_equal(before, after):
        return
    rows = np.arange(len(before))
    if (linear := linear_between(before, after)) is None:
        rows = np.flatnonzero((before != after).any(axis=1))
        linear = linear_between(before[rows], after[rows])
    changed = {}
    if linear is not None and not np.allclose(linear, np.eye(3), atol=1e-5):
        stretches = np.linalg.svd(linear, compute_uv=False)
        if has_gaussians(mesh):
            turned = attributes_of(placed(read(thing)[rows], linear))
        else:
            discs = ss.Points(before[rows], normals=_values(mesh, points.NORMAL, 3)[rows])
            normals = placed(discs, linear).normals
            assert normals is not None
            radii = _values(mesh, points.RADIUS, 1)[rows] * np.float32(stretches[0])
            turned = {points.NORMAL: normals, points.RADIUS: radii}
        for name, values in turned.items():
            changed[name] = _values(mesh, name, values[0].size)
            changed[name][rows] = values
        if len(rows) == len(before) and not thing.library:
            thing.structsurfel_paint.own_gap *= stretches.prod() ** (1 / 3)
    points.write(mesh, changed | {"position": after, _CAPTURED: after})


def show_markers(thing: Object, *, wanted: bool) -> None:
    """Blender gets a few tiny points to select and frame, in place of a dot for each vertex."""
    modifier = thing.modifiers.get(_MARKERS)
    if modifier is None:
        modifier = thing.modifiers.new(_MARKERS, "NODES")
        modifier.node_group = surfel_nodes.sparse_points()
        modifier.show_render = modifier.show_in_editmode = False
        modifier.use_pin_to_last = True
    if modifier.show_viewport != wanted:
        modifier.show_viewport = wanted


def _colors(mesh: Mesh) -> NDArray[np.uint8]:
    return points.unpacked(_values(mesh, points.RGB, 1))


def _values(mesh: Mesh, name: str, width: int, kind: type = np.float32) -> NDArray[Any]:
    if name not in mesh.attributes:
        raise ss.InputError(f'the attribute "{name}" was removed; undo, or import the file again')
    values = read_array(
        mesh.attributes[name].data, "vector" if width == 3 else "value", width, kind
    )
    return values[:, 0] if width == 1 else values
