"""The paper's two experiments, on models that are made by code."""

from collections.abc import Callable

from . import cloth, face
from .demo import Demo

DEMOS: dict[str, Callable[..., Demo]] = {"cloth": cloth.demo, "face": face.demo}
