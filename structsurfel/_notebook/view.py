"""`ss.view`, which checks its arguments before it loads the widget's libraries."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from structsurfel._base.arrays import positive
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.libraries import library
from structsurfel._drivers.animation import Animation
from structsurfel._model.clips import Clip
from structsurfel._model.model import Model
from structsurfel._pose.driver import Driver, check_driver
from structsurfel._render.camera import Camera
from structsurfel._render.draw_list import Subject
from structsurfel._render.render import _checked_size
from structsurfel._sources.mesh import Mesh

from .scene import Entry, Scene

_USUAL_SECONDS = 10.0


def view(
    model: Subject | Mesh | Sequence[Subject | Mesh | tuple[Model, Driver | None]],
    driver: Driver | None = None,
    *,
    seconds: float | None = None,
    camera: Camera | None = None,
    size: int | tuple[int, int] = (640, 420),
) -> Any:
    """A live 3D view for a notebook, as a widget. Make it a cell's last line, or `display` it.

    It shows a model, a frame, surfels, a capture or a mesh, or a list of them as one scene. In a
    list, a model takes its driver as the pair `(model, driver)`.
    The drivers play on one clock for `seconds`: by default until the last has ended, where a clip
    or an animation has its own length, and any other 10.
    Each model has sliders for the joints of its skeleton, and for the muscles of a `MassSpring`.
    `camera` is where the view starts, relative to the first subject's origin, and `size` is
    (width, height) in the page's pixels.
    The kernel keeps a view until its cell runs again, or until you call its `close()`.
    """
    entries = _entries(model, driver)
    if camera is not None and not isinstance(camera, Camera):
        raise InputTypeError(f"camera must be an ss.Camera, not {type(camera).__name__}")
    span, size = _span(entries, seconds), _checked_size(size)
    scene = Scene(entries, span)
    library("anywidget", "anywidget", "ss.view")
    from .widget import View  # noqa: PLC0415 (anywidget is optional)

    return View(scene, camera, size)


def _entries(given: Any, driver: Driver | None) -> list[Entry]:
    if isinstance(given, Animation):
        raise InputTypeError("an animation is a driver; call ss.view(animation.model, animation)")
    if not isinstance(given, list | tuple):
        return [_entry((given, driver))]
    if driver is not None:
        raise InputTypeError("a driver moves one model; in a list, give the pair (model, driver)")
    if not given:
        raise InputError("there is nothing to view: give at least one subject")
    is_pair = isinstance(given, tuple) and len(given) == 2 and _is_driver(given[1])
    return list(map(_entry, [given] if is_pair else given))


def _entry(given: Any) -> Entry:
    subject, driver = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
    if _is_driver(subject):
        raise InputTypeError("a driver goes after its model, in the pair (model, driver)")
    if not isinstance(subject, Subject | Mesh):
        raise InputTypeError(
            "a view shows a model, a frame, surfels, points, splats or a mesh, or a list of those "
            f"and of pairs (model, driver), not {type(subject).__name__}"
        )
    if driver is not None:
        check_driver(driver)
        if not isinstance(subject, Model):
            raise InputTypeError(
                f"a driver moves a model from ss.bake or ss.load_model, not {subject!r}"
            )
    return Entry(subject, driver)


def _is_driver(given: object) -> bool:
    return callable(getattr(given, "transforms", None))


def _span(entries: list[Entry], seconds: float | None) -> tuple[float, float]:
    """The first and the last time to play."""
    spans = [_own_span(driver) for _, driver in entries if driver is not None]
    if not spans:
        if seconds is not None:
            raise InputError("seconds is how long a driver plays; give a driver too")
        return 0.0, 0.0
    start, end = min(start for start, _ in spans), max(end for _, end in spans)
    return start, end if seconds is None else start + positive(seconds, "seconds")


def _own_span(driver: Driver) -> tuple[float, float]:
    if isinstance(driver, Animation):
        return driver.frames[0] / driver.fps, driver.frames[-1] / driver.fps
    return 0.0, driver.duration if isinstance(driver, Clip) else _USUAL_SECONDS
