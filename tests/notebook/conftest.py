import numpy as np
import pytest
from viewing import MARKUP

import structsurfel as ss


@pytest.fixture(scope="module")
def arm():
    """A tube in three groups, the last of which is named like markup."""
    ring = [(-0.4, -0.4), (0.4, -0.4), (0.4, 0.4), (-0.4, 0.4)]
    points = np.array([(x, y, z) for x in np.linspace(-1.4, 1.4, 9) for y, z in ring])
    faces = [[at + k, at + (k + 1) % 4, at + 4 + (k + 1) % 4, at + 4 + k]
             for at in range(0, 32, 4) for k in range(4)]  # fmt: skip
    groups = {"upper": range(16), "lower": range(16, 24), MARKUP: range(24, 36)}
    cage = ss.Cage(points, faces, groups, parents={"lower": "upper", MARKUP: "lower"})
    return ss.bake(cage.surface(colors=0.55 + 0.4 * np.sin(2 * points)), cage, count=4000)
