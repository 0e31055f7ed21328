"""What a glTF file's scene shows: which primitives, under which nodes, and how often."""

from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles
from structsurfel._base.errors import InputError, LimitError
from structsurfel._io.reading import warn
from structsurfel._io.side_files import SideFiles
from structsurfel._kinematics.keyframes import STILL

from .compression import DRACO, MESHOPT
from .file import Gltf, Json, index_in
from .materials import EXTENSIONS
from .nodes import POSE_COLUMNS, Nodes, pose_matrices

Kind = Literal["mesh", "points", "splats"]

SPLATS = "KHR_gaussian_splatting"
POINTS, TRIANGLES, STRIP, FAN = 0, 4, 5, 6
_INSTANCING = "EXT_mesh_gpu_instancing"
_READ = (
    DRACO,
    *MESHOPT,
    SPLATS,
    _INSTANCING,
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_animation_pointer",
)
# These and their like change no shape and no base colour.
_HARMLESS = ("KHR_lights_", "EXT_lights_", "KHR_materials_", "KHR_xmp", "VRM")
_MOST_PRIMITIVES, _MOST_ROWS = 1_000_000, 100_000_000
_NOUNS = {"mesh": "faces", "points": "points", "splats": "Gaussians"}


class Primitive(NamedTuple):
    """As one node shows it."""

    node: int
    entry: Json


class Scene:
    def __init__(self, file: BinaryIO, files: SideFiles) -> None:
        gltf = self.gltf = Gltf(file, files)
        for name in gltf.tree.get("extensionsRequired", ()):
            if name not in (*_READ, *EXTENSIONS) and not name.startswith(_HARMLESS):
                raise InputError(
                    f"it requires the extension {name!r:.80}, which cannot be read; export the "
                    "file without it"
                )
        nodes = self.nodes = Nodes(gltf)
        meshes = [mesh["primitives"] for mesh in gltf.tree.get("meshes", ())]
        holders = {
            node: meshes[index_in(meshes, nodes.entries[node]["mesh"], "meshes")]
            for node in nodes.order
            if node in nodes.shown and "mesh" in nodes.entries[node]
        }
        if sum(map(len, holders.values())) > _MOST_PRIMITIVES:
            raise LimitError(f"its scene is past the limit of {_MOST_PRIMITIVES:,} primitives")
        self.shown: dict[Kind, list[Primitive]] = {}
        """In the order of the nodes' tree."""
        for node, primitives in holders.items():
            for primitive in primitives:
                if kind := _kind_of(primitive):
                    self.shown.setdefault(kind, []).append(Primitive(node, primitive))

    def take(self, kind: Kind) -> list[Primitive]:
        """Those of one kind, ready to be read. A warning names the others."""
        shown = self.shown[kind]
        if sum(self._rows(*each) for each in shown) > _MOST_ROWS:
            raise LimitError(f"its scene is past the limit of {_MOST_ROWS:,} vertices or triangles")
        for _, primitive in shown:
            self.gltf.decompress(primitive)
        for other in self.shown:
            if other != kind:
                way = f"ss.load_{other} reads them" + (other != "mesh") * ", as does --points"
                warn(self.gltf.path, f"its {_NOUNS[other]} are left out; {way}")
        return shown

    def lacks(self, kind: Kind) -> InputError:
        loaders = " or ".join(f"ss.load_{other}" for other in self.shown)
        advice = f"; read it with {loaders}" if loaders else ""
        return InputError(f"the file's scene has no {_NOUNS[kind]}{advice}")

    def instances(self, node: int) -> Doubles | None:
        """(K, 4, 4) from each copy of the node's mesh to the node, if it has copies."""
        if not (given := self._instancing(node)):
            return None
        poses = np.tile(np.array(STILL, np.float64), (self._copies(node), 1))
        for key, columns in POSE_COLUMNS.items():
            if key.upper() in given:
                width = columns.stop - columns.start
                poses[:, columns] = attribute(self.gltf, given, key.upper(), len(poses), width)
        return pose_matrices(poses)

    def _instancing(self, node: int) -> Json:
        entry = self.nodes.entries[node]
        # The specification does not say how a skin and instances combine.
        extension = {} if "skin" in entry else entry.get("extensions", {}).get(_INSTANCING, {})
        return dict(extension.get("attributes", {}))

    def _copies(self, node: int) -> int:
        accessors = self._instancing(node).values()
        # Reading it shows that the file holds as many rows as it claims.
        return next((len(self.gltf.values(each, _INSTANCING)) for each in accessors), 1)

    def _rows(self, node: int, primitive: Json) -> int:
        """The number of its vertices or of its triangles, whichever is larger."""
        position = primitive["attributes"]["POSITION"]
        corners = self.gltf.count(primitive.get("indices", position))
        step = 3 if primitive.get("mode", TRIANGLES) == TRIANGLES else 1
        return max(self.gltf.count(position), corners // step) * self._copies(node)


def attribute(gltf: Gltf, accessors: Json, name: str, count: int, *widths: int) -> NDArray[Any]:
    values = gltf.array(accessors[name], name, *widths)
    if len(values) != count:
        raise InputError("the attributes of a primitive differ in length")
    return values


def _kind_of(primitive: Json) -> Kind | None:
    """None for lines, and for one with no positions, which the specification says to skip."""
    mode = primitive.get("mode", TRIANGLES)
    if mode not in range(FAN + 1):
        raise InputError(f"a primitive has the unknown mode {mode!r:.40}")
    if "POSITION" not in primitive["attributes"] or POINTS < mode < TRIANGLES:
        return None
    if mode != POINTS:
        return "mesh"
    return "splats" if SPLATS in primitive.get("extensions", ()) else "points"
