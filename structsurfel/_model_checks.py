"""Checks that the parts of a loaded model fit together, so that no index in a file is trusted."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import numeric
from ._errors import InputError
from ._gaussians import HARMONIC_COUNTS, is_gaussian
from ._model import Model

_MOST_CAGE_ROUNDS = 8


def check_model(model: Model) -> None:
    surfels, blocks, features, rig = model.surfels, model.blocks, model.features, model._rig
    count, block_count, feature_count = len(surfels), len(blocks), len(features)
    soft = int(np.count_nonzero(surfels.block < 0))
    caged = len(rig.cage_corners)

    _require(count > 0 and block_count > 0, "it has no surfels or no blocks")
    _require(model.spacing > 0, "spacing is not positive")
    _shaped(model.origin, "origin", 3)

    _shaped(surfels.positions, "surfels.positions", count, 3)
    _shaped(surfels.normals, "surfels.normals", count, 3)
    _shaped(surfels.radii, "surfels.radii", count)
    _shaped(surfels.colors, "surfels.colors", count, 3)
    _shaped(surfels.generated, "surfels.generated", count)
    _indices(surfels.block, "surfels.block", range(-1, block_count), count)
    _require((surfels.block[1:] >= surfels.block[:-1]).all(), "surfels are not sorted by block")
    _require((surfels.radii > 0).all(), "a radius is not positive")
    for name, array in surfels.attributes.items():
        _require(array.shape[:1] == (count,), f"the attribute {name!r} has the wrong length")

    _require(len(set(blocks.names)) == block_count, "two blocks have one name")
    _shaped(blocks.colors, "blocks.colors", block_count, 3)
    _shaped(blocks.centers, "blocks.centers", block_count, 3)

    _shaped(features.positions, "features.positions", feature_count, 3)
    _shaped(features.grid, "features.grid", feature_count, 3)
    _indices(features.block, "features.block", range(block_count), feature_count)

    _indices(rig.weight_blocks, "rig.weight_blocks", range(block_count), soft, 4)
    _shaped(rig.weights, "rig.weights", soft, 4)
    if is_gaussian(surfels):
        _check_gaussians(model)
    rims = rig.rims.size if is_gaussian(surfels) else 0
    fields = soft + rims if is_gaussian(surfels) else 0
    _indices(rig.rims, "rig.rims", range(soft, count), rims)
    _indices(rig.rim_blocks, "rig.rim_blocks", range(block_count), rims, 4)
    _shaped(rig.levels, "rig.levels", fields, 4)
    _shaped(rig.slopes, "rig.slopes", fields, 4, 3)
    _indices(rig.chords, "rig.chords", range(count), 0 if is_gaussian(surfels) else soft, 4)
    _indices(rig.links, "rig.links", range(count), None, 3)
    _indices(rig.neighbors, "rig.neighbors", range(block_count), None, 2)
    _indices(rig.cage_faces, "rig.cage_faces", range(feature_count), None, 4)
    _require(0 <= rig.cage_rounds <= _MOST_CAGE_ROUNDS, "rig.cage_rounds is out of range")
    _require(caged in (0, soft), "rig.cage_corners has the wrong length")
    refined = _refined_points(feature_count, rig.cage_faces, rig.cage_rounds)
    _indices(rig.cage_corners, "rig.cage_corners", range(refined), caged, 3)
    _shaped(rig.cage_weights, "rig.cage_weights", caged, 3)

    wanted = {"surfels", "hard", "soft", "blocks", "feature points", "cage faces", "links"}
    _require(wanted <= model.report.counts.keys(), "the report lacks a count")


def _check_gaussians(model: Model) -> None:
    count = len(model.surfels)
    shapes: dict[str, list[tuple[int, ...]]] = {
        "opacity": [(count,)],
        "scales": [(count, 3)],
        "rotations": [(count, 4)],
        "harmonics": [(count, terms, 3) for terms in HARMONIC_COUNTS],
    }
    for name, allowed in shapes.items():
        array = model.surfels.attributes[name]
        is_sound = array.shape in allowed and array.dtype == np.float32 and np.isfinite(array).all()
        _require(is_sound, f"the Gaussians' {name} have the wrong shape or type, or are not finite")


def _refined_points(points: int, quads: NDArray[Any], rounds: int) -> int:
    """How many points Catmull-Clark makes of a quad cage."""
    sides = np.stack([quads, np.roll(quads, 1, axis=1)], axis=2).reshape(-1, 2)
    edges, faces = len(np.unique(np.sort(sides, axis=1), axis=0)), len(quads)
    for _ in range(rounds):
        points, edges, faces = points + edges + faces, 2 * edges + 4 * faces, 4 * faces
    return points


def _require(holds: Any, fault: str) -> None:
    if not holds:
        raise InputError(f"the model is damaged: {fault}")


def _shaped(array: NDArray[Any], name: str, *shape: int | None) -> None:
    numeric(array, f"the model is damaged: {name}", shape)


def _indices(array: NDArray[Any], name: str, allowed: range, *shape: int | None) -> None:
    _shaped(array, name, *shape)
    inside = array.size == 0 or allowed.start <= int(array.min()) <= int(array.max()) < allowed.stop
    _require(inside, f"{name} holds an index out of range")
