# SPDX-License-Identifier: GPL-3.0-or-later
"""The passes that draw Gaussians: their footprints, and the blend of those."""

from typing import Any

import gpu

from .shaders import SQUARES, source

_BLEND = """
void main() {
    float alpha = min(color.a * exp(-0.5 * dot(offset, offset)), 0.99);
    float scene = texelFetch(scene_depths, ivec2(gl_FragCoord.xy), 0).r;
    if (alpha < 1.0 / 255.0 || depth_and_selection.x > scene) discard;
    light = vec4(color.rgb, 1.0) * alpha;
    selected = vec4(step(vec2(0.5, 1.5), depth_and_selection.yy), 0.0, 1.0) * alpha;
}
"""


def project() -> Any:
    """A fragment for each Gaussian, since Blender gives Python no storage buffers."""
    info = gpu.types.GPUShaderCreateInfo()
    constants = {"projection": "MAT4", "span": "IVEC3", "half_size": "VEC2", "lift": "FLOAT"}
    constants |= dict.fromkeys(("terms", "first_source", "selection"), "INT")
    constants |= dict.fromkeys(("is_posed", "is_tinted"), "BOOL")
    for name, kind in constants.items():
        info.push_constant(kind, name)
    for slot, name in enumerate(("shapes", "turns", "harmonics", "tints", "placements")):
        info.sampler(slot, "FLOAT_2D", name)
    info.vertex_in(0, "VEC2", "corner")
    for slot, name in enumerate(("out_place", "out_shape", "out_color")):
        info.fragment_out(slot, "VEC4", name)
    info.vertex_source("void main() { gl_Position = vec4(corner, 0, 1); }")
    info.fragment_source(source("gaussian_project.glsl"))
    return gpu.shader.create_from_info(info)


def blend() -> Any:
    passed = gpu.types.GPUStageInterfaceInfo("structsurfel_gaussian")
    passed.smooth("VEC2", "offset")
    passed.flat("VEC4", "color")
    passed.flat("VEC2", "depth_and_selection")
    info = gpu.types.GPUShaderCreateInfo()
    info.push_constant("VEC2", "half_size")
    info.push_constant("INT", "count")
    for slot, name in enumerate(("places", "shapes", "colors", "order", "scene_depths")):
        info.sampler(slot, "FLOAT_2D", name)
    info.define("SQUARES", str(SQUARES))
    info.vertex_in(0, "VEC3", "square")
    info.vertex_out(passed)
    info.fragment_out(0, "VEC4", "light")
    info.fragment_out(1, "VEC4", "selected")
    info.vertex_source(source("gaussian_square.glsl"))
    info.fragment_source(_BLEND)
    return gpu.shader.create_from_info(info)
