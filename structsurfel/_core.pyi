import numpy as np
from numpy.typing import NDArray

from ._arrays import Floats, Indices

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
