"""What each command does with its parsed flags."""

import warnings
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

import structsurfel as ss
from structsurfel._base.arrays import Bytes
from structsurfel._base.files import noting_reads, number_place, numbered
from structsurfel._demos import DEMOS
from structsurfel._io.export import check_export
from structsurfel._io.films.gif import is_shown
from structsurfel._io.films.write import check_film, save_png
from structsurfel._model.ssf import chunks_of, save
from structsurfel._pose.pose import Pose
from structsurfel._rigging.skins import Rigging

from . import rigs, sources
from .describing import describe, describe_bake, describe_matching, describe_motion
from .motion import (
    FILM_SUFFIXES,
    TIME_FLAGS,
    Motion,
    chosen_clip,
    orbit,
    sampled,
    scene_motions,
    turntable,
)
from .outputs import check_default_bake, check_outputs, provenance
from .printing import say
from .progress import counted, stage_bars
from .tracking import tracking_camera

_FRAMED_POSES = 24


def bake(options: Namespace) -> None:
    output = options.output or Path(f"{options.source.stem}.ssf")
    if output.suffix.lower() != ".ssf":
        raise ss.InputError(f"cannot write {output}: a model's name must end in .ssf")
    check_outputs([output], options)
    with noting_reads() as inputs:
        source, rigging = rigs.rigged_source(options)
        if options.output is None:
            check_default_bake(output, options)
        model = _baked(source, rigging, options)
    save(chunks_of(model) | provenance(options.source, inputs, output), output)
    describe_bake(model)
    _tell(output)


def _baked(source: ss.Mesh | ss.Points, rigging: Rigging | None, options: Namespace) -> ss.Model:
    settings = _given(options, "softness", "count", "spacing", "blocks", "texture", "blend")
    if options.auto_rig:
        rigging = rigs.auto_rig(source, options)
    if options.shapes and not getattr(source, "morph_targets", ()):
        raise ss.InputError(f"{options.source} has no morph targets; give --hardness or --auto-rig")
    is_painted = not (rigging or options.shapes)
    hardness, apart = (
        sources.painted(source, options) if is_painted else (rigging, options.apart or [])
    )
    with stage_bars() as progress:
        return ss.bake(source, hardness, apart=apart, progress=progress, **settings)


def info(options: Namespace) -> None:
    if options.file.suffix.lower() == ".bvh":
        describe_motion(ss.load_motion(options.file, up=options.up))
        return
    subject = sources.load_any(options.file, options)
    if not (options.motion or options.clip):
        describe(subject)
    elif isinstance(model := getattr(subject, "model", subject), ss.Model):
        describe_matching(chosen_clip(model, options), model)
    else:
        raise ss.InputError(f"{options.file} has no blocks to move; make a model of it with bake")


def render(options: Namespace) -> None:
    output = options.output
    check_film(output, options.fps or 1)
    with noting_reads() as read:
        paths = options.file, *options.others
        loaded = [sources.load_any(path, options, options.points) for path in paths]
    scene = [it.model if isinstance(it, ss.Animation) else it for it in loaded]
    motions, draw = scene_motions(loaded, options), _painter(options)
    aspect = options.size[0] / options.size[1]
    framing = partial(ss.Camera.framing, direction=options.direction, aspect=aspect)
    is_timed = output.suffix.lower() != ".png" or _given(options, *TIME_FLAGS)
    if not motions and not is_timed:
        check_outputs([output], options, read)
        save_png(draw(scene, framing(scene)), output)
        _tell(output)
        return
    if not motions and len(scene) == 1 and isinstance(scene[0], ss.Model):
        motions = {0: (scene[0], turntable(scene[0], options))}
    timing = motions[min(motions)][1] if motions else sampled(lambda _: (), options)
    _check_frames(output, timing, options, read)
    if not motions:
        cameras = orbit(scene, framing, len(timing.numbers))
        _film(lambda frame: draw(scene, cameras(frame)), timing, output, options)
        return
    posers = {index: _poser(*moved, options) for index, moved in motions.items()}

    def pose(frame: int) -> list[ss.Frame | ss.Model | ss.Mesh | ss.Points]:
        return [posers[index](frame) if index in posers else it for index, it in enumerate(scene)]

    # Of the whole motion, so that machines that share it agree.
    rows = np.linspace(0, len(timing.numbers) - 1, _FRAMED_POSES).astype(int)
    some = [timing.numbers[row] for row in np.unique(rows)]
    with counted(some, len(some), "framing") as numbers:
        if timing.fitted:
            player = ss.Player(motions[0][0], device=options.device)
            times = map(timing.seconds, numbers)
            tracking = tracking_camera(player, timing.fitted, times, options.direction, aspect)
        else:
            later = (each(frame) for frame in islice(numbers, 1, None) for each in posers.values())
            still = framing(chain(pose(some[0]), later))

    def picture(frame: int) -> Bytes:
        return draw(pose(frame), tracking(timing.seconds(frame)) if timing.fitted else still)

    _film(picture, timing, output, options)


