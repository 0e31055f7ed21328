"""Checks the arguments of an assembling line, and makes the record that the C core reads."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Floats, Indices, indices, numeric, positive, whole
from structsurfel._base.errors import InputError, LimitError
from structsurfel._base.files import as_path
from structsurfel._base.images import read_image
from structsurfel._base.limits import MOST_BLOCKS, MOST_LABELS
from structsurfel._base.tiles import TextureLike, stitched, tile_sources, tiles_beside
from structsurfel._model.gaussians import GAUSSIAN_ATTRIBUTES
from structsurfel._painting.apart import Pairs, block_pairs
from structsurfel._painting.label_images import Legend, read_hardness
from structsurfel._rigging.binding import Binding, Landmarks, WeightedSurface
from structsurfel._sources.material import Material
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.points import Points, Splats
from structsurfel._sources.source import Source, check_source

from .materials import CoreMaterial, prepare

_DEFAULT_COUNT = 200_000


@dataclass(frozen=True)
class Request:
    """As csrc/python/bake_mesh.c and bake_capture.c read it. A number of 0 was not given."""

    source: Source
    hardness: NDArray[Any] | None
    softness: NDArray[Any] | None
    apart: Indices
    spacing: float
    count: int
    most_blocks: int
    with_weights: bool
    """Whether to go on from the blocks to the soft surface's weights and links."""
    weighted: WeightedSurface | None
    landmarks: Landmarks | None
    line: Literal["mesh", "cloud", "gaussians"] = "mesh"
    ties: Indices | None = None
    are_labels_colors: bool = False
    """They are 0xRRGGBB, and the blocks are named so."""
    legend: Legend | None = None
    """Of a hardness map that is a label image."""
    hardness_transform: Floats | None = None
    softness_transform: Floats | None = None
    """From the UVs to a map that was stitched from UDIM tiles."""
    materials: tuple[CoreMaterial, ...] = ()
    """A mesh's, in place of its own."""
    given: Mesh | None = None
    shown_faces: NDArray[np.intp] | None = None
    """As `Prepared` has these two."""
    warnings: tuple[str, ...] = ()


def request(
    source: Source,
    *,
    hardness: TextureLike | None = None,
    softness: TextureLike | None = None,
    count: int | None = None,
    spacing: float | None = None,
    blocks: int | None = None,
    apart: Pairs = (),
    texture: TextureLike | None = None,
    with_weights: bool = False,
    binding: Binding | None = None,
) -> Request:
    """A `binding` takes the place of `hardness`."""
    check_source(source)
    if count is not None and spacing is not None:
        raise InputError("give count or spacing, not both")
    doubts = [*_lone_tiles(source, hardness, softness, texture)]
    hardness, hardness_transform = _untiled(hardness, "hardness", source)
    softness, softness_transform = _untiled(softness, "softness", source)
    hard, legend = _read_map(binding.labels if binding else hardness, "hardness", source)
    soft, _ = _read_map(softness, "softness", source)
    if soft is not None and soft.ndim == 1:
        raise InputError("softness must be colours, not labels: a dot's colour is its grid place")
    wanted = Request(
        source,
        hard,
        soft,
        block_pairs(apart, labelled=bool(binding) or (hard is not None and hard.ndim == 1)),
        0 if spacing is None else positive(spacing, "spacing"),
        0 if count is None else whole(count, "count", 1),
        0 if blocks is None else min(whole(blocks, "blocks", 1), MOST_LABELS),
        with_weights,
        binding.weighted if binding else None,
        binding.landmarks if binding else None,
        ties=binding.ties if binding else None,
        legend=legend,
        hardness_transform=hardness_transform,
        softness_transform=softness_transform,
    )
    if isinstance(source, Mesh):
        wanted = _of_mesh(wanted, source, texture)
        return replace(wanted, warnings=(*doubts, *wanted.warnings))
    if texture is not None:
        raise InputError("points have no UVs to lay a texture by; give ss.Points its colors")
    return _of_capture(wanted, source)


def _of_mesh(wanted: Request, mesh: Mesh, texture: TextureLike | None) -> Request:
    if len(wanted.apart):
        raise InputError("apart is for points and splats; split the mesh where it should part")
    prepared = prepare(mesh, None if texture is None else Material(texture=texture))
    count = wanted.count or (0 if wanted.spacing else _DEFAULT_COUNT)
    return replace(wanted, count=count, **prepared._asdict())


def _of_capture(wanted: Request, points: Points) -> Request:
    if wanted.softness is not None:
        raise InputError(
            "points take no softness map; leave it out, and the weights shape the gaps"
        )
    if isinstance(points, Splats):
        if wanted.count or wanted.spacing:
            raise InputError(
                "splats take no count, spacing or softness: a bake keeps every Gaussian as it is"
            )
        return replace(wanted, line="gaussians")
    if all(name in points.attributes for name in GAUSSIAN_ATTRIBUTES):
        raise InputError(
            f"surfels with all of the attributes {', '.join(GAUSSIAN_ATTRIBUTES)} are "
            "Gaussians; make ss.Splats of these points, or rename one of the four"
        )
    return replace(wanted, line="cloud")


def _untiled(given: Any, name: str, source: Source) -> tuple[Any, Floats | None]:
    """A UDIM set as one image, and the transform to that. Any other map stays as it is."""
    tiles = tile_sources(given, name)
    if tiles is None:
        return given, None
    if not isinstance(source, Mesh) or source.uvs is None:
        raise InputError(f"{name} is a UDIM set, which needs a mesh with UVs")
    found = stitched(tiles, source.uvs, name)
    if found is None:
        listed = ", ".join(map(str, tiles))
        raise InputError(f"the mesh's UVs lie in none of the tiles of {name}, which are {listed}")
    return found


def _lone_tiles(source: Source, *maps: Any) -> Iterator[str]:
    """Warnings of maps that may have been meant as UDIM sets."""
    uvs = source.uvs if isinstance(source, Mesh) else None
    for path in (as_path(each) for each in maps if isinstance(each, str | os.PathLike)):
        pattern, others = tiles_beside(path)
        if others and uvs is not None and uvs.max() > 1.001:
            yield f"{path.name} repeats over the UVs; for all tiles of its set, give {pattern}"


def _read_map(given: Any, name: str, source: Source) -> tuple[NDArray[Any] | None, Legend | None]:
    """An RGBA image, or an RGBA colour or a label for each vertex or point."""
    if given is None:
        return None, None
    is_mesh = isinstance(source, Mesh)
    count = len(source._places)
    places = f"{count} {'vertices' if is_mesh else 'points'}"
    if isinstance(given, np.ndarray | list | tuple):
        given = numeric(given, name)
        if given.ndim == 1:
            if len(given) != count:
                raise InputError(f"{name} has {len(given)} labels for {places}")
            return _labels(given, name), None
        if given.ndim == 2 and given.shape[1] in (3, 4):
            if len(given) != count:
                raise InputError(f"{name} has {len(given)} colours for {places}")
            return read_image(given[None], name).reshape(-1, 4), None
    if not is_mesh:
        raise InputError(f"{name} must be an array with a colour or label for each of the {places}")
    return read_hardness(given, name) if name == "hardness" else (read_image(given, name), None)


def _labels(given: NDArray[Any], name: str) -> Indices:
    labels = indices(given, name, -1, MOST_LABELS)
    if labels.max() >= MOST_BLOCKS and (np.unique(labels) >= 0).sum() > MOST_BLOCKS:
        raise LimitError(f"{name} has more labels than the limit of {MOST_BLOCKS}")
    return labels
