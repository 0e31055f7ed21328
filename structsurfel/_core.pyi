from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._base.arrays import Doubles, Floats, Indices

def configure(threads: int, simd: bool, /) -> None: ...
def configuration() -> tuple[int, str]: ...
def job_run(
    name: str, request: object, progress: Callable[[str, float], object] | None, /
) -> dict[str, Any]: ...
def job_start(name: str, request: object, /) -> object: ...
def job_poll(running: object, /) -> tuple[str, float] | dict[str, Any]: ...
def chain_joints(parents: Indices, matrices: Doubles, /) -> None: ...
def clip_pose(clips: object, channels: Indices, seconds: float, transforms: Doubles, /) -> None: ...
def player_open(model: object, on_gpu: bool, /) -> object: ...
def player_lay_out(
    player: object, pose: object, moved: object | None, budget: int, room: object | None, /
) -> tuple[int, float]: ...
def player_write(player: object, columns: object, soft: bool, hard: bool, /) -> None: ...
def player_write_resident(player: object, resident: object, /) -> None: ...
def turn_harmonics(
    harmonics: NDArray[np.float32],
    terms: int,
    source: NDArray[np.int32],
    turns: NDArray[np.float32],
    turned: NDArray[np.float32],
    /,
) -> None: ...
def gl_device() -> tuple[str, bool]: ...
def gl_lower_limits(buffer_bytes: int, window_bytes: int, groups: int, /) -> None: ...
def gl_traffic() -> tuple[int, int]: ...
def subdivision_open(
    vertex_count: int,
    starts: NDArray[np.uint32],
    corners: NDArray[np.uint32],
    rounds: int,
    loop: bool,
    /,
) -> tuple[object, int, Indices]: ...
def subdivision_refine(
    tables: object, control: Floats, shift: Floats | None, out: Floats, /
) -> None: ...
def subdivision_shares(
    tables: object, groups: Indices, weights: Floats, /
) -> tuple[Indices, Floats]: ...
def nearest_on_mesh(
    vertices: Floats, triangles: Indices, points: Floats, found: Indices, weights: Floats, /
) -> None: ...
def pick(
    points: tuple[Any, ...],
    lens: tuple[Any, ...],
    corners: Floats,
    radius: float,
    visible_only: bool,
    /,
) -> Indices: ...
def nearest_points(points: Floats, queries: Floats, k: int, /) -> tuple[Indices, Floats]: ...
def paint_label_map(
    vertices: Floats,
    faces: Indices,
    uvs: Floats,
    labels: Indices,
    weights: Floats,
    shares: int,
    by_corner: bool,
    gap: float,
    size: int,
    image: Indices,
    /,
) -> None: ...
def loose_parts(vertices: Floats, faces: Indices, parts: Indices, /) -> None: ...
def discs_new() -> object: ...
def discs_upload(
    discs: object,
    positions: Floats,
    normals: Floats,
    radii: Floats,
    colors: NDArray[np.uint8],
    block: Indices | None,
    generated: NDArray[np.bool_],
    /,
) -> None: ...
def resident_gaussians_new() -> object: ...
def resident_gaussians_upload(
    gaussians: object,
    positions: Floats,
    scales: Floats,
    rotations: Floats,
    opacity: Floats,
    block: Indices,
    generated: NDArray[np.bool_],
    harmonics_or_turns: Floats,
    terms: int,
    source: Indices | None,
    /,
) -> None: ...
def depth_order(
    parts: tuple[tuple[Floats, Indices, Floats, int], ...], order: Floats, /
) -> int: ...
def render_gaussians(
    rest: object,
    first: int,
    soft: object | None,
    placements: Floats,
    focal_length: float,
    background: tuple[int, ...],
    size: tuple[int, int],
    image: NDArray[np.uint8],
    by_rasteriser: bool,
    /,
) -> None: ...
def render(
    layers: tuple[object, ...],
    eye: tuple[float, ...],
    axes: Doubles,
    focal_length: float,
    background: tuple[int, ...],
    size: tuple[int, int],
    image: NDArray[np.uint8] | None,
    /,
) -> None: ...
def reach(
    layers: tuple[object, ...],
    origin: tuple[float, ...],
    directions: Floats,
    reaches: Doubles,
    /,
) -> None: ...
def springs_build(system: object, /) -> object: ...
def springs_start(springs: object, pins: Doubles, /) -> Doubles: ...
def springs_advance(
    springs: object,
    state: Doubles,
    ticks: int,
    pins: Doubles,
    activations: Doubles,
    wind: Doubles | None,
    spheres: Doubles,
    /,
) -> Doubles: ...
def springs_transforms(
    springs: object, before: Doubles, after: Doubles, share: float, /
) -> Floats: ...
def coarser_levels(model: object, fewest: int, /) -> list[dict[str, dict[str, Any]]]: ...
def box_depths(boxes: Floats, block: Indices, planes: Doubles, depths: Doubles, /) -> None: ...
def box_discs(positions: Floats, radii: Floats, starts: Indices, boxes: Floats, /) -> None: ...
def all_finite(values: NDArray[np.float32]) -> bool: ...
def gather_floats(
    records: NDArray[np.uint8], size: int, offsets: NDArray[np.int32], values: NDArray[np.float32]
) -> None: ...
def parse_rows(
    text: bytes,
    delimiter: bytes,
    decimal_mark: bytes,
    numeric: NDArray[np.uint8],
    values: NDArray[np.float64],
) -> int | None: ...
def unpack_spz(
    version: int,
    fractional_bits: int,
    rest_size: int,
    streams: list[NDArray[np.uint8]],
    signs: tuple[NDArray[np.float32], ...],
    unpacked: tuple[Any, ...],
) -> None: ...
def unpack_chunked(
    words: NDArray[np.uint32],
    bounds: NDArray[np.float32],
    rest: NDArray[np.uint8],
    rest_size: int,
    order: NDArray[np.int32],
    unpacked: tuple[Any, ...],
) -> None: ...
def zstd_decompress(packed: NDArray[np.uint8], unpacked: NDArray[np.uint8]) -> None: ...
