# SPDX-License-Identifier: GPL-3.0-or-later
"""The passes that draw Gaussians: their footprints, the blend of those, and its resolve."""

from typing import Any

import gpu

from structsurfel._host import shared_glsl

from . import shaders
from .shaders import SQUARES, source

_SHARED = "quaternion", "ellipse", "gaussian_splatting"
_BLEND = """
void main() {
    float alpha = gaussian_alpha(color.a, offset);
    float scene = texelFetch(scene_depths, ivec2(gl_FragCoord.xy), 0).r;
    bool is_hidden = scene > 0.0 && min(depth, 1.0) > scene;
    // Hidden parts count as selected, or each wire and grid line in front would get an outline.
    if (alpha < FAINTEST || (is_hidden && selection == 0.0)) discard;
    light = vec4(color.rgb, 1.0) * (is_hidden ? 0.0 : alpha);
    selected = vec4(step(vec2(0.5, 1.5), vec2(selection)), clamp(depth, 0.0, 1.0), 1.0) * alpha;
}
"""


def project() -> Any:
    """A fragment for each Gaussian, since Blender gives Python no storage buffers."""
    info = gpu.types.GPUShaderCreateInfo()
    constants = {"projection": "MAT4", "span": "IVEC3", "half_size": "VEC2", "lift": "FLOAT"}
    constants |= dict.fromkeys(("terms", "first_source", "selection"), "INT")
    constants |= dict.fromkeys(("is_posed", "is_tinted", "is_antialiased"), "BOOL")
    for name, kind in constants.items():
        info.push_constant(kind, name)
    for slot, name in enumerate(("shapes", "turns", "harmonics", "tints", "placements")):
        info.sampler(slot, "FLOAT_2D", name)
    info.vertex_in(0, "VEC2", "corner")
    for slot, name in enumerate(("out_place", "out_shape", "out_slope", "out_color")):
        info.fragment_out(slot, "VEC4", name)
    info.vertex_source("void main() { gl_Position = vec4(corner, 0, 1); }")
    shared = shared_glsl(*_SHARED, "harmonics")
    info.fragment_source(shared + source("tables.glsl") + source("gaussian_project.glsl"))
    return gpu.shader.create_from_info(info)


def resolve(*, with_depth: bool) -> Any:
    """`with_depth` gives each pixel the mean depth of its Gaussians."""
    depth = "gl_FragDepth = mean_depth();" if with_depth else ""
    main = f"void main() {{ color = resolved(); {depth} }}"
    fragment = shared_glsl("srgb") + source("gaussian_resolve.glsl") + main
    return shaders.resolve(fragment, "sums", "selected")


def blend() -> Any:
    passed = gpu.types.GPUStageInterfaceInfo("structsurfel_gaussian")
    passed.smooth("VEC2", "offset")
    passed.flat("VEC4", "color")
    passed.smooth("FLOAT", "depth")
    passed.flat("FLOAT", "selection")
    info = gpu.types.GPUShaderCreateInfo()
    info.push_constant("VEC2", "half_size")
    info.push_constant("INT", "count")
    for slot, name in enumerate(("places", "shapes", "slopes", "colors", "order", "scene_depths")):
        info.sampler(slot, "FLOAT_2D", name)
    info.define("SQUARES", str(SQUARES))
    info.vertex_in(0, "VEC3", "square")
    info.vertex_out(passed)
    info.fragment_out(0, "VEC4", "light")
    info.fragment_out(1, "VEC4", "selected")
    shared = shared_glsl(*_SHARED)
    info.vertex_source(shared + source("tables.glsl") + source("gaussian_square.glsl"))
    info.fragment_source(shared + _BLEND)
    return gpu.shader.create_from_info(info)
