"""A glTF file's JSON and arrays. trimesh decodes the arrays, once their sizes have been checked."""

import base64
import io
import json
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import finite, indices, numeric
from structsurfel._base.errors import InputError, LimitError
from structsurfel._base.files import open_file
from structsurfel._io.reading import as_text, trimesh_parser
from structsurfel._io.side_files import SideFiles

Json = dict[str, Any]

_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")
_FLOAT = 5126
_COMPONENT_SIZES = {5120: 1, 5121: 1, 5122: 2, 5123: 2, 5125: 4, _FLOAT: 4}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
# Accessors may overlap or have no data, so a small file can claim any amount.
_NUMBERS_PER_BYTE, _FREE_NUMBERS = 16, 2**24


class _Run(NamedTuple):
    """Rows that lie within `data`."""

    data: memoryview
    stride: int
    accessor: Json


def natural(value: Any, name: str) -> int:
    if type(value) not in (int, float) or not 0 <= value < 2**53 or value != int(value):
        raise InputError(f"{name} must be a whole number from 0 up, not {value!r:.40}")
    return int(value)


def index_in(items: Any, index: Any, kind: str) -> int:
    if type(index) not in (int, float) or not 0 <= index < len(items) or index != int(index):
        raise InputError(f"it refers to {kind}[{index!r:.40}], and has {len(items):,} of them")
    return int(index)


class Gltf:
    def __init__(self, contents: bytes, files: SideFiles) -> None:
        self.path, self._files = files.model, files
        self.tree, self._embedded = _unpack(contents)
        if not str(self.tree["asset"]["version"]).startswith("2"):
            raise InputError("only glTF 2 can be read; convert the file")
        for name in _COMPRESSIONS:
            if name in self.tree.get("extensionsRequired", ()):
                raise InputError(f"it is compressed with {name}; export it without compression")
        self._allowance = _FREE_NUMBERS + _NUMBERS_PER_BYTE * len(contents)
        self._fetched: dict[tuple[str, bool] | Path, bytes] = {}
        self._arrays: dict[int, NDArray[Any]] = {}
        self._finite: set[int] = set()

    def item(self, kind: str, index: Any) -> Json:
        items = self.tree.get(kind, ())
        item = items[index_in(items, index, kind)]
        if not isinstance(item, dict):
            raise InputError(f"{kind}[{index}] is not a JSON object")
        return item

    def fetch(self, uri: str, *, is_image: bool = False) -> bytes:
        """The bytes of a data URI or of a side file."""
        if (key := (uri, is_image)) not in self._fetched:
            if uri.startswith("data:"):
                self._fetched[key] = base64.b64decode(uri.partition(",")[2])
            else:
                find = self._files.image if is_image else self._files.data
                self._fetched[key] = self._read(find(uri, is_uri=True))
        return self._fetched[key]

    def _read(self, path: Path) -> bytes:
        with open_file(path) as file:
            if (real := path.resolve()) not in self._fetched:
                self._fetched[real] = file.read()
                self._allowance += _NUMBERS_PER_BYTE * len(self._fetched[real])
        return self._fetched[real]

    def view(self, index: Any) -> memoryview:
        view = self.item("bufferViews", index)
        buffer = self.item("buffers", view["buffer"])
        data = memoryview(self.fetch(buffer["uri"])) if "uri" in buffer else self._embedded
        start = natural(view.get("byteOffset", 0), "byteOffset")
        end = start + natural(view["byteLength"], "byteLength")
        if end > len(data):
            raise InputError(f"bufferViews[{index}] runs past the end of its buffer")
        return data[start:end]

    def spend(self, numbers: int) -> None:
        if numbers > self._allowance:
            raise LimitError(
                f"it claims more than {_NUMBERS_PER_BYTE} numbers for each of its bytes, so it is "
                "damaged; export it again"
            )
        self._allowance -= numbers

    def count(self, accessor: Any) -> int:
        count = self.item("accessors", accessor)["count"]
        return natural(count, f"the count of accessors[{accessor}]")

    def array(self, index: Any, name: str, *widths: int) -> NDArray[Any]:
        """An accessor's finite rows. Normalised integers become floats."""
        self.decode([index])
        if index not in self._finite:
            finite(self._arrays[index], name)
            self._finite.add(index)
        return numeric(self._arrays[index], name, *((None, width) for width in widths))

    def decode(self, accessors: Iterable[Any]) -> None:
        """Decodes many accessors in one go, which is quicker than `array` is for each."""
        known = self.tree.get("accessors", ())
        wanted = {index_in(known, index, "accessors") for index in accessors}
        runs = {index: self._runs(index) for index in wanted if index not in self._arrays}
        decoded = iter(_decoded([run for each in runs.values() for run in each]))
        for index, each in runs.items():
            values, *sparse = (next(decoded) for _ in each)
            if sparse:
                values = values.copy()
                values[indices(sparse[0][:, 0], "a sparse accessor", 0, len(values))] = sparse[1]
            if known[index].get("normalized") and values.dtype.kind != "f":
                values = np.maximum(values / np.iinfo(values.dtype).max, -1)
            self._arrays[index] = values

    def _runs(self, index: int) -> list[_Run]:
        """An accessor's values, and if it is sparse the rows that differ and their values."""
        accessor, name = self.item("accessors", index), f"accessors[{index}]"
        if (sparse := accessor.get("sparse")) is None:
            return [self._run(accessor, name)]
        shared = {key: accessor[key] for key in ("componentType", "type")}
        rows = {**sparse["indices"], "count": sparse["count"], "type": "SCALAR"}
        values = {**sparse["values"], "count": sparse["count"], **shared}
        return [self._run(each, name) for each in (accessor, rows, values)]

    def _run(self, accessor: Json, name: str) -> _Run:
        component, kind = accessor["componentType"], accessor["type"]
        if component not in _COMPONENT_SIZES or kind not in _WIDTHS:
            raise InputError(f"{name} has a type that cannot be read")
        count = natural(accessor["count"], f"the count of {name}")
        stride = row = _COMPONENT_SIZES[component] * _WIDTHS[kind]
        data = None
        if "bufferView" in accessor:
            start = natural(accessor.get("byteOffset", 0), "byteOffset")
            data = self.view(accessor["bufferView"])[start:]
            view = self.item("bufferViews", accessor["bufferView"])
            stride = natural(view.get("byteStride", 0), "byteStride") or row
            if stride < row:
                raise InputError(f"the rows of {name} overlap: its byteStride is too small")
            if (count - 1) * stride + row > len(data):
                raise InputError(f"{name} claims {count:,} rows, and its data is cut short")
        self.spend(count * _WIDTHS[kind])
        layout = {"componentType": component, "type": kind, "count": count}
        if data is None or not count:
            return _Run(memoryview(bytes(count * row)), 0, layout)
        return _Run(data, 0 if stride == row else stride, layout)


