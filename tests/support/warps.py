"""Sources of each kind on one bumpy tube, and where a warp has put their surfels."""

from functools import cache

import bumpy_tubes as tubes
import numpy as np
from gaussian_models import on_surface
from scipy.spatial import cKDTree

import structsurfel as ss

KINDS = "mesh", "cloud", "gaussians"
SPACING = 0.025


@cache
def tube_of(kind):
    """The source, its places and their labels. The soft part is from x = -0.25 to 0.25."""
    mesh = tubes.bumpy_tube(2, around=72, step=1 / 24).mesh
    source, places = mesh, mesh.vertices
    if kind != "mesh":
        surfels = ss.stages.sample(mesh, spacing=SPACING)
        surfels = surfels[np.unique(surfels.positions, axis=0, return_index=True)[1]]
        places = surfels.positions[np.random.default_rng(0).permutation(len(surfels))]
        source = ss.Points(places)
    if kind == "gaussians":
        source = on_surface(surfels.positions, surfels.normals, SPACING, terms=4)
        places = source.positions
    return source, places, np.where(abs(places[:, 0]) < 0.25, -1, places[:, 0] > 0)


def baked(source, *arguments, **options):
    sizes = {"spacing": SPACING} if isinstance(source, ss.Mesh) else {}
    return ss.bake(source, *arguments, **sizes, **options)


def own_surfels(frame):
    """The model's, in its own order."""
    surfels = frame.surfels()
    return surfels[~surfels.generated]


def bump(places, centre, radius):
    """From 1 at the centre to 0 at the radius, smoothly."""
    distances = np.linalg.norm(places - np.asarray(centre), axis=1) / radius
    return np.cos(np.pi / 2 * distances.clip(0, 1))[:, None] ** 2 * (distances < 1)[:, None]


def bent(places, degrees):
    """Round the z axis, as a rod that keeps its length."""
    radius = 3 / np.radians(degrees)
    angles, arms = places[:, 0] / radius, radius - places[:, 1]
    return np.column_stack([arms * np.sin(angles), radius - arms * np.cos(angles), places[:, 2]])


def carried(mesh, vertices, places):
    """Where `places` on the mesh are once it has those vertices, found with SciPy alone."""
    corners = mesh.vertices.astype(float)[mesh.faces]
    # Long triangles are found by several places on each.
    shares = np.random.default_rng(0).dirichlet((1, 1, 1), 40)
    near = cKDTree((shares @ corners).reshape(-1, 3)).query(places, 64)[1] // len(shares)
    a, b, c = np.moveaxis(corners[near], 2, 0)
    edges = np.stack([b - a, c - a], axis=-1)
    flat = (np.linalg.pinv(edges) @ (places[:, None] - a)[..., None])[..., 0]
    weights = np.concatenate([1 - flat.sum(-1, keepdims=True), flat], axis=-1).clip(0)
    weights /= weights.sum(-1, keepdims=True)
    misses = np.linalg.norm(
        np.einsum("nfk,nfki->nfi", weights, corners[near]) - places[:, None], axis=2
    )
    best = np.arange(len(places)), misses.argmin(axis=1)
    return np.einsum("nk,nki->ni", weights[best], np.asarray(vertices)[mesh.faces[near[best]]])


def worst_miss(model, frame, mesh, vertices, step=23):
    """In spacings, from some surfels to where the mesh has their places."""
    wanted = carried(mesh, vertices, model.surfels.positions[::step])
    return (
        np.linalg.norm(own_surfels(frame).positions[::step] - wanted, axis=1).max() / model.spacing
    )
