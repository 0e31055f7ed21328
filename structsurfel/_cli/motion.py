"""Turns the motion and time flags into matrices for each frame."""

import math
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import numeric
from structsurfel._base.errors import InputError, LimitError
from structsurfel._base.files import decoding, open_file
from structsurfel._base.rotations import identities, matrix_from_axis_angle
from structsurfel._base.up import up_vector
from structsurfel._drivers.animation import MOST_FRAMES, Animation
from structsurfel._drivers.mass_spring import MassSpring
from structsurfel._io.load import load_motion
from structsurfel._kinematics.built_in import BUILT_IN_MOTIONS
from structsurfel._kinematics.keyframes import clip_number
from structsurfel._model.clips import Clip
from structsurfel._model.model import Model
from structsurfel._pose.driver import channels_of
from structsurfel._pose.pose import shape_weights
from structsurfel._render.camera import Camera
from structsurfel._render.draw_list import shown_list
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.points import Points
from structsurfel._sources.source import up_of

from .rigs import named_vectors

TIME_FLAGS = ("frames", "seconds", "range")
FILM_SUFFIXES = (".gif", ".mp4", ".ssf")
"""Of the outputs that hold all their frames in one file."""
_SECONDS = 3.0
_FPS = 25.0  # A GIF counts in hundredths of a second, so this rate plays evenly.
_SIDES = 8
_SPRING_FLAGS = ("pin", "wind", "gravity", "floor", "stiffness", "bending", "damping")


@dataclass(frozen=True)
class Motion:
    numbers: range
    fps: float
    transforms: Callable[[int], ArrayLike]
    """The blocks' matrices in the frame of a number."""
    start: float = 0.0
    step: float | None = None
    """The seconds of the motion between frames, if they are not those of the film."""
    fitted: Clip | None = None
    """The clip, if it is another skeleton's motion, which a camera then follows."""
    driver: object = None
    """What gives the shapes and the followed vertices, at the frames' seconds."""
    is_shaped: bool = False
    """Whether --shape is meant for it."""

    def channels(self, frame: int, model: Model, options: Namespace) -> dict[str, Any]:
        """The further arguments of `Player.pose`, in which --shape overrules the driver."""
        channels = channels_of(self.driver, self.seconds(frame))
        keyed = dict(zip(model.shapes, shape_weights(model, channels.get("shapes")), strict=True))
        return channels | {"shapes": keyed | (_held_shapes(options) if self.is_shaped else {})}

    def seconds(self, frame: int) -> float:
        return self.start + frame * (self.step or 1 / self.fps)

    def chosen(self, options: Namespace) -> range:
        """The frames that this run is to make."""
        first, last = options.range or (self.numbers[0], self.numbers[-1])
        if not self.numbers[0] <= first <= last <= self.numbers[-1]:
            raise InputError(
                f"--range is {first} to {last}, but the frames run from {self.numbers[0]} to "
                f"{self.numbers[-1]}"
            )
        return range(first, last + 1)


def scene_motions(
    files: Sequence[Animation | Model | Mesh | Points], options: Namespace
) -> dict[int, tuple[Model, Motion]]:
    """The models that move, by index: the first by the flags, and animations by themselves.

    All have the frames of the first that moves.
    """
    first = files[0].model if isinstance(files[0], Animation) else files[0]
    leading = chosen_motion(first, options)
    if _held_shapes(options):
        leading = replace(leading or _unmoved(files[0], options), is_shaped=True)
    motions = {0: (first, leading)} if leading and isinstance(first, Model) else {}
    for index, file in enumerate(files):
        if isinstance(file, Animation) and index not in motions:
            motion = _in_step(file, leading) if leading else (leading := recorded(file, options))
            motions[index] = file.model, motion
    return motions


def _held_shapes(options: Namespace) -> dict[str, float]:
    try:
        return {name: float(weight) for name, weight in getattr(options, "shape", None) or ()}
    except ValueError as error:
        raise InputError(f"--shape takes a name and a number: {error}") from None


