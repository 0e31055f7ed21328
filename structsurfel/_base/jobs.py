"""Long work in the C core, which runs in the call or on a thread of its own."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar, cast

from structsurfel import _core

from .errors import InputTypeError

Result = TypeVar("Result")
Progress = Callable[[str, float], object]
Steps: TypeAlias = Generator[tuple[str, float], None, Result]


@dataclass(frozen=True)
class Job(Generic[Result]):
    name: str
    """As in csrc/python/jobs.c."""
    request: object
    """The record that the core reads."""
    finish: Callable[[dict[str, Any]], Result]
    """Makes the result from the core's arrays."""

    def run(self, progress: Progress | None = None, start: float = 0, end: float = 1) -> Result:
        """Its fractions run from `start` to `end`, for a job that is a part of some work."""
        if progress is not None and not callable(progress):
            raise InputTypeError("progress must be a function that takes a stage and a fraction")
        report = progress and (lambda stage, share: progress(stage, start + share * (end - start)))
        return self.finish(_core.job_run(self.name, self.request, report))

    def steps(self, start: float = 0, end: float = 1) -> Steps[Result]:
        """Yields the stage and fraction without waiting. Closing the generator cancels the job.

        This is for a program that must stay live and may start no Python thread, as Blender.
        """
        running = _core.job_start(self.name, self.request)
        while isinstance(state := _core.job_poll(running), tuple):
            yield state[0], start + state[1] * (end - start)
        return self.finish(state)


Jobs: TypeAlias = Generator[tuple[Job[Any], float, float], Any, Result]
"""Work in several jobs. It yields each with its range of fractions, and is sent the result."""


def run_all(jobs: Jobs[Result], progress: Progress | None = None) -> Result:
    result = None
    while True:
        try:
            job, start, end = jobs.send(result)
        except StopIteration as done:
            return cast(Result, done.value)
        result = job.run(progress, start, end)


def steps_of_all(jobs: Jobs[Result]) -> Steps[Result]:
    result = None
    while True:
        try:
            job, start, end = jobs.send(result)
        except StopIteration as done:
            return cast(Result, done.value)
        result = yield from job.steps(start, end)
