import numpy as np
from numpy.typing import NDArray

from ._arrays import Doubles, Floats, Indices

def configure(threads: int, simd: bool, /) -> None: ...
def configuration() -> tuple[int, str]: ...
def gl_device() -> tuple[str, bool]: ...
def gl_has_hardware() -> bool: ...
def subdivide(
    vertices: Floats,
    starts: NDArray[np.uint32],
    corners: NDArray[np.uint32],
    rounds: int,
    loop: bool,
    on_gpu: bool,
    /,
) -> tuple[Floats, Indices]: ...
def render(
    positions: Floats,
    normals: Floats,
    radii: Floats,
    colors: NDArray[np.uint8],
    eye: tuple[float, ...],
    axes: Floats,
    focal_length: float,
    background: tuple[int, ...],
    size: tuple[int, int],
    image: NDArray[np.uint8],
    /,
) -> None: ...
def springs_build(
    surfels: tuple[Floats, Floats, Floats, Indices],
    centers: Floats,
    neighbors: Indices,
    pins: Indices,
    muscles: tuple[Indices, Doubles, Doubles],
    settings: tuple[float, ...],
    gravity: tuple[float, ...],
    floor: float,
    /,
) -> object: ...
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
