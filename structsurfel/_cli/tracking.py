"""The camera of a film in which a figure plays a motion."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from structsurfel._base.arrays import Doubles
from structsurfel._base.rotations import normalized
from structsurfel._model.clips import Clip
from structsurfel._pose.frame import Frame
from structsurfel._pose.player import Player
from structsurfel._render.camera import Camera

# From the figure towards the eye, against 1 ahead of it.
_ASIDE, _ABOVE = 0.55, 0.2


def tracking_camera(
    player: Player, clip: Clip, times: Iterable[float], direction: Any, aspect: float
) -> Callable[[float], Camera]:
    """Goes along with the figure, and holds its poses at `times`. It is upright on its floor."""
    fitted = clip._fitted
    assert fitted is not None

    def travel(seconds: float) -> Doubles:
        return np.zeros(3) if clip._in_place else clip.travel(seconds)

    def on_the_spot(seconds: float) -> Frame:
        transforms = clip.transforms(seconds)
        transforms[:, :3, 3] -= travel(seconds)
        return player.pose(transforms)

    up, ahead = fitted.up, fitted.heading
    if direction is None:
        direction = -(ahead + _ASIDE * np.cross(up, ahead) + _ABOVE * up)
    is_plumb = abs(normalized(np.array(direction)) @ up) > 0.99
    still = Camera.framing(
        map(on_the_spot, times), direction, -ahead if is_plumb else up, aspect=aspect
    )

    def at(seconds: float) -> Camera:
        shift = travel(seconds)
        return Camera(still.eye + shift, still.target + shift, still.up, still.fov)

    return at