def _unmoved(file: Animation | Model | Mesh | Points, options: Namespace) -> Motion:
    """As the file is, where only --shape was given."""
    if isinstance(file, Animation):
        return recorded(file, options)
    if not isinstance(file, Model):
        raise InputError(f"{options.file} has no shapes to set; make a model of it with bake")
    if _is_timed(options):
        return turntable(file, options)
    return Motion(range(1), _FPS, lambda _: identities(len(file.blocks)))


def _is_timed(options: Namespace) -> bool:
    return bool(options.output.suffix.lower() in FILM_SUFFIXES or options.frames or options.seconds)


def _in_step(animation: Animation, leading: Motion) -> Motion:
    return replace(
        leading,
        transforms=lambda frame: animation.transforms(leading.seconds(frame)),
        driver=animation,
        is_shaped=False,
    )


def chosen_motion(model: Model | Mesh | Points, options: Namespace) -> Motion | None:
    """None when no flag asks for any."""
    springs = {
        flag: value for flag in _SPRING_FLAGS if (value := getattr(options, flag)) is not None
    }
    skeletal = "motion" if options.motion else "clip"
    asked = [flag for flag in ("transforms", skeletal, "rotate") if getattr(options, flag)]
    if not options.motion and (options.match or options.in_place):
        raise InputError("--match and --in-place are for a --motion")
    asked += list(springs)[:1]
    if not asked:
        return None
    if not isinstance(model, Model):
        raise InputError(f"{options.file} has no blocks to move; make a model of it with bake")
    if len(asked) > 1:
        raise InputError(f"give --{asked[0]} or --{asked[1]}, not both")
    if options.transforms:
        return _from_file(model, options)
    if options.motion or options.clip:
        clip = chosen_clip(model, options)
        motion = sampled(clip.transforms, options, clip.duration or 1 / _FPS)
        return replace(motion, fitted=clip if clip.joints else None, driver=clip)
    if options.rotate:
        return _swing(model, options)
    pinned = [_block(model, word) for word in springs.pop("pin", ())]
    springs.setdefault("gravity", -9.81 * up_vector(up_of(model.surfels)))
    # A simulation has no length of its own, so --frames says how long it runs.
    seconds = options.frames and options.frames / (options.fps or _FPS)
    return sampled(MassSpring(model, pinned, **springs).transforms, options, seconds)


def chosen_clip(model: Model, options: Namespace) -> Clip:
    """With --motion, --clip names a clip of that file."""
    name, path = None if options.clip is True else options.clip, options.motion
    if path is None:
        if model.clips:  # A slip in the case of "Walk" must not play the built-in walk.
            clip_number(list(model.clips), name, "the model")
        return Clip(model, name)
    if str(path) not in BUILT_IN_MOTIONS and not path.suffix and not path.exists():
        raise InputError(
            f"--motion takes a file, or one of {', '.join(BUILT_IN_MOTIONS)}; not {path}"
        )
    motion = str(path) if str(path) in BUILT_IN_MOTIONS else load_motion(path, name)
    pairs = {own: None if other == "none" else other for own, other in options.match or ()}
    return Clip(model, motion, joints=pairs or None, in_place=options.in_place)


def sampled(
    at: Callable[[float], ArrayLike], options: Namespace, seconds: float | None = None
) -> Motion:
    """Spreads the frames over the seconds. With no `seconds` of its own, --fps may set them."""
    seconds = options.seconds or seconds
    if seconds is None:
        seconds = options.frames / options.fps if options.frames and options.fps else _SECONDS
    wanted = options.frames or seconds * (options.fps or _FPS)
    if wanted > MOST_FRAMES:
        raise LimitError(f"{wanted:g} frames are past the limit of {MOST_FRAMES:,}")
    frames = max(round(wanted), 1)
    step = seconds / frames
    return Motion(range(frames), options.fps or 1 / step, lambda frame: at(frame * step), step=step)


def recorded(animation: Animation, options: Namespace) -> Motion:
    """Its own frames, unless the flags ask for others, which are then numbered from 0."""
    if not (options.frames or options.seconds or options.fps):
        fps = animation.fps
        return Motion(
            animation.frames, fps, lambda frame: animation.transforms(frame / fps), driver=animation
        )
    start, length = animation.frames.start / animation.fps, len(animation.frames) / animation.fps
    paced = Namespace(
        **vars(options) | ({} if options.frames else {"fps": options.fps or animation.fps})
    )
    motion = sampled(lambda seconds: animation.transforms(start + seconds), paced, length)
    return replace(motion, start=start, driver=animation)


