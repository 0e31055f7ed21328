# SPDX-License-Identifier: GPL-3.0-or-later
"""Pairs what a module adds to Blender with the way to remove it again.

A module ends with `register, unregister = registry.of(...)`, and so can be a part of another's.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import bpy


class Part(NamedTuple):
    register: Callable[[], Any] = lambda: None
    unregister: Callable[[], Any] = lambda: None


def of(*parts: Any) -> Part:
    """Registers Blender classes, modules and `Part`s in order, and unregisters them in reverse."""
    own = [
        Part(*bpy.utils.register_classes_factory([each])) if isinstance(each, type) else each
        for each in parts
    ]
    return Part(
        lambda: _call([each.register for each in own]),
        lambda: _call([each.unregister for each in reversed(own)]),
    )


def _call(functions: list[Callable[[], Any]]) -> None:
    for function in functions:
        function()


def attribute(owner: type, name: str, definition: Any) -> Part:
    """Adds a property to one of Blender's types."""
    return Part(lambda: setattr(owner, name, definition), lambda: delattr(owner, name))


def pointer(owner: type, name: str, group: type, label: str, description: str) -> Part:
    """Registers a property group, and adds it to one of Blender's types."""
    definition = bpy.props.PointerProperty(type=group, name=label, description=description)
    return of(group, attribute(owner, name, definition))


def appended(callbacks: list[Any], function: Callable[..., Any]) -> Part:
    return Part(lambda: callbacks.append(function), lambda: callbacks.remove(function))


def menu_entry(menu: str, draw: Callable[..., None]) -> Part:
    """Takes the menu by name, since Reload Scripts replaces its class."""
    return Part(
        lambda: getattr(bpy.types, menu).append(draw), lambda: getattr(bpy.types, menu).remove(draw)
    )


def handlers(**by_event: Callable[..., None]) -> Part:
    """Application handlers, which stay when another file is loaded."""
    return of(
        *(
            appended(getattr(bpy.app.handlers, event), bpy.app.handlers.persistent(handler))
            for event, handler in by_event.items()
        )
    )


def draw_handler(draw: Callable[[], None], stage: str) -> Part:
    """Has every 3D view call `draw`."""
    view, handles = bpy.types.SpaceView3D, list[Any]()
    return Part(
        lambda: handles.append(view.draw_handler_add(draw, (), "WINDOW", stage)),
        lambda: view.draw_handler_remove(handles.pop(), "WINDOW"),
    )


def cleanup(*functions: Callable[[], Any]) -> Part:
    """Calls these when the add-on is disabled."""
    return Part(unregister=lambda: _call(list(functions)))
