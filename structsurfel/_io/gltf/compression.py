"""Draco and meshopt streams, which libraries decode."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Bytes
from structsurfel._base.errors import InputError
from structsurfel._base.libraries import library

DRACO = "KHR_draco_mesh_compression"
MESHOPT = "EXT_meshopt_compression", "KHR_meshopt_compression"
# A stream of nothing but zeros shrinks this much.
_MOST_EXPANSION = 1024


def decode_meshopt(data: memoryview, count: int, stride: int, stream: Mapping[str, Any]) -> Bytes:
    if count * stride > _MOST_EXPANSION * len(data):
        raise InputError(f"a meshopt stream of {len(data):,} bytes cannot hold {count:,} rows")
    meshopt = library("meshopt", "meshopt", "a glTF file with meshopt compression")
    rows = meshopt.decode_gltf_buffer(
        bytes(data), count, stride, stream["mode"], stream.get("filter")
    )
    return np.asarray(rows).reshape(-1).view(np.uint8)


def decode_draco(
    data: memoryview, ids: Mapping[str, int]
) -> tuple[NDArray[Any], dict[str, NDArray[Any]]]:
    """The triangles' corners as a column, and the attributes that have these ids."""
    decoded = library("DracoPy", "DracoPy", "a glTF file with Draco compression").decode(
        bytes(data)
    )
    found = {each["unique_id"]: each["data"] for each in decoded.attributes}
    if lacking := [name for name in ids if found.get(ids[name]) is None]:
        raise InputError(f"its Draco stream lacks the attribute {lacking[0]!r:.40}")
    corners = np.reshape(getattr(decoded, "faces", ()), (-1, 1))
    return corners, {name: found[number] for name, number in ids.items()}
