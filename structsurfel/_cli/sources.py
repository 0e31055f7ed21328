"""What the commands start from: a mesh, a capture or a model, and the hardness to bake."""

from argparse import Namespace
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel import _core
from structsurfel._base.arrays import numeric
from structsurfel._base.files import as_path, decoding, open_file
from structsurfel._base.origin import relative
from structsurfel._io.formats import FORMATS, conversion, file_in
from structsurfel._io.load import CAPTURE_SUFFIXES, holds_capture, load_capture
from structsurfel._io.ssf import load_either

_COLORS = "colors"
_LISTS = (".labels", ".seg")


def load_source(path: Path, options: Namespace, as_points: bool = False) -> ss.Mesh | ss.Points:
    if path.suffix.lower() == ".ssf":
        raise ss.InputError(f"{path} is baked already; give the mesh, points or splats")
    _check_known(path, FORMATS)
    if holds_capture(path) or (as_points and path.suffix.lower() in CAPTURE_SUFFIXES):
        return load_capture(path, up=options.up, root=options.root)
    mesh = ss.load_mesh(
        path,
        up=options.up,
        root=options.root,
        pitch=options.pitch,
        height_scale=options.height_scale,
    )
    return _vertices(mesh) if as_points else mesh


def load_any(
    path: Path, options: Namespace, as_points: bool = False
) -> ss.Animation | ss.Model | ss.Mesh | ss.Points:
    _check_known(path, [".ssf", *FORMATS])
    if path.suffix.lower() == ".ssf":
        return load_either(path, up=options.up, root=options.root)
    return load_source(path, options, as_points)


def load_exportable(
    path: Path, up: str | None, as_points: bool
) -> ss.Animation | ss.Model | ss.Points:
    """A mesh's PLY gives its vertices."""
    suffix = file_in(path).suffix.lower()
    if suffix not in FORMATS:
        _check_known(path, [".ssf", *CAPTURE_SUFFIXES])
        return load_either(path, up=up)
    if suffix != ".ply" and not as_points and not holds_capture(path):
        raise ss.InputError(f"{path} is a mesh and no model; make one with bake")
    return load_capture(path, up=up)


def _check_known(path: Path, suffixes: Collection[str]) -> None:
    if path.is_file() and path.suffix.lower() not in suffixes:
        way = conversion(path) or f"use one of {', '.join(suffixes)}"
        raise ss.InputError(f"{path}: not a known kind of file; {way}")


def painted(source: ss.Mesh | ss.Points, options: Namespace) -> tuple[Any, list[tuple[str, str]]]:
    """The hardness with its gaps, and the pairs of blocks that are apart."""
    if isinstance(source, ss.Mesh):
        if options.gaps or options.apart:
            raise ss.InputError("--gaps and --apart are for points and splats; see --points")
        if options.hardness != _COLORS:
            return as_path(options.hardness), []
        return _column(_vertices(source), _COLORS, options.source), []
    hardness = _hardness(source, options.hardness, options.source)
    # A shell takes "#" for the start of a comment, so a colour may come without it.
    mark = "" if hardness.ndim == 1 else "#"
    names = [mark + word.removeprefix("#").lower() for pair in options.apart or () for word in pair]
    apart = list(zip(names[::2], names[1::2], strict=True))
    if options.gaps and hardness.ndim == 1:
        hardness = ss.paint.gaps(source, hardness, options.gaps, apart)
    elif options.gaps:
        hardness = _colors_with_gaps(source, hardness, options.gaps, apart)
    return hardness, apart


def _vertices(mesh: ss.Mesh) -> ss.Points:
    normals, colors = (
        values if values is not None and values.ndim == 2 else None
        for values in (mesh.normals, mesh.colors)
    )
    return ss.Points(mesh.vertices + mesh.origin, normals=normals, colors=colors, up=mesh.up)


