"""The morph targets of a glTF file, and the clips that key them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from structsurfel._base.arrays import Doubles, Indices, floats, read_only
from structsurfel._base.errors import Error, InputError
from structsurfel._base.files import decoding
from structsurfel._io.reading import warn
from structsurfel._kinematics.keyframes import INTERPOLATIONS
from structsurfel._sources.morphs import MorphTarget, Track

from .clips import Animation
from .file import Gltf, Json
from .nodes import distinct, name_of
from .parts import Part, first_weights
from .scene import Scene

_COST = 200
"""Making a record takes as long as reading this many numbers."""


class Placed(NamedTuple):
    part: Part
    """In its mesh's own space."""
    matrices: Doubles
    """(K, 4, 4) that take its copies into the scene."""
    start: int
    """Its first vertex in the whole mesh."""


def read_morphs(
    scene: Scene, placed: list[Placed], animations: list[Animation]
) -> tuple[MorphTarget, ...]:
    """Those of each node in turn. With a flaw in them, the mesh loads without any."""
    morphed = (each for each in placed if each.part.primitive.get("targets"))
    try:
        with decoding("its morph targets are left out", "morph target"):
            targets = [
                target
                for node, own in groupby(morphed, lambda each: each.part.node)
                for target in _of_node(scene, node, list(own), animations)
            ]
    except Error as error:
        warn(scene.gltf.path, str(error))
        return ()
    names = distinct(target.name for target in targets)
    return tuple(replace(target, name=name) for target, name in zip(targets, names, strict=True))


def _of_node(
    scene: Scene, node: int, placed: list[Placed], animations: list[Animation]
) -> Iterator[MorphTarget]:
    gltf, primitive = scene.gltf, placed[0].part.primitive
    count, weights = len(primitive["targets"]), first_weights(scene, node)
    # No specification names them, but exporters agree on this. VRM 0 has it on the primitives.
    extras = (
        gltf.item("meshes", scene.nodes.entries[node]["mesh"]).get("extras"),
        primitive.get("extras"),
    )
    names: Any = next(
        (it["targetNames"] for it in extras if isinstance(it, dict) and "targetNames" in it), []
    )
    keyed = {it.name: _keys(gltf, it.morphs[node], count) for it in animations if node in it.morphs}
    for number in range(count):
        gltf.spend(_COST * (len(placed) + len(keyed)))
        rows, offsets = zip(*(_moves(gltf, each, number) for each in placed), strict=True)
        yield MorphTarget(
            name_of({"name": names[number]} if number < len(names) else None, f"morph_{number}"),
            float(weights[number]) if number < len(weights) else 0.0,
            read_only(np.concatenate(rows, dtype=np.int32)),
            read_only(floats(np.concatenate(offsets), "a morph target")),
            {name: it._replace(weights=it.weights[..., number]) for name, it in keyed.items()},
        )


def _moves(gltf: Gltf, placed: Placed, number: int) -> tuple[Indices, Doubles]:
    (part, matrices, start), target = placed, placed.part.primitive["targets"][number]
    if "POSITION" not in target:
        return np.empty(0, np.int32), np.empty((0, 3))
    if gltf.count(target["POSITION"]) != len(part.positions):
        raise InputError("a target and its primitive differ in length")
    rows, offsets = gltf.nonzero(target["POSITION"], "a morph target", 3)
    gltf.spend(len(rows) * len(matrices))
    starts = start + len(part.positions) * np.arange(len(matrices), dtype=np.int32)
    moved = offsets @ matrices[:, :3, :3].swapaxes(1, 2)
    return (starts[:, None] + rows).ravel(), moved.reshape(-1, 3)


def _keys(gltf: Gltf, sampler: Json, count: int) -> Track:
    """With a last axis for the targets."""
    interpolation = sampler.get("interpolation", "LINEAR")
    times = floats(gltf.array(sampler["input"], "times", 1)[:, 0], "times")
    weights = floats(gltf.array(sampler["output"], "weights", 1), "weights")
    gltf.spend(weights.size)
    shape = (len(times), 3, count) if interpolation == "CUBICSPLINE" else (len(times), count)
    if interpolation not in INTERPOLATIONS or weights.size != np.prod(shape):
        raise InputError("a clip's weights do not fit its times and the targets")
    return Track(read_only(times), read_only(weights).reshape(shape), interpolation)
