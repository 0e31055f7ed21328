"""The primitives that a glTF file's scene shows, as arrays."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles, Indices, doubles, indices
from structsurfel._base.errors import InputError, LimitError
from structsurfel._base.libraries import library
from structsurfel._io.reading import no_faces

from .file import Gltf, Json, index_in
from .materials import uv_set
from .nodes import Nodes

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_MOST_PARTS, _MOST_ROWS = 1_000_000, 100_000_000


@dataclass(frozen=True, eq=False)
class Part:
    """One instance of one primitive."""

    node: int
    attributes: Json
    """The accessor of each."""
    material: int | None
    faces: Indices
    positions: NDArray[Any]
    normals: NDArray[Any] | None
    uvs: NDArray[Any] | None
    colors: NDArray[Any] | None

    def placed(self, matrix: Doubles) -> "Part":
        linear, normals = matrix[:3, :3], self.normals
        mirrored = np.linalg.det(linear) < 0
        if normals is not None:
            cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
            normals = normals @ (-cofactors if mirrored else cofactors).T
            lengths = np.linalg.norm(normals, axis=1, keepdims=True)
            normals = normals / np.where(lengths > 0, lengths, 1)
        return replace(
            self,
            faces=self.faces[:, ::-1] if mirrored else self.faces,
            positions=self.positions @ linear.T + matrix[:3, 3],
            normals=normals,
        )


def read_parts(gltf: Gltf, nodes: Nodes) -> list[Part]:
    """In the meshes' own spaces, and in the order of the nodes' tree."""
    meshes = [
        [p for p in mesh["primitives"] if p.get("mode", _TRIANGLES) >= _TRIANGLES]
        for mesh in gltf.tree.get("meshes", ())
    ]
    if not any(meshes):
        raise no_faces()
    shown = {
        node: index_in(meshes, nodes.entries[node]["mesh"], "meshes")
        for node in nodes.order
        if node in nodes.shown and "mesh" in nodes.entries[node]
    }
    if sum(len(meshes[mesh]) for mesh in shown.values()) > _MOST_PARTS:
        raise LimitError(f"its scene is past the limit of {_MOST_PARTS:,} primitives")
    sizes = {mesh: sum(_rows(gltf, p) for p in meshes[mesh]) for mesh in set(shown.values())}
    if sum(sizes[mesh] for mesh in shown.values()) > _MOST_ROWS:
        raise LimitError(f"its scene is past the limit of {_MOST_ROWS:,} vertices or triangles")

    stored = {mesh: [_part(gltf, p) for p in meshes[mesh]] for mesh in sizes}
    parts = []
    for node, mesh in shown.items():
        weights = nodes.entries[node].get("weights", gltf.item("meshes", mesh).get("weights", ()))
        for primitive, part in zip(meshes[mesh], stored[mesh], strict=True):
            targets = primitive.get("targets", ())
            parts.append(_morphed(gltf, replace(part, node=node), targets, weights))
    if not parts:
        raise InputError("the file's scene has no mesh in it")
    return parts


def attribute(gltf: Gltf, accessors: Json, name: str, count: int, *widths: int) -> NDArray[Any]:
    values = gltf.array(accessors[name], name, *widths)
    if len(values) != count:
        raise InputError("the attributes of a primitive differ in length")
    return values


def _rows(gltf: Gltf, primitive: Json) -> int:
    """The number of its vertices or of its triangles, whichever is larger."""
    position = primitive["attributes"]["POSITION"]
    corners = primitive.get("indices", position)
    step = 3 if primitive.get("mode", _TRIANGLES) == _TRIANGLES else 1
    return max(gltf.count(position), gltf.count(corners) // step)


def _part(gltf: Gltf, primitive: Json) -> Part:
    given, material = primitive["attributes"], primitive.get("material")
    positions = gltf.array(given["POSITION"], "POSITION", 3)

    def optional(name: str, *widths: int) -> NDArray[Any] | None:
        if name not in given:
            return None
        return attribute(gltf, given, name, len(positions), *widths)[:, :3]

    return Part(
        node=-1,
        attributes=given,
        material=material,
        faces=_faces(gltf, primitive, len(positions)),
        positions=positions,
        normals=optional("NORMAL", 3),
        uvs=optional(f"TEXCOORD_{uv_set(gltf, material)}", 2),
        colors=optional("COLOR_0", 3, 4),
    )


def _faces(gltf: Gltf, primitive: Json, count: int) -> Indices:
    name, mode = "a primitive's indices", primitive.get("mode", _TRIANGLES)
    corners = np.arange(count)
    if "indices" in primitive:
        corners = gltf.array(primitive["indices"], name, 1)[:, 0]
    if mode not in (_TRIANGLES, _STRIP, _FAN):
        raise InputError(f"a primitive has the unknown mode {mode}")
    if mode == _TRIANGLES or len(corners) < 3:
        faces = corners[: len(corners) // 3 * 3].reshape(-1, 3)
    elif mode == _STRIP:
        util = library("trimesh.util", "trimesh", "reading meshes")
        faces = util.triangle_strips_to_faces([corners])
    else:
        faces = np.column_stack([corners[1:-1], corners[2:], corners[:1].repeat(len(corners) - 2)])
    return indices(faces, name, 0, count, (None, 3))


def _morphed(gltf: Gltf, part: Part, targets: list[Json], weights: Any) -> Part:
    """With the morph targets at the weights that the file starts with."""
    if not targets or not weights:
        return part
    gltf.spend(len(weights))
    shares, count = doubles(weights, "the morph weights", (None,)), len(part.positions)
    arrays = {"POSITION": part.positions, "NORMAL": part.normals}
    for target in np.flatnonzero(shares[: len(targets)]):
        for name, values in arrays.items():
            if values is not None and name in targets[target]:
                gltf.spend(values.size)
                step = attribute(gltf, targets[target], name, count, 3)
                arrays[name] = values + shares[target] * step
    return replace(part, positions=np.asarray(arrays["POSITION"]), normals=arrays["NORMAL"])
