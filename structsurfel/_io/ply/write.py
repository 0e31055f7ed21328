"""Binary PLY: plain points, and the layout of 3D Gaussian Splatting."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import batches
from structsurfel._base.errors import LimitError
from structsurfel._base.up import SPLAT_UP, Up
from structsurfel._io.as_gaussians import Gaussians
from structsurfel._io.signatures import SIGNATURE_BYTES, write_signed_ply
from structsurfel._model.surfels import Surfels, free_name
from structsurfel._sources.points import Points

from .notes import ANTIALIASED, FLAT, LONGEST_HEADER, origin_comment, up_comment
from .write_attributes import Properties, spread

_TYPES = {
    **{"int8": "char", "uint8": "uchar", "int16": "short", "uint16": "ushort"},
    **{"int32": "int", "uint32": "uint", "float32": "float", "float64": "double"},
}
# The names that readers give a meaning to. The original 3DGS reader goes by how a name starts.
_OF_POINTS = "[xyz]|n[xyz]|red|green|blue|packed_position|.*end_header"
_RESERVED_IN_PLAIN = re.compile(f"{_OF_POINTS}|rot_0")
_RESERVED_IN_3DGS = re.compile(f"{_OF_POINTS}|opacity|(f_dc_|f_rest_|scale_|rot).*")
# Opacities of 0 and 1 have no finite logit. These come back as 0 and 1 in float32.
_LEAST_OPACITY, _MOST_OPACITY = 1e-46, 1 - 1e-9
_BYTES_AT_ONCE = 1 << 19


def write_plain(
    file: BinaryIO, subject: Surfels | Points, further: Mapping[str, NDArray[Any]], up: Up | None
) -> None:
    is_survey = subject.origin.any()
    own: list[Properties] = [
        (names, values, np.dtype(dtype))
        for names, values, dtype in (
            (["x", "y", "z"], subject.positions, "f8" if is_survey else "f4"),
            (["nx", "ny", "nz"], subject.normals, "f4"),
            (["red", "green", "blue"], subject.colors, "u1"),
        )
        if values is not None
    ]
    if isinstance(subject, Surfels):
        generated = subject.generated.view(np.uint8)
        baked: dict[str, NDArray[Any]] = {
            "radius": subject.radii,
            "block": subject.block,
            "generated": generated,
        }
        further = {
            **{free_name(name, further, "surfel_"): values for name, values in baked.items()},
            **further,
        }
    others, comments = spread(further, _RESERVED_IN_PLAIN)
    properties = own + others
    comments = [up_comment(up), *comments] if up else comments

    def fill(rows: NDArray[Any], run: slice) -> None:
        _fill(rows, properties, run)
        if is_survey:
            rows["0"] += subject.origin

    _write(file, len(subject), [(names, kind) for names, _, kind in properties], comments, fill)


def write_3dgs(file: BinaryIO, gaussians: Gaussians) -> None:
    """In the order of the original's files, with their unused normals: some readers expect it."""
    rest = 3 * (gaussians.harmonics.shape[1] - 1)
    names = ["x", "y", "z", "nx", "ny", "nz", *_counted("f_dc", 3), *_counted("f_rest", rest)]
    names += ["opacity", *_counted("scale", 3), *_counted("rot", 4)]
    # Some splat readers take only floats. A capture's columns keep the types that they came in.
    others, comments = spread(gaussians.further, _RESERVED_IN_3DGS, floats_only=gaussians.are_discs)
    comments += [up_comment(gaussians.up)] if gaussians.up != SPLAT_UP else []
    comments += [origin_comment(gaussians.origin)] if gaussians.origin.any() else []
    comments += [FLAT] if gaussians.is_flat else []
    comments += [ANTIALIASED] if gaussians.antialiased else []
    groups = [(names, np.dtype("f4")), *((names, kind) for names, _, kind in others)]

    def fill(rows: NDArray[Any], run: slice) -> None:
        _fill_gaussians(rows["0"], gaussians, run)
        _fill(rows, others, run, first=1)

    _write(file, len(gaussians), groups, comments, fill)


def _fill_gaussians(rows: NDArray[Any], gaussians: Gaussians, run: slice) -> None:
    harmonics = gaussians.harmonics[run]
    terms = harmonics.shape[1] - 1
    rows[:, :3] = gaussians.positions[run]
    rows[:, 3:6] = 0 if gaussians.normals is None else gaussians.normals[run]
    rows[:, 6:9] = harmonics[:, 0]
    for channel in range(3):
        start = 9 + channel * terms
        rows[:, start : start + terms] = harmonics[:, 1:, channel]
    # In doubles, as the reader works too, so that what it loaded comes back to the last bit.
    opacity = gaussians.opacity[run].astype(np.float64).clip(_LEAST_OPACITY, _MOST_OPACITY)
    rows[:, -8] = np.log(opacity / (1 - opacity))
    rows[:, -7:-4] = np.log(gaussians.scales[run], dtype=np.float64)
    rows[:, -4:] = gaussians.rotations[run]


def _fill(rows: NDArray[Any], properties: Sequence[Properties], run: slice, first: int = 0) -> None:
    for number, (names, values, _) in enumerate(properties, first):
        target = rows[str(number)]
        if len(names) > 4:
            target[:] = values[run]
            continue
        # NumPy is slow over a short last axis.
        for column in range(len(names)):
            target[:, column] = values[run, column]


def _counted(name: str, count: int) -> list[str]:
    return [f"{name}_{index}" for index in range(count)]


def _write(
    file: BinaryIO,
    count: int,
    groups: Sequence[tuple[list[str], np.dtype[Any]]],
    comments: Iterable[str],
    fill: Callable[[NDArray[Any], slice], None],
) -> None:
    """`fill` is given rows in which each group of properties is a field, named by its number."""
    lines = ["ply", "format binary_little_endian 1.0", *(f"comment {text}" for text in comments)]
    lines += [f"element vertex {count}"]
    lines += [f"property {_TYPES[kind.name]} {name}" for names, kind in groups for name in names]
    header = "\n".join([*lines, "end_header\n"]).encode()
    if len(header) + SIGNATURE_BYTES > LONGEST_HEADER:
        raise LimitError(
            f"the attributes need a PLY header of {len(header):,} bytes, past the limit of "
            f"{LONGEST_HEADER:,}; leave the widest out"
        )
    row = np.dtype(
        [
            (str(number), kind.newbyteorder("<"), (len(names),))
            for number, (names, kind) in enumerate(groups)
        ]
    )

    def body() -> Iterator[memoryview]:
        for run in batches(count, _BYTES_AT_ONCE // row.itemsize + 1):
            rows = np.empty(run.stop - run.start, row)
            fill(rows, run)
            yield rows.view(np.uint8).data

    write_signed_ply(file, header, body())
