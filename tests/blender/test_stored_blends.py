"""The .blend files of every format version play as they did."""

import re
import shutil
from pathlib import Path

import pytest
from stored_files import STORED

STORAGE = Path(__file__).parents[2] / "addon" / "surfaces" / "storage.py"
NEWEST = int(re.search(r"FORMAT_VERSION = (\d+)", STORAGE.read_text())[1])


@pytest.mark.parametrize("version", range(1, NEWEST + 1))
def test_it_opens_plays_and_bakes_again(any_blender, tmp_path, version):
    for name in ("bakes.blend", "posed.npz"):
        shutil.copy(STORED / f"blend-{version}" / name, tmp_path)
    any_blender.run("stored.reopen", tmp_path)
