"""The kernel's side of the live view. The page asks for one frame at a time, and this answers."""

import json
import traceback
from contextlib import suppress
from importlib import resources
from typing import Any

import anywidget
import numpy as np
import traitlets

from structsurfel._base.errors import Error
from structsurfel._render.camera import Camera
from structsurfel._render.draw_list import DrawList, draw_list, shown_list
from structsurfel._render.render import _framing, render
from structsurfel._render.shaders import shared_glsl

from .cells import close_with_cell
from .pictures import as_png
from .records import posed
from .scene import Scene

_PAGE = resources.files(__package__) / "page"
# A page gets one module, so these share a scope and import nothing.
_SCRIPTS = ("orbit.js", "gl.js", "discs.js", "gaussians.js", "scene.js", "panel.js", "view.js")
_ROOM_TO_MOVE = 1.25


def _module() -> str:
    shaders = {
        file.name.removesuffix(".glsl"): file.read_text("utf-8")
        for file in _PAGE.iterdir()
        if file.name.endswith(".glsl")
    }
    shared = shared_glsl(
        "srgb", "lighting", "quaternion", "ellipse", "disc_splatting", "gaussian_splatting"
    )
    sources = f"const SHADERS = {json.dumps(shaders, sort_keys=True)};"
    scripts = ((_PAGE / name).read_text("utf-8") for name in _SCRIPTS)
    return "\n".join([sources, f"const SHARED_GLSL = {json.dumps(shared)};", *scripts])


class View(anywidget.AnyWidget):
    _esm = _module()
    _css = (_PAGE / "view.css").read_text("utf-8")
    # All that never changes, and the first frame, so that a view shows without asking the kernel.
    _scene = traitlets.Dict().tag(sync=True)

    def __init__(self, scene: Scene, camera: Camera | None, size: tuple[int, int]) -> None:
        lists = list(map(shown_list, scene.at_start()))
        camera = camera or _roomy_framing(lists, size, _ROOM_TO_MOVE if scene.moves else 1)
        # The page works in float32, so its origin is what the camera looks at.
        space = lists[0].scene_space._replace(origin=lists[0].origin + camera.target)
        seen_from = {
            "eye": (camera.eye - camera.target).tolist(),
            "up": camera.up.tolist(),
            "fov": camera.fov,
        }
        super().__init__(
            _scene={**scene.for_page(lists, space), "size": list(size), "camera": seen_from}
        )
        self._subjects, self._camera, self._space = scene, camera, space
        self._title = f"<View: {scene.summary}>"
        self.on_msg(self._answer)
        close_with_cell(self)

    def close(self) -> None:
        """Takes the view off the page, and frees its memory even while `Out` holds it."""
        super().close()
        self.__dict__.pop("_subjects", None)
        self._scene = {}

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """With a still picture, which is what a saved notebook shows without its kernel."""
        shown, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        if self._scene:
            with suppress(Error):
                first, size = self._subjects.at_start(), self._scene["size"]
                shown["image/png"] = as_png(render(first, camera=self._camera, size=size))
        return shown, metadata

    def _answer(self, widget: object, request: dict[str, Any], buffers: object) -> None:
        """Always replies, since the page asks nothing more until it has."""
        reply, whose = {"asker": request.get("asker")}, ""
        driven, arrays = [], []
        try:
            scene, seconds = self._subjects, float(request["seconds"])
            for index, turns, activations in request["subjects"]:
                whose = f"Subject {index}: " if len(scene) > 1 else ""
                frame = scene.pose(index, seconds, dict(turns), dict(activations))
                arrays += posed(draw_list(frame), self._space)
                driven.append([index, scene.activations(index, seconds)])
        except (Exception, KeyboardInterrupt) as error:  # A driver is the user's own code.
            self.send({**reply, "error": whose + _explained(error)})
        else:
            self.send({**reply, "subjects": driven}, arrays)

    def __repr__(self) -> str:
        return self._title


def _explained(error: BaseException) -> str:
    if isinstance(error, Error):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"The driver raised {error!r} in {place.name}, line {place.lineno}: {place.line}"


def _roomy_framing(lists: list[DrawList], size: tuple[int, int], room: float) -> Camera:
    close = _framing(lists, size)
    eye = close.target + room * np.subtract(close.eye, close.target)
    return Camera(eye, close.target, close.up)
