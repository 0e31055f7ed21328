"""How well a mesh's normals fit its triangles. Discs that lean far from the surface look rough."""

import numpy as np

from .mesh import Mesh

_MOST_TRIANGLES = 20_000


def share_of_bent_normals(mesh: Mesh, angle: float) -> float:
    """Of the area, by a sample of the triangles: where a corner's normal leans over `angle`."""
    if mesh.normals is None:
        return 0.0
    rows = slice(None, None, 1 + len(mesh.faces) // _MOST_TRIANGLES)
    faces = mesh.faces[rows]
    normals = mesh.normals[rows] if mesh.normals.ndim == 3 else mesh.normals[faces]
    a, b, c = mesh.vertices[faces].astype(np.float64).swapaxes(0, 1)
    across = np.cross(b - a, c - a)
    areas = np.linalg.norm(across, axis=1)
    is_bent = np.einsum("fcx,fx->fc", normals, across) < np.cos(angle) * areas[:, None]
    return float(is_bent.mean(axis=1) @ areas / (areas.sum() or 1))
