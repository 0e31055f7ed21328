# SPDX-License-Identifier: GPL-3.0-or-later
"""The changes that make the viewport evaluate an object as a render does."""

from collections.abc import Iterator

from bpy.types import Object, Scene

from ..base.temporary import Change

_VIEWPORT_AND_RENDER_SETTINGS = (
    ("show_viewport", "show_render"),
    ("levels", "render_levels"),
    ("steps", "render_steps"),
    ("viewport_resolution", "resolution"),
)
_MOST_FACES = 20_000_000


def exactly(thing: Object, scene: Scene) -> Iterator[Change]:
    if scene.render.use_simplify:
        yield scene.render, "simplify_subdivision", scene.render.simplify_subdivision_render
    for modifier in thing.modifiers:
        for shown, rendered in _VIEWPORT_AND_RENDER_SETTINGS:
            if hasattr(modifier, shown) and hasattr(modifier, rendered):
                yield modifier, shown, getattr(modifier, rendered)


def for_bake(source: Object, scene: Scene) -> Iterator[Change]:
    """No coarser than the viewport has it. There are none if renders subdivide it too far."""
    levels = sum(getattr(each, "render_levels", 0) for each in source.modifiers if each.show_render)
    if len(source.data.polygons) * 4**levels <= _MOST_FACES:
        for owner, name, value in exactly(source, scene):
            yield (
                owner,
                name,
                value if name == "show_viewport" else max(value, getattr(owner, name)),
            )
