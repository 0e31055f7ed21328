"""A walk, a wave and an idle, made in code on plain figures and then fitted like any motion."""

from collections.abc import Callable
from functools import cache

from structsurfel._base.errors import InputError
from structsurfel._kinematics.anatomy import Kind
from structsurfel._kinematics.recording import Recording

from . import biped, quadruped

BUILT_IN_MOTIONS = ("walk", "wave", "idle")
_MAKERS: dict[tuple[str, Kind], Callable[[], Recording]] = {
    ("walk", "biped"): biped.walk,
    ("wave", "biped"): biped.wave,
    ("idle", "biped"): biped.idle,
    ("walk", "quadruped"): quadruped.walk,
    ("idle", "quadruped"): quadruped.idle,
}


@cache
def built_in(name: str, kind: Kind) -> Recording:
    if (name, kind) not in _MAKERS:
        known = " or ".join(repr(each) for each, own in _MAKERS if own == kind)
        raise InputError(f"the model is a {kind}, which has no built-in {name!r}; use {known}")
    return _MAKERS[name, kind]()
