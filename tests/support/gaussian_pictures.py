"""Gaussians drawn by brute force, as the 3DGS paper tells it, and scenes to draw."""

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import sph_harm_y

import structsurfel as ss


def basis(rays, terms):
    """The real harmonics of 3DGS, which keep the Condon-Shortley phase."""
    polar, azimuth = np.arccos(rays[:, 2].clip(-1, 1)), np.arctan2(rays[:, 1], rays[:, 0])
    columns = []
    for degree in range(int(terms**0.5)):
        for order in range(-degree, degree + 1):
            value = sph_harm_y(degree, abs(order), polar, azimuth)
            columns.append((value.imag if order < 0 else value.real) * (2**0.5 if order else 1))
    return np.stack(columns, axis=1)


def colors_seen(harmonics, rays):
    rays = rays / np.linalg.norm(rays, axis=1, keepdims=True)
    return np.maximum(np.einsum("nk,nkc->nc", basis(rays, harmonics.shape[1]), harmonics) + 0.5, 0)


def brute_force(splats, camera, size, colors=None):
    """(height, width, 4) premultiplied, from 0 to 255."""
    width, height = size
    look = splats.attributes
    ahead = (camera.target - camera.eye) / np.linalg.norm(camera.target - camera.eye)
    right = np.cross(ahead, camera.up) / np.linalg.norm(np.cross(ahead, camera.up))
    axes = np.array([right, np.cross(ahead, right), ahead])
    focal = min(size) / 2 / np.tan(np.radians(camera.fov) / 2)
    rays = splats.positions - camera.eye
    colors = colors_seen(look["harmonics"], rays) if colors is None else colors
    turns = Rotation.from_quat(np.roll(look["rotations"], -1, axis=1)).as_matrix()
    shapes, centers = axes @ turns * look["scales"][:, None], rays @ axes.T
    pixels = (
        np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1) + 0.5 - np.divide(size, 2)
    )
    image, widest = np.zeros((height, width, 4)), 1.3 * np.divide(size, 2 * focal)
    for i in np.argsort(-centers[:, 2], kind="stable"):
        depth = centers[i, 2]
        if depth <= 0:
            continue
        slope = centers[i, :2] / depth
        flat = (
            np.column_stack([np.eye(2), -slope.clip(-widest, widest)]) @ shapes[i] * focal / depth
        )
        offsets = pixels - focal * slope
        power = (offsets @ np.linalg.inv(flat @ flat.T + 0.3 * np.eye(2)) * offsets).sum(-1)
        opacity = look["opacity"][i] / max(np.linalg.norm(shapes[i, 2]) / depth, 1)
        if splats.antialiased:
            # As gsplat, and the original with its anti-aliasing switched on.
            covariance = flat @ flat.T
            share = np.linalg.det(covariance) / np.linalg.det(covariance + 0.3 * np.eye(2))
            opacity *= np.sqrt(max(share, 0))
        alpha = np.minimum(opacity * np.exp(-power / 2), 0.99)[..., None]
        image += np.where(alpha < 1 / 255, 0, alpha) * (np.append(colors[i], 1) - image)
    return 255 * np.minimum(image, image[..., 3:])


def premultiplied(image):
    return np.dstack([image[..., :3] * (image[..., 3:] / 255), image[..., 3]])


def cloud(count=300, terms=16, seed=0, sigma=0.08, **changes):
    """Gaussians of all shapes, in a ball of radius about 1."""
    random = np.random.default_rng(seed)
    harmonics = random.normal(0, 0.25, (count, terms, 3))
    harmonics[:, 0] *= 4
    arrays = {
        "positions": random.normal(0, 0.45, (count, 3)),
        "scales": sigma * np.exp(random.normal(0, 0.7, (count, 3))),
        "rotations": random.normal(size=(count, 4)),
        "opacity": random.uniform(0, 1.2, count).clip(0, 1),
        "harmonics": harmonics,
    }
    return ss.Splats(**(arrays | changes))
