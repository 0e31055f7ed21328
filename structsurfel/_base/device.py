"""The choice between the CPU and OpenGL."""

import functools
import os
import sys
from collections.abc import Callable
from typing import Literal, NamedTuple, ParamSpec, TypeVar, get_args

from structsurfel import _core

from .errors import DeviceError, InputError

Device = Literal["auto", "cpu", "gpu"]
Chosen = Literal["cpu", "gpu"]
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Through which Linux reaches a graphics card: Mesa's drivers, NVIDIA's two, and WSL's.
_CARD_FILES = "/dev/dri", "/dev/nvidiactl", "/dev/nvgpu", "/dev/dxg"


class Renderer(NamedTuple):
    name: str
    hardware: bool


def losses(device: Chosen) -> int:
    """How often the device has lost all that it held, as a GPU does when its driver is reset."""
    return _core.gl_losses() if device == "gpu" else 0


def repeated_if_lost(work: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Repeats work that a reset has cut short. Only once, since the work may be its cause."""

    @functools.wraps(work)
    def run(*arguments: _Arguments.args, **names: _Arguments.kwargs) -> _Result:
        before = losses("gpu")
        try:
            return work(*arguments, **names)
        except DeviceError:
            if losses("gpu") == before:
                raise
        return work(*arguments, **names)

    return run


@repeated_if_lost
def renderer() -> Renderer:
    """The OpenGL device. Starts it if need be.

    Raises DeviceError if there is none, and InputError if STRUCTSURFEL_GPU names none of them.
    """
    return Renderer(*_core.gl_device())


def has_hardware() -> bool:
    """Whether a graphics card can draw. Linux with no card does not start software OpenGL."""
    is_asked_for = os.environ.get("STRUCTSURFEL_GPU")
    if sys.platform == "linux" and not (is_asked_for or any(map(os.path.exists, _CARD_FILES))):
        return False
    try:
        return renderer().hardware
    except DeviceError:
        return False


def resolve_device(device: Device) -> Chosen:
    """Where arrays are made. "auto" takes the CPU, which is faster than reading them back."""
    if not isinstance(device, str) or device not in get_args(Device):
        raise InputError(f'device must be "auto", "cpu" or "gpu", not {device!r}')
    if device != "gpu":
        return "cpu"
    renderer()
    return "gpu"


def drawing_device(device: Device) -> Chosen:
    """Where pictures are made. "auto" takes a graphics card, but never software OpenGL."""
    chosen = resolve_device(device)
    return "gpu" if device == "auto" and has_hardware() else chosen
