"""What each command does with its parsed flags."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import structsurfel as ss

from .._demos import DEMOS
from .._export import check_export
from .._files import check_writable, numbered
from .._films import FASTEST_GIF, check_animation, save_png
from . import _motion, _progress

_FRAMED_POSES = 24


def bake(options: Namespace) -> None:
    output = options.output or Path(f"{options.mesh.stem}.ssf")
    if output.suffix.lower() != ".ssf":
        raise ss.InputError(f"cannot write {output}: a model's name must end in .ssf")
    check_writable(output)
    settings = _given(options, "count", "spacing", "blocks", "texture")
    mesh = ss.load_mesh(options.mesh)
    with _progress.stages() as progress:
        model = ss.bake(mesh, options.hardness, options.softness, progress=progress, **settings)
    model.save(output)
    print(f"{model.report}\nWrote {output}")


def info(options: Namespace) -> None:
    if options.file.suffix.lower() == ".ssf":
        _describe_model(ss.load_model(options.file))
    else:
        _describe_mesh(ss.load_mesh(options.file))


def render(options: Namespace) -> None:
    check_animation(options.output, options.fps or 1)
    model = ss.load_model(options.model)
    motion = _motion.chosen_motion(model, options)
    is_timed = options.output.suffix.lower() != ".png" or _given(options, "frames", "seconds")
    if motion is None and is_timed:
        motion = _motion.turntable(model, options)
    framing = partial(
        ss.Camera.framing,
        direction=options.view,
        up=_motion.up_vector(options),
        aspect=options.size[0] / options.size[1],
    )
    if motion is None:
        save_png(_painter(framing(model), options)(model), options.output)
        print(f"Wrote {options.output}")
        return
    player = ss.Player(model, device=options.device)
    some = np.unique(np.linspace(0, motion.frames - 1, _FRAMED_POSES).astype(int)).tolist()
    with _progress.counted(some, len(some), "framing") as frames:
        camera = framing(player.pose(motion.transforms(frame)) for frame in frames)
    _film(player, motion, camera, options.output, options)


def export(options: Namespace) -> None:
    check_export(options.output)
    model = ss.load_model(options.model)
    motion = _motion.chosen_motion(model, options)
    if motion is None:
        if _given(options, "frames", "seconds"):
            raise ss.InputError("frames need a motion: give --transforms, or a flag such as --pin")
        ss.export(model, options.output)
        _tell(options.output, 1)
        return
    player = ss.Player(model, device=options.device)
    with _progress.counted(range(motion.frames), motion.frames, "exporting") as frames:
        for frame in frames:
            path = numbered(options.output, frame) if motion.frames > 1 else options.output
            ss.export(player.pose(motion.transforms(frame)), path)
    _tell(options.output, motion.frames)


def demo(options: Namespace) -> None:
    output = options.output or Path(f"{options.name}.gif")
    check_animation(output, options.fps or 1)
    with _progress.stages() as progress:
        scene = DEMOS[options.name](progress=progress)
    motion = _motion.sampled(scene.driver.transforms, options, scene.seconds)
    _film(ss.Player(scene.model, device=options.device), motion, scene.camera, output, options)


def _given(options: Namespace, *flags: str) -> dict[str, Any]:
    return {flag: value for flag in flags if (value := getattr(options, flag)) is not None}


def _painter(camera: ss.Camera, options: Namespace) -> Callable[[Any], Any]:
    settings = _given(options, "size", "color_by", "background")
    if options.detail or options.budget:
        tolerance = [options.detail] if options.detail else []
        settings["detail"] = ss.Detail(*tolerance, budget=options.budget)
    return partial(ss.render, camera=camera, **settings)


def _film(
    player: ss.Player, motion: _motion.Motion, camera: ss.Camera, output: Path, options: Namespace
) -> None:
    suffix, draw = output.suffix.lower(), _painter(camera, options)
    with _progress.counted(range(motion.frames), motion.frames, "rendering") as frames:
        images = (draw(player.pose(motion.transforms(n))) for n in frames)
        if suffix == ".png" and motion.frames == 1:
            save_png(next(images), output)
        else:
            fps = min(motion.fps, FASTEST_GIF) if suffix == ".gif" else motion.fps
            ss.save_animation(images, output, fps)
    _tell(output, motion.frames if suffix == ".png" else 1)


def _tell(output: Path, files: int) -> None:
    names = output if files == 1 else f"{numbered(output, 0)} to {numbered(output, files - 1)}"
    print(f"Wrote {names}")


def _point(values: Any) -> str:
    return f"({', '.join(f'{value:.10g}' for value in values)})"


def _describe_extent(points: Any, origin: Any) -> None:
    low, high = (_point(_short(bound)) for bound in (points.min(axis=0), points.max(axis=0)))
    print(f"From {low} to {high}" + (f", relative to {_point(origin)}" if origin.any() else ""))


def _short(values: Any) -> list[float]:
    return [float(f"{value:.4g}") for value in values]


def _describe_model(model: ss.Model) -> None:
    report = model.report
    print(", ".join(f"{count:,} {name}" for name, count in report.counts.items()))
    print(f"Spacing {model.spacing:.4g}")
    _describe_extent(model.surfels.positions, model.origin)
    print(f"\n{'index':>5}  {'name':<8} {'surfels':>11}  centre")
    sizes = np.bincount(model.surfels.block + 1, minlength=len(model.blocks) + 1)[1:]
    for index, (name, center) in enumerate(
        zip(model.blocks.names, model.blocks.centers, strict=True)
    ):
        print(f"{index:>5}  {name:<8} {sizes[index]:>11,}  {_point(_short(center))}")
    for kind, notes in (("Merged", report.merges), ("Warning", report.warnings)):
        for note in notes:
            print(f"{kind}: {note}")


def _describe_mesh(mesh: ss.Mesh) -> None:
    textures = sum(material.texture is not None for material in mesh.materials)
    print(f"{len(mesh.vertices):,} vertices, {len(mesh.faces):,} triangles")
    _describe_extent(mesh.vertices, mesh.origin)
    for name, values in (("UVs", mesh.uvs), ("Normals", mesh.normals), ("Colours", mesh.colors)):
        print(f"{name}: {'no' if values is None else 'yes'}")
    print(f"Materials: {len(mesh.materials)}, of which {textures} with a texture")
