"""Migrates pickles of format version 1, which name each class by the module that it had then."""

import sys
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from structsurfel import _model
from structsurfel._base.arrays import Doubles
from structsurfel._base.records import Record
from structsurfel._model.blocks import Blocks, Features
from structsurfel._model.gaussians import is_gaussian
from structsurfel._model.model import Model
from structsurfel._model.structure import BlendWeights, CageBinding, GaussianField, Links, Structure
from structsurfel._pose.frame import Frame
from structsurfel._pose.pose import Pose
from structsurfel._pose.poser import Poser

_MOVED = {
    "_base": "errors",
    "_model": "carrier clips report skeleton surfels",
    "_sources": "mesh points skin",
    "_rigging": "auto_rig cage",
    "_pose": "player poser",
    "_drivers": "animation mass_spring spring_controls",
    "_render": "camera detail detail_pace",
}
_RENAMED = {
    "_clip": "_model.clips",
    "_requests": "_rigging.binding",
    "_subdivide": "_rigging.subdivision",
}


class _Rig(Record):
    """Held all the arrays that a `Structure` now has in its records."""


class _OldModel(Record):
    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        rig = SimpleNamespace(**vars(vars(self).pop("_rig")))
        is_field = is_gaussian(state["surfels"])
        structure = Structure(
            BlendWeights(rig.weight_blocks, rig.weights),
            rig.neighbors,
            CageBinding(
                rig.cage_faces, rig.cage_rounds, rig.cage_corners, rig.cage_weights, rig.carrier
            ),
            None if is_field else Links(rig.links, rig.chords),
            GaussianField(rig.rims, rig.rim_blocks, rig.levels, rig.slopes) if is_field else None,
        )
        vars(self).update(vars(Model(**vars(self), _structure=structure)))
        self.__class__ = Model  # type: ignore[assignment]


def _old_frame(poser: Poser, transforms: Doubles) -> Frame:
    return Frame(poser, Pose(np.array(transforms)))


def register_old_names() -> None:
    moved = {f"_{name}": f"{home}.{name}" for home in _MOVED for name in _MOVED[home].split()}
    for old, new in (moved | _RENAMED).items():
        sys.modules[f"structsurfel.{old}"] = import_module(f"structsurfel.{new}")
    frames = sys.modules["structsurfel._frame"] = ModuleType("structsurfel._frame")
    vars(frames).update(Frame=_old_frame)
    vars(_model).update(Model=_OldModel, Blocks=Blocks, Features=Features, Rig=_Rig)
