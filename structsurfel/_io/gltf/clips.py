"""The animations of a glTF file. One with a flaw is left out, so that the rest can be used."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import read_only
from structsurfel._base.errors import Error, InputError
from structsurfel._base.files import decoding
from structsurfel._io.reading import warn
from structsurfel._kinematics.keyframes import INTERPOLATIONS, PROPERTIES
from structsurfel._model.clips import Clips

from .file import Gltf, Json, index_in
from .nodes import Nodes, distinct, name_of

_MOST_WARNINGS = 10


class Channel(NamedTuple):
    node: int
    property: int
    interpolation: int
    times: int
    """An accessor, as `values` is."""
    values: int


@dataclass(frozen=True)
class Animation:
    name: str
    duration: float
    channels: list[Channel]
    morphs: dict[int, Json]
    """The sampler of each node's morph weights."""


def read_animations(gltf: Gltf, nodes: Nodes, wanted: set[int]) -> list[Animation]:
    """With the channels that move any of the `wanted` nodes."""
    entries = gltf.tree.get("animations") or []
    if not isinstance(entries, list):
        warn(gltf.path, "its clips are left out: they are not a JSON list")
        return []
    names = distinct(name_of(entry, f"clip_{number}") for number, entry in enumerate(entries))
    reader, found, flaws = _Reader(gltf, nodes, wanted), [], []
    for name, entry in zip(names, entries, strict=True):
        try:
            with decoding(f"the clip {name!r:.80} is left out", "animation"):
                found.append(reader.animation(name, entry))
        except Error as error:
            flaws.append(str(error))
    if len(flaws) > _MOST_WARNINGS:
        flaws[_MOST_WARNINGS:] = [f"{len(flaws) - _MOST_WARNINGS:,} more clips are left out"]
    for flaw in flaws:
        warn(gltf.path, flaw)
    return found


class _Reader:
    def __init__(self, gltf: Gltf, nodes: Nodes, wanted: set[int]) -> None:
        self.gltf, self.nodes, self.wanted = gltf, nodes, wanted
        self._last_times: dict[int, float] = {}

    def animation(self, name: str, entry: Json) -> Animation:
        samplers, channels, morphs, inputs = entry["samplers"], {}, {}, []
        for channel in entry["channels"]:
            sampler = samplers[index_in(samplers, channel["sampler"], "samplers")]
            inputs.append(sampler["input"])
            target = _target_of(channel)
            # What moves may also be a material or a light.
            if "node" not in target:
                continue
            (node,), path = self.nodes.listed([target["node"]]), target["path"]
            if node in self.nodes.shown and path == "weights":
                morphs[node] = sampler
            if node in self.wanted and path in PROPERTIES:
                channels[node, path] = _channel(node, path, sampler)
        duration = max([0.0, *map(self._last_time, inputs)])
        for channel in channels.values():
            self._check_values(channel)
        return Animation(name, duration, list(channels.values()), morphs)

    def _last_time(self, accessor: int) -> float:
        if accessor not in self._last_times:
            times = self.gltf.array(accessor, "times", 1)[:, 0]
            if not len(times) or (times[1:] < times[:-1]).any():
                raise InputError("its times are missing, or do not rise")
            self._last_times[accessor] = float(times[-1])
        return self._last_times[accessor]

    def _check_values(self, channel: Channel) -> None:
        path, keys = PROPERTIES[channel.property], self.gltf.count(channel.times)
        values = self.gltf.array(channel.values, path, 4 if path == "rotation" else 3)
        if len(values) != keys * (
            3 if INTERPOLATIONS[channel.interpolation] == "CUBICSPLINE" else 1
        ):
            raise InputError(f"a channel has {len(values):,} values for {keys:,} times")


def _target_of(channel: Json) -> Json:
    target: Json = channel["target"]
    pointer = target.get("extensions", {}).get("KHR_animation_pointer", {}).get("pointer", "")
    found = re.fullmatch(r"/nodes/(\d+)/(\w+)", pointer)
    return {"node": int(found[1]), "path": found[2]} if found else target


def _channel(node: int, path: str, sampler: Json) -> Channel:
    interpolation = sampler.get("interpolation", "LINEAR")
    if interpolation not in INTERPOLATIONS:
        raise InputError(f"it has the unknown interpolation {interpolation!r:.40}")
    kinds = PROPERTIES.index(path), INTERPOLATIONS.index(interpolation)
    return Channel(node, *kinds, sampler["input"], sampler["output"])


class _Pool:
    """Accessors end to end, each once."""

    def __init__(self, gltf: Gltf) -> None:
        self._gltf, self._size = gltf, 0
        self._starts: dict[int, int] = {}
        self._arrays: list[NDArray[Any]] = []

    def start_of(self, accessor: int) -> int:
        if accessor not in self._starts:
            self._starts[accessor] = self._size
            self._arrays.append(self._gltf.array(accessor, "keys", 1, 3, 4).ravel())
            self._size += self._arrays[-1].size
        return self._starts[accessor]

    def joined(self) -> NDArray[np.float32]:
        return np.concatenate(self._arrays).astype(np.float32)


def packed(
    gltf: Gltf, animations: list[Animation], joint_of: Mapping[int, int], *joints: NDArray[Any]
) -> Clips:
    """`joints` are the last arrays of `Clips`, which have a row for each joint."""
    if not animations:
        return Clips()
    times, values = _Pool(gltf), _Pool(gltf)
    channels = [
        (
            *(joint_of[channel.node], channel.property, channel.interpolation),
            gltf.count(channel.times),
            *(times.start_of(channel.times), values.start_of(channel.values)),
        )
        for animation in animations
        for channel in animation.channels
    ]
    arrays: list[Any] = [
        np.array([animation.duration for animation in animations], np.float32),
        np.cumsum([len(animation.channels) for animation in animations], dtype=np.int32),
        *(np.array(channels, np.int32), times.joined(), values.joined()),
        *map(np.ascontiguousarray, joints),
    ]
    return Clips(tuple(animation.name for animation in animations), *map(read_only, arrays))
