# SPDX-License-Identifier: GPL-3.0-or-later
"""The Geometry Nodes that give a Gaussian its colour along a ray."""

import functools

from ..base import points
from .builder import Socket, Tree

# The basis of 3DGS on the unit sphere: for each term, the factors of its products of x, y and z.
_BASIS = (
    {"": 0.28209479},
    {"y": -0.48860251},
    {"z": 0.48860251},
    {"x": -0.48860251},
    {"xy": 1.09254843},
    {"yz": -1.09254843},
    {"": -0.31539157, "zz": 0.94617470},
    {"xz": -1.09254843},
    {"xx": 0.54627422, "yy": -0.54627422},
    {"xxy": -1.77013077, "yyy": 0.59004359},
    {"xyz": 2.89061144},
    {"y": 0.45704580, "zzy": -2.28522900},
    {"z": -1.11952900, "zzz": 1.86588166},
    {"x": 0.45704580, "zzx": -2.28522900},
    {"xxz": 1.44530572, "yyz": -1.44530572},
    {"xxx": -0.59004359, "yyx": 1.77013077},
)


def color(tree: Tree, ray: Socket, terms: int) -> Socket:
    """Evaluates the spherical harmonics along the unit vector `ray`, as a linear colour."""
    axes = dict(zip("xyz", tree.add("ShaderNodeSeparateXYZ", {0: ray}).outputs, strict=True))

    @functools.cache
    def product(letters: str) -> Socket:
        if len(letters) < 2:
            return axes.get(letters, 1)
        return tree.math("MULTIPLY", product(letters[:-1]), axes[letters[-1]])

    total: Socket = (0.5, 0.5, 0.5)
    for name, factors in zip(points.HARMONICS[:terms], _BASIS, strict=False):
        weight: Socket = 0
        for letters, factor in factors.items():
            weight = tree.math("MULTIPLY_ADD", product(letters), factor, weight)
        total = tree.vector("MULTIPLY_ADD", tree.attribute(name, "FLOAT_VECTOR"), weight, total)
    srgb = tree.add("ShaderNodeSeparateXYZ", {0: tree.vector("MAXIMUM", total, (0, 0, 0))}).outputs
    return tree.function("CombineColor", dict(enumerate(map(tree.linear_from_srgb, srgb))))
