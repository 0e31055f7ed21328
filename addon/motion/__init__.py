# SPDX-License-Identifier: GPL-3.0-or-later
"""The drivers, which give each block its matrix."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Context, Depsgraph, Object
from numpy.typing import NDArray

import structsurfel as ss

from .. import baked
from . import controls, panel


@contextlib.contextmanager
def resting(context: Context, source: Object, surface: Object | None) -> Iterator[Any]:
    """Holds the source in the shape that is to be baked, and gives what `bind` needs of it."""
    yield None


def bind(context: Context, surface: Object, model: ss.Model, captured: Any) -> None:
    """Ties the blocks of a new bake to what drives them."""


def followed(surface: Object) -> list[Object]:
    """The objects that must be evaluated even while hidden; `holders.connect` sees to it."""
    return baked.controls(surface)


def transforms(surface: Object, model: ss.Model, depsgraph: Depsgraph) -> NDArray[np.float64]:
    return controls.transforms(surface, depsgraph)


def copied(copy: Object, twins: dict[Object, Object]) -> None:
    """Points a duplicate's settings at its own controls."""


register, unregister = panel.register, panel.unregister
