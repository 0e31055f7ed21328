"""What can be drawn and framed: a frame, a model, bare surfels, or a capture."""

import weakref
from typing import TypeAlias

from structsurfel._base.errors import InputTypeError
from structsurfel._base.up import SPLAT_UP, Up
from structsurfel._model.gaussians import is_gaussian
from structsurfel._model.model import Model
from structsurfel._model.surfels import Surfels
from structsurfel._pose.frame import Frame
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.points import Points, Splats
from structsurfel.stages import sample

Subject: TypeAlias = Frame | Model | Surfels | Points

_sampled: weakref.WeakKeyDictionary[Points, Surfels] = weakref.WeakKeyDictionary()


def unpack(subject: Subject) -> tuple[Surfels, Model | None]:
    """A subject's surfels, and its model if it has one."""
    model = model_of(subject)
    return subject.surfels() if isinstance(subject, Frame) else rest_surfels(subject), model


def rest_surfels(subject: Subject) -> Surfels:
    """A capture's are worked out once, and stay while it lives."""
    if isinstance(subject, Surfels):
        return subject
    if not isinstance(subject, Points):
        return (subject.model if isinstance(subject, Frame) else subject).surfels
    if subject not in _sampled:
        _sampled[subject] = subject._surfels() if isinstance(subject, Splats) else sample(subject)
    return _sampled[subject]


def are_gaussians(subject: Subject | Mesh) -> bool:
    if isinstance(subject, Mesh | Points):
        return isinstance(subject, Splats)
    return is_gaussian(rest_surfels(subject))


def up_of(subject: Subject | Mesh) -> Up:
    """Its own, or else what is usual for its kind."""
    own = (subject.model if isinstance(subject, Frame) else subject).up
    return own or (SPLAT_UP if are_gaussians(subject) else "+y")


def model_of(subject: Subject) -> Model | None:
    if isinstance(subject, Frame):
        return subject.model
    if isinstance(subject, Model):
        return subject
    if isinstance(subject, Surfels | Points):
        return None
    raise InputTypeError(
        "only a frame, a model, surfels, points or splats can be drawn, not "
        f"{type(subject).__name__}; a mesh must go through ss.bake first, and frames one at a time"
    )
