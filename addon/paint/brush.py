# SPDX-License-Identifier: GPL-3.0-or-later
"""Borrows Texture Paint's brush and options, so that they paint flat colours, and gives them back.

Undo leaves brushes and tool settings alone, so what they were is kept in memory, not in the file.
"""

from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.types import ID, Brush, Image, Scene
from mathutils import Color

from structsurfel._host import linear_from_srgb

_OURS = "structsurfel_own"

# Each Blender has only some of these names.
_HARD_BRUSH = {
    "blend": "MIX",
    "strength": 1.0,
    "curve_preset": "CONSTANT",
    "curve_distance_falloff_preset": "CONSTANT",
    "color_type": "COLOR",
    "secondary_color": (1.0, 1.0, 1.0),
    "texture": None,
    "mask_texture": None,
    "jitter": 0.0,
    "use_alpha": True,
    "use_accumulate": False,
    "use_color_jitter": False,
    "use_paint_antialiasing": False,
    "use_pressure_strength": False,
    "use_space_attenuation": False,
}
_BRUSH_KINDS = ("image_tool", "image_brush_type")
_FLAT_PROJECTION = {
    "mode": "IMAGE",
    "interpolation": "CLOSEST",
    "dither": 0.0,
    "seam_bleed": 4,
    "use_cavity": False,
    "use_clone_layer": False,
    "use_normal_falloff": False,
    "use_stencil_layer": False,
}
_DEPTH_TESTS = ("use_occlude", "use_backface_culling")
_UNSHARED = {"use_unified_color": False, "use_unified_strength": False, "use_unified_size": False}


@dataclass
class _Loans:
    scenes: dict[int, tuple[dict[str, Any], dict[str, Any]]] = field(default_factory=dict)
    """By `session_uid`: the paint options and the unified ones."""
    brushes: dict[int, dict[str, Any]] = field(default_factory=dict)
    size: int | None = None
    """The brush size that the artist last painted blocks with."""


_loans = _Loans()


@dataclass
class _Pointer:
    """A reference to an image or a texture that stays valid after an undo."""

    uid: int

    def target(self) -> ID | None:
        every = (*bpy.data.images, *bpy.data.textures)
        return next((each for each in every if each.session_uid == self.uid), None)


def _assign(owner: Any, values: dict[str, Any]) -> dict[str, Any]:
    """Sets those properties that this Blender has, and returns their former values."""
    before = {}
    for name, value in values.items():
        if name in owner.bl_rna.properties:
            old = getattr(owner, name)
            if isinstance(old, ID):
                old = _Pointer(old.session_uid)
            before[name] = old[:] if isinstance(old, Color) else old
            setattr(owner, name, value.target() if isinstance(value, _Pointer) else value)
    return before


def _unified(scene: Scene) -> Any:
    tools = scene.tool_settings
    return (
        getattr(tools.image_paint, "unified_paint_settings", None) or tools.unified_paint_settings
    )


def is_borrowed() -> bool:
    return bool(_loans.scenes)


def is_ready(scene: Scene, canvas: Image) -> bool:
    paint = scene.tool_settings.image_paint
    has_brush = paint.brush is not None and paint.brush.session_uid in _loans.brushes
    return has_brush and scene.session_uid in _loans.scenes and paint.canvas == canvas


def borrow(scene: Scene, canvas: Image) -> None:
    paint, unified = scene.tool_settings.image_paint, _unified(scene)
    brush = paint.brush
    if brush is not None and _loans.size is None:
        _loans.size = (unified if unified.use_unified_size else brush).size
    if scene.session_uid not in _loans.scenes:
        _loans.scenes[scene.session_uid] = (
            _assign(
                paint, _FLAT_PROJECTION | dict.fromkeys(_DEPTH_TESTS, True) | {"canvas": canvas}
            ),
            _assign(unified, _UNSHARED),
        )
    if paint.canvas != canvas:
        paint.canvas = canvas
    if brush is not None and brush.session_uid not in _loans.brushes:
        kinds = {name: "DRAW" for name in _BRUSH_KINDS if getattr(brush, name, "") != "FILL"}
        _loans.brushes[brush.session_uid] = _assign(
            brush, _HARD_BRUSH | kinds | {"color": brush.color[:], "size": _loans.size}
        )


def ensure_one(scene: Scene, *, is_settled: bool) -> None:
    """Makes a brush if there is none, as in some builds of Blender."""
    paint = scene.tool_settings.image_paint
    is_loading = not is_settled and getattr(paint, "brush_asset_reference", None)
    if paint.brush is not None or is_loading:
        return
    brush = next((brush for brush in bpy.data.brushes if _OURS in brush), None)
    if brush is None:
        brush = bpy.data.brushes.new("Structsurfel", mode="TEXTURE_PAINT")
        brush[_OURS] = True
    if not paint.is_property_readonly("brush"):
        paint.brush = brush
        return
    brush.asset_mark()
    # It is cancelled while Blender lists the file's assets, and then the caller comes back.
    bpy.ops.brush.asset_activate(
        asset_library_type="LOCAL", relative_asset_identifier=f"Brush/{brush.name}"
    )


def load(scene: Scene, color: tuple[float, ...], paint_through: bool) -> None:
    """Makes a borrowed brush paint the sRGB `color`."""
    paint = scene.tool_settings.image_paint
    if paint.canvas is None or not is_ready(scene, paint.canvas):
        return
    _assign(paint, dict.fromkeys(_DEPTH_TESTS, not paint_through))
    is_linear = Brush.bl_rna.properties["color"].subtype == "COLOR"
    if is_linear and not paint.canvas.colorspace_settings.is_data:
        color = tuple(linear_from_srgb(color))
    _assign(paint.brush, {"color": color, "secondary_color": (1.0, 1.0, 1.0)})


def give_back() -> None:
    for scene in bpy.data.scenes:
        if scene.session_uid in _loans.scenes:
            options, unified = _loans.scenes[scene.session_uid]
            paint = scene.tool_settings.image_paint
            if paint.brush is not None and paint.brush.session_uid in _loans.brushes:
                _loans.size = paint.brush.size
            _assign(paint, options)
            _assign(_unified(scene), unified)
    for brush in list(bpy.data.brushes):
        if _OURS in brush:
            bpy.data.brushes.remove(brush)
        elif brush.session_uid in _loans.brushes:
            _assign(brush, _loans.brushes[brush.session_uid])
    _loans.scenes.clear()
    _loans.brushes.clear()
