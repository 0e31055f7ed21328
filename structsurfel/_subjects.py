"""What can be drawn and framed: a frame, a model, or bare surfels."""

from typing import Any, Protocol, TypeAlias

from ._errors import InputTypeError
from ._model import Model
from ._surfels import Surfels


class Posed(Protocol):
    @property
    def model(self) -> Model: ...
    def surfels(self) -> Surfels: ...


Subject: TypeAlias = Posed | Model | Surfels


def is_subject(candidate: Any) -> bool:
    return isinstance(candidate, Surfels) or hasattr(candidate, "surfels")


def unpack(subject: Subject) -> tuple[Surfels, Model | None]:
    """A subject's surfels, and its model if it has one."""
    if isinstance(subject, Surfels):
        return subject, None
    if isinstance(subject, Model):
        return subject.surfels, subject
    if not is_subject(subject):
        raise InputTypeError(
            f"only a frame, a model or surfels can be drawn, not {type(subject).__name__}; "
            "a mesh must go through ss.bake first"
        )
    return subject.surfels(), subject.model
