# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives a baked capture an armature. It is hidden by then, and needs no weights."""

import numpy as np
from bpy.props import StringProperty
from bpy.types import Context, Menu, Object, UILayout
from mathutils import Matrix

import structsurfel as ss
from structsurfel._host import block_samples, nearest_vertices

from ..base import registry, temporary
from ..base.matrices import doubles, inverse, transformed, translation
from ..capture_paint.strokes import CaptureCommand
from ..surfaces import baked
from ..surfaces.storage import model_of


class STRUCTSURFEL_OT_use_armature(CaptureCommand):
    bl_idname = "structsurfel.use_armature"
    bl_label = "Use Armature"
    bl_description = "Have each block of the capture follow the nearest bone of this armature"

    armature: StringProperty(name="Armature", description="The name of the armature's object")

    @classmethod
    def obstacle(cls, context: Context, subject: Object) -> str | None:
        if baked.active_surface(context) is None:
            return "Bake the capture first"
        return super().obstacle(context, subject)

    def run(self, context: Context, subject: Object) -> None:
        armature, surface = context.scene.objects.get(self.armature), baked.active_surface(context)
        if armature is None or armature.type != "ARMATURE":
            raise ss.InputError(f'the scene has no armature "{self.armature}"')
        assert surface is not None
        hand_place_to_source(context, surface, armature)
        modifier = next((each for each in subject.modifiers if each.type == "ARMATURE"), None)
        (modifier or subject.modifiers.new("Armature", "ARMATURE")).object = armature
        if subject.parent is None and armature not in subject.children_recursive:
            # As Ctrl-P does, so that the armature's object carries the model too.
            subject.parent = armature
            subject.matrix_parent_inverse = armature.matrix_world.inverted_safe()
        surface.structsurfel_motion.driver = "ARMATURE"


def hand_place_to_source(context: Context, surface: Object, armature: Object) -> None:
    """Moves the source to its surface, if that was moved and the bones were built there."""
    bake, bones = surface.structsurfel_bake, armature.data.bones
    if not bones or surface.animation_data or surface.parent not in (None, bake.source):
        return
    at_rest = translation(bake.origin)
    with temporary.evaluated(context, bake.source):
        world = doubles(bake.source.matrix_world)
    to_source = inverse(doubles(surface.structsurfel_motion.rest_matrix)) @ at_rest
    places = doubles(surface.matrix_world), world @ to_source
    middles = doubles([(bone.head_local + bone.tail_local) / 2 for bone in bones])
    middles = transformed(doubles(armature.matrix_world), middles)
    samples = block_samples(model_of(surface))[:, :8].reshape(-1, 3)
    shown, hidden = (
        np.linalg.norm(each - middles[nearest_vertices(each, middles)], axis=1).mean()
        for each in (transformed(place, samples) for place in places)
    )
    if shown < hidden and not np.allclose(*places, atol=1e-5):
        bake.source.matrix_world = Matrix((places[0] @ inverse(to_source)).tolist())
        surface.matrix_basis = Matrix.Translation(bake.origin)


class STRUCTSURFEL_MT_armatures(Menu):
    bl_label = "Use Armature"
    bl_description = "Choose the armature whose bones the capture's blocks follow"

    def draw(self, context: Context) -> None:
        draw_armatures(context, self.layout, STRUCTSURFEL_OT_use_armature.bl_idname)


def draw_armatures(context: Context, layout: UILayout, operator: str) -> None:
    names = [thing.name for thing in context.scene.objects if thing.type == "ARMATURE"]
    for name in names:
        layout.operator(operator, text=name, translate=False).armature = name
    if not names:
        layout.label(text="Add an armature to the scene first", icon="INFO")


register, unregister = registry.of(STRUCTSURFEL_OT_use_armature, STRUCTSURFEL_MT_armatures)
