"""Animate dense models as rigid blocks of surfels, joined by a soft surface that never tears."""

from importlib.util import find_spec as _find_spec

if _find_spec(f"{__name__}._core") is None:
    raise ImportError(
        f"{__path__[0]} is structsurfel's source, with no compiled core. Run Python from another "
        "folder to use the installed package, or build this one with: pip install --editable ."
    )

from . import paint, stages
from ._animation import Animation, load_animation
from ._auto_rig import AutoRig, auto_rig
from ._bake import bake
from ._cage import Cage
from ._cage_files import load_cage
from ._camera import Camera
from ._clip import Clip
from ._detail import Detail
from ._errors import (
    BudgetWarning,
    DeviceError,
    Error,
    FileError,
    InputError,
    LimitError,
)
from ._export import export
from ._films import save_film
from ._frame import Frame
from ._loaders import load_mesh, load_points, load_splats
from ._mass_spring import MassSpring
from ._mesh import Material, Mesh
from ._model import Blocks, Features, Model
from ._notebook.view import view
from ._player import Player
from ._points import Points, Splats
from ._render import render
from ._report import Report
from ._skeleton import Skeleton
from ._skin import Skin
from ._spring_controls import Muscle
from ._ssf import load_model
from ._subdivide import Subdivision, subdivide
from ._surfels import Surfels

__version__ = "0.1.0"

__all__ = [
    "Animation",
    "AutoRig",
    "Blocks",
    "BudgetWarning",
    "Cage",
    "Camera",
    "Clip",
    "Detail",
    "DeviceError",
    "Error",
    "Features",
    "FileError",
    "Frame",
    "InputError",
    "LimitError",
    "MassSpring",
    "Material",
    "Mesh",
    "Model",
    "Muscle",
    "Player",
    "Points",
    "Report",
    "Skeleton",
    "Skin",
    "Splats",
    "Subdivision",
    "Surfels",
    "auto_rig",
    "bake",
    "export",
    "load_animation",
    "load_cage",
    "load_mesh",
    "load_model",
    "load_points",
    "load_splats",
    "paint",
    "render",
    "save_film",
    "stages",
    "subdivide",
    "view",
]
