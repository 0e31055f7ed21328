"""Checks the arguments of the assembling line, and runs it in C as far as is wanted."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import indices, numeric, positive, read_only, whole
from ._errors import InputError, InputTypeError
from ._images import ImageLike, read_image
from ._mesh import WRAPS, Material, Mesh
from ._model import Blocks, Features
from ._surfels import Surfels
from .paint import palette

Progress = Callable[[str, float], object]

_DEFAULT_COUNT = 200_000
_MOST_LABELS = 2**31
_PALETTE_SIZE = 4096


@dataclass(frozen=True)
class Assembled:
    surfels: Surfels
    blocks: Blocks
    features: Features
    details: dict[str, Any]
    """All that the C core gave, by name."""
    labels: NDArray[np.int32] | None
    """The hardness map, if it was one label for each vertex."""


class Request(NamedTuple):
    """As the C core takes it."""

    source: tuple[Any, ...]
    hardness: NDArray[Any] | None
    softness: NDArray[Any] | None
    spacing: float
    surfel_count: int
    most_blocks: int
    rigged: bool


def request(
    mesh: Mesh,
    *,
    hardness: ImageLike | None = None,
    softness: ImageLike | None = None,
    count: int | None = None,
    spacing: float | None = None,
    blocks: int | None = None,
    texture: ImageLike | None = None,
    rigged: bool = False,
) -> Request:
    if not isinstance(mesh, Mesh):
        raise InputTypeError(
            f"mesh must be an ss.Mesh, not {type(mesh).__name__}; files go through ss.load_mesh"
        )
    if count is not None and spacing is not None:
        raise InputError("give count or spacing, not both")
    hard = _read_map(hardness, "hardness", mesh)
    soft = _read_map(softness, "softness", mesh)
    if soft is not None and soft.ndim == 1:
        raise InputError("softness must be colours, not labels: a dot's colour is its grid place")
    return Request(
        _source(mesh, texture),
        hard,
        soft,
        0 if spacing is None else positive(spacing, "spacing"),
        whole(_DEFAULT_COUNT if count is None else count, "count", 1) if spacing is None else 0,
        0 if blocks is None else min(whole(blocks, "blocks", 1), _MOST_LABELS),
        rigged,
    )


def assemble(mesh: Mesh, *, progress: Progress | None = None, **options: Any) -> Assembled:
    """`options` are those of `request`."""
    if progress is not None and not callable(progress):
        raise InputTypeError("progress must be a function that takes a stage and a fraction")
    wanted = request(mesh, **options)
    return _assembled(wanted, _core.bake(wanted, progress))


def sample(mesh: Mesh, **options: Any) -> Surfels:
    """The first step alone."""
    made = _core.bake_samples(request(mesh, **options), None)
    count = len(made["radii"])
    return Surfels(
        made["positions"],
        made["normals"],
        made["radii"],
        made["colors"],
        np.full(count, -1, np.int32),
        np.zeros(count, np.bool_),
        {"label": made["labels"]} if "labels" in made else {},
    )


def assemble_aside(mesh: Mesh, **options: Any) -> Generator[tuple[str, float], None, Assembled]:
    """Works on a C thread, and yields the stage and fraction at once. Closing it cancels."""
    wanted = request(mesh, **options)
    running = _core.bake_start(wanted)
    while isinstance(state := _core.bake_poll(running), tuple):
        yield state
    return _assembled(wanted, state)


def _assembled(wanted: Request, details: dict[str, Any]) -> Assembled:
    hard = wanted.hardness
    for value in details.values():
        if isinstance(value, np.ndarray):
            read_only(value)
    labels = hard if hard is not None and hard.ndim == 1 else None
    return Assembled(
        Surfels(
            details["positions"],
            details["normals"],
            details["radii"],
            details["colors"],
            details["labels"],
            np.zeros(len(details["radii"]), np.bool_),
        ),
        _blocks(details, labelled=labels is not None),
        Features(details["feature_positions"], details["feature_block"], details["feature_grid"]),
        details,
        labels,
    )


def _read_map(source: Any, name: str, mesh: Mesh) -> NDArray[Any] | None:
    """An RGBA image, an RGBA colour for each vertex, or a label for each vertex."""
    if source is None:
        return None
    if not isinstance(source, np.ndarray | list | tuple):
        return read_image(source, name)
    values, vertices = numeric(source, name), len(mesh.vertices)
    if values.ndim == 1:
        if len(values) != vertices:
            raise InputError(f"{name} has {len(values)} labels for {vertices} vertices")
        return indices(values, name, -1, _MOST_LABELS)
    if values.ndim != 2 or values.shape[1] not in (3, 4):
        return read_image(values, name)
    if len(values) != vertices:
        raise InputError(f"{name} has {len(values)} colours for {vertices} vertices")
    return read_image(values[None], name).reshape(-1, 4)


def _source(mesh: Mesh, texture: ImageLike | None) -> tuple[Any, ...]:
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


def _blocks(details: dict[str, Any], *, labelled: bool) -> Blocks:
    ids = details["block_ids"]
    if labelled:
        names = tuple(str(label) for label in ids)
        shades = ids % _PALETTE_SIZE
        colors = palette(int(shades.max()) + 1)[shades]
    else:
        names = tuple(f"#{code:06x}" for code in ids)
        colors = np.ascontiguousarray(details["block_paint"][:, :3])
    return Blocks(names, read_only(colors), details["centers"])