def export(options: Namespace) -> None:
    output = options.output
    is_ssf = output.suffix.lower() == ".ssf"
    if is_ssf and options.format:
        raise ss.InputError(f"--format is for a .ply, not for {output}")
    if not is_ssf:
        check_export(output, options.format)
    # Only a model can have frames, which get other names, so the rest need not wait to be loaded.
    is_name_known = is_ssf or options.file.suffix.lower() != ".ssf"
    if is_name_known:
        check_outputs([output], options)
    loaded = sources.load_exportable(options.file, options.up, options.points)
    subject = loaded.model if isinstance(loaded, ss.Animation) else loaded
    _, motion = scene_motions([loaded], options).get(0, (None, None))
    if is_ssf and isinstance(subject, ss.Points):
        raise ss.InputError(f"cannot export {output}: an .ssf file holds a model; bake one first")
    if motion is None or isinstance(subject, ss.Points):
        if _given(options, *TIME_FLAGS):
            raise ss.InputError("frames need a motion: give --transforms, or a flag such as --pin")
        if not is_name_known:
            check_outputs([output], options)
        if is_ssf and isinstance(subject, ss.Model):
            subject.save(output)
        else:
            ss.export(subject, output, format=options.format, up=options.up)
        _tell(output)
        return
    _check_frames(output, motion, options)
    chosen = motion.chosen(options)
    with counted(chosen, len(chosen), "exporting") as numbers:
        if is_ssf:
            poses = (
                Pose.checked(subject, motion.transforms(n), **motion.channels(n, subject, options))
                for n in numbers
            )
            ss.Animation._of_poses(subject, poses, motion.fps, chosen.start).save(output)
            names = [output]
        else:
            pose, name = _poser(subject, motion, options), _namer(output, motion)
            for frame in numbers:
                ss.export(pose(frame), name(frame), format=options.format, up=options.up)
                if frame == chosen[0]:  # The other frames leave out the same.
                    warnings.filterwarnings("ignore", "(?s).* leaves out ")
            names = [name(chosen[0]), name(chosen[-1])]
    _tell(*names)


def isolate(options: Namespace) -> None:
    outputs = [path for path in (options.output, vars(options).pop("rest")) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise ss.InputError("--rest needs another name than --output")
    for output in outputs:
        check_export(output, None)
    check_outputs(outputs, options)
    capture = sources.load_any(options.file, options)
    if not isinstance(capture, ss.Points):
        raise ss.InputError(f"{options.file} is no capture; give points or splats")
    with stage_bars() as progress:
        subject = ss.isolate(
            capture, at=options.at and rigs.in_source(options.at, capture), progress=progress
        )
    say(f"The subject is {subject.sum():,} of {len(capture):,} points")
    for output, mask in zip(outputs, (subject, ~subject), strict=False):
        if mask.any():
            ss.export(capture[mask], output, up=options.up)
            _tell(output)
        else:
            say(f"Nothing is left for {output}")


def demo(options: Namespace) -> None:
    output = options.output or Path(f"{options.name}.gif")
    check_film(output, options.fps or 1)
    if output.suffix.lower() in FILM_SUFFIXES:
        check_outputs([output], options)
    with stage_bars() as progress:
        scene = DEMOS[options.name](progress=progress)
    motion = sampled(scene.driver.transforms, options, scene.seconds)
    _check_frames(output, motion, options)
    pose, draw = _poser(scene.model, motion, options), _painter(options)
    _film(lambda frame: draw(pose(frame), scene.camera), motion, output, options)


def _given(options: Namespace, *flags: str) -> dict[str, Any]:
    return {flag: value for flag in flags if (value := getattr(options, flag)) is not None}


def _poser(model: ss.Model, motion: Motion, options: Namespace) -> Callable[[int], ss.Frame]:
    player = ss.Player(model, device=options.device)
    return lambda frame: player.pose(
        motion.transforms(frame), **motion.channels(frame, model, options)
    )


def _painter(options: Namespace) -> Callable[[Any, ss.Camera], Bytes]:
    settings = _given(options, "size", "color_by", "background", "device")
    if options.detail or options.budget:
        tolerance = [options.detail] if options.detail else []
        settings["detail"] = ss.Detail(*tolerance, budget=options.budget)
    return lambda subject, camera: ss.render(subject, camera=camera, **settings)


def _film(draw: Callable[[int], Bytes], motion: Motion, output: Path, options: Namespace) -> None:
    suffix, chosen = output.suffix.lower(), motion.chosen(options)
    with counted(chosen, len(chosen), "rendering") as numbers:
        if suffix == ".png":
            name = _namer(output, motion)
            for frame in numbers:
                save_png(draw(frame), name(frame))
            names = [name(chosen[0]), name(chosen[-1])]
        else:
            images = (
                _gif_images(draw, numbers, motion.fps) if suffix == ".gif" else map(draw, numbers)
            )
            ss.save_film(images, output, motion.fps)
            names = [output]
    _tell(*names)


def _gif_images(
    draw: Callable[[int], Bytes], numbers: Iterable[int], fps: float
) -> Iterator[Bytes]:
    """Frames that the GIF will leave out are not drawn."""
    for index, frame in enumerate(numbers):
        if is_shown(index, fps):
            image = draw(frame)
        yield image


def _check_frames(
    output: Path, motion: Motion, options: Namespace, read: Iterable[Path] = ()
) -> None:
    """Looks at every name before the first frame is made, so that a refusal leaves nothing."""
    is_one_file = output.suffix.lower() in FILM_SUFFIXES
    names = map(_namer(output, motion), motion.chosen(options))
    check_outputs([output] if is_one_file else names, options, read)


def _namer(output: Path, motion: Motion) -> Callable[[int], Path]:
    is_single = len(motion.numbers) == 1 and not number_place(output)
    return lambda frame: output if is_single else numbered(output, frame)


def _tell(*names: Path) -> None:
    say(f"Wrote {' to '.join(map(str, dict.fromkeys(names)))}")
