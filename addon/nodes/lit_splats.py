# SPDX-License-Identifier: GPL-3.0-or-later
"""The Geometry Nodes that fit Blender's own splats for the scene's lamps."""

import math

from ..base import points
from . import surfels
from .builder import Socket, Tree, shared
from .gaussians import SOLID_ALPHA, flattening, scene_share

_OPACITY_GAIN = 9
"""The logarithm of the factor that makes a splat opaque."""


def _into_surface(tree: Tree, share: Socket) -> Socket:
    """Turns each one's shortest axis toward its normal."""
    rotation, normal = (
        tree.attribute("rotation", "QUATERNION"),
        tree.attribute(points.NORMAL, "FLOAT_VECTOR"),
    )
    scales = tree.add("ShaderNodeSeparateXYZ", {0: tree.attribute("scale", "FLOAT_VECTOR")}).outputs
    least, turned = (
        tree.math("MINIMUM", scales[0], tree.math("MINIMUM", scales[1], scales[2])),
        rotation,
    )
    for axis, scale in zip("XYZ", scales, strict=True):
        own = tree.rotated(tuple(float(each == axis) for each in "XYZ"), rotation)
        wanted = tree.scaled(normal, tree.math("SIGN", tree.vector("DOT_PRODUCT", own, normal)))
        inputs = {"Rotation": rotation, "Factor": share, "Vector": wanted}
        aligned = tree.add("FunctionNodeAlignRotationToVector", inputs, axis=axis).outputs[0]
        choice = {0: tree.math("GREATER_THAN", scale, least), 1: aligned, 2: turned}
        turned = tree.geometry("Switch", choice, input_type="ROTATION")
    return turned


@shared(".Structsurfel Lit Splat Pose", "Matrices", "Blocks", "Soft")
def pose(tree: Tree, matrices: Socket, blocks: Socket, soft: Socket) -> Socket:
    """As `surfels.pose`. The less contrast a splat has, the harder its edge becomes."""
    share, posed = scene_share(tree, matrices), tree.call(surfels.pose(), matrices, blocks, soft)
    base = tree.add(
        "FunctionNodeSeparateColor", {0: tree.attribute("radiance:base", "FLOAT_COLOR")}
    ).outputs
    posed = tree.store(
        posed, "rotation", "QUATERNION", _into_surface(tree, flattening(tree, share))
    )
    # EEVEE, the first engine, takes no opacity over 1.
    share = tree.math(
        "MULTIPLY", share, tree.math("GREATER_THAN", tree.of_scene("render.engine"), 0)
    )
    share = tree.mixed(share, 0, tree.attribute(points.CONTRAST, "FLOAT"))
    level = tree.math("LOGARITHM", tree.math("DIVIDE", base["Alpha"], SOLID_ALPHA), math.e)
    level, gain = tree.math("MAXIMUM", level, 1e-3), tree.math("MULTIPLY", share, _OPACITY_GAIN)
    # Each keeps the outline at which it has that alpha.
    factor = tree.math("SQRT", tree.math("DIVIDE", level, tree.math("ADD", level, gain)))
    opacity = tree.math("MULTIPLY", base["Alpha"], tree.math("EXPONENT", gain))
    posed = tree.store(
        posed, "scale", "FLOAT_VECTOR", tree.scaled(tree.attribute("scale", "FLOAT_VECTOR"), factor)
    )
    channels = dict(enumerate([*base[:3], opacity]))
    return tree.store(
        posed, "radiance:base", "FLOAT_COLOR", tree.function("CombineColor", channels)
    )
