# SPDX-License-Identifier: GPL-3.0-or-later
"""The Bake button, the Surfels section, the View and Render section, and a word for newcomers."""

from bpy.types import Context, Object, Panel, UILayout

from ..base import points, registry
from ..base.bones import armature_of
from ..paint import canvases
from ..sources.captures import is_capture
from ..surfaces import own_materials
from ..surfaces.baked import active_source, active_surface, shown_warnings
from ..ui import jobs
from ..ui.widgets import Section, SurfaceSection, large_row, paragraph
from ..viewport import detail
from .correcting import draw_sculpting

_MOST_WARNINGS = 5


def _draw_job(layout: UILayout) -> None:
    job, row = jobs.running[0], large_row(layout)
    row.progress(factor=job.fraction, text=job.stage, translate=False)
    row.operator("structsurfel.cancel", text="", icon="X")


class STRUCTSURFEL_PT_start(Section, Panel):
    bl_label = "Getting Started"
    bl_order = 5

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_surface(context) is None

    def draw(self, context: Context) -> None:
        first = "Paint" if active_source(context) else "Select a mesh or a capture, and paint"
        text = f"{first} what is rigid in blocks of color. Bake, and then animate the blocks: "
        text += "the white surface between them stretches to fit. The Rig panel needs no painting."
        paragraph(context, self.layout, text)
        self.layout.operator_menu_enum("structsurfel.add_demo", "kind", text="Add Demo Scene")
        self.layout.operator("structsurfel.import_capture", icon="IMPORT")


class STRUCTSURFEL_PT_bake_button(Section, Panel):
    """One row above the other sections, so that nothing can push it out of sight."""

    bl_label = "Bake"
    bl_order = 0

    def draw(self, context: Context) -> None:
        if jobs.running:
            _draw_job(self.layout)
            return
        if draw_sculpting(self.layout, active_surface(context)):
            return
        row, source, surface = (
            large_row(self.layout),
            active_source(context),
            active_surface(context),
        )
        is_due = bool(source and surface and _has_newer_paint(source, surface))
        row.operator("structsurfel.bake", icon="FILE_REFRESH" if is_due else "NONE")
        row.operator("structsurfel.clear")


def _has_newer_paint(source: Object, surface: Object) -> bool:
    is_painted = source.structsurfel.basis == "PAINT"
    return is_painted and canvases.of(source).is_newer(surface.structsurfel_bake.paint_fingerprint)


class STRUCTSURFEL_PT_bake(Section, Panel):
    bl_label = "Surfels"
    bl_order = 2

    @classmethod
    def poll(cls, context: Context) -> bool:
        return (active_source(context) or active_surface(context)) is not None

    def draw(self, context: Context) -> None:
        layout, source, surface = self.layout, active_source(context), active_surface(context)
        if source is not None and (source.structsurfel.basis != "PAINT" or armature_of(source)):
            layout.prop(source.structsurfel, "basis")
        if source is not None and not is_capture(source):
            layout.prop(source.structsurfel, "count")
        if source is not None and source.structsurfel.basis == "PAINT":
            layout.prop(source.structsurfel, "use_elastic")
        if surface is None:
            if is_capture(source):
                paragraph(context, layout, "Bake to see it in renders, with or without paint")
            return
        bake = surface.structsurfel_bake
        if source is not None:
            text = "Show Capture" if is_capture(source) else "Show Source Mesh"
            layout.prop(bake, "show_source", text=text)
        if source is not None and _has_newer_paint(source, surface):
            paragraph(context, layout.box(), "The paint is newer than the bake", "FILE_REFRESH")
        paragraph(context, layout, " ".join(bake.summary.splitlines()))
        for warning in shown_warnings(bake)[:_MOST_WARNINGS]:
            paragraph(context, layout, warning, "ERROR")


class STRUCTSURFEL_PT_view(SurfaceSection, Panel):
    bl_label = "View and Render"
    bl_order = 4

    def draw_for(self, context: Context, layout: UILayout, surface: Object) -> None:
        bake, settings = surface.structsurfel_bake, layout.column()
        settings.enabled = not bake.frozen
        settings.row().prop(bake, "color_by", expand=True)
        is_of_discs = bake.hard and not points.terms_of(bake.hard.data)
        if is_of_discs:
            row = settings.split(factor=0.34)
            row.label(text="Render As")
            row.row().prop(bake, "look", expand=True)
        elif points.RELIGHT in surface:
            settings.prop(surface, f'["{points.RELIGHT}"]', text="Scene Light", slider=True)
        settings.prop(bake, "use_discs")
        if surface.material_slots:
            row = settings.row()
            row.enabled = not (is_of_discs and own_materials.are_shown(bake))
            row.prop(surface.material_slots[0], "material", text="")
        row = layout.row(align=True)
        row.operator("render.render", text="Image", icon="RENDER_STILL").use_viewport = True
        animation = row.operator("render.render", text="Animation", icon="RENDER_ANIMATION")
        animation.animation = animation.use_viewport = True
        layout.prop(context.scene.render, "use_motion_blur")
        column = layout.column(align=True)
        row = column.row(align=True)
        row.prop(context.scene, "frame_start", text="Start")
        row.prop(context.scene, "frame_end", text="End")
        column.operator(f"structsurfel.{'unfreeze' if bake.frozen else 'freeze'}", icon="FREEZE")
        column.operator("structsurfel.export", text="Export...", icon="EXPORT")
        if bake.frozen:
            paragraph(context, layout, bake.frozen.data.get("summary", ""), "FREEZE")
        elif is_of_discs and bake.look == "MESH" and not bake.triangles:
            paragraph(context, layout, "This bake has only discs; bake it again", "INFO")


class STRUCTSURFEL_PT_detail(Section, Panel):
    bl_label = "Level of Detail"
    bl_parent_id = "STRUCTSURFEL_PT_view"

    def draw_header(self, context: Context) -> None:
        self.layout.prop(context.scene.structsurfel_detail, "use", text="")

    def draw(self, context: Context) -> None:
        settings, column = context.scene.structsurfel_detail, self.layout.column(align=True)
        self.layout.active = settings.use
        column.prop(settings, "tolerance")
        column.prop(settings, "budget")
        self.layout.prop(settings, "use_frame_rate")
        if settings.use and (counts := detail.counts(context.area)):
            paragraph(context, self.layout, "Drawing {:,} of {:,} surfels".format(*counts))


register, unregister = registry.of(
    STRUCTSURFEL_PT_bake_button,
    STRUCTSURFEL_PT_start,
    STRUCTSURFEL_PT_bake,
    STRUCTSURFEL_PT_view,
    STRUCTSURFEL_PT_detail,
)
