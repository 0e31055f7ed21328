"""What can be drawn and framed: a frame, a model, or bare surfels."""

from typing import TypeAlias

from ._errors import InputTypeError
from ._frame import Frame
from ._model import Model
from ._surfels import Surfels

Subject: TypeAlias = Frame | Model | Surfels


def unpack(subject: Subject) -> tuple[Surfels, Model | None]:
    """A subject's surfels, and its model if it has one."""
    model = model_of(subject)
    if isinstance(subject, Frame):
        return subject.surfels(), model
    return subject.surfels if isinstance(subject, Model) else subject, model


def model_of(subject: Subject) -> Model | None:
    if isinstance(subject, Frame):
        return subject.model
    if isinstance(subject, Model):
        return subject
    if isinstance(subject, Surfels):
        return None
    raise InputTypeError(
        f"only a frame, a model or surfels can be drawn, not {type(subject).__name__}; "
        "a mesh must go through ss.bake first, and frames one at a time"
    )
