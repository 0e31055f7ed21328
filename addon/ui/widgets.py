# SPDX-License-Identifier: GPL-3.0-or-later
"""What the sections of the sidebar's Structsurfel tab share."""

import textwrap

from bpy.types import Context, UILayout

_LETTER_WIDTH = 6.0
_MARGIN = 75


class Section:
    """Mixed into a `Panel`. The order is Rig 0, Paint 1, Bake 2, Animate 3, View and Render 4."""

    bl_category = "Structsurfel"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"


def paragraph(context: Context, layout: UILayout, text: str, icon: str = "NONE") -> None:
    """Blender's labels do not wrap."""
    room = context.region.width / context.preferences.system.ui_scale - _MARGIN
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(textwrap.wrap(text, max(int(room / _LETTER_WIDTH), 12))):
        indent = "NONE" if icon == "NONE" else "BLANK1"
        column.label(text=line, icon=indent if number else icon, translate=False)
