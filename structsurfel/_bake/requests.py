"""Checks the arguments of an assembling line, and lays them out as the C core takes them."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Bytes, Floats, Indices, indices, numeric, positive, whole
from structsurfel._base.errors import InputError, InputTypeError, LimitError
from structsurfel._base.images import ImageLike, read_image
from structsurfel._base.limits import MOST_BLOCKS
from structsurfel._model.gaussians import GAUSSIAN_ATTRIBUTES
from structsurfel._sources.mesh import WRAPS, Material, Mesh
from structsurfel._sources.points import Points, Splats

Source = Mesh | Points
Pairs = Iterable[tuple[int | str, int | str]]

MOST_LABELS = 2**31
_DEFAULT_COUNT = 200_000


class Landmarks(NamedTuple):
    """Labels at places all over a mesh, for where its vertices are too few to carry them."""

    positions: Floats
    normals: Floats
    labels: Indices
    margins: Floats
    """About how many spacings each is from where its label ends."""
    spacing: float


class MeshRequest(NamedTuple):
    source: tuple[Any, ...]
    hardness: NDArray[Any] | None
    softness: NDArray[Any] | None
    spacing: float
    surfel_count: int
    most_blocks: int
    rigged: bool
    seating: tuple[Any, ...] | None
    landmarks: Landmarks | None


class CloudRequest(NamedTuple):
    positions: Floats
    normals: Floats | None
    colors: Bytes | None
    hardness: NDArray[Any] | None
    softness: NDArray[Any] | None
    apart: Indices
    spacing: float
    surfel_count: int
    most_blocks: int
    seating: tuple[Any, ...] | None


class GaussianRequest(NamedTuple):
    points: CloudRequest
    scales: Floats
    rotations: Floats
    opacity: Floats

    @property
    def hardness(self) -> NDArray[Any] | None:
        return self.points.hardness

    @property
    def seating(self) -> tuple[Any, ...] | None:
        return self.points.seating


Request = MeshRequest | CloudRequest | GaussianRequest


def check_source(source: Source) -> None:
    if not isinstance(source, Mesh | Points):
        raise InputTypeError(
            f"source must be an ss.Mesh, ss.Points or ss.Splats, not {type(source).__name__}; "
            "files go through ss.load_mesh, ss.load_points or ss.load_splats"
        )


def request(
    source: Source,
    *,
    hardness: ImageLike | None = None,
    softness: ImageLike | None = None,
    count: int | None = None,
    spacing: float | None = None,
    blocks: int | None = None,
    apart: Pairs = (),
    texture: ImageLike | None = None,
    rigged: bool = False,
    seating: tuple[Any, ...] | None = None,
    landmarks: Landmarks | None = None,
) -> tuple[str, Request]:
    """The name of the line in csrc/python/lines.c, and what it takes."""
    check_source(source)
    if count is not None and spacing is not None:
        raise InputError("give count or spacing, not both")
    hard = _read_map(hardness, "hardness", source)
    soft = _read_map(softness, "softness", source)
    if soft is not None and soft.ndim == 1:
        raise InputError("softness must be colours, not labels: a dot's colour is its grid place")
    pairs = block_pairs(apart, labelled=bool(seating) or (hard is not None and hard.ndim == 1))
    if isinstance(source, Mesh) and count is None and spacing is None:
        count = _DEFAULT_COUNT
    sizes = (
        0 if spacing is None else positive(spacing, "spacing"),
        0 if count is None else whole(count, "count", 1),
        0 if blocks is None else min(whole(blocks, "blocks", 1), MOST_LABELS),
    )
    if isinstance(source, Mesh):
        if len(pairs):
            raise InputError("apart is for points and splats; split the mesh where it should part")
        mesh = _mesh_arrays(source, texture)
        return "mesh", MeshRequest(mesh, hard, soft, *sizes, rigged, seating, landmarks)
    if texture is not None:
        raise InputError("points have no UVs to lay a texture by; give ss.Points its colors")
    if soft is not None:
        raise InputError(
            "points take no softness map; leave it out, and the weights shape the gaps"
        )
    arrays = source.positions, None if isinstance(source, Splats) else source.normals, source.colors
    points = CloudRequest(*arrays, hard, soft, pairs, *sizes, seating)
    if not isinstance(source, Splats):
        if all(name in source.attributes for name in GAUSSIAN_ATTRIBUTES):
            raise InputError(
                f"surfels with all of the attributes {', '.join(GAUSSIAN_ATTRIBUTES)} are "
                "Gaussians; make ss.Splats of these points, or rename one of the four"
            )
        return "cloud", points
    if count is not None or spacing is not None or soft is not None:
        raise InputError(
            "splats take no count, spacing or softness: a bake keeps every Gaussian as it is"
        )
    return "gaussians", GaussianRequest(points, source.scales, source.rotations, source.opacity)


def block_pairs(apart: Pairs, *, labelled: bool) -> Indices:
    """(P, 2) labels, or else colours as 0xRRGGBB."""
    try:
        pairs = [(a, b) for a, b in apart]
    except (TypeError, ValueError):
        raise InputTypeError("apart must be a list of pairs of blocks, such as [(0, 1)]") from None
    ids = [[_block_id(name, labelled=labelled) for name in pair] for pair in pairs]
    for (name, _), (a, b) in zip(pairs, ids, strict=True):
        if a == b:
            raise InputError(f"apart pairs the block {name} with itself")
    return indices(ids, "apart", 0, MOST_LABELS).reshape(-1, 2)


def _block_id(name: int | str, *, labelled: bool) -> int:
    if labelled:
        is_digits = isinstance(name, str) and name.isdecimal()
        return whole(int(name) if is_digits else name, "a label in apart", 0)
    if not (isinstance(name, str) and re.fullmatch("#[0-9a-fA-F]{6}", name)):
        raise InputError(f'apart names painted blocks by colour, such as "#e6194b", not {name!r}')
    return int(name[1:], 16)


def _read_map(given: Any, name: str, source: Source) -> NDArray[Any] | None:
    """An RGBA image, or an RGBA colour or a label for each vertex or point."""
    if given is None:
        return None
    is_mesh = isinstance(source, Mesh)
    count = len(source.vertices if isinstance(source, Mesh) else source.positions)
    places = f"{count} {'vertices' if is_mesh else 'points'}"
    if isinstance(given, np.ndarray | list | tuple):
        given = numeric(given, name)
        if given.ndim == 1:
            if len(given) != count:
                raise InputError(f"{name} has {len(given)} labels for {places}")
            return _labels(given, name)
        if given.ndim == 2 and given.shape[1] in (3, 4):
            if len(given) != count:
                raise InputError(f"{name} has {len(given)} colours for {places}")
            return read_image(given[None], name).reshape(-1, 4)
    if not is_mesh:
        raise InputError(f"{name} must be an array with a colour or label for each of the {places}")
    return read_image(given, name)


def _labels(given: NDArray[Any], name: str) -> Indices:
    labels = indices(given, name, -1, MOST_LABELS)
    if labels.max() >= MOST_BLOCKS and (np.unique(labels) >= 0).sum() > MOST_BLOCKS:
        raise LimitError(f"{name} has more labels than the limit of {MOST_BLOCKS}")
    return labels


def _mesh_arrays(mesh: Mesh, texture: ImageLike | None) -> tuple[Any, ...]:
    materials = mesh.materials if texture is None else (Material(texture=texture),)
    return (
        mesh.vertices,
        mesh.faces,
        mesh.uvs,
        mesh.normals,
        mesh.colors if texture is None else None,
        tuple(
            (
                tuple(material.color.tolist()),
                material.texture,
                tuple(WRAPS.index(mode) for mode in material.wrap),
                tuple(map(tuple, material.uv_transform.tolist())),
            )
            for material in materials
        ),
        mesh.face_materials if texture is None else None,
    )
