# SPDX-License-Identifier: GPL-3.0-or-later
"""Bake, Clear and New Map."""

import bpy
import numpy as np
from bpy.props import EnumProperty
from bpy.types import Context, Object, Operator

import structsurfel as ss

from . import rig
from .playback import explain, problems
from .settings import active_source, select_only
from .source import read_image, read_mesh

_MAP_SIZE = 1024


class _SourceOperator(Operator):
    """Works on the active source, and reports any failure as one sentence."""

    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012 (Blender wants a plain set)

    @classmethod
    def obstacle(cls, source: Object) -> str | None:
        return None if source.structsurfel.stored else "There is no bake yet"

    @classmethod
    def poll(cls, context: Context) -> bool:
        source = active_source(context)
        if source is None:
            reason: str | None = "Select a mesh object"
        elif source.library is not None:
            reason = "The object is linked from another file; make it local"
        else:
            reason = cls.obstacle(source)
        if reason:
            cls.poll_message_set(reason)
        return not reason

    def run(self, context: Context, source: Object) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        try:
            if context.mode != "OBJECT":
                bpy.ops.object.mode_set(mode="OBJECT")
            source = active_source(context)
            # An appended source is in no scene, where Blender would not evaluate it.
            if source is not None and not source.users_scene:
                context.scene.collection.objects.link(source)
            self.run(context, source)
        except Exception as error:
            self.report({"ERROR"}, explain(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class STRUCTSURFEL_OT_bake(_SourceOperator):
    bl_idname = "structsurfel.bake"
    bl_label = "Bake"
    bl_description = (
        "Turn the mesh into surfels, with a control for each painted block. "
        "Blocks that were there before keep their controls and animation"
    )

    @classmethod
    def obstacle(cls, source: Object) -> str | None:
        return None if source.structsurfel.hardness else "Choose a hardness map first"

    def run(self, context: Context, source: Object) -> None:
        settings, manager = source.structsurfel, context.window_manager
        mesh, warnings = read_mesh(source, context.evaluated_depsgraph_get())
        manager.progress_begin(0, 100)
        try:
            model = ss.bake(
                mesh,
                read_image(settings.hardness),
                read_image(settings.softness) if settings.softness else None,
                count=settings.count,
                progress=lambda _, fraction: manager.progress_update(100 * fraction),
            )
        finally:
            manager.progress_end()
        bounds = mesh.origin + np.stack([mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)])
        rig.build(context, source, model, bounds)

        counts = model.report.counts
        settings.summary = (
            f"{counts['surfels']:,} surfels, {counts['soft'] / counts['surfels']:.0%} soft\n"
            f"Blocks: {counts['blocks']:,}, feature points: {counts['feature points']:,}"
        )
        warnings += model.report.warnings
        settings.warnings = "\n".join(warnings)
        self.report(
            {"WARNING" if warnings else "INFO"},
            ". ".join(warnings or settings.summary.splitlines()),
        )


class STRUCTSURFEL_OT_clear(_SourceOperator):
    bl_idname = "structsurfel.clear"
    bl_label = "Clear"
    bl_description = (
        "Remove the bake with its controls and their animation, and show the mesh again"
    )

    def run(self, context: Context, source: Object) -> None:
        rig.clear(source)
        problems.pop(source.session_uid, None)
        context.view_layer.update()
        if source.name in context.view_layer.objects:
            source.hide_set(False)
        select_only(context, source)


class STRUCTSURFEL_OT_new_map(Operator):
    bl_idname = "structsurfel.new_map"
    bl_label = "New Map"
    bl_description = "Make a white image to paint this map on"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012 (Blender wants a plain set)

    kind: EnumProperty(
        name="Kind",
        description="The map to make",
        items=[("hardness", "Hardness", ""), ("softness", "Softness", "")],
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        source = active_source(context)
        return source is not None and source.library is None

    def execute(self, context: Context) -> set[str]:
        if (source := active_source(context)) is None:
            return {"CANCELLED"}
        image = bpy.data.images.new(f"{source.name} {self.kind}", _MAP_SIZE, _MAP_SIZE)
        image.generated_color = (1, 1, 1, 1)
        setattr(source.structsurfel, self.kind, image)
        return {"FINISHED"}


register, unregister = bpy.utils.register_classes_factory(
    (STRUCTSURFEL_OT_bake, STRUCTSURFEL_OT_clear, STRUCTSURFEL_OT_new_map)
)
