"""The demo head's loose parts: eyes, lids, ears, teeth, a bun and the neck."""

import numpy as np

from .face_surface import (
    BLUSH,
    DARK,
    EYE_CENTER,
    EYE_RADIUS,
    FLESH,
    HAIR,
    HAIR_LIGHT,
    LID_RADIUS,
    SHADE,
    Block,
)
from .sculpting import Part, bump, directions, grid_part, mirrored, ramp, tint, turned_about

BUN_CENTER = np.array([0.0, 1.16, -0.2])
_AROUND = np.linspace(-np.pi, np.pi, 96, endpoint=False)
_UP = np.linspace(-np.pi / 2, np.pi / 2, 48)[:, None]


def _eye(side: int) -> Part:
    rays = directions(side * 0.2 + np.linspace(-1, 1, 90), np.linspace(-0.72, 0.85, 80)[:, None])
    x, y = EYE_RADIUS * rays[..., 0] - side * 0.04, EYE_RADIUS * rays[..., 1]
    distance = np.hypot(x, y)
    colors = tint((255, 253, 250), (196, 190, 200), ramp(y, 0.04, 0.2))
    iris = tint((18, 88, 96), (70, 184, 164), ramp(y, 0.06, -0.09))
    colors = tint(colors, (14, 60, 70), ramp(distance, 0.15, 0.105))
    colors = tint(colors, iris, ramp(distance, 0.125, 0.09))
    colors = tint(colors, (10, 10, 16), ramp(distance, 0.088, 0.048))
    colors = tint(colors, (255, 255, 255), ramp(np.hypot(x + 0.045, y - 0.045), 0.046, 0.02))
    return grid_part(EYE_CENTER * (side, 1, 1) + EYE_RADIUS * rays, colors, Block.EYE + (side < 0))


def _lid() -> Part:
    """A shell that turns about the eye's x axis. Most of it waits inside the head for a blink."""
    across, up = np.linspace(-0.6, 1.1, 40), np.linspace(0.42, 1.6, 50)[:, None]
    rays = directions(up, across)[..., [1, 0, 2]]
    colors = tint(tint(FLESH, SHADE, 0.3), DARK, ramp(up, 0.68, 0.56))
    return grid_part(EYE_CENTER + LID_RADIUS * rays, colors, Block.LID)


def _ear() -> Part:
    x, y, z = np.moveaxis(directions(_AROUND, _UP), -1, 0)
    hollow = bump((x + 0.1) / 0.55, y / 0.55) * (z > 0)
    points = np.dstack([0.14 * x * (1 + 0.2 * y), 0.18 * y, 0.08 * z - 0.06 * hollow])
    turn = turned_about((0, 0, 0), (0, 25, -14))[:3, :3]
    colors = tint(tint(FLESH, BLUSH, 0.3), SHADE, hollow)
    return grid_part(points @ turn.T + (0.88, -0.16, 0.14), colors, Block.SKULL, closed=True)


def _teeth() -> Part:
    x, y = np.meshgrid(np.linspace(-0.27, 0.27, 40), np.linspace(-0.635, -0.5, 8))
    points = np.dstack([x, y + 0.45 * x**2, 0.78 - 1.7 * x**2])
    return grid_part(
        points, tint((255, 252, 244), (190, 170, 165), ramp(abs(x), 0.12, 0.3)), Block.SKULL
    )


def _bun() -> Part:
    up = _UP[14:]
    locks = np.abs(np.sin(4 * _AROUND + 2.5 * up))
    points = (
        directions(_AROUND, up) * (0.27 + 0.025 * locks * np.cos(up))[..., None] * (1.1, 0.9, 1)
    )
    colors = tint(HAIR, HAIR_LIGHT, locks**2 * bump((up - 0.5) / 0.8))
    turn = turned_about((0, 0, 0), (-20, 0, 0))[:3, :3]
    return grid_part(points @ turn.T + BUN_CENTER, colors, Block.BUN, closed=True)


def _body() -> Part:
    """The neck, in the roll collar of a sweater."""
    y = np.linspace(-1.47, -0.85, 70)[:, None]
    radius = 0.28 + 0.09 * np.sqrt(np.clip(1 - ((y + 1.2) / 0.11) ** 2, 0, 1))
    shoulders = np.sqrt(np.clip((-1.3 - y) / 0.17, 0, 1))
    x = (radius + 0.45 * shoulders) * np.sin(_AROUND)
    z = (radius + 0.1 * shoulders) * np.cos(_AROUND)
    points = np.dstack([x, y - 0.12 * z - 0.12 * x**2, z + 0.1])
    wool = tint((30, 128, 138), (16, 76, 88), bump((y + 1.3) / 0.02))
    colors = tint(wool, tint(FLESH, SHADE, 0.65), ramp(y, -1.11, -1.08))
    return grid_part(points, colors, Block.BODY, closed=True)


def head_parts() -> list[Part]:
    lid, ear = _lid(), _ear()
    twins = mirrored(lid, Block.LID + 1), mirrored(ear, Block.SKULL)
    return [_eye(1), _eye(-1), lid, ear, *twins, _teeth(), _bun(), _body()]
