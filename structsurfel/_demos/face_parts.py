"""The demo head's loose parts: eyes, lids, ears, teeth, a bun and the shoulders."""

import numpy as np

from .face_skin import (
    BLUSH,
    DARK,
    EYE_CENTER,
    EYE_RADIUS,
    HAIR,
    HAIR_LIGHT,
    LID_RADIUS,
    SHADE,
    SKIN,
    Block,
)
from .sculpting import Part, bump, directions, grid_part, mirrored, ramp, tint, turned_about

BUN_CENTER = np.array([0.0, 1.27, -0.42])
_AROUND = np.linspace(-np.pi, np.pi, 96, endpoint=False)
_UP = np.linspace(-np.pi / 2, np.pi / 2, 48)[:, None]


def _eye(side: int) -> Part:
    rays = directions(
        side * 0.2 + np.linspace(-1.05, 1.05, 90), np.linspace(-0.9, 0.9, 80)[:, None]
    )
    x, y = EYE_RADIUS * rays[..., 0] - side * 0.04, EYE_RADIUS * rays[..., 1]
    distance = np.hypot(x, y)
    colors = tint((255, 253, 250), (196, 190, 200), ramp(y, 0.04, 0.2))
    iris = tint((18, 88, 96), (70, 184, 164), ramp(y, 0.06, -0.09))
    colors = tint(colors, (14, 50, 60), ramp(distance, 0.128, 0.118))
    colors = tint(colors, iris, ramp(distance, 0.112, 0.1))
    colors = tint(colors, (10, 10, 16), ramp(distance, 0.07, 0.06))
    colors = tint(colors, (255, 255, 255), ramp(np.hypot(x + 0.042, y - 0.045), 0.034, 0.026))
    return grid_part(EYE_CENTER * (side, 1, 1) + EYE_RADIUS * rays, colors, Block.EYE + (side < 0))


def _lid() -> Part:
    """A shell that turns about the eye's x axis. Most of it waits inside the head for a blink."""
    across, up = np.linspace(-0.65, 1.05, 40), np.linspace(0.46, 1.8, 50)[:, None]
    rays = directions(up, across)[..., [1, 0, 2]]
    colors = tint(tint(SKIN, SHADE, 0.45), DARK, ramp(up, 0.64, 0.58))
    return grid_part(EYE_CENTER + LID_RADIUS * rays, colors, Block.LID)


def _ear() -> Part:
    rays = directions(_AROUND, _UP)
    x, y, z = np.moveaxis(rays, -1, 0)
    hollow = ramp(np.hypot(x + 0.1, y), 0.75, 0.3) * (z > 0)
    points = np.dstack([0.15 * x * (1 + 0.2 * y), 0.2 * y, 0.07 * z - 0.085 * hollow])
    turn = turned_about((0, 0, 0), (0, 25, -14))[:3, :3]
    colors = tint(tint(SKIN, BLUSH, 0.3), SHADE, 0.8 * hollow)
    return grid_part(points @ turn.T + (0.92, -0.16, 0.06), colors, Block.SKULL, closed=True)


def _teeth() -> Part:
    x, y = np.meshgrid(np.linspace(-0.27, 0.27, 40), np.linspace(-0.605, -0.47, 8))
    points = np.dstack([x, y + 0.45 * x**2, 0.77 - 1.5 * x**2])
    return grid_part(
        points, tint((255, 252, 244), (190, 170, 165), ramp(abs(x), 0.12, 0.3)), Block.SKULL
    )


def _bun() -> Part:
    up = _UP[10:]
    locks = np.abs(np.sin(4 * _AROUND + 2.5 * up))
    points = (
        directions(_AROUND, up) * (0.34 + 0.035 * locks * np.cos(up))[..., None] * (1.1, 0.9, 1)
    )
    colors = tint(HAIR, HAIR_LIGHT, locks**2 * bump((up - 0.5) / 0.8))
    turn = turned_about((0, 0, 0), (-20, 0, 0))[:3, :3]
    return grid_part(points @ turn.T + BUN_CENTER, colors, Block.BUN, closed=True)


def _body() -> Part:
    """The neck, in the roll collar of a sweater."""
    y = np.linspace(-1.62, -0.7, 70)[:, None]
    shoulders = np.sqrt(np.clip(1 - ((y + 1.66) / 0.33) ** 2, 0, 1))
    collar = np.sqrt(np.clip(1 - ((y + 1.21) / 0.12) ** 2, 0, 1))
    neck = 0.31 + 0.09 * collar
    width, depth = neck + 0.6 * shoulders**2, neck + 0.16 * shoulders
    points = np.dstack(
        np.broadcast_arrays(
            width * np.sin(_AROUND), y - 0.05 * np.cos(_AROUND), depth * np.cos(_AROUND) - 0.05
        )
    )
    wool = tint((30, 128, 138), (18, 84, 96), bump((y + 1.33) / 0.04))
    colors = tint(wool, tint(SKIN, SHADE, 0.65), y > -1.1)
    return grid_part(points, colors, Block.BODY, closed=True)


def loose_parts() -> list[Part]:
    lid, ear = _lid(), _ear()
    twins = mirrored(lid, Block.LID + 1), mirrored(ear, Block.SKULL)
    return [_eye(1), _eye(-1), lid, ear, *twins, _teeth(), _bun(), _body()]
