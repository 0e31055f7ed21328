# SPDX-License-Identifier: GPL-3.0-or-later
"""File > Import and drag and drop, and captures of what Blender's own importers made."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import CollectionProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, FileHandler, Object, Operator, OperatorFileListElement

import structsurfel as ss
from structsurfel._host import CAPTURE_SUFFIXES, load_capture

from ..base import axes, registry
from ..base.matrices import doubles, transformed
from ..base.problems import explain, noted_warnings
from ..sources import captures
from ..surfaces import baked
from ..ui.commands import Command, enter_object_mode
from . import blender_points, new_captures, ssf_import

_SUFFIXES = (*CAPTURE_SUFFIXES, ".ssf")
# Dropped on Blender, most of these are meshes, extensions or settings, which it opens by itself.
_NOT_DROPPED = ".obj", ".gltf", ".glb", ".vrm", ".json", ".zip", ".bin"
_DROPPED = tuple(suffix for suffix in _SUFFIXES if suffix not in _NOT_DROPPED)
_HIDDEN = {"HIDDEN", "SKIP_SAVE"}

_SAMPLES, _BACKDROP, _VIEW_DISTANCE = 10_000, 10, 7
"""The last two are in median distances from a capture's middle."""


def _look_inside(context: Context, thing: Object) -> None:
    """A raw capture's backdrop would fill the view, so that goes to its dense middle."""
    if not captures.is_capture(thing) or context.screen is None:
        return
    own = captures.positions(thing.data)
    places = transformed(doubles(thing.matrix_world), own[:: len(own) // _SAMPLES + 1])
    middle = np.median(places, axis=0)
    near, far = np.quantile(np.linalg.norm(places - middle, axis=1), (0.5, 0.99))
    for area in context.screen.areas if far > _BACKDROP * near > 0 else ():
        if area.type == "VIEW_3D":
            view = area.spaces.active.region_3d
            view.view_location, view.view_distance = middle, _VIEW_DISTANCE * near


class STRUCTSURFEL_OT_import_capture(Operator):
    bl_idname = "structsurfel.import_capture"
    bl_label = "Import Scan or Splats"
    bl_description = (
        "Import point clouds and Gaussian splats to paint and bake, or animations in .ssf files"
    )
    bl_options = {"UNDO"}

    filepath: StringProperty(
        name="File", description="The file to import", subtype="FILE_PATH", options=_HIDDEN
    )
    directory: StringProperty(
        name="Folder", description="Where the files are", subtype="DIR_PATH", options=_HIDDEN
    )
    files: CollectionProperty(
        type=OperatorFileListElement, name="Files", description="Several files", options=_HIDDEN
    )
    filter_glob: StringProperty(
        name="Filter",
        description="What the file browser lists",
        default=";".join(f"*{suffix}" for suffix in _SUFFIXES),
        options={"HIDDEN"},
    )
    up_axis: EnumProperty(
        name="Up Axis",
        description="The file's axis that points up",
        items=axes.choices("As the file says, or else -Y for splats and Z for points"),
    )

    def paths(self) -> list[Path]:
        names = [str(Path(self.directory, file.name)) for file in self.files if file.name]
        return [Path(bpy.path.abspath(name)) for name in names or filter(None, [self.filepath])]

    def draw(self, context: Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.layout.prop(self, "up_axis")

    def invoke(self, context: Context, _: Event) -> Any:
        if paths := self.paths():
            title = paths[0].name if len(paths) == 1 else f"{len(paths)} files"
            return context.window_manager.invoke_props_dialog(
                self, title=title, confirm_text="Import", translate=False
            )
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        paths, made, failures = self.paths(), list[Object](), list[str]()
        enter_object_mode(context)
        context.window_manager.progress_begin(0, 100)
        for done, path in enumerate(paths):
            context.window_manager.progress_update(100 * done // len(paths))
            try:
                with noted_warnings() as warnings:
                    made.append(self.load(context, path))
            except Exception as error:
                failures.append(explain(error))
                continue
            for warning in dict.fromkeys(warnings):
                self.report({"WARNING"}, warning)
        context.window_manager.progress_end()
        if made:
            baked.select_only(context, made[-1])
            for thing in set(made).intersection(context.view_layer.objects):
                thing.select_set(True)
            _look_inside(context, made[-1])
        if failures or not paths:
            self.report({"ERROR"}, "\n".join(failures) or "Choose a file to import")
        return {"FINISHED"} if made else {"CANCELLED"}

    def load(self, context: Context, path: Path) -> Object:
        up = None if self.up_axis == "AUTO" else self.up_axis
        if path.suffix.lower() == ".ssf":
            return ssf_import.load(context, path, up)
        capture = load_capture(path)
        usual = axes.usual(is_gaussian=isinstance(capture, ss.Splats))
        up = up or axes.from_library(capture.up) or usual
        name = path.parent.name if path.name == "meta.json" else path.stem
        return new_captures.new(context, name, capture, up)


class STRUCTSURFEL_FH_capture(FileHandler):
    bl_label = "Scan or Splats (Structsurfel)"
    bl_import_operator = STRUCTSURFEL_OT_import_capture.bl_idname
    bl_file_extensions = ";".join(_DROPPED)

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return context.area is not None and context.area.type in ("VIEW_3D", "OUTLINER")


class STRUCTSURFEL_OT_use_as_capture(Command):
    bl_idname = "structsurfel.use_as_capture"
    bl_label = "Use as Capture"
    bl_description = (
        "Show these points or splats in color, ready to paint and bake. "
        "A point cloud is hidden, and a capture takes its place"
    )
    without_subject = "Select a point cloud, or a mesh with no faces"

    @classmethod
    def subject(cls, context: Context) -> Object | None:
        active = context.view_layer.objects.active
        return (
            active if captures.can_become_capture(active) and not baked.is_surface(active) else None
        )

    def run(self, context: Context, subject: Object) -> None:
        capture = blender_points.read(subject)
        if subject.type == "MESH":
            attributes = captures.attributes_of(capture)
            captures.write(subject.data, capture, attributes)
            new_captures.set_up(subject, attributes)
            return
        thing = new_captures.new(context, f"{subject.name} capture", capture, "Z")
        axes.remember(thing, None, 0 * capture.origin)
        thing.location = capture.origin
        thing.matrix_world = subject.matrix_world @ thing.matrix_basis
        subject.hide_render = True
        subject.hide_set(True)
        baked.select_only(context, thing)


def _menu_entry(menu: Any, _: Context) -> None:
    text = "Scan or Splats (.ply, .spz, .sog, .splat, .las, .e57, .xyz, .ssf)"
    menu.layout.operator(STRUCTSURFEL_OT_import_capture.bl_idname, text=text)


register, unregister = registry.of(
    STRUCTSURFEL_OT_import_capture,
    STRUCTSURFEL_FH_capture,
    STRUCTSURFEL_OT_use_as_capture,
    registry.menu_entry("TOPBAR_MT_file_import", _menu_entry),
)
