"""What every demo gives."""

from dataclasses import dataclass

import structsurfel as ss


@dataclass(frozen=True)
class Demo:
    """A model, what moves it, for how long, and a camera that holds it in a square picture."""

    model: ss.Model
    driver: ss.MassSpring
    seconds: float
    camera: ss.Camera
