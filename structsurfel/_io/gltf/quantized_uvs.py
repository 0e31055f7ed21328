"""Tells a texture transform that dequantises a mesh's UVs from one that places a texture.

KHR_mesh_quantization stores UVs as integers, and leaves their range to KHR_texture_transform. That
transform belongs to the UVs, or a hardness map would not fit them. Any other stays on its texture.
"""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles, read_only
from structsurfel._sources.material import Material
from structsurfel._sources.mesh import Mesh

from .file import Gltf
from .materials import first_transform, uv_set

_FLOAT = 5126


def dequantized(gltf: Gltf, used: Iterable[int | None], mesh: Mesh) -> Mesh:
    """`used` has the file's index for each of the mesh's materials. Textures lie as they did."""
    declared = (*gltf.tree.get("extensionsUsed", ()), *gltf.tree.get("extensionsRequired", ()))
    if "KHR_mesh_quantization" not in declared or mesh.uvs is None or not mesh.materials:
        return mesh
    # gltfpack always stretches UVs over its integers.
    is_certain = str(gltf.tree.get("asset", {}).get("generator")).startswith("gltfpack")
    quantized, uvs, materials = _quantized_materials(gltf), mesh.uvs.copy(), list(mesh.materials)
    for number, index in enumerate(used):
        matrix = first_transform(gltf, index)
        if index not in quantized or np.array_equal(matrix, np.eye(3)):
            continue
        faces = slice(None) if mesh.face_materials is None else mesh.face_materials == number
        rows = faces if uvs.ndim == 3 else mesh.faces[faces]
        stored = mesh.uvs[rows].astype(np.float64)
        placed = stored @ matrix[:2, :2].T + matrix[:2, 2]
        if not stored.size or not abs(np.linalg.det(matrix)) > 0 or not np.abs(placed).max() < 1e30:
            continue
        if is_certain or _misfit(placed) < _misfit(stored):
            uvs[rows] = placed
            materials[number] = _moved(materials[number], np.linalg.inv(matrix))
    mesh = copy.copy(mesh)
    mesh.uvs, mesh.materials = read_only(uvs), tuple(materials)
    return mesh


def _quantized_materials(gltf: Gltf) -> set[int | None]:
    """Those whose primitives all store their UVs as integers."""
    found: dict[bool, set[int | None]] = {True: set(), False: set()}
    for primitive in (each for mesh in gltf.tree["meshes"] for each in mesh["primitives"]):
        material = primitive.get("material")
        accessor = primitive["attributes"].get(f"TEXCOORD_{uv_set(gltf, material)}")
        if accessor is not None:
            found[gltf.item("accessors", accessor)["componentType"] != _FLOAT].add(material)
    return found[True] - found[False]


def _misfit(uvs: Doubles) -> float:
    """How far they are from the size of the unit square."""
    return float(np.abs(np.log(np.ptp(uvs.reshape(-1, 2), axis=0).clip(1e-12))).sum())


def _moved(material: Material, to_stored: NDArray[Any]) -> Material:
    material = copy.copy(material)
    for prefix in ("", "alpha_", "emission_"):
        if getattr(material, f"{prefix}texture") is not None:
            transform = getattr(material, f"{prefix}uv_transform") @ to_stored
            # What is left of the product of a matrix and its inverse is rounding.
            setattr(
                material, f"{prefix}uv_transform", read_only(transform.round(6).astype(np.float32))
            )
    return material
