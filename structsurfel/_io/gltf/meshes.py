"""glTF 2 and GLB: every primitive of the default scene as one mesh, with its skin and clips."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Floats, Indices, read_only
from structsurfel._base.colors import srgb_bytes
from structsurfel._io.reading import face_normals, no_faces
from structsurfel._io.side_files import SideFiles
from structsurfel._sources.mesh import Mesh

from .materials import read_materials
from .morphs import Placed, read_morphs
from .parts import Part, read_parts
from .quantized_uvs import dequantized
from .scene import Scene
from .skeleton import SceneSkeleton
from .vertex_alpha import clear_faded_faces


# What overflows in a damaged file is refused as not finite.
@np.errstate(all="ignore")
def read_gltf(file: BinaryIO, files: SideFiles) -> Mesh:
    scene = Scene(file, files)
    if "mesh" not in scene.shown:
        raise scene.lacks("mesh")
    gltf, stored = scene.gltf, read_parts(scene)
    if not any(len(part.faces) for part in stored):
        raise no_faces()
    skeleton = SceneSkeleton(gltf, scene.nodes, stored)
    placed, parts, start = [], [], 0
    for part in stored:
        matrices, copies = skeleton.placement(part)[None], scene.instances(part.node)
        placed.append(Placed(part, matrices if copies is None else matrices @ copies, start))
        parts.append(part.placed(placed[-1].matrices))
        start += len(parts[-1].positions)

    counts = [len(part.positions) for part in parts]
    positions = [part.positions for part in parts]
    vertices = read_only(
        np.concatenate(positions, dtype=np.result_type("f4", *{it.dtype for it in positions}))
    )
    uvs = _joined([part.uvs for part in parts], counts, 2, 0)
    if uvs is not None:
        np.subtract(1, uvs[:, 1], out=uvs[:, 1])
    colors = _joined([part.colors for part in parts], counts, 3, 1)
    used = {key: number for number, key in enumerate(dict.fromkeys(p.material for p in parts))}
    chosen = np.array([used[part.material] for part in parts], np.int32)
    mesh = Mesh(
        vertices,
        _faces(parts, [each.start for each in placed]),
        uvs=None if uvs is None else read_only(uvs),
        normals=_normals(parts),
        colors=None if colors is None else srgb_bytes(colors),
        materials=[] if list(used) == [None] else read_materials(gltf, used, uvs is not None),
        face_materials=None
        if list(used) == [None]
        else read_only(chosen.repeat([len(p.faces) for p in parts])),
        up="+y",
    )
    mesh.skin = skeleton.skin(mesh.origin, counts)
    mesh.morph_targets = read_morphs(scene, placed, skeleton.animations)
    mesh = dequantized(gltf, used, mesh)
    clear_faded_faces(gltf, parts, mesh)
    return mesh


def _faces(parts: list[Part], starts: list[int]) -> Indices:
    faces, end = np.empty((sum(len(part.faces) for part in parts), 3), np.int32), 0
    for part, start in zip(parts, starts, strict=True):
        rows = faces[end : (end := end + len(part.faces))]
        np.add(part.faces, start, out=rows, dtype=np.int32, casting="unsafe")
    return read_only(faces)


def _joined(
    parts: list[NDArray[Any] | None], counts: list[int], width: int, fill: float
) -> Floats | None:
    """One attribute over all parts, with `fill` for those that lack it; None if all do."""
    if all(part is None for part in parts):
        return None
    filled = (
        np.broadcast_to(fill, (count, width)) if part is None else part
        for part, count in zip(parts, counts, strict=True)
    )
    return np.concatenate(list(filled), dtype=np.float32)


def _normals(parts: list[Part]) -> NDArray[Any] | None:
    given = [part.normals for part in parts if part.normals is not None]
    if not given:
        return None
    if len(given) == len(parts):
        return read_only(np.concatenate(given, dtype=np.float32))
    return np.concatenate(
        [
            face_normals(part.positions[part.faces])[:, None].repeat(3, axis=1)
            if part.normals is None
            else part.normals[part.faces]
            for part in parts
        ]
    )
