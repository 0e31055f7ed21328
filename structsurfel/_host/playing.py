"""Posing for a program that keeps its own arrays, and draws for itself."""

from collections.abc import Sequence

import numpy as np

from structsurfel._base.arrays import Indices
from structsurfel._base.pool import Allocate
from structsurfel._drivers.animation import Animation
from structsurfel._drivers.mass_spring import MassSpring
from structsurfel._drivers.spring_controls import Animated, Muscle, Pinned
from structsurfel._model.model import Model
from structsurfel._model.surfels import Surfels
from structsurfel._pose.frame import Frame
from structsurfel._pose.levels import levels_of
from structsurfel._pose.player import Player
from structsurfel._pose.pose import Pose
from structsurfel._render.detail import Detail
from structsurfel._render.detail_layers import layers_of
from structsurfel._render.detail_sight import Sight
from structsurfel._render.draw_list import DrawList, draw_list


def checked(player: Player, pose: Pose) -> Pose:
    return Pose.checked(player.model, pose.transforms, "transforms", pose.shapes, pose.vertices)


def soft_part(
    player: Player, layout: Pose, pose: Pose, allocate: Allocate | None, level: int = 0
) -> tuple[Surfels, float]:
    """The soft and new surfels that `layout` has, carried on to `pose`, and their growth."""
    engine = levels_of(player.model).engine(level) if level else player._poser.engine
    is_still = layout is pose or all(
        map(np.array_equal, vars(layout).values(), vars(pose).values())
    )
    moved = None if is_still else checked(player, pose)
    surfels, laid_out = engine.soft(checked(player, layout), moved, allocate)
    return surfels, laid_out.coarsening


def posed_surfels(player: Player, pose: Pose) -> tuple[Surfels, Indices]:
    """All the surfels of a pose, and the row of the baked one that each is, or grew from."""
    engine, pose = player._poser.engine, checked(player, pose)
    surfels = engine.whole(pose)
    return surfels, engine.sources(pose, len(surfels))


def guide_level(model: Model) -> int:
    """A level of detail that is cheap to pose; 0 if there is none."""
    return levels_of(model).guide


def posed_list(player: Player, pose: Pose) -> DrawList:
    """Unlike `Player.pose`, this does no work until a level's soft part is read."""
    return draw_list(Frame(player._poser, pose))


class ViewDetail(Detail):
    """The detail of one view, which may show several models."""

    def layers(
        self, lists: Sequence[DrawList], sights: Sequence[Sight], step: int, is_hurried: bool
    ) -> list[list[DrawList]]:
        """For each model, what the next picture takes. A blend moves by at most `step`."""
        tolerance = self._choose(sights, step=step, is_hurried=is_hurried)
        return list(map(layers_of, lists, [sight.picks(tolerance) for sight in sights]))

    def took(self, seconds: float) -> None:
        self._took(seconds)

    def is_final(self, is_hurried: bool) -> bool:
        """Whether a further picture of the same view would be the same."""
        return self._is_settled and not (is_hurried and self._extra)


def steered(
    springs: MassSpring, pinned: Pinned, wind: Animated | None, muscles: list[Muscle]
) -> MassSpring:
    """The same springs under other places, wind and activations, without building them again."""
    return springs._steered(pinned, wind, muscles)


def animation_of(model: Model, poses: Sequence[Pose], fps: float, start: int) -> Animation:
    return Animation._of_poses(model, poses, fps, start)