def turntable(model: Model, options: Namespace) -> Motion:
    """One whole turn about the upward axis."""
    timing, up = sampled(lambda _: (), options), up_vector(up_of(model.surfels))
    positions = model.surfels.positions
    center = (positions.min(axis=0) + positions.max(axis=0)) / 2

    def turned(frame: int) -> ArrayLike:
        matrix = np.eye(4)
        matrix[:3, :3] = matrix_from_axis_angle(up, math.tau * frame / len(timing.numbers))
        matrix[:3, 3] = center - matrix[:3, :3] @ center
        return np.tile(matrix, (len(model.blocks), 1, 1))

    return Motion(timing.numbers, timing.fps, turned)


def orbit(
    scene: Sequence[Model | Mesh | Points], framing: Callable[..., Camera], frames: int
) -> Callable[[int], Camera]:
    """A turntable for all but a lone model: the camera goes round the other way."""
    camera, up = framing(scene), up_vector(shown_list(scene[0]).up)
    ahead = camera._axes[2]
    sides = [
        framing(scene, direction=matrix_from_axis_angle(up, math.tau * side / _SIDES) @ ahead)
        for side in range(_SIDES)
    ]
    target = np.mean([side.target for side in sides], axis=0)
    # An eye that is beside a side's own must step back to see all that that one does.
    offsets = np.array([side._axes @ (target - side.eye) for side in sides])
    steps = np.abs(offsets[:, :2]).max(axis=1) / math.tan(math.radians(camera.fov) / 2)
    arm = -ahead * (offsets[:, 2] + steps).max()

    def turned(frame: int) -> Camera:
        turn = matrix_from_axis_angle(up, math.tau * -frame / frames)
        return Camera(target + turn @ arm, target, turn @ camera.up, camera.fov)

    return turned


def _block(model: Model, word: str) -> int | str:
    """A shell takes "#" for the start of a comment, so a name may come without it."""
    for name in (word, f"#{word.removeprefix('#').lower()}"):
        if name in model.blocks.names:
            return name
    return int(word) if word.isdecimal() else word


def _swing(model: Model, options: Namespace) -> Motion:
    """The pose alone, or over time from rest to the pose and back."""
    if (skeleton := model.skeleton) is None:
        raise InputError(f"{options.file} has no skeleton; bake with --skin, --auto-rig or --cage")
    angles = named_vectors(options.rotate, "--rotate")
    pose = skeleton.pose(angles)
    if not _is_timed(options):
        return Motion(range(1), _FPS, lambda _: pose)
    timing = sampled(lambda _: (), options)

    def swung(frame: int) -> ArrayLike:
        share = np.sin(np.pi * (frame + 0.5) / len(timing.numbers)) ** 2
        return skeleton.pose({name: np.multiply(share, turn) for name, turn in angles.items()})

    return Motion(timing.numbers, timing.fps, swung)


def _from_file(model: Model, options: Namespace) -> Motion:
    matrices = _read_matrices(options.transforms, len(model.blocks))
    frames = options.frames or len(matrices)
    if frames > len(matrices):
        raise InputError(f"--frames is {frames}, but {options.transforms} holds {len(matrices)}")
    if options.seconds and options.fps and not options.frames:
        frames = len(sampled(lambda _: (), options).numbers)
    seconds = options.seconds or len(matrices) / _FPS
    fps = options.fps or frames / seconds
    return Motion(range(frames), fps, lambda frame: matrices[frame * len(matrices) // frames])


def _read_matrices(path: Path, blocks: int) -> Any:
    with open_file(path) as file, decoding(path, ".npy file"):
        stored = np.lib.format.read_array(file, allow_pickle=False)
        matrices = numeric(stored, "the array", (None, blocks, 4, 4), (blocks, 4, 4))
        if matrices.size == 0:
            raise InputError("it holds no frames")
        return matrices.reshape(-1, blocks, 4, 4)
