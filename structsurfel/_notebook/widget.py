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
from structsurfel._drivers.animation import Driver
from structsurfel._pose.frame import Frame
from structsurfel._pose.player import Player
from structsurfel._render.camera import Camera
from structsurfel._render.draw_list import draw_list
from structsurfel._render.render import render
from structsurfel._render.shaders import shared_glsl

from .cells import close_with_cell
from .pictures import as_png
from .records import block_colors, posed, records
from .sliders import Sliders

_PAGE = resources.files(__package__) / "page"
# A page gets one module, so these share a scope and import nothing.
_SCRIPTS = ("orbit.js", "gl.js", "discs.js", "gaussians.js", "panel.js", "view.js")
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

    def __init__(
        self,
        player: Player,
        driver: Driver | None,
        span: tuple[float, float],
        camera: Camera | None,
        size: tuple[int, int],
    ) -> None:
        model = player.model
        sliders = Sliders(model, driver)
        first = player.pose(sliders.transforms(span[0], {}, {}))
        moves = driver is not None or bool(sliders.joints)
        camera = camera or _framing(first, size, _ROOM_TO_MOVE if moves else 1)
        drawn = draw_list(first)
        matrices, soft = posed(drawn)
        scene = {
            "hard": records(drawn.rest, drawn.first_hard),
            "soft": soft,
            "placements": matrices,
            "blockColors": block_colors(drawn),
            "blocks": list(model.blocks.names),
            "gaussian": drawn.are_gaussians,
            "antialiased": drawn.antialiased,
            "joints": list(sliders.joints),
            "pulls": [pull.name for pull in sliders.pulls],
            "activations": sliders.activations(span[0]),
            "span": list(span),
            "size": list(size),
            "camera": {
                **{name: getattr(camera, name).tolist() for name in ("eye", "target", "up")},
                "fov": camera.fov,
            },
        }
        super().__init__(_scene=scene)
        self._player, self._sliders = player, sliders
        self._first, self._camera = first.transforms, camera
        self._title = f"<View: {len(model.surfels):,} surfels, {len(model.blocks):,} blocks>"
        self.on_msg(self._answer)
        close_with_cell(self)

    def close(self) -> None:
        """Takes the view off the page, and frees its memory even while `Out` holds it."""
        super().close()
        for name in ("_player", "_sliders"):
            self.__dict__.pop(name, None)
        self._scene = {}

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """With a still picture, which is what a saved notebook shows without its kernel."""
        shown, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        with suppress(Error):
            first = self._player.pose(self._first)
            shown["image/png"] = as_png(
                render(first, camera=self._camera, size=self._scene["size"])
            )
        return shown, metadata

    def _answer(self, widget: object, request: dict[str, Any], buffers: object) -> None:
        """Always replies, since the page asks nothing more until it has."""
        reply = {"asker": request.get("asker")}
        try:
            seconds = float(request["seconds"])
            turns, activations = dict(request["turns"]), dict(request["activations"])
            frame = self._player.pose(self._sliders.transforms(seconds, turns, activations))
            arrays = posed(draw_list(frame))
            reply["activations"] = self._sliders.activations(seconds)
        except (Exception, KeyboardInterrupt) as error:  # A driver is the user's own code.
            self.send({**reply, "error": _explained(error)})
        else:
            self.send(reply, arrays)

    def __repr__(self) -> str:
        return self._title


def _explained(error: BaseException) -> str:
    if isinstance(error, Error):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"The driver raised {error!r} in {place.name}, line {place.lineno}: {place.line}"


def _framing(frame: Frame, size: tuple[int, int], room: float) -> Camera:
    close = Camera.framing(frame, aspect=size[0] / size[1])
    eye = close.target + room * np.subtract(close.eye, close.target)
    return Camera(eye, close.target, close.up)
