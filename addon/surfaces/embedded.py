# SPDX-License-Identifier: GPL-3.0-or-later
"""The two meshes that render a bake as triangles.

rest: all the triangles, in the source's own space, written once
carried: a vertex for each of their soft points, written for each pose that is rendered
"""

from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Mesh

import structsurfel as ss
from structsurfel._host import (
    Doubles,
    Embedding,
    Floats,
    Indices,
    Pose,
    Seats,
    SoftPoints,
    carried_points,
    linear_from_srgb,
    loose_parts,
    rides_own_mesh,
    shading_normals,
    wedges_of,
    with_flakes,
)

from ..base import points
from ..base.arrays import integers, read_array
from ..materials.attributes import Attribute, Shading
from . import storage

_AT_REST, _SEED = "surfel_at_rest", "surfel_seed"
_FACE, _SHARES, _IS_FLAT = "surfel_face", "surfel_shares", "structsurfel_is_flat"
_SLIMMEST = 1e-4


class Triangles(NamedTuple):
    """What a bake hands over. A cloud has neither a source nor shading."""

    embedding: Embedding
    source: ss.Mesh | None = None
    shading: Shading | None = None


def new_meshes(name: str, model: ss.Model, triangles: Triangles) -> tuple[Mesh, Mesh]:
    embedding, source, shading = triangles
    linear, faces, offsets = np.eye(3), embedding.faces, np.zeros(3, np.float32)
    if source and shading:
        linear = _own_space(shading.linear)
        normals = embedding.at_corners(shading_normals(source, is_flat=shading.is_flat))
        faces, corners = wedges_of(faces, normals)
        rows, normals = embedding.faces.ravel()[corners], normals.reshape(-1, 3)[corners]
        attributes = _attributes_of(embedding, shading, corners)
        attributes |= _coordinates(embedding.points[rows] + model.origin, shading, attributes)
        own = normals @ shading.linear.astype(np.float32)
        islands = _random_per_island(shading)[embedding.source_faces]
        attributes[points.REST_NORMAL] = Attribute("FLOAT_VECTOR", "POINT", own)
        attributes[points.ISLAND] = Attribute("FLOAT", "FACE", islands)
    else:
        surfels = model.surfels
        rows, faces, offsets = with_flakes(surfels, faces)
        normals, colors = surfels.normals[rows], np.ones((len(rows), 4), np.float32)
        colors[:, :3] = linear_from_srgb(np.arange(256) / 255).astype(np.float32)[
            surfels.colors[rows]
        ]
        attributes = {
            points.COLOR: Attribute("FLOAT_COLOR", "POINT", colors),
            points.RADIUS: Attribute("FLOAT", "POINT", surfels.radii[rows]),
            points.OFFSET: Attribute("FLOAT_VECTOR", "POINT", offsets),
        }
    is_soft, blocks = embedding.blocks < 0, embedding.blocks[rows]
    normals = normals @ linear.astype(np.float32)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)
    first, second, third = blocks[faces].T
    attributes |= {
        points.NORMAL: Attribute("FLOAT_VECTOR", "POINT", normals),
        points.BLOCK: Attribute("INT", "POINT", blocks),
        points.ROW: Attribute("INT", "POINT", (is_soft.cumsum(dtype=np.int32) - 1)[rows]),
        points.FACE_BLOCK: Attribute(
            "INT", "FACE", np.where((first == second) & (first == third), first, np.int32(-1))
        ),
    }
    rest = bpy.data.meshes.new(f".{name} triangles")
    points.write_triangles(
        rest, (embedding.points[rows] + offsets) @ np.linalg.inv(linear).T, faces
    )
    for title, own in attributes.items():
        made = rest.attributes.new(title, own.kind, own.domain)
        made.data.foreach_set(own.field, np.ascontiguousarray(own.values).ravel())
    rest[points.LINEAR] = linear.ravel()
    if shading:
        _choose_defaults(rest, shading)
    if shading and not points.HAS_FREE_NORMALS:
        rest.normals_split_custom_set_from_vertices(normals)

    carried = bpy.data.meshes.new(f".{name} carried")
    table: points.Attributes = dict.fromkeys(("position", _AT_REST), embedding.points[is_soft])
    # Adding an attribute notifies the window, which is not safe from a render's thread.
    axes = np.eye(3, dtype=np.float32)[:, None].repeat(is_soft.sum(), axis=1)
    table |= dict(zip(points.NORMAL_MAP, axes, strict=True))
    if shading and rides_own_mesh(model):
        table[_FACE], table[_SHARES], _ = embedding.seats()
        carried[_IS_FLAT] = shading.is_flat
    points.write(carried, table | ({} if embedding.seeds is None else {_SEED: embedding.seeds}))
    return rest, carried


