# SPDX-License-Identifier: GPL-3.0-or-later
"""Ready scenes to play, render and take apart. Each is a new scene, beside the artist's own."""

from typing import Any

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Menu, Operator

from ..base import registry
from ..base.problems import explain
from ..surfaces import baked
from ..ui import jobs
from ..ui.commands import enter_object_mode
from . import face, flag

_DEMOS = [
    ("FLAG", "Flag", "A flag that flies in the wind on our mass-spring", "FORCE_WIND", 0),
    ("FACE", "Face", "A face with a keyed muscle slider for each expression", "MONKEY", 1),
]
_KINDS_OF_DATA = (
    *("scenes", "collections", "objects", "meshes", "cameras", "lights", "worlds"),
    *("materials", "images", "node_groups", "actions"),
)


class STRUCTSURFEL_OT_add_demo(Operator):
    bl_idname = "structsurfel.add_demo"
    bl_label = "Add Demo Scene"
    bl_description = (
        "Add a scene with a baked, animated model, light and camera, and go there. "
        "The scene menu at the top leads back"
    )
    bl_options = {"UNDO"}

    kind: EnumProperty(name="Demo", description="The scene to add", items=_DEMOS)

    @classmethod
    def description(cls, _: Context, properties: Any) -> str:
        what = next(each[2] for each in _DEMOS if each[0] == properties.kind)
        return f"{what}, in a new scene with light and camera. Yours stays as it is"

    @classmethod
    def poll(cls, context: Context) -> bool:
        no_window = "There is no window to show the scene in" if context.window is None else ""
        if reason := jobs.obstacle() or no_window:
            cls.poll_message_set(reason)
        return not reason

    def execute(self, context: Context) -> set[str]:
        window, before = context.window, _all_data()
        home, layer = window.scene, window.view_layer
        try:
            enter_object_mode(context)
            window.scene = bpy.data.scenes.new(f"Structsurfel {self.kind.title()}")
            surface = (flag if self.kind == "FLAG" else face).build(context)
        except Exception as error:
            window.scene, window.view_layer = home, layer
            bpy.data.batch_remove(_all_data() - before)
            self.report({"ERROR"}, explain(error))
            return {"CANCELLED"}
        baked.select_only(context, surface)
        if context.area and context.area.type == "VIEW_3D":
            context.area.spaces.active.region_3d.view_perspective = "CAMERA"
            region = next(each for each in context.area.regions if each.type == "WINDOW")
            with context.temp_override(region=region):
                bpy.ops.view3d.view_center_camera()
        self.report({"INFO"}, f'Press Space to play, or F12 to render. "{home.name}" is as it was')
        return {"FINISHED"}


def _all_data() -> set[Any]:
    return {each for kind in _KINDS_OF_DATA for each in getattr(bpy.data, kind)}


def _draw_in_menu(menu: Menu, _: Context) -> None:
    menu.layout.operator_menu_enum(
        "structsurfel.add_demo", "kind", text="Structsurfel Demo Scene", icon="SCENE_DATA"
    )


register, unregister = registry.of(
    STRUCTSURFEL_OT_add_demo, registry.menu_entry("VIEW3D_MT_add", _draw_in_menu)
)
