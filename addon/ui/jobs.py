# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs long work in steps: with progress in the status bar and Esc to cancel, or all at once."""

import contextlib
import math
import time
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import bpy
from bpy.types import Context, Event, Object

import structsurfel as ss

from ..base import registry, screens
from ..base.problems import explain
from ..surfaces import baked
from .commands import enter_object_mode

Result = TypeVar("Result")
Progress = Generator[tuple[str, float], None, Result]
"""Yields its stage and the fraction done. Undo may replace Blender's data between steps."""
Steps = Progress[tuple[list[str], str]]
"""Ends with warnings, and a sentence on what was made."""

_TICK_SECONDS = 0.02
_POLL_SECONDS = 0.002
_LONGEST_SLICE_SECONDS = 0.5


@dataclass
class Job:
    steps: Steps
    title: str
    stage: str = ""
    fraction: float = 0.0
    is_cancelled: bool = False
    paused_at: float = math.inf


running: list[Job] = []
"""The job that is running as a modal operator, if any."""


def obstacle() -> str:
    """Why no other job can start, or nothing."""
    return f"{running[0].title} is running; wait for it, or press Esc" if running else ""


def find(session_uid: int) -> Object:
    for thing in bpy.data.objects:
        if thing.session_uid == session_uid:
            return thing
    raise ss.InputError("the object was removed meanwhile; select it and try again")


def surface_finder(surface: Object, verb: str) -> Callable[[], Object]:
    """Returns a function that finds the surface in a later step, if its bake is still the same."""
    uid, token = surface.session_uid, surface.structsurfel_bake.stored["token"]
    scene_uid = bpy.context.scene.session_uid

    def found() -> Object:
        now = find(uid)
        is_same = baked.is_surface(now) and now.structsurfel_bake.stored["token"] == token
        if not is_same or bpy.context.scene.session_uid != scene_uid:
            raise ss.InputError(f"the bake or the scene changed meanwhile; {verb} again")
        return now

    return found


def within(
    work: Progress[Result], start: float, end: float, names: Mapping[str, str] | str | None = None
) -> Progress[Result]:
    """Runs `work` as the part of a job from `start` to `end`. `names` renames its stages."""
    with contextlib.closing(work):
        while True:
            try:
                stage, fraction = next(work)
            except StopIteration as finished:
                result: Result = finished.value
                return result
            stage = names if isinstance(names, str) else (names or {}).get(stage, stage)
            yield stage, start + fraction * (end - start)


def run_to_end(work: Steps) -> tuple[list[str], str]:
    while True:
        try:
            next(work)
        except StopIteration as finished:
            outcome: tuple[list[str], str] = finished.value
            return outcome
        time.sleep(_POLL_SECONDS)


def wait_until_editable(stage: str, fraction: float) -> Progress[None]:
    """Waits until data can be changed safely: undo would miss a change in Edit Mode or mid-drag."""
    yield stage, fraction
    while running:
        if bpy.context.mode not in ("OBJECT", "POSE"):
            yield "Go to Object Mode to finish", fraction
        elif screens.is_transforming() or bpy.app.is_job_running("RENDER"):
            yield stage, fraction
        else:
            return


def _draw_status(header: Any, _: Context) -> None:
    for job in running:
        row = header.layout.row()
        row.ui_units_x = 20
        row.progress(factor=job.fraction, text=f"{job.title}: {job.stage}", translate=False)
        header.layout.label(text="Cancel", icon="EVENT_ESC")


def _redraw(context: Context) -> None:
    context.workspace.status_text_set(_draw_status if running else None)
    for area in context.screen.areas:
        for region in area.regions:
            if area.type == "VIEW_3D" and region.type == "UI":
                region.tag_redraw()


class Worker:
    """A mixin for an operator that has a job to run, either as it is modal or to the end."""

    bl_label: str
    report: Any
    subject: Any
    when_cancelled = "was cancelled, and changed nothing"

    def steps(self, context: Context, subject: Object) -> Steps:
        raise NotImplementedError

    def run(self, context: Context, subject: Object) -> None:
        self._tell(*run_to_end(self.steps(context, subject)))

    def _tell(self, warnings: list[str], summary: str) -> None:
        self.report({"WARNING" if warnings else "INFO"}, ". ".join(warnings) or summary)

    def launch(self, context: Context) -> set[str]:
        """Starts the job, which `modal` goes on with."""
        try:
            enter_object_mode(context)
            job = Job(self.steps(context, self.subject(context)), self.bl_label)
            job.stage, job.fraction = next(job.steps)
        except Exception as error:
            self.report({"ERROR"}, explain(error))
            return {"CANCELLED"}
        running.append(job)
        self._timer = context.window_manager.event_timer_add(_TICK_SECONDS, window=context.window)
        _redraw(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if not running or running[0].is_cancelled or (event.type, event.value) == ("ESC", "PRESS"):
            self.report({"INFO"}, f"{self.bl_label} {self.when_cancelled}")
            result = {"CANCELLED"}
        elif event.type != "TIMER" or bpy.app.is_job_running("RENDER"):
            return {"PASS_THROUGH"}
        else:
            try:
                if self._run_time_slice(running[0]):
                    _redraw(context)
                    return {"PASS_THROUGH"}
                result = {"FINISHED"}
            except Exception as error:
                self.report({"ERROR"}, explain(error))
                result = {"CANCELLED"}
        self.cancel(context)
        return result

    def cancel(self, context: Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        stop()
        _redraw(context)

    def _run_time_slice(self, job: Job) -> bool:
        """Works for as long as the last redraw took, so a slow viewport at most halves the pace."""
        now = time.monotonic()
        deadline, before = now + min(now - job.paused_at, _LONGEST_SLICE_SECONDS), None
        while (job.stage, job.fraction) != before:
            before = job.stage, job.fraction
            if not self._advance(job):
                return False
            if time.monotonic() > deadline:
                break
        job.paused_at = time.monotonic()
        return True

    def _advance(self, job: Job) -> bool:
        try:
            job.stage, job.fraction = next(job.steps)
        except StopIteration as finished:
            self._tell(*finished.value)
            return False
        return True


class Stepped(Worker):
    """A mixin for `Command`: its button runs it as a modal job, and a script runs it to the end."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        if reason := obstacle():
            cls.poll_message_set(reason)  # type: ignore[attr-defined]
            return False
        return bool(super().poll(context))  # type: ignore[misc]

    def invoke(self, context: Context, _: Event) -> set[str]:
        return self.start(context)

    def start(self, context: Context) -> set[str]:
        if (result := self.launch(context)) == {"RUNNING_MODAL"}:
            context.window_manager.modal_handler_add(self)
        return result


def stop() -> None:
    while running:
        running.pop().steps.close()


def _stop_and_clear_status() -> None:
    if running:
        stop()
        for window in bpy.context.window_manager.windows:
            with bpy.context.temp_override(window=window):
                window.workspace.status_text_set(None)


register, unregister = registry.cleanup(_stop_and_clear_status)
