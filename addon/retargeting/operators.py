# SPDX-License-Identifier: GPL-3.0-or-later
"""Add Motion, and the buttons of the IK controls."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, Object, OperatorProperties, PoseBone

import structsurfel as ss

from ..base import registry
from ..base.problems import noted_warnings, sentence
from ..ui.commands import Command
from . import bodies, ik_controls, keying, motion_sources

_HIDDEN = {"HIDDEN", "SKIP_SAVE"}
SOURCES = [
    ("WALK", "Walk", "A walk, which repeats to the scene's last frame"),
    ("WAVE", "Wave", "A biped waves its right hand"),
    ("IDLE", "Idle", "It stands, breathes and looks about"),
    ("FILE", "From File", "The motion in a BVH or FBX file, or the clips of a glTF file"),
    ("ARMATURE", "Armature", "The action that this armature plays"),
]


class ArmatureCommand(Command):
    without_subject = "Select a rigged model or its armature; Auto-Rig makes one"
    needs_object_mode = False

    @classmethod
    def subject(cls, context: Context) -> Object | None:
        return bodies.active_armature(context)

    @classmethod
    def obstacle(cls, context: Context, subject: Object) -> str | None:
        return None if context.mode in ("OBJECT", "POSE") else "Go to Object Mode or Pose Mode"


class STRUCTSURFEL_OT_add_motion(ArmatureCommand):
    bl_idname = "structsurfel.add_motion"
    bl_label = "Add Motion"
    bl_description = "Fit a motion to the armature of a biped or a quadruped, as a new action"

    source: EnumProperty(
        name="Source", description="Where the motion is", items=SOURCES, options=_HIDDEN
    )
    filepath: StringProperty(
        name="File", description="The motion's file", subtype="FILE_PATH", options=_HIDDEN
    )
    filter_glob: StringProperty(
        name="Filter",
        description="What the file browser lists",
        default=";".join(f"*{suffix}" for suffix in motion_sources.SUFFIXES),
        options={"HIDDEN"},
    )
    armature: StringProperty(name="Armature", description="Whose action to take", options=_HIDDEN)
    clip: StringProperty(
        name="Clip",
        description="The one clip of a glTF file to add. If empty, all are added",
        options={"SKIP_SAVE"},
    )
    in_place: BoolProperty(
        name="In Place", description="Take the travel out, so that it stays where it stands"
    )

    @classmethod
    def description(cls, _: Context, properties: OperatorProperties) -> str:
        return next(text for key, _, text in SOURCES if key == properties.source)

    @property
    def needs_object_mode(self) -> bool:  # type: ignore[override]
        return bool(self.filepath.lower().endswith(".fbx"))

    def draw(self, context: Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        if self.source == "FILE":
            self.layout.prop(self, "clip", placeholder="All")
        self.layout.prop(self, "in_place")

    def invoke(self, context: Context, _: Event) -> Any:
        if self.source != "FILE" or self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context, subject: Object) -> None:
        with noted_warnings() as warnings:
            names = keying.add_motions(
                context, subject, self.motions(context), in_place=self.in_place
            )
        for warning in dict.fromkeys(warnings):
            self.report({"WARNING"}, sentence(warning))
        others = f", and {len(names) - 1} more actions" if len(names) > 1 else ""
        advice = "" if bodies.surfaces_of(context, subject) else "; press Bake to see it on surfels"
        self.report({"INFO"}, f'Added "{names[0]}"{others}{advice}')

    def motions(self, context: Context) -> list[ss.Motion] | list[str]:
        if self.source == "ARMATURE" or self.armature:
            if (other := context.scene.objects.get(self.armature)) is None:
                raise ss.InputError(f'the scene has no armature "{self.armature}"')
            return [motion_sources.of_armature(other, motion_sources.fps_of(context.scene))]
        if self.source != "FILE" and not self.filepath:
            return [self.source.lower()]
        path = Path(bpy.path.abspath(self.filepath))
        if self.clip and path.suffix.lower() != ".fbx":
            return [ss.load_motion(path, self.clip)]
        return motion_sources.of_file(context, path)


class STRUCTSURFEL_OT_add_ik_controls(ArmatureCommand):
    bl_idname = "structsurfel.add_ik_controls"
    bl_label = "Add IK Controls"
    bl_description = (
        "Give each hand and foot a bone to move it by, and each elbow and knee a pole to point at. "
        "They take over the pose or the action"
    )

    def run(self, context: Context, subject: Object) -> None:
        ik_controls.add(context, subject)


class STRUCTSURFEL_OT_remove_ik_controls(ArmatureCommand):
    bl_idname = "structsurfel.remove_ik_controls"
    bl_label = "Remove IK Controls"
    bl_description = "Remove the controls and their keys, so that the limbs follow their own again"

    def run(self, context: Context, subject: Object) -> None:
        ik_controls.remove(context, subject)


register, unregister = registry.of(
    STRUCTSURFEL_OT_add_motion,
    STRUCTSURFEL_OT_add_ik_controls,
    STRUCTSURFEL_OT_remove_ik_controls,
    registry.attribute(
        PoseBone,
        "structsurfel_follows",
        StringProperty(
            name="Follows",
            description="The joint that this bone follows in the next motion that is added, in "
            f'place of the one that is found. With "{keying.NO_JOINT}", its branch keeps its shape',
        ),
    ),
)