def _own_space(linear: Doubles) -> Doubles:
    """Displacement and some maps depend on it. It is no mirror image, and is not flat."""
    determinant = np.linalg.det(linear / np.abs(linear).max())
    return linear * (np.sign(determinant), 1, 1) if abs(determinant) > _SLIMMEST else np.eye(3)


def _attributes_of(
    embedding: Embedding, shading: Shading, corners: Indices
) -> dict[str, Attribute]:
    found = {}
    for name, own in shading.attributes.items():
        values = shading.at_corners(name)
        if own.domain == "FACE":
            # The first slot is the surface's own, which has the material of its discs.
            values = values[embedding.source_faces, 0] + (name == "material_index")
        else:
            values = embedding.at_corners(values).reshape(-1, values.shape[2])
        found[name] = own._replace(values=values[corners] if own.domain == "POINT" else values)
    return found


def _coordinates(
    places: Doubles, shading: Shading, attributes: dict[str, Attribute]
) -> dict[str, Attribute]:
    """Blender's Object and Generated coordinates, as they are at rest."""
    own = (places @ np.linalg.pinv(shading.linear).T).astype(np.float32)
    undeformed = attributes[points.GENERATED].values if points.GENERATED in attributes else own
    middle, half = shading.texture_space
    generated = (undeformed - middle) / np.where(half, 2 * half, np.float32(2)) + np.float32(0.5)
    return {
        points.OBJECT: Attribute("FLOAT_VECTOR", "POINT", own),
        points.GENERATED: Attribute("FLOAT_VECTOR", "POINT", generated),
    }


def _random_per_island(shading: Shading) -> Floats:
    """Parts that only touch are apart in Cycles, so each vertex gets a place of its own here."""
    faces = shading.vertices[shading.loops]
    lattice = np.unravel_index(np.arange(faces.max() + 1), (512,) * 3)
    parts = loose_parts(ss.Mesh(np.column_stack(lattice), faces))
    return np.random.default_rng(0).random(int(parts.max()) + 1, np.float32).take(parts)


def _choose_defaults(mesh: Mesh, shading: Shading) -> None:
    if shading.uv_map in shading.attributes:
        mesh.uv_layers.active = mesh.uv_layers[shading.uv_map]
        mesh.uv_layers[shading.uv_map].active_render = True
    if shading.color_map in shading.attributes:
        colors = mesh.color_attributes
        colors.active_color_name = colors.default_color_name = shading.color_map


def carried_at(bake: Any, pose: Pose) -> points.Attributes:
    """What `bake.carried` holds in that pose."""
    player, mesh = storage.player_of(bake.stored), bake.carried.data
    if not mesh.vertices:
        return {"position": np.empty((0, 3), np.float32)}

    def bind() -> SoftPoints:
        seeds = mesh.attributes.get(_SEED)
        at_rest = read_array(mesh.attributes[_AT_REST].data, "vector", 3)
        seats = None
        if _FACE in mesh.attributes:
            shares = read_array(mesh.attributes[_SHARES].data, "vector", 3)
            seats = Seats(integers(mesh.attributes[_FACE].data, "value"), shares, mesh[_IS_FLAT])
        return SoftPoints(player.model, at_rest, seeds and integers(seeds.data, "value"), seats)

    carried: Floats = carried_points(player, storage.kept_for(bake.stored, bind), pose)
    linear = points.linear_of(bake.triangles.data)
    if not np.array_equal(linear, np.eye(3)):
        back = np.linalg.inv(linear).astype(np.float32)
        maps = np.tensordot(back, carried[1:] @ linear.astype(np.float32), 1)
        carried[0], carried[1:] = carried[0] @ back.T, maps
    return dict(zip(("position", *points.NORMAL_MAP), carried, strict=True))
