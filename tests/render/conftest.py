import pytest
import shapes
from drawn_frames import (
    bake_capsule,
)
from shapes import ASKEW

import structsurfel as ss


@pytest.fixture(scope="module")
def model():
    return bake_capsule()


@pytest.fixture(scope="module")
def cloth():
    mesh = shapes.sheet(turn=ASKEW, texture=shapes.checkers(9, 6))
    return ss.bake(mesh, *ss.paint.cloth_grid(6, 4), count=12_000)
