"""Every function of inside/ whose name starts with "story_" is a test, which fails by raising."""

import ast
from pathlib import Path

import pytest

STORIES = [
    f"{file.stem}.{node.name}"
    for file in sorted((Path(__file__).parent / "inside").glob("*.py"))
    for node in ast.parse(file.read_text()).body
    if isinstance(node, ast.FunctionDef) and node.name.startswith("story_")
]


@pytest.mark.parametrize("story", STORIES)
def test_story(blender, tmp_path, story):
    blender.run(story, tmp_path)
