"""The tree of a glTF file's nodes."""

from collections.abc import Iterable

import numpy as np

from structsurfel._base.arrays import Doubles, doubles
from structsurfel._base.errors import InputError
from structsurfel._base.rotations import (
    homogeneous,
    identities,
    matrix_from_quaternion,
    nearest_rotations,
    normalized,
    quaternion_from_matrix,
)
from structsurfel._kinematics.keyframes import STILL

from .file import Gltf, Json, index_in

POSE_COLUMNS = {"translation": slice(0, 3), "rotation": slice(3, 7), "scale": slice(7, 10)}


class Nodes:
    """A node's own transform is its `fixed` matrix times its pose. Files give one or the other."""

    def __init__(self, gltf: Gltf) -> None:
        count = len(gltf.tree.get("nodes", ()))
        self.entries = [gltf.item("nodes", node) for node in range(count)]
        self.parents = [-1] * count
        children = [self.listed(entry.get("children", ())) for entry in self.entries]
        for node, below in enumerate(children):
            for child in below:
                if self.parents[child] >= 0:
                    raise InputError(f"nodes[{child}] has two parents, which glTF does not allow")
                self.parents[child] = node

        self.order: list[int] = []
        """Depth first, so parents come before their children."""
        waiting = [node for node in reversed(range(count)) if self.parents[node] < 0]
        while waiting:
            self.order.append(waiting.pop())
            waiting += reversed(children[self.order[-1]])
        if len(self.order) < count:
            raise InputError("its nodes form a loop: one is its own ancestor")

        roots = [node for node in self.order if self.parents[node] < 0]
        if gltf.tree.get("scenes"):
            roots = self.listed(gltf.item("scenes", gltf.tree.get("scene", 0)).get("nodes", ()))
        self.shown: set[int] = set()
        in_scene = set(roots)
        for node in self.order:
            visibility = self.entries[node].get("extensions", {}).get("KHR_node_visibility", {})
            is_reached = node in in_scene or self.parents[node] in self.shown
            if is_reached and visibility.get("visible", True):
                self.shown.add(node)

        self.fixed = identities(count)
        self.poses = np.tile(np.array(STILL, np.float64), (count, 1))
        for node, entry in enumerate(self.entries):
            self._read_transform(node, entry)
        self.local = self.fixed @ pose_matrices(self.poses)
        self.world = self.local.copy()
        for node in self.order:
            if self.parents[node] >= 0:
                self.world[node] = self.world[self.parents[node]] @ self.local[node]

    def listed(self, nodes: Iterable[object]) -> list[int]:
        return [index_in(self.entries, node, "nodes") for node in nodes]

    def with_ancestors(self, nodes: Iterable[int]) -> set[int]:
        found = set(nodes)
        for node in reversed(self.order):
            if node in found and self.parents[node] >= 0:
                found.add(self.parents[node])
        return found

    def loosen(self, node: int) -> None:
        """Turns a node's matrix into a pose, of which a clip can replace a part."""
        matrix = self.local[node]
        if "matrix" not in self.entries[node]:
            return
        scale = np.linalg.norm(matrix[:3, :3], axis=0)
        scale[0] *= -1 if np.linalg.det(matrix) < 0 else 1
        turn = nearest_rotations(matrix[None, :3, :3] / np.where(scale != 0, scale, 1))
        rotation = np.roll(quaternion_from_matrix(turn)[0], -1)
        self.fixed[node], self.poses[node] = np.eye(4), (*matrix[:3, 3], *rotation, *scale)

    def _read_transform(self, node: int, entry: Json) -> None:
        if "matrix" in entry:
            values = doubles(entry["matrix"], f"nodes[{node}].matrix", (16,))
            self.fixed[node, :3] = values.reshape(4, 4).T[:3]
        for key, columns in POSE_COLUMNS.items():
            if key in entry:
                shape = (columns.stop - columns.start,)
                self.poses[node, columns] = doubles(entry[key], f"nodes[{node}].{key}", shape)


def pose_matrices(poses: Doubles) -> Doubles:
    """(N, 4, 4) of (N, 10) poses."""
    turns = matrix_from_quaternion(normalized(np.roll(poses[:, 3:7], 1, axis=1)))
    return homogeneous(np.concatenate([turns * poses[:, None, 7:], poses[:, :3, None]], axis=2))


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    """The first of a name keeps it, and the others get .001 and so on, as in Blender."""
    given = list(names)
    taken, counts, result = set(given), dict[str, int](), []
    for name in given:
        chosen = name
        if name in counts:
            while chosen in taken:
                counts[name] += 1
                chosen = f"{name}.{counts[name]:03}"
            taken.add(chosen)
        counts.setdefault(name, 0)
        result.append(chosen)
    return tuple(result)


def name_of(entry: object, otherwise: str) -> str:
    name = entry.get("name") if isinstance(entry, dict) else None
    if not isinstance(name, str) or not name:
        return otherwise
    # JSON can hold half a surrogate pair, which nothing can print.
    return name.encode(errors="replace").decode()
