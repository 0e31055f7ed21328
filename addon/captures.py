# SPDX-License-Identifier: GPL-3.0-or-later
"""A capture: a point cloud or Gaussian splats, as a mesh of bare vertices with attributes."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._arrays import Doubles, Floats, Indices, read_only
from structsurfel._placing import linear_between, placed

from . import points
from .nodes import surfels as surfel_nodes
from .source import read_array

PAINT = "structsurfel_block"
"""The code of each point's block. It is the block's colour, so that it outlasts any list."""
SOFT_CODE = 0
OWN_PREFIXES = (".", "structsurfel_", "surfel_")
"""Of the attributes that are Blender's or ours, and no columns of a file."""
_CAPTURED = "structsurfel_captured"
"""Where each point was when its normal or Gaussian was written."""
_HAS_NORMALS = "structsurfel_has_normals"
"""A custom property of the mesh: its normals are the file's, and no estimate."""
_MARKERS = "Structsurfel Capture"


def is_capture(thing: Object | None) -> bool:
    return thing is not None and thing.type == "MESH" and _HAS_NORMALS in thing.data


def is_bare(thing: Object | None) -> bool:
    """Whether it is points from elsewhere, which could become a capture."""
    if thing is None or thing.type not in ("MESH", "POINTCLOUD") or is_capture(thing):
        return False
    return thing.type == "POINTCLOUD" or (len(thing.data.vertices) > 0 and not thing.data.polygons)


def code_of(name: str) -> int:
    """Of the block "#rrggbb": red + 256 green + 65536 blue."""
    return int.from_bytes(bytes.fromhex(name[1:]), "little")


def attributes_of(capture: ss.Points) -> points.Attributes:
    """With the discs of a cloud, which take a while to find."""
    surfels = capture._surfels() if isinstance(capture, ss.Splats) else ss.stages.sample(capture)
    return points.of_surfels(surfels)


def write(mesh: Mesh, capture: ss.Points, attributes: points.Attributes) -> None:
    """`attributes` are the capture's. The mesh may have its vertices already."""
    if capture.origin.any() and len(mesh.vertices):
        attributes = attributes | {"position": positions(mesh)}
    points.write(mesh, attributes | {_CAPTURED: attributes["position"]})
    mesh[_HAS_NORMALS] = capture.normals is not None


def read(thing: Object) -> ss.Points:
    """In the object's own space."""
    mesh = thing.data
    if not mesh.vertices:
        raise ss.InputError(f'"{thing.name}" has no points left')
    if points.OPACITY not in mesh.attributes:
        normals = _values(mesh, points.NORMAL, 3) if mesh[_HAS_NORMALS] else None
        return ss.Points(positions(mesh), normals=normals, colors=_colors(mesh))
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
    )


def surfels(thing: Object) -> ss.Surfels:
    """What the viewport draws, in the object's own space."""
    mesh, count = thing.data, len(thing.data.vertices)
    if points.OPACITY in mesh.attributes:
        splats = read(thing)
        assert isinstance(splats, ss.Splats)
        return replace(splats._surfels(), positions=positions(mesh))
    discs = _values(mesh, points.NORMAL, 3), _values(mesh, points.RADIUS, 1), _colors(mesh)
    return ss.Surfels(positions(mesh), *discs, np.full(count, -1, np.int32), np.zeros(count, bool))


def linear_of(thing: Object) -> Doubles:
    return np.array(thing.matrix_world, np.float64)[:3, :3]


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


def follow_applied_transform(thing: Object) -> None:
    """Apply Transform moves the vertices alone, so this turns their normals and Gaussians too."""
    mesh = thing.data
    before, after = _values(mesh, _CAPTURED, 3), positions(mesh)
    if np.array_equal(before, after):
        return
    changed, linear = {}, linear_between(before, after)
    if linear is not None and not np.allclose(linear, np.eye(3), atol=1e-5):
        stretches = np.linalg.svd(linear, compute_uv=False)
        if points.OPACITY in mesh.attributes:
            changed = attributes_of(placed(read(thing), linear))
        else:
            discs = placed(ss.Points(before, normals=_values(mesh, points.NORMAL, 3)), linear)
            assert discs.normals is not None
            radii = _values(mesh, points.RADIUS, 1) * np.float32(stretches[0])
            changed = {points.NORMAL: discs.normals, points.RADIUS: radii}
        if not thing.library:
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
    words = _values(mesh, points.RGB, 1).astype("<i4")
    return np.ascontiguousarray(words.view(np.uint8).reshape(-1, 4)[:, :3])


def _values(mesh: Mesh, name: str, width: int, kind: type = np.float32) -> NDArray[Any]:
    if name not in mesh.attributes:
        raise ss.InputError(f'the attribute "{name}" was removed; undo, or import the file again')
    values = read_array(
        mesh.attributes[name].data, "vector" if width == 3 else "value", width, kind
    )
    return values[:, 0] if width == 1 else values
