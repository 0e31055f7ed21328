# SPDX-License-Identifier: GPL-3.0-or-later
"""What all our operators share: they say why they cannot run, and show no traceback."""

import bpy
from bpy.types import Context, Object, Operator

from ..base.problems import explain
from ..surfaces.baked import active_source, active_surface

_WITHOUT_SOURCE = "The mesh of this bake is deleted, so it can only be played; undo to get it back"


class Command(Operator):
    """Works on the object that `subject` finds."""

    bl_options = {"REGISTER", "UNDO"}
    without_subject = ""
    needs_object_mode = True

    @classmethod
    def subject(cls, context: Context) -> Object | None:
        raise NotImplementedError

    @classmethod
    def obstacle(cls, context: Context, subject: Object) -> str | None:
        """Why it cannot run, and what to do."""
        return None

    def run(self, context: Context, subject: Object) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        subject = cls.subject(context)
        if subject is None:
            is_orphan = active_surface(context) is not None and active_source(context) is None
            reason: str | None = _WITHOUT_SOURCE if is_orphan else cls.without_subject
        elif subject.library or subject.override_library:
            reason = "The object is linked from another file; make it local"
        else:
            reason = cls.obstacle(context, subject)
        if reason:
            cls.poll_message_set(reason)
        return not reason

    def execute(self, context: Context) -> set[str]:
        try:
            if self.needs_object_mode:
                enter_object_mode(context)
            self.run(context, self.subject(context))
        except Exception as error:
            self.report({"ERROR"}, explain(error))
            return {"CANCELLED"}
        return {"FINISHED"}

    def frames(self, context: Context) -> range:
        """From the operator's `frame_start` and `frame_end`, which default to the scene's."""
        for name in ("frame_start", "frame_end"):
            if not self.properties.is_property_set(name):
                setattr(self, name, getattr(context.scene, name))
        return range(self.frame_start, self.frame_end + 1)


class SourceCommand(Command):
    """Works on the mesh that is painted."""

    without_subject = "Select a mesh object or a capture"

    @classmethod
    def subject(cls, context: Context) -> Object | None:
        return active_source(context)


class SurfaceCommand(Command):
    """Works on a bake."""

    without_subject = "There is no bake yet; select a painted mesh, and press Bake"

    @classmethod
    def subject(cls, context: Context) -> Object | None:
        return active_surface(context)


def enter_object_mode(context: Context) -> None:
    if (mode := context.mode) != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    if mode in ("SCULPT", "PAINT_VERTEX") and not bpy.app.background:
        # Blender undoes a stroke on whatever object is active, without going back to its scene.
        bpy.ops.ed.undo_push(message="Object Mode")
