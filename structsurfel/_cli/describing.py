"""What `info` and `bake` print."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

import structsurfel as ss
from structsurfel._model.gaussians import GAUSSIAN_ATTRIBUTES
from structsurfel._sources.source import are_gaussians, up_of

from .printing import printable, say

_LISTED_VALUES = 12


def describe(subject: ss.Animation | ss.Model | ss.Mesh | ss.Points) -> None:
    if isinstance(subject, ss.Animation):
        frames = subject.frames
        say(f"Frames {frames[0]} to {frames[-1]} at {subject.fps:g} fps")
        _describe_model(subject.model)
    elif isinstance(subject, ss.Model):
        _describe_model(subject)
    elif isinstance(subject, ss.Mesh):
        _describe_mesh(subject)
    else:
        _describe_capture(subject)


def describe_bake(model: ss.Model) -> None:
    # The names are made printable first, so that one with a line break adds no line.
    report = dataclasses.replace(
        model.report,
        block_sizes={printable(name): size for name, size in model.report.block_sizes.items()},
        merges=tuple(map(printable, model.report.merges)),
        warnings=tuple(map(printable, model.report.warnings)),
    )
    say(*str(report).splitlines())


def describe_motion(motion: ss.Motion) -> None:
    skeleton = motion.skeleton
    say(f"{motion.duration:.3g} seconds at {motion.fps:.4g} fps, {len(skeleton):,} joints", "")
    names = (*skeleton.names, "")
    _table("name", "parent", {names[row]: names[it] for row, it in enumerate(skeleton.parents)})


def describe_matching(clip: ss.Clip, model: ss.Model) -> None:
    _describe_clips({clip.name: clip})
    if matched := clip.joints:
        say("")
        _table("joint", "follows", {name: matched.get(name, "-") for name in model.blocks.names})


def _table(left: str, right: str, rows: Mapping[str, str]) -> None:
    width = max(len(left), *map(len, rows))
    say(*(f"{a:<{width}}  {b}".rstrip() for a, b in [(left, right), *rows.items()]))


def _point(values: Any) -> str:
    return f"({', '.join(f'{value:.10g}' for value in values)})"


def _describe_space(subject: ss.Model | ss.Mesh | ss.Points, points: Any) -> None:
    origin = subject.origin
    low, high = (_point(_short(bound)) for bound in (points.min(axis=0), points.max(axis=0)))
    say(f"From {low} to {high}" + (f", relative to {_point(origin)}" if origin.any() else ""))
    usual = up_of(subject.surfels if isinstance(subject, ss.Model) else subject)
    say(f"Up: {subject.up or f'not known, and taken as {usual}'}")
    if isinstance(subject, ss.Model | ss.Splats) and subject.antialiased:
        say("Trained with anti-aliasing")


def _short(values: Any) -> list[float]:
    return [float(f"{value:.4g}") for value in values]


def _describe_model(model: ss.Model) -> None:
    report = model.report
    say(", ".join(f"{count:,} {name}" for name, count in report.counts.items()))
    say(f"Spacing {model.spacing:.4g}")
    _describe_space(model, model.surfels.positions)
    _describe_columns(model.surfels)
    names = list(map(printable, model.blocks.names))
    skeleton, width = model.skeleton, max(8, *map(len, names))
    where = "centre" if skeleton is None else f"{'parent':<{width}}  pivot"
    say("", f"{'index':>5}  {'name':<{width}} {'surfels':>11}  {where}")
    sizes = np.bincount(model.surfels.block + 1, minlength=len(model.blocks) + 1)[1:]
    for index, name in enumerate(names):
        if skeleton is None:
            where = _point(_short(model.blocks.centers[index]))
        else:
            parent = (*names, "")[skeleton.parents[index]]
            where = f"{parent:<{width}}  {_point(_short(skeleton.joints[index]))}"
        say(f"{index:>5}  {name:<{width}} {sizes[index]:>11,}  {where}")
    _describe_clips(model.clips)
    for name, weight in model.shapes.items():
        say(f"Shape {printable(name)}: {weight:g} at rest")
    if len(model.examples):
        say(f"Examples: {len(model.examples)}")
    for kind, notes in (("Merged", report.merges), ("Warning", report.warnings)):
        for note in notes:
            say(f"{kind}: {note}")


def _describe_mesh(mesh: ss.Mesh) -> None:
    textures = sum(material.texture is not None for material in mesh.materials)
    say(f"{len(mesh.vertices):,} vertices, {len(mesh.faces):,} triangles")
    _describe_space(mesh, mesh.vertices)
    for name, values in (("UVs", mesh.uvs), ("Normals", mesh.normals), ("Colours", mesh.colors)):
        say(f"{name}: {'no' if values is None else 'yes'}")
    say(f"Materials: {len(mesh.materials)}, of which {textures} with a texture")
    if mesh.skin is not None:
        say(f"Skin: {len(mesh.skin.skeleton):,} joints")
        _describe_clips(mesh.skin.clips)


def _describe_clips(clips: Mapping[str, ss.Clip]) -> None:
    for name, clip in clips.items():
        say(f"Clip {name}: {clip.duration:.3g} seconds")


def _describe_capture(points: ss.Points) -> None:
    if isinstance(points, ss.Splats):
        degree = math.isqrt(points.harmonics.shape[1]) - 1
        say(f"{len(points):,} Gaussians, with harmonics of degree {degree}")
    else:
        say(f"{len(points):,} points")
    _describe_space(points, points.positions)
    for name, values in (("Normals", points.normals), ("Colours", points.colors)):
        say(f"{name}: {'no' if values is None else 'yes'}")
    _describe_columns(points)


def _describe_columns(subject: ss.Points | ss.Surfels) -> None:
    shapes = GAUSSIAN_ATTRIBUTES if are_gaussians(subject) else ()
    for name, values in subject.attributes.items():
        if values.ndim == 1:
            say(f"Column {name}: {_values(values)}")
        elif name not in shapes:
            say(f"Column {name}: {' by '.join(map(str, values.shape[1:]))} numbers each")


def _values(column: Any) -> str:
    distinct = np.unique(column[np.isfinite(column)])
    style = ".6g" if column.dtype.kind == "f" else "d"
    if len(distinct) > _LISTED_VALUES:
        return f"{len(distinct):,} values, from {distinct[0]:{style}} to {distinct[-1]:{style}}"
    return ", ".join(f"{value:{style}}" for value in distinct.tolist()) or "empty"
