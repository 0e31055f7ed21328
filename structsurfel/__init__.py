"""Animate dense models as rigid blocks of surfels, joined by a soft surface that never tears."""

from . import paint
from ._animation import save_animation
from ._camera import Camera
from ._errors import (
    BudgetWarning,
    DeviceError,
    Error,
    FileError,
    InputError,
    LimitError,
)
from ._export import export
from ._loaders import load_mesh
from ._mesh import Material, Mesh
from ._model import Blocks, Features, Model
from ._render import render
from ._report import Report
from ._ssf import load_model
from ._subdivide import subdivide
from ._surfels import Surfels

__all__ = [
    "Blocks",
    "BudgetWarning",
    "Camera",
    "DeviceError",
    "Error",
    "Features",
    "FileError",
    "InputError",
    "LimitError",
    "Material",
    "Mesh",
    "Model",
    "Report",
    "Surfels",
    "export",
    "load_mesh",
    "load_model",
    "paint",
    "render",
    "save_animation",
    "subdivide",
]