def _unpack(contents: bytes) -> tuple[Json, memoryview]:
    """The JSON, and a GLB's own buffer."""
    if not contents.startswith(b"glTF"):
        return json.loads(as_text(contents)), memoryview(b"")
    version, length, json_length = struct.unpack_from("<3I", contents, 4)
    if version != 2:
        raise InputError("only glTF 2 can be read; convert the file")
    if length > len(contents):
        raise InputError(f"the file is cut short: it has {len(contents):,} of {length:,} bytes")
    return json.loads(contents[20 : 20 + json_length]), memoryview(contents)[28 + json_length :]


def _decoded(runs: list[_Run]) -> list[NDArray[Any]]:
    """trimesh passes an array on as stored only as an attribute whose name starts with "_"."""
    if not runs:
        return []
    names = [f"_{number}" for number in range(len(runs))]
    attributes = {name: number for number, name in enumerate(names)} | {"POSITION": len(runs)}
    tree = {
        "buffers": [{"uri": name} for name in names],
        "bufferViews": [
            {"buffer": number, "byteLength": len(run.data)}
            | ({"byteStride": run.stride} if run.stride else {})
            for number, run in enumerate(runs)
        ],
        "accessors": [
            *(run.accessor | {"bufferView": number} for number, run in enumerate(runs)),
            {"componentType": _FLOAT, "type": "VEC3", "count": 3},
        ],
        "meshes": [{"primitives": [{"attributes": attributes}]}],
    }
    buffers = {name: run.data for name, run in zip(names, runs, strict=True)}
    scene = trimesh_parser("gltf").load_gltf(
        io.StringIO(json.dumps(tree)), buffers, skip_materials=True
    )
    (parsed,) = scene["geometry"].values()
    return [
        parsed["vertex_attributes"][name].reshape(-1, _WIDTHS[run.accessor["type"]])
        for name, run in zip(names, runs, strict=True)
    ]
