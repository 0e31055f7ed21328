# SPDX-License-Identifier: GPL-3.0-or-later
"""File > Export: a frame or a range of a baked model, or a capture as it is."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Object

import structsurfel as ss
from structsurfel._host import check_export, check_writable, is_gaussian

from ..base import axes, registry
from ..sources import captures
from ..surfaces import baked, storage
from ..surfaces.baked import FROZEN
from ..ui.commands import Command
from ..ui.jobs import Stepped, Steps
from . import export_steps

_FORMATS: dict[str, tuple[str, Any, str, str]] = {
    "PLY": (".ply", "ply", "Points (.ply)", "Colored points with normals, for any 3D program"),
    "GAUSSIAN_PLY": (".ply", "3dgs", "3DGS (.ply)", "Gaussian splats, with nothing lost"),
    "SPZ": (".spz", "spz", "SPZ (.spz)", "Gaussian splats in about a tenth of the size"),
    "SPLAT": (".splat", "splat", "Splat (.splat)", "Gaussian splats with one color from all sides"),
    "SSF": (
        ".ssf",
        "ssf",
        "Animation (.ssf)",
        "The model and its blocks' motion in one small file",
    ),
}


def _holds_gaussians(subject: Object) -> bool:
    if baked.is_surface(subject):
        return is_gaussian(storage.model_of(subject).surfels)
    return captures.has_gaussians(subject.data)


class STRUCTSURFEL_OT_export(Stepped, Command):
    bl_idname = "structsurfel.export"
    bl_label = "Export"
    bl_description = (
        "Write this frame or a range of frames as points or Gaussian splats, "
        "or the whole animation as one small file"
    )
    bl_options = {"PRESET"}
    without_subject = "Select a baked model, or a capture"
    when_cancelled = "was cancelled; the files that it had written are whole"

    filepath: StringProperty(
        name="File",
        description="In a range, the frame's number replaces the last ###, or else ends the name",
        subtype="FILE_PATH",
        options={"HIDDEN"},
    )
    filter_glob: StringProperty(
        name="Filter",
        description="What the file browser lists",
        default="*.ply;*.spz;*.splat;*.ssf",
        options={"HIDDEN"},
    )
    check_existing: BoolProperty(
        name="Check Existing",
        description="Warn of a file that is there",
        default=True,
        options={"HIDDEN"},
    )
    format: EnumProperty(
        name="Format",
        description="Unless it is set, the file name's suffix chooses",
        items=[(name, *each[2:]) for name, each in _FORMATS.items()],
        options={"SKIP_SAVE"},
    )
    up_axis: EnumProperty(
        name="Up Axis",
        description="The file's axis that points up",
        items=axes.choices("That of a splat format, or else that of the imported file, or Z"),
    )
    use_range: BoolProperty(
        name="Frame Range", description="Write a file for each frame, and not only for this one"
    )
    frame_start: IntProperty(
        name="Start Frame", description="The first frame, if not the scene's", options={"SKIP_SAVE"}
    )
    frame_end: IntProperty(
        name="End Frame", description="The last frame, if not the scene's", options={"SKIP_SAVE"}
    )
    _is_browsing, _checked_format = False, ""

    @classmethod
    def subject(cls, context: Context) -> Object | None:
        active = context.view_layer.objects.active
        return baked.active_surface(context) or (active if captures.is_capture(active) else None)

    @classmethod
    def obstacle(cls, context: Context, subject: Object) -> str | None:
        is_frozen = baked.is_surface(subject) and subject.structsurfel_bake.frozen
        return FROZEN if is_frozen else None

    def fill_in(self, context: Context, subject: Object) -> None:
        self._by_suffix = {each[0]: name for name, each in _FORMATS.items()}
        self._by_suffix[".ply"] = "GAUSSIAN_PLY" if _holds_gaussians(subject) else "PLY"
        self.frames(context)
        if not self.properties.is_property_set("format"):
            self.format = self._by_suffix.get(self.suffix(), self._by_suffix[".ply"])

    def suffix(self) -> str:
        return Path(self.filepath).suffix.lower()

    def invoke(self, context: Context, _: Event) -> set[str]:
        subject = self.subject(context)
        assert subject is not None
        self.fill_in(context, subject)
        self.filepath = self.filepath or bpy.path.clean_name(subject.name)
        self.check(context)
        self._is_browsing, self._is_baked = True, baked.is_surface(subject)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """A suffix that is typed chooses the format, and a format that is chosen the suffix."""
        earlier, suffix = (self.filepath, self.format), self.suffix()
        is_ours = suffix in self._by_suffix
        if is_ours and self.format == self._checked_format and suffix != _FORMATS[self.format][0]:
            self.format = self._by_suffix[suffix]
        if self.filepath and not self.filepath.endswith(("/", "\\")):
            stem = self.filepath[: -len(suffix)] if is_ours else self.filepath
            self.filepath = stem + _FORMATS[self.format][0]
        self._checked_format = self.format
        return (self.filepath, self.format) != earlier

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "format")
        layout.prop(self, "up_axis")
        if self._is_baked:
            if self.format != "SSF":
                layout.prop(self, "use_range")
            column = layout.column(align=True)
            column.active = self.use_range or self.format == "SSF"
            column.prop(self, "frame_start")
            column.prop(self, "frame_end")

    def execute(self, context: Context) -> set[str]:
        if not self._is_browsing:
            return super().execute(context)
        self._is_browsing = False
        self.check(context)
        return self.start(context)

    def cancel(self, context: Context) -> None:
        if not self._is_browsing:
            super().cancel(context)

    def steps(self, context: Context, subject: Object) -> Steps:
        self.fill_in(context, subject)
        path, format = Path(bpy.path.abspath(self.filepath)), _FORMATS[self.format][1]
        is_capture = captures.is_capture(subject)
        if format != "ssf":
            check_export(path, format)
        elif is_capture:
            raise ss.InputError(f"{path.name} would hold a model, so bake one first")
        elif self.suffix() != ".ssf":
            raise ss.InputError(f"cannot export {path} as an animation: the name must end in .ssf")
        else:
            check_writable(path)
        is_chosen = self.up_axis != "AUTO"
        up = self.up_axis if is_chosen else axes.up_of(subject)
        up = up or axes.usual(is_gaussian=_holds_gaussians(subject))
        target = export_steps.Target(path, format, up, is_chosen)
        if is_capture:
            return export_steps.of_capture(subject, target)
        frames = self.frames(context)
        if not self.use_range and format != "ssf":
            return export_steps.of_model(subject, target, None)
        if not frames:
            raise ss.InputError("the end frame is before the start frame")
        return export_steps.of_model(subject, target, frames)


def _menu_entry(menu: Any, _: Context) -> None:
    text = "Surfels or Splats (.ply, .spz, .splat, .ssf)"
    menu.layout.operator(STRUCTSURFEL_OT_export.bl_idname, text=text)


register, unregister = registry.of(
    STRUCTSURFEL_OT_export, registry.menu_entry("TOPBAR_MT_file_export", _menu_entry)
)
