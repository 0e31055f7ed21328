"""The cloth experiment: a flag of 6,000 surfels in 24 blocks, under gravity and wind."""

import numpy as np

import structsurfel as ss
from structsurfel._base.arrays import Doubles
from structsurfel._base.jobs import Progress

from .demo import Demo
from .sculpting import bump, tint

WIDTH, HEIGHT = 1.5, 1.0
_COLUMNS, _ROWS = 6, 4
_SECONDS = 6.0
_NAVY, _CREAM, _RED = (28, 62, 110), (248, 238, 214), (206, 62, 48)
_GOLD, _TEAL = (244, 180, 58), (36, 140, 146)


def texture(width: int = 600) -> Doubles:
    """A sun over waves, in a border. Its lines are bold, since 6,000 surfels draw it."""
    x, y = np.meshgrid(
        np.linspace(-WIDTH / 2, WIDTH / 2, width),
        np.linspace(HEIGHT / 2, -HEIGHT / 2, round(width * HEIGHT / WIDTH)),
    )
    from_sun, angle = np.hypot(x, y + 0.04), np.arctan2(x, y + 0.04)
    colors = tint(
        _CREAM, _GOLD, (np.cos(14 * angle) > 0) & (from_sun > 0.27) & (np.abs(angle) < 1.52)
    )
    colors = tint(colors, _RED, from_sun < 0.22)
    for crest, color in zip(
        (-0.1, -0.135, -0.24, -0.275), (_CREAM, _TEAL, _CREAM, _NAVY), strict=True
    ):
        colors = tint(colors, color, y < crest + 0.028 * np.cos(21 * x))
    inset = np.minimum(WIDTH / 2 - np.abs(x), HEIGHT / 2 - np.abs(y))
    return tint(tint(colors, _CREAM, inset < 0.08), _RED, inset < 0.05) / 255


def _wind(seconds: float) -> Doubles:
    """A fresh breeze with one lull, in which the flag droops."""
    lull = float(bump((seconds % _SECONDS - 3.2) / 0.7))
    return np.multiply((5.5, 0.0, 0.3), 1 - 0.6 * lull, dtype=np.float64)


def demo(progress: Progress | None = None) -> Demo:
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    vertices = np.pad((corners - 0.5) * (WIDTH, HEIGHT), ((0, 0), (0, 1)))
    mesh = ss.Mesh(vertices, [(0, 1, 2, 3)], uvs=corners, texture=texture())
    # With small blocks, nearly all of the surface rides on the smooth cage.
    hardness, softness = ss.paint.cloth_grid(_COLUMNS, _ROWS, dots=1, gap=0.85)
    model = ss.bake(mesh, hardness, softness, count=6000, progress=progress)
    hoist = np.argsort(model.blocks.centers[:, 0])[:_ROWS]
    driver = ss.MassSpring(
        model, hoist.tolist(), stiffness=450, shear=15, bending=1.2e-3, wind=_wind
    )
    return Demo(model, driver, _SECONDS, ss.Camera((0.9, 0.1, 3.5), (-0.05, -0.14, 0)))
