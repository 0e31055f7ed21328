"""`ss.view`, which checks its arguments before it loads the widget's libraries."""

from __future__ import annotations

from typing import Any

from structsurfel._base.arrays import positive
from structsurfel._base.errors import InputError, InputTypeError, LimitError
from structsurfel._base.libraries import library
from structsurfel._drivers.animation import Animation, Driver, check_driver
from structsurfel._model.clips import Clip
from structsurfel._model.model import Model
from structsurfel._pose.player import Player
from structsurfel._render.camera import Camera
from structsurfel._render.render import _checked_size

# With the new ones, they fit the textures of 4096 x 4096 that browsers have.
_MOST_SURFELS, _MOST_NEW_SURFELS = 5_000_000, 2_000_000
_USUAL_SECONDS = 10.0


def view(
    model: Model,
    driver: Driver | None = None,
    *,
    seconds: float | None = None,
    camera: Camera | None = None,
    size: int | tuple[int, int] = (640, 420),
) -> Any:
    """A live 3D view for a notebook, as a widget. Make it a cell's last line, or `display` it.

    It plays `driver` for `seconds`: by default a clip's or an animation's own length, and else 10.
    It has sliders for each joint of the model's skeleton, and for the muscles of a `MassSpring`.
    `camera` is where the view starts, and `size` is (width, height) in the page's pixels.
    The kernel keeps a view until its cell runs again, or until you call its `close()`.
    """
    if isinstance(model, Animation):
        raise InputTypeError("an animation is a driver; call ss.view(animation.model, animation)")
    if isinstance(model, Model) and len(model.surfels) > _MOST_SURFELS:
        raise LimitError(
            f"the model has {len(model.surfels):,} surfels, and a view takes {_MOST_SURFELS:,}; "
            "bake with a lower count, or draw it with ss.render"
        )
    player = Player(model, "cpu", budget=_MOST_NEW_SURFELS)
    if driver is not None:
        check_driver(driver)
    if camera is not None and not isinstance(camera, Camera):
        raise InputTypeError(f"camera must be an ss.Camera, not {type(camera).__name__}")
    span, size = _span(driver, seconds), _checked_size(size)
    library("anywidget", "anywidget", "ss.view")
    from .widget import View  # noqa: PLC0415 (anywidget is optional)

    return View(player, driver, span, camera, size)


def _span(driver: Driver | None, seconds: float | None) -> tuple[float, float]:
    """The first and the last time to play."""
    if driver is None:
        if seconds is not None:
            raise InputError("seconds is how long a driver plays; give a driver too")
        return 0.0, 0.0
    start, length = 0.0, driver.duration if isinstance(driver, Clip) else _USUAL_SECONDS
    if isinstance(driver, Animation):
        start, length = driver.frames[0] / driver.fps, (len(driver.frames) - 1) / driver.fps
    return start, start + (length if seconds is None else positive(seconds, "seconds"))
