# SPDX-License-Identifier: GPL-3.0-or-later
"""Changes to Blender's data that last only while something is read."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

from bpy.types import Context, Depsgraph, Mesh, Object

Change = tuple[Any, str, Any]
"""Something of Blender's, the name of a property, and a value."""


@contextlib.contextmanager
def changed(changes: Iterable[Change]) -> Iterator[None]:
    """Sets properties for a while. Those that are right stay untouched, and keep their caches."""
    with contextlib.ExitStack() as stack:
        for holder, name, value in list(changes):
            if (earlier := getattr(holder, name)) != value:
                setattr(holder, name, value)
                stack.callback(setattr, holder, name, earlier)
        yield


@contextlib.contextmanager
def evaluated(context: Context, thing: Object) -> Iterator[None]:
    """Blender evaluates no object that is disabled, excluded or in no scene."""
    with contextlib.ExitStack() as stack:
        if not _is_evaluated(context, thing):
            stack.enter_context(changed([(thing, "hide_viewport", False)]))
        if not _is_evaluated(context, thing):
            context.scene.collection.objects.link(thing)
            stack.callback(context.scene.collection.objects.unlink, thing)
        yield


@contextlib.contextmanager
def mesh_of(thing: Object, depsgraph: Depsgraph, *, all_layers: bool = False) -> Iterator[Mesh]:
    """With its modifiers. For `all_layers`, such as weights, Blender evaluates those again."""
    owner = thing.evaluated_get(depsgraph)
    try:
        yield owner.to_mesh(preserve_all_data_layers=all_layers, depsgraph=depsgraph)
    finally:
        owner.to_mesh_clear()


def _is_evaluated(context: Context, thing: Object) -> bool:
    is_in_graph = thing.evaluated_get(context.evaluated_depsgraph_get()).is_evaluated
    return bool(is_in_graph and not thing.hide_viewport)
