"""The triangle primitives that a glTF file's scene shows, as arrays."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles, Floats, doubles, indices
from structsurfel._base.rotations import normalized

from .file import Gltf, Json
from .materials import uv_set
from .scene import FAN, STRIP, TRIANGLES, Primitive, Scene, attribute

IDENTITY = np.eye(4)


@dataclass(frozen=True, eq=False)
class Part:
    """One primitive under one node. Its arrays may be views of the file."""

    node: int
    primitive: Json
    faces: NDArray[Any]
    positions: NDArray[Any]
    normals: NDArray[Any] | None
    uvs: NDArray[Any] | None
    colors: NDArray[Any] | None

    @property
    def attributes(self) -> Json:
        """The accessor of each."""
        return dict(self.primitive["attributes"])

    @property
    def material(self) -> int | None:
        return self.primitive.get("material")

    def placed(self, matrices: Doubles) -> "Part":
        """A copy under each of (K, 4, 4) matrices, one after another."""
        if len(matrices) == 1 and np.array_equal(matrices[0], IDENTITY):
            return self
        count, faces, normals = len(matrices), self.faces[None], self.normals
        is_mirrored = np.linalg.det(matrices[:, :3, :3]) < 0
        if is_mirrored.any():
            faces = np.where(is_mirrored[:, None, None], faces[..., ::-1], faces)
        if count != 1:
            faces = faces + len(self.positions) * np.arange(count, dtype=np.int32)[:, None, None]
        uvs, colors = (
            it if it is None or count == 1 else np.tile(it, (count, 1))
            for it in (self.uvs, self.colors)
        )
        return replace(
            self,
            faces=faces.reshape(-1, 3),
            positions=moved_points(self.positions, matrices),
            normals=None if normals is None else moved_normals(normals, matrices),
            uvs=uvs,
            colors=colors,
        )


def moved_points(points: NDArray[Any], matrices: Doubles) -> Doubles:
    moved = points.astype(np.float64) @ matrices[:, :3, :3].swapaxes(1, 2)
    moved += matrices[:, None, :3, 3]
    return np.asarray(moved.reshape(-1, 3))


def moved_normals(normals: NDArray[Any], matrices: Doubles) -> Floats:
    linear = matrices[:, :3, :3]
    cofactors = np.cross(linear[:, [1, 2, 0]], linear[:, [2, 0, 1]])
    cofactors[np.linalg.det(linear) < 0] *= -1
    # Scaled so that the model's size cannot overflow a float32.
    cofactors /= np.abs(cofactors).max(axis=(1, 2), keepdims=True).clip(1e-300)
    moved = normals.astype(np.float32, copy=False) @ cofactors.astype(np.float32).swapaxes(1, 2)
    return normalized(moved.reshape(-1, 3)).astype(np.float32, copy=False)


def read_parts(scene: Scene) -> list[Part]:
    """In their meshes' own spaces, with the morph targets at the weights that they start with."""
    stored: dict[int, Part] = {}
    parts = []
    for shown in scene.take("mesh"):
        if id(shown.entry) not in stored:
            stored[id(shown.entry)] = _part(scene.gltf, shown)
        parts.append(_morphed(scene, replace(stored[id(shown.entry)], node=shown.node)))
    return parts


def first_weights(scene: Scene, node: int) -> Doubles:
    entry = scene.nodes.entries[node]
    weights: Any = entry.get("weights", scene.gltf.item("meshes", entry["mesh"]).get("weights", ()))
    scene.gltf.spend(len(weights))
    return doubles(weights, "the morph weights", (None,))


def _part(gltf: Gltf, shown: Primitive) -> Part:
    given = shown.entry["attributes"]
    positions = gltf.array(given["POSITION"], "POSITION", 3)

    def optional(name: str, *widths: int) -> NDArray[Any] | None:
        if name not in given:
            return None
        return attribute(gltf, given, name, len(positions), *widths)[:, :3]

    return Part(
        *shown,
        faces=_faces(gltf, shown.entry, len(positions)),
        positions=positions,
        normals=optional("NORMAL", 3),
        uvs=optional(f"TEXCOORD_{uv_set(gltf, shown.entry.get('material'))}", 2),
        colors=optional("COLOR_0", 3, 4),
    )


def _faces(gltf: Gltf, primitive: Json, count: int) -> NDArray[Any]:
    mode = primitive.get("mode", TRIANGLES)
    if "indices" not in primitive:
        corners = np.arange(count, dtype=np.int32)
    else:
        corners = gltf.array(primitive["indices"], "a primitive's indices", 1)[:, 0]
        if corners.dtype.kind != "u" or corners.max(initial=0) >= count:
            corners = indices(corners, "a primitive's indices", 0, count)
    if mode == TRIANGLES or len(corners) < 3:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    faces = np.column_stack([corners[:-2], corners[1:-1], corners[2:]])
    if mode == STRIP:
        faces[1::2] = faces[1::2, ::-1]
    elif mode == FAN:
        faces[:, :2], faces[:, 2] = faces[:, 1:].copy(), corners[0]
    return faces


def _morphed(scene: Scene, part: Part) -> Part:
    if not (targets := part.primitive.get("targets", ())):
        return part
    shares, count = first_weights(scene, part.node), len(part.positions)
    arrays = {"POSITION": part.positions, "NORMAL": part.normals}
    for target in np.flatnonzero(shares[: len(targets)]):
        for name, values in arrays.items():
            if values is not None and name in targets[target]:
                scene.gltf.spend(values.size)
                step = attribute(scene.gltf, targets[target], name, count, 3)
                arrays[name] = values + shares[target] * step
    return replace(part, positions=np.asarray(arrays["POSITION"]), normals=arrays["NORMAL"])
