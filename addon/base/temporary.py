# SPDX-License-Identifier: GPL-3.0-or-later
"""Changes to Blender's data that last only while something is read."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

from bpy.types import Context, Depsgraph, Mesh, Object

Change = tuple[Any, str, Any]
"""A Blender struct, the name of one of its properties, and the value to set."""


@contextlib.contextmanager
def changed(changes: Iterable[Change]) -> Iterator[None]:
    """Sets properties temporarily. Writing an equal value would reset caches, so it is skipped."""
    with contextlib.ExitStack() as stack:
        for owner, name, value in list(changes):
            if (earlier := getattr(owner, name)) != value:
                setattr(owner, name, value)
                stack.callback(setattr, owner, name, earlier)
        yield


@contextlib.contextmanager
def evaluated(context: Context, thing: Object) -> Iterator[None]:
    """Makes Blender evaluate an object even if it is disabled, excluded or in no scene."""
    with contextlib.ExitStack() as stack:
        if not _is_evaluated(context, thing):
            stack.enter_context(changed([(thing, "hide_viewport", False)]))
        if not _is_evaluated(context, thing):
            context.scene.collection.objects.link(thing)
            stack.callback(context.scene.collection.objects.unlink, thing)
        yield


@contextlib.contextmanager
def mesh_of(thing: Object, depsgraph: Depsgraph, *, all_layers: bool = False) -> Iterator[Mesh]:
    """The evaluated mesh. `all_layers` includes vertex weights, and costs a second evaluation."""
    owner = thing.evaluated_get(depsgraph)
    try:
        yield owner.to_mesh(preserve_all_data_layers=all_layers, depsgraph=depsgraph)
    finally:
        owner.to_mesh_clear()


def _is_evaluated(context: Context, thing: Object) -> bool:
    is_in_graph = thing.evaluated_get(context.evaluated_depsgraph_get()).is_evaluated
    return bool(is_in_graph and not thing.hide_viewport)
