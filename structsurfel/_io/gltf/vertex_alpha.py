"""The alpha of COLOR_0, which a mesh does not keep: the faces that it hides become clear."""

import copy

import numpy as np

from structsurfel._base.arrays import read_only
from structsurfel._sources.mesh import Mesh

from .file import Gltf
from .parts import Part


def clear_faded_faces(gltf: Gltf, parts: list[Part], mesh: Mesh) -> None:
    """`parts` are as placed, in the mesh's order. A face is judged by the alpha at its centre."""
    if mesh.face_materials is None:
        return
    materials, clear, chosen, end = list(mesh.materials), dict[int, int](), None, 0
    for part in parts:
        rows = slice(end, end := end + len(part.faces))
        if part.colors is None or not len(part.faces):
            continue
        own = int(mesh.face_materials[rows.start])
        material = materials[own]
        if material.alpha_cutoff is None:
            continue
        colors = gltf.array(part.attributes["COLOR_0"], "COLOR_0", 3, 4)
        if colors.shape[1] < 4:
            continue
        # Instances repeat the vertices.
        alphas = colors[:, 3][part.faces % len(colors)].mean(axis=1)
        is_faded = alphas * material.opacity < material.alpha_cutoff - 1e-6
        if not is_faded.any():
            continue
        if own not in clear:
            clear[own] = len(materials)
            materials.append(copy.copy(material))
            materials[-1].opacity = 0
        chosen = mesh.face_materials.copy() if chosen is None else chosen
        chosen[rows] = np.where(is_faded, clear[own], own)
    if chosen is not None:
        mesh.materials, mesh.face_materials = tuple(materials), read_only(chosen)
