# SPDX-License-Identifier: GPL-3.0-or-later
"""The interface of a driver, which gives each block its matrix at the current frame."""

from collections.abc import Iterable
from typing import Any

from bpy.types import Context, Depsgraph, Object, UILayout

import structsurfel as ss
from structsurfel._host import Doubles, Pose

from ..base import temporary
from . import parenting, shapes

MOST_ROWS = 6
"""Of a list in the Animate section."""


class BakeNeededError(ss.InputError):
    """The binding takes another bake than the surface has."""


class Driver:
    """Holds no state: a surface's settings are in its `structsurfel_motion`."""

    label: str
    description: str
    icon: str
    has_binding = False
    """Whether the Bind button applies."""

    def transforms(self, surface: Object, model: ss.Model, depsgraph: Depsgraph) -> Doubles:
        """(B, 4, 4) from rest to posed, in the surface's space."""
        raise NotImplementedError

    def pose(self, surface: Object, model: ss.Model, depsgraph: Depsgraph) -> Pose:
        return Pose(self.transforms(surface, model, depsgraph), shapes.weights(surface, depsgraph))

    def draw(self, context: Context, layout: UILayout, surface: Object) -> None:
        """Draws the driver's part of the Animate section."""
        raise NotImplementedError

    def draw_block(self, layout: UILayout, block: Any, settings: Any) -> None:
        """Adds to a block's row in `block_list`."""

    def suits(self, source: Object) -> bool:
        """Whether a first bake of this source starts with this driver."""
        return False

    def uses_rest_frame(self, source: Object) -> bool:
        """Whether the source is read at the rest frame, and not at the current one."""
        return False

    def rest_changes(self, source: Object, motion: Any) -> Iterable[temporary.Change]:
        """What to set while a rebake reads the source, to get the same rest shape again."""
        return ()

    def set_parent(self, surface: Object) -> None:
        """Undoes any parenting that would count the driver's motion twice. Runs before `bind`."""
        parenting.release(surface)

    def bind(self, context: Context, surface: Object, model: ss.Model) -> None:
        """Sets the surface up, after each bake and whenever the driver is chosen."""

    def unbind(self, surface: Object) -> None:
        """Drops what `bind` stored. All drivers get this call before any is bound."""

    def followed_mesh(self, surface: Object) -> Object | None:
        """An object whose deformed mesh Blender must evaluate, even while it is hidden."""
        return None

    def on_followed_changed(self, surface: Object) -> None:
        """Runs when the artist gives the source an armature or a parent after the bake."""

    def shows_all_controls(self, motion: Any) -> bool:
        return False

    def is_pin(self, settings: Any) -> bool:
        """Whether the block with these settings follows its control, whatever moves the others."""
        return False

    def prepare_keying(self, context: Context, surface: Object, last_frame: int) -> None:
        """Runs before Bake to Keyframes steps through the frames."""


def block_list(layout: UILayout, surface: Object, *, selects: bool) -> None:
    """A click on a row `selects` the block's control."""
    bake = surface.structsurfel_bake
    active = bake if selects else surface.structsurfel_motion
    rows = min(len(bake.blocks), MOST_ROWS)
    layout.template_list(
        "STRUCTSURFEL_UL_controls", "", bake, "blocks", active, "active_block", rows=rows
    )
