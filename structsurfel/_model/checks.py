"""Checks that the parts of a loaded model fit together, so that no index in a file is trusted."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import numeric
from structsurfel._base.cage_limits import MOST_FACES, MOST_ROUNDS, check_cage_size
from structsurfel._base.errors import InputError
from structsurfel._base.limits import MOST_BLOCKS, check_spacing
from structsurfel._rigging.cage_surface import following_corners

from .carrier import BLENDS, Carrier
from .clips import check_clips
from .gaussians import HARMONIC_COUNTS, is_gaussian
from .model import Model

# A bake refines a cage of dots at least twice, and further by how many surfels it spans.
_FACES_PER_SURFEL = 64
# Directions and weights reach 1. This leaves room for any rounding, and none for an overflow.
_LARGEST_SHARE = 2


def check_model(model: Model) -> None:
    surfels, blocks, features, rig = model.surfels, model.blocks, model.features, model._rig
    count, block_count, feature_count = len(surfels), len(blocks), len(features)
    soft = int(np.count_nonzero(surfels.block < 0))
    caged = len(rig.cage_corners)

    _require(count > 0 and block_count > 0, "it has no surfels or no blocks")
    _require(block_count <= MOST_BLOCKS, f"it has more than {MOST_BLOCKS:,} blocks")
    _require(model.spacing > 0, "spacing is not positive")
    check_spacing(model.spacing)

    _shares(surfels.normals, "surfels.normals", count, 3)
    _indices(surfels.block, "surfels.block", range(-1, block_count), count)
    _require((surfels.block[1:] >= surfels.block[:-1]).all(), "surfels are not sorted by block")
    _require((surfels.radii > 0).all(), "a radius is not positive")

    _require(len(set(blocks.names)) == block_count, "two blocks have one name")
    _shaped(blocks.colors, "blocks.colors", block_count, 3)
    _shaped(blocks.centers, "blocks.centers", block_count, 3)

    _shaped(features.positions, "features.positions", feature_count, 3)
    _shaped(features.grid, "features.grid", feature_count, 3)
    _indices(features.block, "features.block", range(block_count), feature_count)

    _indices(rig.weight_blocks, "rig.weight_blocks", range(block_count), soft, 4)
    _shares(rig.weights, "rig.weights", soft, 4)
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
    _require(0 <= rig.cage_rounds <= MOST_ROUNDS, "rig.cage_rounds is out of range")
    _require(caged in (0, soft), "rig.cage_corners has the wrong length")
    if (carrier := rig.carrier) is None:
        sides, most = np.full(len(rig.cage_faces), 4), MOST_FACES + _FACES_PER_SURFEL * count
        check_cage_size(sides, "catmull-clark", rig.cage_rounds, most)
        quads = np.arange(0, rig.cage_faces.size + 1, 4), rig.cage_faces.ravel()
        refined = _refined_points(feature_count, *quads, rig.cage_rounds, is_loop=False)
    else:
        _check_carrier(carrier, block_count)
        check_cage_size(np.diff(carrier.face_starts), carrier.scheme, rig.cage_rounds)
        faces, is_loop = (carrier.face_starts, carrier.corners), carrier.scheme == "loop"
        refined = _refined_points(len(carrier.points), *faces, rig.cage_rounds, is_loop=is_loop)
    is_matched = model.skeleton is None or model.skeleton.names == blocks.names
    _require(is_matched, "the skeleton's joints are not the blocks")
    _indices(rig.cage_corners, "rig.cage_corners", range(refined), caged, 3)
    _shares(rig.cage_weights, "rig.cage_weights", caged, 3)

    check_clips(model.clips, block_count)
    wanted = {"surfels", "hard", "soft", "blocks", "feature points", "cage faces", "links"}
    _require(wanted <= model.report.counts.keys(), "the report lacks a count")


def _check_gaussians(model: Model) -> None:
    count, attributes = len(model.surfels), model.surfels.attributes
    shapes: dict[str, list[tuple[int, ...]]] = {
        "opacity": [(count,)],
        "scales": [(count, 3)],
        "rotations": [(count, 4)],
        "harmonics": [(count, terms, 3) for terms in HARMONIC_COUNTS],
    }
    for name, allowed in shapes.items():
        array = attributes[name]
        is_sound = array.shape in allowed and array.dtype == np.float32 and np.isfinite(array).all()
        _require(is_sound, f"the Gaussians' {name} have the wrong shape or type, or are not finite")
    _shares(attributes["rotations"], "the Gaussians' rotations", count, 4)
    _require(attributes["scales"].min() >= 0, "a Gaussian's scale is negative")
    opacity = attributes["opacity"]
    _require(0 <= opacity.min() <= opacity.max() <= 1, "a Gaussian's opacity is out of range")


def _check_carrier(carrier: Carrier, block_count: int) -> None:
    table = carrier.table
    _shaped(carrier.points, "rig.carrier.points", None, 3)
    _indices(table.blocks, "rig.carrier.table.blocks", range(block_count), None)
    _shaped(table.weights, "rig.carrier.table.weights", len(table.blocks))
    _shaped(table.starts, "rig.carrier.table.starts", len(carrier.points) + 1)
    _starts(table.starts, "rig.carrier.table.starts", len(table.blocks), least=1)
    _require(((table.weights > 0) & (table.weights <= 1)).all(), "a weight is out of range")
    _indices(carrier.corners, "rig.carrier.corners", range(len(carrier.points)), None)
    _starts(carrier.face_starts, "rig.carrier.face_starts", len(carrier.corners), least=3)
    is_known = carrier.blend in BLENDS and carrier.scheme in ("catmull-clark", "loop")
    _require(is_known, "rig.carrier has an unknown blend or scheme")


def _starts(starts: NDArray[Any], name: str, total: int, least: int) -> None:
    _indices(starts, name, range(total + 1), None)
    is_whole = len(starts) and starts[0] == 0 and starts[-1] == total
    _require(is_whole and (np.diff(starts) >= least).all(), f"{name} does not rise to its end")


def _refined_points(
    points: int, starts: NDArray[Any], corners: NDArray[Any], rounds: int, *, is_loop: bool
) -> int:
    """How many points subdivision makes of a cage."""
    ends = np.sort(np.column_stack([corners, corners[following_corners(starts)]]), axis=1)
    edges, faces, sides = len(np.unique(ends, axis=0)), len(starts) - 1, len(corners)
    for _ in range(rounds):
        points += edges if is_loop else edges + faces
        edges, faces, sides = 2 * edges + sides, 4 * faces if is_loop else sides, 4 * sides
    return points


def _require(holds: Any, fault: str) -> None:
    if not holds:
        raise InputError(f"the model is damaged: {fault}")


def _shaped(array: NDArray[Any], name: str, *shape: int | None) -> None:
    numeric(array, f"the model is damaged: {name}", shape)


def _shares(array: NDArray[Any], name: str, *shape: int) -> None:
    _shaped(array, name, *shape)
    largest = max(-array.min(initial=0), array.max(initial=0))
    _require(largest <= _LARGEST_SHARE, f"{name} holds a value far past 1")


def _indices(array: NDArray[Any], name: str, allowed: range, *shape: int | None) -> None:
    _shaped(array, name, *shape)
    inside = array.size == 0 or allowed.start <= int(array.min()) <= int(array.max()) < allowed.stop
    _require(inside, f"{name} holds an index out of range")
