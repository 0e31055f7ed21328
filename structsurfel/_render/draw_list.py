"""The draw list: what every renderer and exporter takes, whatever it was made from."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from structsurfel._bake.assembly import sample
from structsurfel._base.arrays import Bytes, Doubles, Floats, Indices
from structsurfel._base.device import Chosen
from structsurfel._base.errors import InputTypeError
from structsurfel._base.locks import cached_property
from structsurfel._base.records import derived
from structsurfel._base.up import Up
from structsurfel._model.model import Model
from structsurfel._model.surfels import Surfels
from structsurfel._pose.frame import Frame
from structsurfel._pose.levels import levels_of
from structsurfel._pose.pose import Pose
from structsurfel._pose.poser import ResidentSoft
from structsurfel._pose.resident import Use, resident, resident_of
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.points import Points
from structsurfel._sources.source import are_gaussians, is_antialiased, up_of

from .space import Space

Subject: TypeAlias = Frame | Model | Surfels | Points
ColorBy = Literal["color", "block", "generated"]

_MESH_SURFELS = 500_000
"""Under two pixels apart, on a model that fills a 1080p picture."""
_SOFT = (214, 214, 214)
_HARD = (120, 140, 170)
_GENERATED = (255, 110, 20)


class Fade(NamedTuple):
    """A disc's weight is the lower of two lines in its depth, clipped to between 0 and 1.

    Under a half the disc also shrinks, so two lists whose weights sum to 1 cross-fade.
    """

    rise: float = 1.0
    rise_slope: float = 0.0
    fall: float = 1.0
    fall_slope: float = 0.0


class Instances(NamedTuple):
    """Bare discs that are drawn many times over, in their own colours."""

    transforms: Doubles
    """(N, 4, 4)"""
    fades: Floats
    """(N, 4) as `Fade`."""


@dataclass(frozen=True, eq=False)
class DrawList:
    """Runs of surfels at rest, each moved by its block's matrix, and a frame's soft part.

    Nothing is sampled, posed or made ready for a device until it is asked for.
    """

    source: Surfels | Points
    model: Model | None = None
    frame: Frame | None = None
    level: int = 0
    """Of detail. The model and the frame are that level's."""
    hard_runs: Indices | None = None
    """(R, 2) the runs [first, end) of the model's hard surfels to draw; by default all."""
    has_soft: bool = True
    """Whether to draw the soft and the new surfels."""
    fade: Fade = field(default_factory=Fade)
    device: Chosen = "cpu"
    """That which is to draw it."""
    use: Use = "passing"
    """Of bare surfels. Unless they are passing, they never change."""
    instances: Instances | None = None
    mesh: Mesh | None = None
    """That which the surfels stand for."""
    guess: ResidentSoft | None = None
    """Stands in for `resident_soft`."""

    @property
    def rest(self) -> Surfels:
        return _sampled(self.source) if isinstance(self.source, Points) else self.source

    @property
    def are_gaussians(self) -> bool:
        return are_gaussians(self.source)

    @property
    def antialiased(self) -> bool:
        return is_antialiased(self.source)

    @property
    def up(self) -> Up:
        return up_of(self.source)

    @property
    def origin(self) -> Doubles:
        return self.model.origin if self.model else self.source.origin

    @property
    def space(self) -> Space:
        return Space(self.origin, self.source.up)

    @property
    def scene_space(self) -> Space:
        """That of a scene in which this is the first subject."""
        return Space(self.origin, self.up)

    @property
    def spacing(self) -> float:
        """Of a model; 0 for the rest."""
        return self.model.spacing if self.model else 0

    @property
    def block_count(self) -> int:
        return len(self.model.blocks) if self.model else 1

    @property
    def pose(self) -> Pose:
        return self.frame._pose if self.frame else Pose.rest(self.block_count)

    @property
    def first_hard(self) -> int:
        """Of the rows of `rest`."""
        return self.model._structure.soft_count if self.model else 0

    @property
    def runs(self) -> Indices:
        """(R, 2) the rows of `rest` to draw. A frame has soft ones of its own."""
        runs, has_soft = self.hard_runs, self.has_soft and not self.frame
        if runs is None:
            return np.array([(0 if has_soft else self.first_hard, len(self.rest))], np.int32)
        return np.insert(runs, 0, (0, self.first_hard), axis=0) if has_soft else runs

    @property
    def soft(self) -> Surfels:
        """The soft and new surfels of a frame, posed. At rest they are among the `runs`."""
        return self.frame.soft if self.frame and self.has_soft else self.rest[:0]

    def surfels(self) -> Surfels:
        """All of them, posed."""
        return self.frame.surfels() if self.frame else self.rest

    def contents(self) -> Surfels | Points:
        """The same, but a capture stays as it is."""
        return self.frame.surfels() if self.frame else self.source

    @cached_property
    def resident(self) -> object:
        """`rest`, ready for the device. Bare surfels may have changed since the last list."""
        if self.model:
            return resident_of(self.rest, self.device, "model", self.block_count)
        use = "kept" if isinstance(self.source, Points) else self.use
        return (resident if use == "passing" else resident_of)(self.rest, self.device, use)

    @cached_property
    def resident_soft(self) -> ResidentSoft | None:
        """`soft`, ready for the device."""
        if not (self.frame and self.has_soft):
            return None
        return self.guess or self.frame._in_full().resident_soft(self.pose, self.device)

    def guessed(self) -> DrawList:
        """The same, so that a GPU can pose and draw it in one go. Its picture needs `confirm`."""
        if (
            self.device == "cpu"
            or not (self.frame and self.has_soft)
            or "resident_soft" in vars(self)
        ):
            return self
        return replace(self, guess=self.frame._poser.guessed_soft(self.pose))

    def confirm(self) -> bool:
        """Whether all of it was drawn."""
        return not (self.frame and self.guess) or self.frame._poser.confirm(self.guess)

    def palette(self, color_by: ColorBy) -> Bytes | None:
        """The colours of new surfels, of soft ones, and of each block's. None leaves their own."""
        if color_by == "color":
            return None
        if color_by == "generated":
            return np.array([_GENERATED, _SOFT] + [_HARD] * self.block_count, np.uint8)
        if self.model is None:
            return None
        return np.vstack([_SOFT, _SOFT, self.model.blocks.colors]).astype(np.uint8)

    def at_level(self, level: int) -> DrawList:
        """The whole of a model or a frame, at a coarser level of detail."""
        if level == 0 or self.model is None:
            return self
        levels, frame = levels_of(self.model), self.frame
        model = levels.coarser[level - 1]
        frame = frame and Frame(levels.poser(level, frame._poser.choice), frame._pose)
        return DrawList(model.surfels, model, frame, level, device=self.device)


def shown_list(subject: Subject | Mesh) -> DrawList:
    """For a picture, in which a mesh stands as surfels."""
    return (
        DrawList(_surface_of(subject), use="kept", mesh=subject)
        if isinstance(subject, Mesh)
        else draw_list(subject)
    )


def draw_list(subject: Subject) -> DrawList:
    if isinstance(subject, Frame):
        return DrawList(subject.model.surfels, subject.model, subject)
    if isinstance(subject, Model):
        return DrawList(subject.surfels, subject)
    if isinstance(subject, Surfels | Points):
        return DrawList(subject)
    raise InputTypeError(
        f"a subject must be a frame, a model, surfels, points or splats, not "
        f"{type(subject).__name__}; pictures also take a mesh, and a list of these"
    )


@derived
def _sampled(points: Points) -> Surfels:
    return sample(points)


@derived
def _surface_of(mesh: Mesh) -> Surfels:
    return sample(mesh, count=_MESH_SURFELS)
