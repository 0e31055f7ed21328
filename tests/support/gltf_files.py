"""Writes rigged glTF files, and skins them by the specification's formulas, with SciPy."""

import json
import struct

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation, Slerp

COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
DEFAULTS = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


def matrix_of(translation=(0, 0, 0), rotation=(0, 0, 0, 1), scale=(1, 1, 1)):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(rotation).as_matrix() * scale
    matrix[:3, 3] = translation
    return matrix


def turn(axis, degrees):
    return Rotation.from_euler(axis, degrees, degrees=True).as_quat().tolist()


def box(low=(0, 0, 0), high=(1, 1, 1)):
    corners = np.where(np.indices((2, 2, 2)).reshape(3, 8).T, high, low)
    quads = np.array(
        [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    )
    return corners, quads[:, (0, 1, 2, 0, 2, 3)].reshape(-1, 3)


def skinned(mesh, matrices):
    blended = np.einsum("vk,vkij->vij", mesh.skin.weights, matrices[mesh.skin.joint_indices])
    rest = mesh.vertices.astype(float)
    return np.einsum("vij,vj->vi", blended[:, :3, :3], rest) + blended[:, :3, 3] + mesh.origin


class GltfFile:
    """`tree` is the JSON. `arrays` has what each accessor means, for `posed` to work from."""

    def __init__(self):
        kinds = ("accessors", "bufferViews", "meshes", "nodes", "skins", "animations")
        self.tree = {"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}
        self.tree |= {kind: [] for kind in kinds}
        self.data, self.arrays = b"", []

    def add(self, kind, entry):
        self.tree[kind].append(entry)
        return len(self.tree[kind]) - 1

    def view(self, contents, **more):
        self.data += bytes(-len(self.data) % 4)
        entry = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(contents), **more}
        self.data += contents
        return self.add("bufferViews", entry)

    def accessor(self, values, kind="f4", normalized=False, layout="dense"):
        values = np.reshape(values, (len(values), -1))
        top = np.iinfo(kind).max if normalized else 1
        stored = (np.rint(values * top) if normalized else values).astype(f"<{kind}", order="C")
        entry = {"componentType": COMPONENTS[kind], "type": TYPES[values.shape[1]]}
        entry |= {"count": len(values), "normalized": normalized}
        if layout == "strided":
            rows = np.pad(stored.view(np.uint8), ((0, 0), (4, 8)), constant_values=255)
            view = self.view(rows.tobytes()[:-8], byteStride=rows.shape[1])
            entry |= {"bufferView": view, "byteOffset": 4}
        elif layout == "dense":
            entry["bufferView"] = self.view(stored.tobytes())
        else:
            rows = np.arange(0, len(stored), 1 if layout == "sparse alone" else 2)
            entry["sparse"] = {
                "count": len(rows),
                "indices": {"bufferView": self.view(rows.astype("<u2").tobytes())},
                "values": {"bufferView": self.view(stored[rows].tobytes())},
            }
            entry["sparse"]["indices"]["componentType"] = COMPONENTS["u2"]
            if layout != "sparse alone":
                base = stored.copy()
                base[rows] = 7
                entry["bufferView"] = self.view(base.tobytes())
        self.arrays.append(stored.astype(np.float64) / top)
        return self.add("accessors", entry)

    def node(self, parent=None, **entry):
        index = self.add("nodes", {key: np.asarray(value).tolist() for key, value in entry.items()})
        if parent is None:
            self.tree["scenes"][0]["nodes"].append(index)
        else:
            self.tree["nodes"][parent].setdefault("children", []).append(index)
        return index

    def primitive(self, vertices, faces, joints=None, weights=None, kind="f4", layout="dense"):
        attributes = {"POSITION": self.accessor(vertices, layout=layout)}
        for n in range(0 if joints is None else np.shape(joints)[1] // 4):
            four = slice(4 * n, 4 * n + 4)
            attributes[f"JOINTS_{n}"] = self.accessor(joints[:, four], "u2", layout=layout)
            attributes[f"WEIGHTS_{n}"] = self.accessor(weights[:, four], kind, kind != "f4", layout)
        return {"attributes": attributes, "indices": self.accessor(np.ravel(faces), "u4")}

    def mesh(self, *primitives):
        return self.add("meshes", {"primitives": list(primitives)})

    def skin(self, joints, inverse_binds=None):
        entry = {"joints": list(joints)}
        if inverse_binds is not None:
            entry["inverseBindMatrices"] = self.accessor(np.swapaxes(inverse_binds, 1, 2))
        return self.add("skins", entry)

    def clip(self, name, *channels, **storage):
        """A channel is a node, a path, an interpolation, times and values."""
        entry = {"samplers": [], "channels": []} | ({} if name is None else {"name": name})
        for number, (node, path, interpolation, times, values) in enumerate(channels):
            output = self.accessor(values, **(storage if path == "rotation" else {}))
            sampler = {"input": self.accessor(times), "output": output}
            entry["samplers"].append(sampler | {"interpolation": interpolation})
            entry["channels"].append({"sampler": number, "target": {"node": node, "path": path}})
        return self.add("animations", entry)

    def save(self, path):
        tree = {key: value for key, value in self.tree.items() if value != []}
        text = json.dumps({"buffers": [{"byteLength": len(self.data)}]} | tree).encode()
        text, data = text + b" " * (-len(text) % 4), self.data + bytes(-len(self.data) % 4)
        header = struct.pack("<4s3I4s", b"glTF", 2, 28 + len(text + data), len(text), b"JSON")
        path.write_bytes(header + text + struct.pack("<I4s", len(data), b"BIN\0") + data)
        return path

    def sampled(self, sampler, path, seconds):
        times, values = self.arrays[sampler["input"]][:, 0], self.arrays[sampler["output"]]
        seconds = np.clip(seconds, times[0], times[-1])
        key = np.searchsorted(times, seconds, "right") - 1
        if sampler["interpolation"] == "CUBICSPLINE":
            arriving, points, leaving = values.reshape(len(times), 3, -1).swapaxes(0, 1)
            if key == len(times) - 1:
                return points[key]
            slopes = leaving[key], arriving[key + 1]
            return CubicHermiteSpline(times[key : key + 2], points[key : key + 2], slopes)(seconds)
        if sampler["interpolation"] == "STEP" or len(times) == 1:
            return values[key]
        if path == "rotation":
            return Slerp(times, Rotation.from_quat(values))(seconds).as_quat()
        return [np.interp(seconds, times, column) for column in values.T]

    def worlds(self, clip=None, seconds=0):
        """Each node's matrix, in the order of a walk down the tree."""
        nodes, found = [dict(node) for node in self.tree["nodes"]], {}
        animation = {"channels": []} if clip is None else self.tree["animations"][clip]
        for channel in animation["channels"]:
            target, sampler = channel["target"], animation["samplers"][channel["sampler"]]
            nodes[target["node"]][target["path"]] = self.sampled(sampler, target["path"], seconds)

        def walk(index, above):
            node = nodes[index]
            local = matrix_of(*(node.get(key, value) for key, value in DEFAULTS.items()))
            found[index] = above @ np.reshape(node.get("matrix", local.T), (4, 4)).T
            for child in node.get("children", ()):
                walk(child, found[index])

        for root in self.tree["scenes"][0]["nodes"]:
            walk(root, np.eye(4))
        return found

    def posed(self, clip=None, seconds=0):
        worlds, vertices = self.worlds(clip, seconds), []
        for index, world in worlds.items():
            node = self.tree["nodes"][index]
            for part in self.tree["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ():
                arrays = {name: self.arrays[at] for name, at in part["attributes"].items()}
                matrices = world
                if "skin" in node and "JOINTS_0" in arrays:
                    matrices = self.blended(self.tree["skins"][node["skin"]], arrays, worlds)
                points = np.insert(arrays["POSITION"], 3, 1, axis=1)[:, :, None]
                vertices.append((matrices @ points)[:, :3, 0])
        return np.concatenate(vertices)

    def blended(self, skin, arrays, worlds):
        matrices = np.array([worlds[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            matrices = matrices @ self.arrays[skin["inverseBindMatrices"]].reshape(
                -1, 4, 4
            ).swapaxes(1, 2)
        joints, weights = (
            np.hstack([array for name, array in arrays.items() if name.startswith(prefix)])
            for prefix in ("JOINTS", "WEIGHTS")
        )
        weights = weights / weights.sum(axis=1, keepdims=True)
        return np.einsum("vk,vkij->vij", weights, matrices[joints.astype(int)])


def arm(*channels, name="bend"):
    """Two boxes end to end along x, on an upper and a lower bone. By default the lower bends."""
    file = GltfFile()
    upper = file.node(name="upper")
    lower = file.node(upper, name="lower", translation=(2, 0, 0))
    corners, faces = box((0, -0.4, -0.4), (1.5, 0.4, 0.4))
    weights = np.zeros((16, 4))
    weights[:8, 0] = weights[12:, 1] = 1
    weights[8:12, :2] = 0.5
    vertices, joints = np.vstack([corners, corners + (2, 0, 0)]), np.tile((0, 1, 0, 0), (16, 1))
    part = file.primitive(vertices, np.vstack([faces, faces + 8]), joints, weights)
    skin = file.skin([upper, lower], [np.eye(4), matrix_of((-2, 0, 0))])
    file.node(mesh=file.mesh(part), skin=skin)
    bend = lower, "rotation", "LINEAR", (0, 2), (turn("z", 0), turn("z", 90))
    file.clip(name, *(channels or [bend]))
    return file
