"""The skins of a glTF file: their weights, and the pose in which each was bound."""

from dataclasses import dataclass
from itertools import count, takewhile

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles, Indices, indices
from structsurfel._base.errors import InputError, LimitError
from structsurfel._base.rotations import identities

from .file import Gltf, index_in
from .nodes import Nodes
from .parts import Part
from .scene import attribute

_MOST_SETS = 16
_FLATTEST = 1e-5
_SAMPLES = 500


@dataclass(frozen=True, eq=False)
class Influences:
    """(V, K) places in a skin's list of joints, and weights that sum to one."""

    slots: Indices
    weights: Doubles


def is_flat(matrices: Doubles) -> NDArray[np.bool_]:
    spreads = np.linalg.svd(matrices[..., :3, :3], compute_uv=False)
    return np.asarray(spreads[..., 2] <= np.maximum(_FLATTEST * spreads[..., 0], 1e-30))


class FileSkin:
    """One of the file's skins, with the parts that it moves."""

    def __init__(self, gltf: Gltf, nodes: Nodes, index: int, parts: list[Part]) -> None:
        entry, self._name = gltf.item("skins", index), f"skins[{index}]"
        self.joints = nodes.listed(entry["joints"])
        self.inverse_binds = identities(len(self.joints))
        if "inverseBindMatrices" in entry:
            stored = gltf.array(entry["inverseBindMatrices"], "inverseBindMatrices", 16)
            if len(stored) < len(self.joints):
                raise InputError(f"{self._name} has fewer inverse bind matrices than joints")
            columns = stored[: len(self.joints)].reshape(-1, 4, 4)
            self.inverse_binds[:, :3] = columns.swapaxes(1, 2)[:, :3]

        self.influences = {part: self._read(gltf, part) for part in parts}
        self.loads = np.zeros(len(self.joints))
        """The sum of each joint's weights."""
        for each in self.influences.values():
            np.add.at(self.loads, each.slots, each.weights)
        self.is_flat = is_flat(self.inverse_binds)
        if (self.is_flat & (self.loads > 0)).any():
            raise InputError(f"an inverse bind matrix of {self._name} is singular")

    def _read(self, gltf: Gltf, part: Part) -> Influences:
        sets = list(takewhile(lambda number: f"JOINTS_{number}" in part.attributes, count()))
        if len(sets) > _MOST_SETS:
            raise LimitError(f"a vertex has more joints than the limit of {4 * _MOST_SETS}")
        if any(f"WEIGHTS_{number}" not in part.attributes for number in sets):
            raise InputError("a primitive has joints and no weights for them")
        gltf.spend(len(part.positions) * len(sets))
        slots, weights = (
            np.hstack(
                [
                    attribute(gltf, part.attributes, f"{name}_{n}", len(part.positions), 4)
                    for n in sets
                ]
            )
            for name in ("JOINTS", "WEIGHTS")
        )
        weights = np.maximum(weights, 0).astype(np.float64)
        # As in Blender, a vertex with no weight follows the first joint that it lists.
        weights[~weights.any(axis=1), 0] = 1
        # Some exporters pad the unused places with any number.
        slots = np.where(weights > 0, slots, 0)
        return Influences(
            indices(slots, f"JOINTS of {self._name}", 0, len(self.joints)),
            weights / weights.sum(axis=1, keepdims=True),
        )

    def samples(self) -> tuple[Doubles, Influences]:
        """Some vertices of its largest part, as (N, 4, 1) columns."""
        part = max(self.influences, key=lambda part: len(part.positions))
        some, each = slice(None, None, len(part.positions) // _SAMPLES + 1), self.influences[part]
        points = np.insert(part.positions[some].astype(np.float64), 3, 1, axis=1)
        return points[:, :, None], Influences(each.slots[some], each.weights[some])

    def placement(self, nodes: Nodes) -> Doubles:
        """Where the bind pose goes in the scene: near to where the nodes' own pose shows it.

        Any matrix would give the same motion. The plainest that comes near is taken, so that a
        character whose nodes are in mid-stride still stands upright at rest.
        """
        shown = nodes.world[self.joints] @ self.inverse_binds
        points, each = self.samples()
        posed = np.einsum("nk,nkij->nij", each.weights, shown[each.slots]) @ points
        holder = nodes.world[next(iter(self.influences)).node]
        choices = np.array([holder, np.eye(4), shown[0], shown[self.loads.argmax()]])
        choices = choices[~is_flat(choices)]
        errors = np.abs(choices[:, None] @ points - posed).mean(axis=(1, 2, 3))
        near = errors <= 1.5 * errors.min() + 1e-6 * np.ptp(posed, axis=0).max()
        return np.asarray(choices[near.argmax()])


def read_skins(gltf: Gltf, nodes: Nodes, parts: list[Part]) -> list[FileSkin]:
    """Those in use. A primitive with no joints is rigid, whatever its node says."""
    moved: dict[int, list[Part]] = {}
    for part in parts:
        entry = nodes.entries[part.node]
        if "skin" in entry and "JOINTS_0" in part.attributes and len(part.positions):
            skin = index_in(gltf.tree.get("skins", ()), entry["skin"], "skins")
            moved.setdefault(skin, []).append(part)
    return [FileSkin(gltf, nodes, index, each) for index, each in moved.items()]
