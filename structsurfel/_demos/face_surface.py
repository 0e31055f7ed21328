"""The demo's head: one surface with hair, open eyes, and a mouth that has an inside.

The head is about 2 wide, round the origin. It looks along +z, and its own left is +x.
"""

from enum import IntEnum

import numpy as np

from structsurfel._base.arrays import Doubles, Indices

from .sculpting import Part, bump, directions, grid_quads, grid_uvs, ramp, smooth_max, tint


class Block(IntEnum):
    """The blocks' labels. Each block on the right follows its twin on the left."""

    SKULL = 0
    BODY = 1
    BUN = 2
    JAW = 3
    UPPER_LIP = 4
    LOWER_LIP = 5
    CORNER = 6
    CHEEK = 8
    BROW = 10
    EYE = 12
    LID = 14


SOFT = -1
FLESH, SHADE, BLUSH = (250, 196, 160), (208, 132, 104), (246, 134, 122)
HAIR, HAIR_LIGHT, DARK = (104, 46, 30), (172, 88, 46), (48, 24, 22)
BROW = (74, 32, 22)
LIPS, THROAT, TONGUE = (222, 98, 100), (62, 12, 22), (206, 82, 96)
EYE_CENTER, EYE_RADIUS = np.array([0.31, -0.03, 0.49]), 0.3
# Surfaces that are closer than about a spacing would show through one another.
LID_RADIUS, _SOCKET_RADIUS = EYE_RADIUS + 0.035, EYE_RADIUS + 0.07

_ROWS, _COLUMNS, _MOUTH_ROW = 220, 280, 62
_MOUTH_HALF_WIDTH = 0.27
# Centres and radii, for x >= 0: the cranium, the jaw, a cheek and the chin.
_MASSES = (
    ((0, 0.14, 0.1), (0.87, 0.85, 0.78)),
    ((0, -0.4, 0.3), (0.68, 0.58, 0.6)),
    ((0.37, -0.36, 0.48), (0.32, 0.31, 0.33)),
    ((0, -0.74, 0.56), (0.3, 0.22, 0.26)),
)
# Heights by the angle round the head. The hair is parted over the left brow.
_HAIRLINE = (
    *((-np.pi, -0.6), (-2.1, -0.45), (-1.75, 0.05), (-1.45, 0.05), (-1.22, -0.15), (-1.0, 0.3)),
    *((-0.55, 0.57), (0, 0.7), (0.3, 0.84), (0.45, 0.76), (0.75, 0.58), (1.02, 0.3)),
    *((1.22, -0.15), (1.45, 0.05), (1.75, 0.05), (2.1, -0.45), (np.pi, -0.6)),
)


def _bare_head() -> Doubles:
    """(rows, columns, 3) points, found along rays from the origin and densest in the face."""
    steps = np.linspace(-np.pi, np.pi, _COLUMNS, endpoint=False)
    around = steps - 0.55 * np.sin(steps)
    knots = (0, 14, _MOUTH_ROW, 175, _ROWS - 1), (-np.pi / 2, -1.1, -0.62, 0.8, np.pi / 2)
    up = np.interp(np.arange(_ROWS), *knots)[:, None]
    smile = 0.045 * bump((up + 0.62) / 0.3) * bump(around / 0.9) * (1 - bump(around / 0.33))
    rays = directions(around, up + smile)
    folded = np.dstack([np.abs(rays[..., 0]), rays[..., 1:]])
    distance = np.ones(rays.shape[:2])
    for _ in range(8):
        depth = np.full_like(distance, -1.0)
        for center, radii in _MASSES:
            scaled = np.linalg.norm((folded * distance[..., None] - center) / radii, axis=-1)
            depth = smooth_max(depth, (1 - scaled) * min(radii), 0.16)
        distance += depth
    return rays * distance[..., None]


