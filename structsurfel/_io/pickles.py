"""Lets pickles of format version 1 load. They name each class by the module that it had then."""

import sys
from importlib import import_module

from structsurfel import _model
from structsurfel._model.model import Blocks, Features, Model, Rig

_MOVED = {
    "_base": "errors",
    "_model": "carrier clips report skeleton surfels",
    "_sources": "mesh points skin",
    "_rigging": "auto_rig cage",
    "_pose": "frame player poser",
    "_drivers": "animation mass_spring spring_controls",
    "_render": "camera",
}
_RENAMED = {
    "_clip": "_model.clip",
    "_requests": "_bake.requests",
    "_subdivide": "_rigging.subdivision",
}


def register_old_names() -> None:
    moved = {f"_{name}": f"{home}.{name}" for home in _MOVED for name in _MOVED[home].split()}
    for old, new in (moved | _RENAMED).items():
        sys.modules[f"structsurfel.{old}"] = import_module(f"structsurfel.{new}")
    vars(_model).update(Model=Model, Blocks=Blocks, Features=Features, Rig=Rig)
