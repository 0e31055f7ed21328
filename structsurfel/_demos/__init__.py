"""The paper's two experiments, on models that are made by code."""

from collections.abc import Callable

from .cloth import cloth
from .demo import Demo
from .face import face

DEMOS: dict[str, Callable[..., Demo]] = {"cloth": cloth, "face": face}

__all__ = ["DEMOS", "Demo"]
