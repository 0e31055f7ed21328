"""Surfels made by hand, for the tests of drawing."""

import numpy as np

import structsurfel as ss

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


def discs(positions, normals, radii, colors=RED, block=-1, generated=False):
    positions = np.array(positions, np.float32).reshape(-1, 3)

    def rows(values, dtype, *width):
        return np.array(np.broadcast_to(values, (len(positions), *width)), dtype)

    normals = rows(normals, np.float32, 3)
    return ss.Surfels(
        positions,
        normals / np.linalg.norm(normals, axis=1, keepdims=True),
        rows(radii, np.float32),
        rows(colors, np.uint8, 3),
        rows(block, np.int32),
        rows(generated, bool),
    )


def joined(*parts):
    names = ("positions", "normals", "radii", "colors", "block", "generated")
    return ss.Surfels(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def sheet(side, colors=RED, z=0.0, facing=1):
    """The square from -1 to 1, with `side` discs each way, whose radius is their spacing."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, side)] * 2)
    points = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, z)])
    return discs(points, (0, 0, facing), 2 / (side - 1), colors)


def ball(count, colors=RED, radius=1.0, center=(0, 0, 0)):
    """1.3 discs to a square spacing."""
    height = 1 - (2 * np.arange(count) + 1) / count
    angle, ring = np.arange(count) * np.pi * (3 - 5**0.5), np.sqrt(1 - height**2)
    normals = np.column_stack([ring * np.cos(angle), height, ring * np.sin(angle)])
    spacing = radius * np.sqrt(4 * np.pi * 1.3 / count)
    return discs(normals * radius + center, normals, spacing, colors)