def _hardness(points: ss.Points, word: str, source: Path) -> NDArray[Any]:
    """`word` is "colors", a column, a file, or a file and its column with a colon between."""
    name, _, column = word.rpartition(":")
    if word in points.attributes or not (Path(word).suffix or Path(name).suffix):
        return _column(points, word, source)
    if not Path(name).suffix or as_path(word).is_file():
        name, column = word, ""
    path = as_path(name)
    if path.suffix.lower() in (".npy", *_LISTS):
        return _listed(path, len(points))
    if path.suffix.lower() not in CAPTURE_SUFFIXES:
        raise ss.InputError(
            f"{path}: points have no UVs to lay an image by, so --hardness must be {_COLORS}, a "
            "column, a painted copy of the points, or labels in a .npy, .labels or .seg file"
        )
    try:
        copy = load_capture(path)
    except ss.InputError as error:
        raise ss.InputError(f"{error}; a bare list of labels must end in .labels") from error
    if not column:
        is_plain = copy.colors is None and len(copy.attributes) == 1
        column = next(iter(copy.attributes)) if is_plain else _COLORS
    return np.asarray(_column(copy, column, path)[_nearest(copy, points, path)])


def _column(points: ss.Points, name: str, path: Path) -> NDArray[Any]:
    columns = {key: values for key, values in points.attributes.items() if values.ndim == 1}
    if points.colors is not None:
        columns[_COLORS] = points.colors
    # Editors change a column's case, and CloudCompare puts "scalar_" before it.
    for key in sorted(columns, key=lambda key: key != name):
        if key.lower().removeprefix("scalar_") == name.lower().removeprefix("scalar_"):
            values = columns[key]
            # A point that an editor has not labelled holds NaN.
            return np.where(np.isnan(values), -1, values) if values.dtype.kind == "f" else values
    known = ", ".join(columns) or "no colours and no columns"
    raise ss.InputError(f"{path} has no {name!r} to take the hardness from; it has {known}")


def _listed(path: Path, count: int) -> NDArray[Any]:
    with open_file(path) as file, decoding(path, "list of labels"):
        if path.suffix.lower() in _LISTS:
            values = np.loadtxt(file, ndmin=1, encoding="utf-8-sig")
        else:
            values = np.lib.format.read_array(file, allow_pickle=False)
        values = numeric(values, "the list", (None,), (None, 3), (None, 4))
        if len(values) != count:
            raise ss.InputError(f"it has {len(values):,} rows for {count:,} points")
        return values


def _nearest(copy: ss.Points, points: ss.Points, path: Path) -> Any:
    """The row of `copy` for each point, since editors thin and reorder what they save."""
    places = relative(copy.positions, points.origin - copy.origin)
    if np.array_equal(places, points.positions):
        return slice(None)
    rows, _ = _core.nearest_points(places, points.positions, 1)
    rows, step = rows.reshape(-1), len(points) // 4096 + 1
    # Each place counts once, as most of a scan may be missed rays at 0 0 0.
    sample, firsts = np.unique(points.positions[::step], axis=0, return_index=True)
    gap = np.median(np.linalg.norm(places[rows[step * firsts]] - sample, axis=1))
    if gap > 0.2 * np.median(np.linalg.norm(sample - np.median(sample, axis=0), axis=1)):
        raise ss.InputError(f"{path} does not lie on the points; save it with the same axes")
    return rows


def _colors_with_gaps(
    points: ss.Points, colors: NDArray[Any], width: float, apart: list[tuple[str, str]]
) -> NDArray[np.uint8]:
    """Stray colours are merged first, or each would get a gap of its own."""
    numbered = ss.Points(points.positions, attributes={"row": np.arange(len(points))})
    surfels, blocks = ss.stages.merge(numbered, colors)
    labels = np.full(len(points), -1, np.int32)
    labels[surfels.attributes["row"]] = surfels.block
    index = {name: index for index, name in enumerate(blocks.names)}
    pairs = [(index[a], index[b]) for a, b in apart if a in index and b in index]
    palette = np.vstack([blocks.colors, np.full(3, 255, np.uint8)])
    return palette[ss.paint.gaps(points, labels, width, pairs)]
