"""What every demo gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import structsurfel as ss

Progress: TypeAlias = Callable[[str, float], object] | None


@dataclass(frozen=True)
class Demo:
    """A model, what moves it, for how long, and a camera that holds it in a square picture."""

    model: ss.Model
    driver: ss.MassSpring
    seconds: float
    camera: ss.Camera
