"""Judges a mesh's UVs for painting, and lays a sheet out for a cloth grid."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles
from structsurfel._base.errors import InputError, LimitError
from structsurfel._sources.mesh import Mesh

from . import label_maps, texels
from .texels import Integers

_PROBES = 20_000
_MAP_SIZE = 1024
# Paint that lands further from its place than this share of the model's size is misplaced.
_FAR = 0.03
_MOST_MISPLACED = 0.005
_THIN = 0.1
# Powers of the plastic number, whose multiples fill a square evenly.
_EVEN_STEPS = 1.324717957244746 ** np.array([-1, -2])


def _area_vectors(corners: NDArray[Any]) -> NDArray[Any]:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _probes(mesh: Mesh, count: int) -> tuple[Integers, Doubles]:
    """The triangles and (count, 3, 1) corner weights of points spread evenly over the surface."""
    areas = np.cumsum(np.linalg.norm(_area_vectors(mesh.vertices[mesh.faces]), axis=1), dtype=float)
    faces = np.searchsorted(areas, (np.arange(count) + 0.5) / count * areas[-1])
    pairs = np.arange(1, count + 1)[:, None] * _EVEN_STEPS % 1
    cuts = np.sort(pairs, axis=1)
    return faces, np.diff(cuts, prepend=0, append=1)[..., None]


def sample(mesh: Mesh, image: NDArray[Any], count: int) -> NDArray[Any]:
    """The map's values at `count` points spread evenly over the surface."""
    faces, weights = _probes(mesh, count)
    return texels_at(image, (weights * label_maps.corner_uvs(mesh)[faces]).sum(axis=1))


def texels_at(image: NDArray[Any], uvs: NDArray[Any]) -> NDArray[Any]:
    (height, width), (u, v) = image.shape[:2], uvs.T
    return np.asarray(
        image[np.floor(-v * height).astype(int) % height, np.floor(u * width).astype(int) % width]
    )


def tells_places_apart(mesh: Mesh) -> bool:
    """False if the UVs are missing, mirrored, stacked, tiled or collapsed."""
    if mesh.uvs is None:
        return False
    try:
        owners = label_maps.label_map(mesh, np.arange(len(mesh.faces))[:, None], size=_MAP_SIZE)
    except (InputError, LimitError):
        return False
    owners = texels.dilate(owners, 1)
    uvs = label_maps.corner_uvs(mesh)
    faces, weights = _probes(mesh, _PROBES)
    centers = (np.floor((weights * uvs[faces]).sum(axis=1) * _MAP_SIZE) + 0.5) / _MAP_SIZE
    columns, rows = (centers % 1 * _MAP_SIZE).astype(int).T
    owner = owners[_MAP_SIZE - 1 - rows, columns]

    # The place on the owner that each probe's texel is painted from.
    first, sides = uvs[owner, 0], (uvs[owner, 1:] - uvs[owner, :1]).astype(np.float64)
    centers -= np.rint(centers - (uvs[owner].min(axis=1) + uvs[owner].max(axis=1)) / 2)
    along = ((centers - first)[:, None] @ np.linalg.pinv(sides)).clip(0, 1)
    owned, probed = mesh.vertices[mesh.faces[owner]], mesh.vertices[mesh.faces[faces]]
    painted = owned[:, 0] + (along @ (owned[:, 1:] - owned[:, :1]))[:, 0]
    misses = np.linalg.norm(painted - (weights * probed).sum(axis=1), axis=1)
    far = _FAR * np.linalg.norm(np.ptp(mesh.vertices, axis=0))
    return bool(np.mean((misses > far) | (owner < 0)) <= _MOST_MISPLACED)


def sheet_uvs(mesh: Mesh) -> Doubles | None:
    """(V, 2) UVs that stretch a sheet's rectangle over the square, or None if it is no sheet.

    v runs as near to upward as the rectangle allows, or along y where the sheet lies flat.
    """
    points = mesh.vertices.astype(np.float64)
    areas = _area_vectors(points[mesh.faces])
    sizes = np.linalg.norm(areas, axis=1, keepdims=True)
    if not sizes.any():
        return None
    normal = np.linalg.eigh(areas.T @ (areas / sizes.clip(np.finfo(float).tiny)))[1][:, -1]
    upward = np.array([0.0, 1, 0] if abs(normal[2]) > 0.9 else [0.0, 0, 1])
    across = np.cross(upward, normal)
    across *= np.sign(across[np.abs(across).argmax()]) / np.linalg.norm(across)
    upward -= normal * (upward @ normal)
    used = np.zeros(len(points), bool)
    used[mesh.faces] = True
    flat = points @ across + 1j * (points @ upward) / np.linalg.norm(upward)
    flat *= _tightest_turn(flat[used])
    uvs = np.column_stack([flat.real, flat.imag])
    low, extent = uvs[used].min(axis=0), np.ptp(uvs[used], axis=0)
    facing = areas @ normal
    is_folded = abs(facing.sum()) < 0.98 * np.abs(facing).sum()
    if is_folded and np.ptp(points[used] @ normal) > _THIN * extent.min():
        return None
    return np.asarray((uvs - low) / extent)


def _tightest_turn(points: NDArray[Any]) -> complex:
    """The turn of under 45 degrees that gives the smallest box, unless it gains next to nothing."""

    def box(angle: float) -> float:
        turned = points * np.exp(1j * angle)
        return float(np.ptp(turned.real) * np.ptp(turned.imag))

    best = 0.0
    for span in np.pi / 4 / 6.0 ** np.arange(5):
        best = min(best + np.linspace(-span, span, 13), key=box)
    best = (best + np.pi / 4) % (np.pi / 2) - np.pi / 4
    return complex(np.exp(1j * best)) if box(best) < 0.98 * box(0) else 1
