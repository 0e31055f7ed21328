"""The wave test: a 3 x 2 cloth bent without stretching. NumPy alone, so Blender can run it too."""

import numpy as np

SPACING = 0.0125
_ALONG = np.array([0.9, 0.436, 0]) / np.hypot(0.9, 0.436)


def wave(points, phase=0.0):
    """Where points of the flat cloth go: at distance s the slope angle is 0.8 sin(2.6 s)."""
    steps = np.linspace(-1, 5, 24_001)
    angles = 0.8 * np.sin(2.6 * (steps[1:] + steps[:-1]) / 2 + phase)
    ahead, up = (np.append(0, np.cumsum(f(angles) * np.diff(steps))) for f in (np.cos, np.sin))
    s = points @ _ALONG
    bent = points + np.outer(np.interp(s, steps, ahead) - 1 - s, _ALONG)
    bent[:, 2] += np.interp(s, steps, up)
    return bent


def best_rigid(rest, posed):
    u, _, vt = np.linalg.svd((posed - posed.mean(0)).T @ (rest - rest.mean(0)))
    matrix = np.eye(4)
    matrix[:3, :3] = u @ np.diag([1, 1, np.linalg.det(u @ vt)]) @ vt
    matrix[:3, 3] = posed.mean(0) - matrix[:3, :3] @ rest.mean(0)
    return matrix


def wave_transforms(model, phase=0.0):
    """For each block, the rigid motion that fits the wave best."""
    surfels = model.surfels
    blocks = (surfels.positions[surfels.block == b].astype(float) for b in range(len(model.blocks)))
    return np.array([best_rigid(rest, wave(rest, phase)) for rest in blocks])


def wave_error(model, soft_positions):
    """Root mean square, in spacings. `soft_positions` starts with the baked soft surfels."""
    rest = model.surfels.positions[model.surfels.block < 0].astype(float)
    misses = soft_positions[: len(rest)] - wave(rest)
    return float(np.sqrt((misses**2).sum(axis=1).mean()) / model.spacing)
