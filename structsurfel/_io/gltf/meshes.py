"""glTF 2 and GLB: every primitive of the default scene as one mesh, with its skin and clips."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import finite
from structsurfel._base.colors import srgb_from_linear
from structsurfel._base.origin import origin_of
from structsurfel._io.reading import face_normals, join, no_faces
from structsurfel._io.side_files import SideFiles
from structsurfel._sources.mesh import Mesh

from .file import Gltf
from .materials import read_materials
from .nodes import Nodes
from .parts import Part, read_parts
from .quantized_uvs import dequantized
from .skeleton import SceneRig


# What overflows in a damaged file is refused as not finite.
@np.errstate(all="ignore")
def read_gltf(contents: bytes, files: SideFiles) -> Mesh:
    gltf = Gltf(contents, files)
    nodes = Nodes(gltf)
    stored = read_parts(gltf, nodes)
    if not any(len(part.faces) for part in stored):
        raise no_faces()
    rig = SceneRig(gltf, nodes, stored)
    parts = [part.placed(rig.placement(part)) for part in stored]

    counts = [len(part.positions) for part in parts]
    starts = np.cumsum([0, *counts[:-1]])
    vertices = finite(np.concatenate([part.positions for part in parts]), "vertices")
    uvs = join([part.uvs for part in parts], [(count, 2) for count in counts], 0)
    colors = join([part.colors for part in parts], [(count, 3) for count in counts], 1)
    used = {key: number for number, key in enumerate(dict.fromkeys(p.material for p in parts))}
    plain = list(used) == [None]
    mesh = Mesh(
        vertices,
        np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=True)]),
        uvs=None if uvs is None else uvs * (1, -1) + (0, 1),
        normals=_normals(parts),
        colors=None if colors is None else srgb_from_linear(colors),
        materials=[] if plain else read_materials(gltf, used, uvs is not None),
        face_materials=None
        if plain
        else np.repeat([used[p.material] for p in parts], [len(p.faces) for p in parts]),
        skin=rig.skin(origin_of(vertices)),
        up="+y",
    )
    return dequantized(gltf, used, mesh)


def _normals(parts: list[Part]) -> NDArray[Any] | None:
    given = [part.normals for part in parts if part.normals is not None]
    if not given:
        return None
    if len(given) == len(parts):
        return np.concatenate(given)
    return np.concatenate(
        [
            face_normals(part.positions[part.faces])[:, None].repeat(3, axis=1)
            if part.normals is None
            else part.normals[part.faces]
            for part in parts
        ]
    )