class _Surface:
    """Each step shapes, colours and labels one feature. `x` is the distance from the middle."""

    def __init__(self) -> None:
        self.points = _bare_head()
        self.x, self.y = np.abs(self.points[..., 0]), self.points[..., 1].copy()
        self.front = ramp(self.points[..., 2], 0.1, 0.4)
        self.is_right = self.points[..., 0] < 0
        self.colors = np.broadcast_to(np.array(FLESH, np.float64), self.points.shape)
        is_back = self.points[..., 2] < 0.05 + 0.6 * np.minimum(self.y + 0.45, 0)
        self.labels = np.where(is_back, Block.SKULL, SOFT).astype(np.int32)

    def _raise(self, height: Doubles) -> None:
        self.points[..., 2] += height * self.front

    def _paint(self, color: tuple[int, int, int], cover: Doubles) -> None:
        self.colors = tint(self.colors, color, cover * self.front)

    def _label(self, block: Block, distance: Doubles) -> None:
        inside = (distance < 1) & (self.front > 0.5)
        self.labels[inside] = block + (self.is_right[inside] & (block >= Block.CORNER))

    def cheeks_and_chin(self) -> None:
        x, y = self.x, self.y
        self._paint(BLUSH, 0.55 * bump((x - 0.5) / 0.19, (y + 0.38) / 0.14))
        self._label(Block.CHEEK, np.hypot(x - 0.5, y + 0.38) / 0.055)
        self._label(Block.JAW, np.hypot(x / 0.25, (y + 1.02) / 0.1))

    def nose(self) -> None:
        x, y = self.x, self.y
        bridge = 0.075 * bump(x / 0.085) * ramp(y, 0.12, -0.26) * ramp(y, -0.4, -0.28)
        tip = 0.16 * bump((np.hypot(x / 0.115, (y + 0.3) / 0.1)) ** 1.4)
        wings = 0.075 * bump((np.hypot((x - 0.105) / 0.065, (y + 0.335) / 0.06)) ** 1.4)
        self._raise((bridge**2 + tip**2 + wings**2) ** 0.5)
        self._paint(BLUSH, 0.4 * bump(x / 0.12, (y + 0.29) / 0.09))
        self._paint(SHADE, 0.4 * bump(x / 0.15, (y + 0.4) / 0.035))
        self._paint((120, 56, 48), 0.55 * bump((x - 0.075) / 0.035, (y + 0.375) / 0.025))
        self._label(Block.SKULL, np.hypot(x / 0.1, (y + 0.18) / 0.2))

    def eyes(self) -> None:
        x, y = self.x, self.y
        from_axis = np.hypot(x - EYE_CENTER[0], y - EYE_CENTER[1])
        # A parabola, which clears the lid's sphere and runs out into the cheek with no crease.
        socket = EYE_CENTER[2] + _SOCKET_RADIUS - from_axis**2 / (2 * _SOCKET_RADIUS)
        z = self.points[..., 2]
        self._raise((smooth_max(z, socket, 0.08) - z) * ramp(from_axis, 0.55, 0.25))
        above = y + 0.02 - 0.08 * (x - 0.37)
        self.opening = np.hypot((x - 0.37) / 0.225, above / np.where(above > 0, 0.205, 0.16))
        self.opening[self.front < 1] = 9
        self._raise(
            -np.interp(above, (-0.1, 0.05), (0.088, 0.1)) * ramp(self.opening, 1.3, 0.8) ** 2
        )
        self._paint(SHADE, 0.7 * ramp(self.opening - np.abs(above), 1.2, 0.7))
        outer = ramp(x, 0.4, 0.56) * ramp(above, -0.05, 0.03) * ramp(above, 0.19, 0.1)
        self._paint(DARK, outer * ramp(self.opening, 1.25, 1.0))
        self._label(Block.SKULL, np.where(above > -0.02, self.opening / 1.15, 9))

    def brows(self) -> None:
        x, y = self.x, self.y
        along = np.clip(x, 0.21, 0.57)
        spine = 0.375 - 1.3 * (along - 0.38) ** 2
        outside = np.hypot(x - along, y - spine) - np.interp(along, (0.3, 0.57), (0.046, 0.022))
        self._raise(0.015 * ramp(outside, 0.05, -0.04))
        self._paint(BROW, ramp(outside, 0.026, -0.026))
        self._label(Block.BROW, 1 + outside - 0.005)

    def lips(self) -> None:
        x, row = self.x, self.points[_MOUTH_ROW]
        above = self.y - row[:, 1]
        width = np.sqrt(np.maximum(1 - (x / (_MOUTH_HALF_WIDTH + 0.015)) ** 2, 1e-6))
        thickness = np.where(above > 0, 0.066, 0.09) * width**1.2
        outside = np.abs(above) - thickness
        fade = ramp(x, _MOUTH_HALF_WIDTH + 0.04, _MOUTH_HALF_WIDTH - 0.04)
        self._raise(0.035 * bump(x / 0.3, above / 0.17))
        self._raise(0.025 * width * ramp(outside, 0.05, -0.05) - 0.035 * bump(above / 0.03) * fade)
        self._paint(SHADE, 0.3 * bump(x / 0.16, (above + 0.14) / 0.04))
        self._paint(LIPS, ramp(outside, 0.026, -0.026) * fade)
        self._paint((130, 40, 50), bump(above / 0.022) * fade)
        self._label(Block.CORNER, np.hypot(x - _MOUTH_HALF_WIDTH - 0.02, above) / 0.045)
        lip = np.maximum(x / 0.08, 1 + outside)
        self._label(Block.UPPER_LIP, np.where(above > 0, lip, 9))
        self._label(Block.LOWER_LIP, np.where(above <= 0, lip, 9))

    def hair(self) -> None:
        x, y, z = np.moveaxis(self.points, -1, 0)
        around = np.arctan2(x, z)
        line = np.interp(around[_ROWS // 2], *np.transpose(_HAIRLINE))
        for _ in range(6):
            line = (np.roll(line, 1) + line + np.roll(line, -1)) / 3
        curve = np.column_stack([around[_ROWS // 2], line]).astype(np.float32)
        distance = np.full(y.shape, np.inf)
        for angle, height in curve:
            distance = np.minimum(distance, (0.8 * (around - angle)) ** 2 + (y - height) ** 2)
        inside = np.copysign(np.sqrt(distance), y - np.interp(around, *curve.T))
        # The locks run from the hairline to the bun.
        flow = np.arctan2(x - 0.12 * ramp(z, 0, 0.8), 0.92 * z + 0.38 * y)
        locks = np.abs(np.sin(8 * flow + 0.7 * np.sin(5 * flow)))
        volume = 0.05 + 0.06 * ramp(y, -0.2, 0.7) + 0.04 * np.sqrt(locks + 0.05)
        self.colors = tint(self.colors, SHADE, 0.6 * ramp(inside, -0.1, 0.02))
        strands = tint(HAIR, HAIR_LIGHT, locks**2 * (0.35 + 0.65 * bump((y - 0.75) / 0.35)))
        self.colors = tint(self.colors, strands, ramp(inside, -0.035, 0.03))
        rise = ramp(inside, -0.04, 0.16)
        self.points *= (1 + volume * rise)[..., None]
        self.labels[inside > 0] = Block.SKULL


def _mouth_inside(rim: Doubles, side: Doubles) -> tuple[Doubles, Doubles]:
    """Rings of points and colours behind the lips' `rim`; `side` is 1 above and -1 below."""
    depth = np.array([0.03, 0.06, 0.12, 0.2, 0.27, 0.3])[:, None]
    height = np.array([0.004, 0.05, 0.085, 0.07, 0.04, 0])[:, None]
    roundness = np.sqrt(np.maximum(1 - (rim[:, 0] / np.abs(rim[:, 0]).max()) ** 2, 0))
    offsets = np.broadcast_arrays(-0.5 * depth * rim[:, 0], height * side * roundness, -depth)
    rings = rim + np.stack(offsets, axis=-1)
    rings[-1] = rings[-1].mean(axis=0) - (0, 0, 0.06)
    tongue = (side < 0) * ramp(roundness, 0.55, 0.8) * bump((depth - 0.15) / 0.07)
    return rings, tint(THROAT, TONGUE, tongue)


def _with_mouth(surface: _Surface, numbers: Indices) -> Part:
    """Cuts the surface along the mouth's row, and hangs the mouth's inside on the cut."""
    row = _MOUTH_ROW
    slit = np.flatnonzero((surface.x[row] < _MOUTH_HALF_WIDTH) & (surface.front[row] == 1))
    cut = slit[1:-1]
    upper = numbers[row:].copy()
    upper[0, cut] = numbers.size + np.arange(len(cut))
    upper_points = (2 * surface.points[row, cut] + surface.points[row + 1, cut]) / 3
    points = np.vstack([surface.points.reshape(-1, 3), upper_points])
    rim = np.concatenate([numbers[row, slit], upper[0, cut[::-1]]])
    rings, ring_colors = _mouth_inside(points[rim], np.where(rim < numbers.size, -1.0, 1.0))
    inside = len(points) + np.arange(rings.size // 3, dtype=np.int32).reshape(rings.shape[:2])
    pieces = numbers[: row + 1], upper, np.vstack([rim, inside])
    grids = [np.hstack([piece, piece[:, :1]]) for piece in pieces]
    # The lips touch, so they need room between them in a map.
    bands = (0.1, 0.34), (0.37, 1), (0, 0.07)
    return Part(
        np.vstack([points, rings.reshape(-1, 3)]),
        np.vstack([grid_quads(grid) for grid in grids]),
        np.vstack(
            [surface.colors.reshape(-1, 3), surface.colors[row, cut], ring_colors.reshape(-1, 3)]
        ),
        np.concatenate(
            [surface.labels.ravel(), surface.labels[row + 1, cut], np.full(inside.size, SOFT)]
        ),
        np.vstack([grid_uvs(grid, *band) for grid, band in zip(grids, bands, strict=True)]),
    )


def head() -> Part:
    surface = _Surface()
    surface.cheeks_and_chin()
    surface.eyes()
    surface.nose()
    surface.brows()
    surface.lips()
    surface.hair()
    whole = _with_mouth(
        surface, np.arange(_ROWS * _COLUMNS, dtype=np.int32).reshape(_ROWS, _COLUMNS)
    )
    in_eye = np.isin(whole.quads, np.flatnonzero(surface.opening < 0.85)).all(axis=1)
    return Part(whole.points, whole.quads[~in_eye], whole.colors, whole.labels, whole.uvs[~in_eye])
