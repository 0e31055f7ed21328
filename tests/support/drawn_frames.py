"""A capsule and a cloth in poses, and small pictures of them."""

from dataclasses import replace

import numpy as np
import shapes
from shapes import motion

import structsurfel as ss
from structsurfel._base.device import drawing_device
from structsurfel._render.camera import picture_for
from structsurfel._render.draw_list import Fade, draw_list
from structsurfel._render.render import draw
from structsurfel._render.space import Space

SIZE = 96
CAMERA = ss.Camera((1, 2, 8), (0.5, 0, 0))


def pulled(distance, scale=1):
    return np.array([np.eye(4), motion((0, 0, 0.4), (distance, 0, 0), scale=np.array(scale))])


def bake_capsule(count=12_000):
    mesh = shapes.capsule(texture=shapes.checkers(12, 8))
    return ss.bake(mesh, shapes.two_blocks(0.2), count=count)


def rippled(cloth):
    random = np.random.default_rng(0)
    return [motion(random.normal(0, 0.1, 3), 0.2 * at, at) for at in cloth.blocks.centers]


def picture(subject, camera=CAMERA, **options):
    return ss.render(subject, camera=camera, size=SIZE, background="grey", **options).astype(int)


def layer(subject, runs=None, soft=True, fade=(1, 0, 1, 0)):
    runs = None if runs is None else np.array(runs, np.int32).reshape(-1, 2)
    return replace(
        draw_list(subject),
        hard_runs=runs,
        has_soft=soft,
        fade=Fade(*fade),
        device=drawing_device("auto"),
    )


def picture_of(layers):
    image = np.empty((SIZE, SIZE, 4), np.uint8)
    draw(layers, picture_for(CAMERA, (SIZE, SIZE), Space(np.zeros(3)), (128, 128, 128, 255), image))
    return image.astype(int)


def assert_alike(actual, expected):
    """Bare surfels measure their typical radius with the new ones, so blends differ a little."""
    assert (expected != expected[0, 0]).any(axis=2).mean() > 0.1
    assert np.abs(actual - expected).mean() < 0.1
    assert (np.abs(actual - expected).max(axis=2) > 8).mean() < 0.002
