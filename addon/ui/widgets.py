# SPDX-License-Identifier: GPL-3.0-or-later
"""What the sections of the sidebar's Structsurfel tab share."""

import textwrap
from typing import Any

from bpy.types import Context, Object, UILayout

from ..surfaces.baked import active_source, active_surface

_LETTER_WIDTH = 6.0
_MARGIN = 75


class Section:
    """Mixed into a `Panel`. In order: Rig 0, Paint 1, Surfels 2, Animate 3, View and Render 4."""

    bl_category = "Structsurfel"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"


class SourceSection(Section):
    """Shown for the object that `subject` finds, which by default is the active source."""

    layout: Any
    subject = staticmethod(active_source)

    @classmethod
    def poll(cls, context: Context) -> bool:
        return (subject := cls.subject(context)) is not None and cls.is_shown(subject)

    @classmethod
    def is_shown(cls, subject: Object) -> bool:
        return True

    def draw(self, context: Context) -> None:
        if (subject := self.subject(context)) is not None:
            self.draw_for(context, self.layout, subject)

    def draw_for(self, context: Context, layout: UILayout, subject: Object) -> None:
        raise NotImplementedError


class SurfaceSection(SourceSection):
    subject = staticmethod(active_surface)


def large_row(layout: UILayout) -> UILayout:
    row = layout.row(align=True)
    row.scale_y = 1.4
    return row


def eye(layout: UILayout, owner: Any, name: str) -> None:
    """A toggle that is drawn as an open or a closed eye."""
    layout.prop(owner, name, text="", icon="HIDE_OFF" if getattr(owner, name) else "HIDE_ON")


def paragraph(context: Context, layout: UILayout, text: str, icon: str = "NONE") -> None:
    """Draws wrapped text, since Blender's labels do not wrap."""
    room = context.region.width / context.preferences.system.ui_scale - _MARGIN
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(textwrap.wrap(text, max(int(room / _LETTER_WIDTH), 12))):
        indent = "NONE" if icon == "NONE" else "BLANK1"
        column.label(text=line, icon=indent if number else icon, translate=False)
