# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns a frame range into meshes and Geometry Nodes that render with no add-on."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object, Scene
from mathutils import Matrix

import structsurfel as ss
from structsurfel._host import Pose

from ..base import points
from ..base.poses import digest
from ..motion import drivers, fcurves
from ..nodes import builder, material, primitives
from ..nodes import frozen as frozen_nodes
from ..playback import posing
from ..surfaces import baked, hidden_objects, relighting, storage
from ..ui.jobs import Steps, surface_finder, wait_until_editable

MOST_SURFELS = 150_000_000
"""Soft surfels, summed over all frames. Blender before 5.0 cannot save an array of over 2 GB."""
MOST_MATRICES = 2**24

_SHUTTER_MIDDLES = {"START": 0.5, "CENTER": 0.0, "END": -0.5}


@dataclass
class _Part:
    """The soft surfels or the carried points of all the poses."""

    at: Callable[[Object, Pose, Pose], points.Attributes]
    """For a surface, the pose that they are laid out for, and their own."""
    stored: list[points.Attributes] = field(default_factory=list)
    rows: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The first row and the count of each pose, which is stored once however long it is held."""
    total: int = 0

    def add(self, surface: Object, poses: list[Pose], seconds: float) -> tuple[int, int]:
        key = digest(*poses)
        if key not in self.rows:
            now, *ends = (self.at(surface, poses[0], pose) for pose in poses)
            # Copies, since a frame's arrays keep a larger buffer alive.
            now, count = {name: each.copy() for name, each in now.items()}, len(now["position"])
            if ends:
                now["velocity"] = (ends[1]["position"] - ends[0]["position"]) / np.float32(seconds)
            self.stored.append(now)
            self.rows[key], self.total = (self.total, count), self.total + count
            _check_size(surface, self.total, 0)
        return self.rows[key]


class _Recording:
    def __init__(self, bake: Any) -> None:
        self.table: list[points.Attributes] = []
        self.parts = {} if primitives.of(bake).is_mesh else {"soft": _Part(posing.soft_attributes)}
        if bake.has_triangles:
            self.parts["carried"] = _Part(_carried)

    def add(self, surface: Object, poses: list[Pose], seconds: float) -> None:
        """`poses` are at the frame and, for motion blur, where the shutter opens and closes."""
        matrices = points.of_matrices(poses[0].transforms)
        if len(poses) > 1:
            rates = points.of_matrices((poses[2].transforms - poses[1].transforms) / seconds)
            matrices |= {frozen_nodes.rate_name(name): rate for name, rate in rates.items()}
        for title, part in self.parts.items():
            rows = part.add(surface, poses, seconds)
            for name, value in zip(frozen_nodes.row_names(title), rows, strict=True):
                matrices[name] = np.full(len(poses[0].transforms), value, np.int32)
        self.table.append(matrices)


def _carried(surface: Object, _: Pose, pose: Pose) -> points.Attributes:
    return posing.carried_points(surface.structsurfel_bake, pose)


def steps(surface: Object, frames: range) -> Steps:
    if not frames:
        raise ss.InputError("the first frame to freeze comes after the last; swap them")
    scene, find_surface = bpy.context.scene, surface_finder(surface, "freeze")
    counts = storage.model_of(surface).report.counts
    bake = surface.structsurfel_bake
    soft = len(bake.carried.data.vertices) if primitives.of(bake).is_mesh else counts["soft"]
    _check_size(surface, soft * len(frames), counts["blocks"] * len(frames))
    render = scene.render
    shutter = render.motion_blur_shutter * render.use_motion_blur
    middle = _SHUTTER_MIDDLES[render.motion_blur_position] * shutter
    offsets = (0, middle - shutter / 2, middle + shutter / 2) if shutter else (0,)
    stretch = render.frame_map_old / render.frame_map_new
    timing = frozen_nodes.Timing(
        frames, np.clip(middle, -0.49, 0.49), render.fps / render.fps_base, stretch
    )

    recording, scene_uid, earlier = _Recording(bake), scene.session_uid, scene.frame_float
    try:
        yield from drivers.simulate(surface, frames[-1] + 1 if shutter else frames[0] - 1)
        for done, frame in enumerate(frames):
            yield f"Frame {frame}", 0.95 * done / len(frames)
            surface = find_surface()
            poses = [_pose_at(surface, frame + offset) for offset in offsets]
            recording.add(surface, poses, shutter / timing.fps)
    finally:
        if bpy.context.scene.session_uid == scene_uid:
            _go_to(bpy.context.scene, earlier)
    yield from wait_until_editable("Storing the frames", 0.95)

    surface = find_surface()
    stored = (pose for part in recording.parts.values() for pose in part.stored)
    size = sum(each.nbytes for pose in stored for each in pose.values())
    summary = (
        f"Frames {frames[0]} to {frames[-1]} are frozen, {'with' if shutter else 'without'} "
        f"motion blur, in {size // 10**6 + 1:,} MB. They render with no add-on."
    )
    _build(surface, recording, timing).data["summary"] = summary
    return [], summary


def _check_size(surface: Object, surfels: int, matrices: int) -> None:
    most = MOST_SURFELS * primitives.Discs.size // primitives.of(surface.structsurfel_bake).size
    if surfels > most or matrices > MOST_MATRICES:
        raise ss.LimitError(
            f"these frames hold over {most:,} soft surfels or {MOST_MATRICES:,} block "
            "poses; freeze fewer frames in each file, or bake fewer surfels"
        )


def _go_to(scene: Scene, time: float) -> None:
    scene.frame_set(math.floor(time), subframe=time % 1)


def _pose_at(surface: Object, time: float) -> Pose:
    _go_to(bpy.context.scene, time)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    if not surface.evaluated_get(depsgraph).is_evaluated:
        raise ss.InputError(f'"{surface.name}" is disabled in the viewport; enable it to freeze it')
    return posing.pose_of(surface, depsgraph)


def _joined(name: str, parts: list[points.Attributes]) -> Mesh:
    """Empties `parts` as it goes, since they may fill much of the memory."""
    columns = {key: np.concatenate([part.pop(key) for part in parts]) for key in list(parts[0])}
    mesh = bpy.data.meshes.new(name)
    points.write(mesh, columns)
    return mesh


def _follow_shading(frozen: Object, surface: Object) -> None:
    """Materials read the colour and the custom properties of the object that is rendered."""
    paths = {
        curve.data_path
        for curve in fcurves.keyed(surface)
        if curve.data_path == "color" or curve.data_path.startswith('["')
    } - {relighting.PATH}
    if points.IS_LIT in surface.structsurfel_bake.hard.data:
        paths.add(relighting.PATH)
    for path in paths:
        with contextlib.suppress(TypeError):  # Its property has been removed.
            builder.follow_object(frozen, path, surface, path)


def _build(surface: Object, recording: _Recording, timing: frozen_nodes.Timing) -> Object:
    bake, name = surface.structsurfel_bake, f"{surface.name} frozen"
    primitive, holders = primitives.of(bake), dict[str, Object]()
    if not primitive.is_mesh:
        hard = hidden_objects.new_holder(f"{name} hard", bake.hard.data, primitive, by_block=True)
        holders["hard"] = hard
    if "carried" in recording.parts:
        holders["triangles"] = hidden_objects.new_triangle_holder(
            f"{name} triangles", bake.triangles.data, is_used=primitive.is_mesh
        )
        if not primitive.is_mesh:
            hidden_objects.shade_discs(hard, holders["triangles"])
    for holder in holders.values():
        hidden_objects.show_discs(holder, True)
    for title, part in recording.parts.items():
        mesh = _joined(f".{name} {title}", part.stored)
        holders[title] = hidden_objects.new_hidden(f"{name} {title}", mesh)
    table = _joined(name, recording.table)
    table.materials.append(None)

    # A copy has the surface's material, ray visibility and further modifiers.
    frozen = surface.copy()
    frozen.name, frozen.data = name, table
    for name_of_property in frozen.bl_rna.properties.keys():  # noqa: SIM118 (not a dict)
        if name_of_property.startswith("structsurfel"):
            frozen.property_unset(name_of_property)
    frozen.animation_data_clear()
    _follow_shading(frozen, surface)
    frozen.constraints.clear()
    frozen.parent, frozen.parent_type = surface, "OBJECT"
    frozen.delta_location = frozen.delta_rotation_euler = (0, 0, 0)
    frozen.matrix_parent_inverse = frozen.matrix_basis = Matrix()
    playing = frozen_nodes.playing(timing, bake, holders)
    hidden_objects.set_pose_nodes(frozen, surface, playing, "Frames")
    for collection in surface.users_collection:
        collection.objects.link(frozen)
    material.set_up(frozen.active_material, is_frozen=True)
    bake.show_source, bake.frozen = False, frozen
    surface.hide_viewport = surface.hide_render = True
    baked.select_only(bpy.context, frozen)
    return frozen
