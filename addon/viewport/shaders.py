# SPDX-License-Identifier: GPL-3.0-or-later
"""The three passes of surface splatting: nearest depth, weighted sums, and their quotient."""

from pathlib import Path
from typing import Any

import gpu
import numpy as np
from bpy.types import Context, Object
from gpu_extras.batch import batch_for_shader

from structsurfel._host import linear_from_srgb, shared_glsl

SQUARES = 128
"""In an instance. Devices draw instances of one square far more slowly."""

_CORNERS = [(-1, -1), (1, -1), (-1, 1), (1, 1)]
_PARAMS = """
struct Params {
  mat4 to_view;
  mat4 projection;
  vec4 ambient;
  vec4 light_directions[4];
  vec4 light_colors[4];
};
"""
_INSIDE = "if (dot(offset, offset) > 1.0) discard;"
_DEPTH = "result = vec4(0.5 + 0.5 * value.z / value.w, float(selection), 0.0, 1.0);"
_BLEND = "result = vec4(value.rgb, 1.0) * value.a * (disc_kernel(offset) + RIM_WEIGHT);"
_RESOLVE_FRAGMENT = """
void main() {
    Pixel pixel = resolved(ivec2(place * vec2(textureSize(sums, 0))));
    if (pixel.shade.a == 0.0) discard;
    color = pixel.shade;
    gl_FragDepth = pixel.depth;
}
"""
_RESOLVE_POINT = """
void main() {
    ivec2 size = textureSize(sums, 0), here = ivec2(int(column), gl_InstanceID);
    Pixel pixel = resolved(here);
    vec3 place = 2.0 * vec3((vec2(here) + 0.5) / vec2(size), pixel.depth) - 1.0;
    gl_Position = vec4(pixel.shade.a == 0.0 ? vec3(2.0) : place, 1.0);
    gl_PointSize = 1.0;
    shade = pixel.shade;
}
"""


def source(name: str) -> str:
    return Path(__file__).with_name(name).read_text()


def splat(*, blend: bool) -> Any:
    passed = gpu.types.GPUStageInterfaceInfo("structsurfel_splat")
    passed.smooth("VEC2", "offset")
    passed.smooth("VEC4", "value")
    info = gpu.types.GPUShaderCreateInfo()
    info.typedef_source(_PARAMS)
    info.uniform_buf(0, "Params", "params")
    info.push_constant("BOOL", "is_hard")
    info.push_constant("BOOL", "is_tinted")
    info.push_constant("FLOAT", "spacing")
    info.push_constant("VEC4", "fade")
    info.push_constant("IVEC2", "rows")
    for name in ("first_new", "view", "selection"):
        info.push_constant("INT", name)
    # Vulkan needs a texture for every sampler that is declared, used or not.
    for slot, name in enumerate(("surfels", "owners", "blocks", "tints")[: 3 + blend]):
        info.sampler(slot, "FLOAT_2D", name)
    if blend:
        info.define("BLEND")
    info.define("SQUARES", str(SQUARES))
    info.vertex_in(0, "VEC3", "square")
    info.vertex_out(passed)
    info.fragment_out(0, "VEC4", "result")
    shared = shared_glsl("srgb", "lighting", "disc_splatting")
    info.vertex_source(shared + source("tables.glsl") + source("splat.glsl"))
    info.fragment_source(f"{shared}void main() {{ {_INSIDE} {_BLEND if blend else _DEPTH} }}")
    return gpu.shader.create_from_info(info)


def can_write_depth() -> bool:
    """On Metal a fragment shader must declare that it does, which Python cannot before 4.5."""
    can_declare = hasattr(gpu.types.GPUShaderCreateInfo, "depth_write")
    return can_declare or gpu.platform.backend_type_get() != "METAL"


def resolve_discs() -> Any:
    return resolve(source("resolve.glsl") + _RESOLVE_FRAGMENT, "sums", "depths")


def resolve_discs_as_points() -> Any:
    """A point for each pixel, and an instance for each row. A vertex can always have a depth."""
    passed = gpu.types.GPUStageInterfaceInfo("structsurfel_pixel")
    passed.flat("VEC4", "shade")
    info = _resolving(passed, "sums", "depths")
    info.vertex_in(0, "FLOAT", "column")
    info.vertex_source(source("resolve.glsl") + _RESOLVE_POINT)
    info.fragment_source("void main() { color = shade; }")
    return gpu.shader.create_from_info(info)


def resolve(fragment: str, *samplers: str) -> Any:
    """For one square that fills the view."""
    passed = gpu.types.GPUStageInterfaceInfo("structsurfel_resolve")
    passed.smooth("VEC2", "place")
    info = _resolving(passed, *samplers)
    info.vertex_in(0, "VEC2", "corner")
    if hasattr(info, "depth_write") and "gl_FragDepth" in fragment:
        info.depth_write("ANY")
    info.vertex_source(
        "void main() { place = 0.5 + 0.5 * corner; gl_Position = vec4(corner, 0, 1); }"
    )
    info.fragment_source(fragment)
    return gpu.shader.create_from_info(info)


def _resolving(passed: Any, *samplers: str) -> Any:
    info = gpu.types.GPUShaderCreateInfo()
    for slot, name in enumerate(samplers):
        info.sampler(slot, "FLOAT_2D", name)
    for name in ("active_color", "selected_color"):
        info.push_constant("VEC3", name)
    info.vertex_out(passed)
    info.fragment_out(0, "VEC4", "color")
    return info


def use_resolve(context: Context, shader: Any, **textures: Any) -> None:
    theme = context.preferences.themes[0].view_3d
    gpu.state.blend_set("ALPHA")
    shader.bind()
    for name, texture in textures.items():
        shader.uniform_sampler(name, texture)
    shader.uniform_float("active_color", linear_from_srgb(theme.object_active))
    shader.uniform_float("selected_color", linear_from_srgb(theme.object_selected))


def selection(context: Context, thing: Object) -> int:
    overlay = context.space_data.overlay
    if not (overlay.show_overlays and overlay.show_outline_selected and thing.select_get()):
        return 0
    return 2 if thing == context.view_layer.objects.active else 1


def square(shader: Any) -> Any:
    return batch_for_shader(shader, "TRI_STRIP", {"corner": _CORNERS})


def row_of_points(shader: Any, width: int) -> Any:
    return batch_for_shader(shader, "POINTS", {"column": np.arange(width, dtype=np.float32)})


def squares(shader: Any) -> Any:
    corners = {"square": [(*corner, n) for n in range(SQUARES) for corner in _CORNERS]}
    halves = [(4 * n + k, 4 * n + k + 1, 4 * n + k + 2) for n in range(SQUARES) for k in (0, 1)]
    return batch_for_shader(shader, "TRIS", corners, indices=halves)
