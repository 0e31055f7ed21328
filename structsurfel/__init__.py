"""Animate dense models as rigid blocks of surfels, joined by a soft surface that never tears."""

from importlib.util import find_spec as _find_spec

if _find_spec(f"{__name__}._core") is None:
    raise ImportError(
        f"{__path__[0]} is structsurfel's source, with no compiled core. Run Python from another "
        "folder to use the installed package, or build this one with: pip install --editable ."
    )

from . import paint, stages
from ._bake.bake import bake
from ._bake.simplify import simplify
from ._base.errors import BudgetWarning, DeviceError, Error, FileError, InputError, LimitError
from ._base.shown import Shown as _Shown
from ._drivers.animation import Animation
from ._drivers.mass_spring import MassSpring
from ._drivers.spring_controls import Muscle
from ._io.export import export
from ._io.films.write import save_film
from ._io.load import load_mesh, load_motion, load_points, load_splats
from ._io.obj.cages import load_cage
from ._io.pickles import register_old_names as _register_old_names
from ._io.ssf import load_animation, load_model
from ._model.blocks import Blocks, Features
from ._model.clips import Clip
from ._model.model import Model
from ._model.model import _unpickle_model as _unpickle_model
from ._model.motion import Motion
from ._model.report import Report
from ._model.skeleton import Skeleton
from ._model.surfels import Surfels
from ._notebook.pictures import mime_bundle as _mime_bundle
from ._notebook.view import view
from ._pose.examples import taught as _taught
from ._pose.examples import with_example as _with_example
from ._pose.frame import Frame
from ._pose.player import Player
from ._render.camera import Camera
from ._render.detail import Detail
from ._render.render import render
from ._rigging.auto_rig import AutoRig, auto_rig
from ._rigging.cage import Cage
from ._rigging.subdivision import Subdivision, subdivide
from ._sources.isolating import isolate
from ._sources.material import Material
from ._sources.mesh import Mesh
from ._sources.morphs import MorphTarget
from ._sources.points import Points, Splats
from ._sources.skin import Skin

_register_old_names()
_Shown._mime_bundle = _mime_bundle
Model._with_example, Model._taught = _with_example, _taught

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
    "MorphTarget",
    "Motion",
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
    "isolate",
    "load_animation",
    "load_cage",
    "load_mesh",
    "load_model",
    "load_motion",
    "load_points",
    "load_splats",
    "paint",
    "render",
    "save_film",
    "simplify",
    "stages",
    "subdivide",
    "view",
]
