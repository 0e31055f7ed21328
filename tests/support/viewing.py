"""Opens live views, and holds their pixels against those of `ss.render`."""

import numpy as np
from browser import Cell

import structsurfel as ss

SIZE = (200, 150)
CAMERA = ss.Camera((1.5, 1.5, 5), (0, 0, 0))
MARKUP = '<img src="x" onerror="window.ran = true">'


def opened(page, subject, driver=None, camera=CAMERA, **options):
    return Cell(page, ss.view(subject, driver, camera=camera, size=SIZE, **options))


def assert_draws(cell, subject, camera=CAMERA, **options):
    expected = ss.render(subject, camera=camera, size=SIZE, **options)
    shown = cell.pixels(SIZE).astype(int)
    assert cell.page.get_by_role("alert").all_inner_texts() == []
    ours, theirs = shown[..., 3] > 127, expected[..., 3] > 127
    assert (ours ^ theirs).sum() < 0.04 * theirs.sum()
    assert np.abs(shown - expected)[ours & theirs][:, :3].mean() < 2
