"""A glTF file's JSON, its buffers, and its accessors as views of them."""

import base64
import json
import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Indices, finite, indices, numeric
from structsurfel._base.errors import InputError, LimitError
from structsurfel._base.files import open_file
from structsurfel._io.reading import as_text
from structsurfel._io.side_files import SideFiles

from .compression import DRACO, MESHOPT, decode_draco, decode_meshopt

Json = dict[str, Any]

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
# Accessors may overlap or have no data, so a small file can claim any amount.
_NUMBERS_PER_BYTE, _FREE_NUMBERS = 16, 2**24


def natural(value: Any, name: str) -> int:
    if type(value) not in (int, float) or not 0 <= value < 2**53 or value != int(value):
        raise InputError(f"{name} must be a whole number from 0 up, not {value!r:.40}")
    return int(value)


def index_in(items: Any, index: Any, kind: str) -> int:
    if type(index) not in (int, float) or not 0 <= index < len(items) or index != int(index):
        raise InputError(f"it refers to {kind}[{index!r:.40}], and has {len(items):,} of them")
    return int(index)


class Gltf:
    def __init__(self, file: BinaryIO, files: SideFiles) -> None:
        self.path, self._files = files.model, files
        contents = np.fromfile(file, np.uint8).data
        self.tree, self._embedded = _unpack(contents)
        if not str(self.tree["asset"]["version"]).startswith("2"):
            raise InputError("only glTF 2 can be read; convert the file")
        self._allowance = _FREE_NUMBERS + _NUMBERS_PER_BYTE * len(contents)
        self._fetched: dict[tuple[str, bool] | Path, bytes] = {}
        self._decompressed: dict[int, memoryview] = {}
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
        name = next((name for name in MESHOPT if name in view.get("extensions", ())), None)
        # A file that does not require the extension also has the data as it is.
        has_plain = view["buffer"] == 0 or "uri" in self.item("buffers", view["buffer"])
        if name is None or (has_plain and name not in self.tree.get("extensionsRequired", ())):
            return self._slice(view, index)
        if index not in self._decompressed:
            stream = view["extensions"][name]
            count, stride = (natural(stream[key], key) for key in ("count", "byteStride"))
            rows = decode_meshopt(self._slice(stream, index), count, stride, stream)
            self._decompressed[index] = rows.data
            self._allowance += rows.size
        return self._decompressed[index]

    def _slice(self, place: Json, index: int) -> memoryview:
        buffer = self.item("buffers", place["buffer"])
        data = memoryview(self.fetch(buffer["uri"])) if "uri" in buffer else self._embedded
        start = natural(place.get("byteOffset", 0), "byteOffset")
        end = start + natural(place["byteLength"], "byteLength")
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
        """As `values`, and all finite."""
        values = self.values(index, name, *widths)
        if index not in self._finite:
            finite(values, name)
            self._finite.add(index)
        return values

    def values(self, index: Any, name: str, *widths: int) -> NDArray[Any]:
        """An accessor's rows. Normalised integers become floats."""
        accessor = self.item("accessors", index)
        if index not in self._arrays:
            values = self._rows(accessor, index)
            if "sparse" in accessor:
                rows, changed = self._sparse(accessor, index)
                values = values.copy()
                values[rows] = changed
            self._arrays[index] = _scaled(values, accessor)
        return numeric(self._arrays[index], name, *((None, width) for width in widths))

    def nonzero(self, index: Any, name: str, width: int) -> tuple[Indices, NDArray[Any]]:
        """The rows of an accessor that are not zero, and their values. Zeros take no memory."""
        accessor = self.item("accessors", index)
        if "sparse" in accessor and "bufferView" not in accessor:
            rows, values = self._sparse(accessor, index)
            return rows, finite(_scaled(values, accessor), name, (None, width))
        values = self.array(index, name, width)
        rows = np.flatnonzero(values.any(axis=1)).astype(np.int32)
        return rows, values[rows]

    def decompress(self, primitive: Json) -> None:
        """Fills in the accessors of a primitive that is compressed with Draco."""
        stream, position = (
            primitive.get("extensions", {}).get(DRACO),
            primitive["attributes"]["POSITION"],
        )
        if (
            not stream
            or position in self._arrays
            or "bufferView" in self.item("accessors", position)
        ):
            return
        corners, arrays = decode_draco(self.view(stream["bufferView"]), stream["attributes"])
        decoded = {
            primitive["attributes"][name]: values
            for name, values in arrays.items()
            if name in primitive["attributes"]
        }
        if "indices" in primitive:
            decoded[primitive["indices"]] = corners
        for index, values in decoded.items():
            self._arrays[index] = _scaled(values, self.item("accessors", index))
            self._allowance += values.nbytes

    def _sparse(self, accessor: Json, index: int) -> tuple[Indices, NDArray[Any]]:
        """The rows that differ from the accessor's own data, and their values."""
        sparse = accessor["sparse"]
        shared = {key: accessor[key] for key in ("componentType", "type")}
        rows = self._rows({**sparse["indices"], "count": sparse["count"], "type": "SCALAR"}, index)
        values = self._rows({**sparse["values"], "count": sparse["count"], **shared}, index)
        return indices(rows[:, 0], "a sparse accessor", 0, self.count(index)), values

    def _rows(self, accessor: Json, index: int) -> NDArray[Any]:
        name, component, kind = f"accessors[{index}]", accessor["componentType"], accessor["type"]
        if component not in _COMPONENTS or kind not in _WIDTHS:
            raise InputError(f"{name} has a type that cannot be read")
        count, width = natural(accessor["count"], f"the count of {name}"), _WIDTHS[kind]
        dtype = np.dtype(_COMPONENTS[component])
        if "bufferView" not in accessor or not count:
            self.spend(count * width)
            return np.zeros((count, width), dtype)
        start, row = natural(accessor.get("byteOffset", 0), "byteOffset"), dtype.itemsize * width
        data = self.view(accessor["bufferView"])[start:]
        view = self.item("bufferViews", accessor["bufferView"])
        stride = natural(view.get("byteStride", 0), "byteStride") or row
        if stride < row:
            raise InputError(f"the rows of {name} overlap: its byteStride is too small")
        if (count - 1) * stride + row > len(data):
            raise InputError(f"{name} claims {count:,} rows, and its data is cut short")
        self.spend(count * width)
        return np.ndarray((count, width), dtype, data, strides=(stride, dtype.itemsize))


def _scaled(values: NDArray[Any], accessor: Json) -> NDArray[Any]:
    if accessor.get("normalized") and values.dtype.kind != "f":
        return np.asarray(np.maximum(values / np.iinfo(values.dtype).max, -1))
    return values


def _unpack(contents: memoryview) -> tuple[Json, memoryview]:
    """The JSON, and a GLB's own buffer."""
    if bytes(contents[:4]) != b"glTF":
        if 0 in contents[:4]:
            raise InputError("not a glTF file, or saved as UTF-16; save it as UTF-8")
        return json.loads(as_text(bytes(contents))), memoryview(b"")
    version, length, json_length = struct.unpack_from("<3I", contents, 4)
    if version != 2:
        raise InputError("only glTF 2 can be read; convert the file")
    if length > len(contents):
        raise InputError(f"the file is cut short: it has {len(contents):,} of {length:,} bytes")
    text = as_text(bytes(contents[20 : 20 + json_length]).rstrip(b"\0"))
    return json.loads(text), contents[28 + json_length :]
