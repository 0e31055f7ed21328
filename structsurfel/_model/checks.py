"""Checks that the parts of a loaded model fit together, so that no index in a file is trusted."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import numeric
from structsurfel._base.errors import InputError
from structsurfel._base.geometry import following_corners
from structsurfel._base.limits import (
    MOST_BLOCKS,
    MOST_EXAMPLES,
    MOST_FACES,
    MOST_ROUNDS,
    check_cage_size,
    check_spacing,
)
from structsurfel._kinematics.keyframes import INTERPOLATIONS, PROPERTIES, Keyframes

from .carrier import CARRIER_BLENDS, Carrier
from .gaussians import HARMONIC_COUNTS
from .model import Model
from .warp import ANCHOR_LEVELS

# A bake refines a cage of dots at least twice, and further by how many surfels it spans.
_FACES_PER_SURFEL = 64
# Directions and weights reach 1. This leaves room for any rounding, and none for an overflow.
_LARGEST_SHARE = 2
_FARTHEST_CONTROL = 1e9
"""In spacings, as csrc/play/warp.c has it."""


def check_model(model: Model) -> None:
    surfels, blocks, features = model.surfels, model.blocks, model.features
    count, block_count, feature_count = len(surfels), len(blocks), len(features)
    soft = int(np.count_nonzero(surfels.block < 0))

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

    structure = model._structure
    _indices(structure.blend.blocks, "rig.weight_blocks", range(block_count), soft, 4)
    _shares(structure.blend.weights, "rig.weights", soft, 4)
    _indices(structure.neighbors, "rig.neighbors", range(block_count), None, 2)
    if links := structure.links:
        _indices(links.chords, "rig.chords", range(count), soft, 4)
        _indices(links.triangles, "rig.links", range(count), None, 3)
    if field := structure.field:
        _check_gaussians(model)
        _indices(field.rims, "rig.rims", range(soft, count), None)
        _indices(field.rim_blocks, "rig.rim_blocks", range(block_count), len(field.rims), 4)
        _shaped(field.levels, "rig.levels", soft + len(field.rims), 4)
        _shaped(field.slopes, "rig.slopes", soft + len(field.rims), 4, 3)
    _check_cage(model, soft)
    is_matched = model.skeleton is None or model.skeleton.names == blocks.names
    _require(is_matched, "the skeleton's joints are not the blocks")

    _require(0 <= (structure.freed_count or 0) <= soft, "rig.freed is out of range")
    _check_warp(model, soft)
    _check_given(model)
    _check_clips(model.clips, block_count)
    if shapes := model.clips._shapes:
        _require(shapes._names == model.clips._names, "the shapes have other clips than the joints")
        _check_clips(shapes, len(model.shapes))
    wanted = {"surfels", "hard", "soft", "blocks", "feature points", "cage faces", "links"}
    _require(wanted <= model.report.counts.keys(), "the report lacks a count")


def _check_cage(model: Model, soft: int) -> None:
    cage, feature_count = model._structure.cage, len(model.features)
    _indices(cage.faces, "rig.cage_faces", range(feature_count), None, 4)
    _require(0 <= cage.rounds <= MOST_ROUNDS, "rig.cage_rounds is out of range")
    if (carrier := cage.carrier) is None:
        most = MOST_FACES + _FACES_PER_SURFEL * len(model.surfels)
        check_cage_size(np.full(len(cage.faces), 4), "catmull-clark", cage.rounds, most)
        quads = np.arange(0, cage.faces.size + 1, 4), cage.faces.ravel()
        refined = _refined_points(feature_count, *quads, cage.rounds, is_loop=False)
    else:
        _check_carrier(carrier, len(model.blocks))
        check_cage_size(np.diff(carrier.face_starts), carrier.scheme, cage.rounds)
        faces, is_loop = (carrier.face_starts, carrier.corners), carrier.scheme == "loop"
        refined = _refined_points(len(carrier.points), *faces, cage.rounds, is_loop=is_loop)
    _indices(cage.corners, "rig.cage_corners", range(refined), None, 3)
    _require(len(cage.corners) in (0, soft), "rig.cage_corners has the wrong length")
    _shares(cage.weights, "rig.cage_weights", len(cage.corners), 3)


def _check_warp(model: Model, soft: int) -> None:
    if (warp := model._structure.warp) is None:
        return
    points, targets, shapes = range(len(warp.points)), warp.targets, len(warp.shape_names)
    _shaped(warp.points, "warp.points", None, 3)
    _require(points, "warp.points is empty")
    reach = np.abs(warp.points - model.surfels.positions[0].astype(np.float64)).max()
    _require(reach < _FARTHEST_CONTROL * model.spacing, "warp.points lie far from the surfels")
    _indices(warp.faces, "warp.faces", points, None, 3)
    refined = len(points)
    if warp.rounds is not None:
        _require(0 <= warp.rounds <= MOST_ROUNDS and len(warp.faces), "warp.rounds is out of range")
        check_cage_size(np.full(len(warp.faces), 3), "loop", warp.rounds)
        faces = np.arange(0, warp.faces.size + 1, 3), warp.faces.ravel()
        refined = _refined_points(refined, *faces, warp.rounds, is_loop=True)
    _indices(warp.corners, "warp.corners", range(-1, refined), soft, 3)
    _require((warp.corners[warp.corners[:, 0] >= 0] >= 0).all(), "warp.corners lacks a corner")
    _shares(warp.weights, "warp.weights", soft, 3)
    _shaped(warp.shape_weights, "warp.shape_weights", shapes)
    _require(len(set(warp.shape_names)) == shapes, "two shapes have one name")
    if (channels := warp.channels) is not None:
        _shaped(channels, "warp.channels", None, 2)
        _indices(channels[:, 0], "warp.channels", range(len(model.examples)), None)
        _indices(channels[:, 1], "warp.channels", range(len(model.blocks)), None)
    _indices(targets.rows, "warp.targets.rows", points, None)
    _shaped(targets.offsets, "warp.targets.offsets", len(targets.rows), 3)
    count = shapes + (0 if channels is None else len(channels))
    _shaped(targets.starts, "warp.targets.starts", count + 1)
    _starts(targets.starts, "warp.targets.starts", len(targets.rows), least=0)
    if warp.carrier_rows is not None:
        carrier = model._structure.cage.carrier
        _indices(
            warp.carrier_rows, "warp.carrier_rows", points, len(carrier.points) if carrier else 0
        )
    if warp.followed is not None:
        _shaped(warp.followed, "warp.followed", None, 3)
        _require(warp.followed_rows is not None and not model._examples, "its warp is incomplete")
        rows = np.asarray(warp.followed_rows)
        _indices(rows, "warp.followed_rows", range(len(warp.followed)), len(points))


def _check_given(model: Model) -> None:
    if (given := model._given) is not None:
        _require(0 < given.count < 2**31, "given.count is out of range")
        if given.rows is not None:
            _indices(given.rows, "given.rows", range(2**31), len(model.surfels))
    if (examples := model._examples) is None:
        return
    _shaped(examples.transforms, "examples.transforms", None, len(model.blocks), 4, 4)
    _require(0 < len(examples) <= MOST_EXAMPLES, "it has no examples, or too many")
    _require(min(_core.survey_transforms(examples.transforms)) > 0, "an example's pose is flat")
    _shaped(examples.reaches, "examples.reaches", len(examples))
    _indices(examples.rows, "examples.rows", range(2**31), None)
    _shaped(examples.vectors, "examples.vectors", len(examples.rows), 3)
    allowed = range(len(examples.rows) + 1)
    _indices(examples.starts, "examples.starts", allowed, len(examples), ANCHOR_LEVELS + 1)
    _require((np.diff(examples.starts.ravel()) >= 0).all(), "examples.starts falls")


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
    is_known = carrier.blend in CARRIER_BLENDS and carrier.scheme in ("catmull-clark", "loop")
    _require(is_known, "rig.carrier has an unknown blend or scheme")


def _check_clips(clips: Keyframes, joint_count: int) -> None:
    count, rows = len(clips._names), clips._channels.size // 6
    joints = joint_count if count else 0
    shapes = {
        "durations": (count,),
        "ends": (count,),
        "channels": (rows, 6),
        "times": (clips._times.size,),
        "values": (clips._values.size,),
        "parents": (joints,),
        "bases": (joints, 3, 4),
        "defaults": (joints, 10),
        "unbind": (joints, 3, 4),
    }
    for name, shape in shapes.items():
        _require(getattr(clips, f"_{name}").shape == shape, f"clips.{name} has the wrong shape")
    _require(len(set(clips._names)) == count, "two clips have one name")
    _require((clips._durations >= 0).all(), "a clip's duration is negative")
    _require((np.diff(np.r_[0, clips._ends.astype(int), rows]) >= 0).all(), "clips.ends falls")
    in_order = (clips._parents >= -1) & (clips._parents < np.arange(joints))
    _require(in_order.all(), "a joint in clips.parents comes before its parent")

    joint, kind, interpolation, keys, first_time, first_value = clips._channels.astype(np.int64).T
    values = keys * np.where(kind == 1, 4, 3) * np.where(interpolation == 2, 3, 1)
    known = (joint < joints) & (kind < len(PROPERTIES)) & (interpolation < len(INTERPOLATIONS))
    stored = (first_time + keys <= len(clips._times)) & (first_value + values <= len(clips._values))
    is_sound = (clips._channels >= 0).all() and (known & stored & (keys > 0)).all()
    _require(is_sound, "clips.channels holds an index out of range")
    falls = np.cumsum(np.r_[0, clips._times[1:] < clips._times[:-1]])
    _require((falls[first_time] == falls[first_time + keys - 1]).all(), "a clip's times fall")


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
