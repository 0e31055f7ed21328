"""The choice between the CPU and OpenGL."""

from typing import Literal, NamedTuple, get_args

from structsurfel import _core

from .errors import InputError

Device = Literal["auto", "cpu", "gpu"]


class Renderer(NamedTuple):
    name: str
    hardware: bool


def renderer() -> Renderer:
    """The OpenGL device. Starts it if need be, and raises DeviceError if there is none."""
    return Renderer(*_core.gl_device())


def resolve_device(device: Device) -> Literal["cpu", "gpu"]:
    """Where arrays are made. "auto" takes the CPU, which is faster than reading them back."""
    if not isinstance(device, str) or device not in get_args(Device):
        raise InputError(f'device must be "auto", "cpu" or "gpu", not {device!r}')
    if device != "gpu":
        return "cpu"
    renderer()
    return "gpu"
