# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes the blocks' matrices and the soft surfels whenever the pose has changed."""

import contextlib
import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Material, Object, Scene

import structsurfel as ss
from structsurfel._host import Allocate, Pose, guide_level, soft_part, unflattened

from ..base import points, poses, problems, registry, screens
from ..motion import drivers
from ..nodes import primitives
from ..surfaces import baked, embedded, hidden_objects, own_materials, relighting, storage
from . import applied_transforms, repair

_SMALLEST_SCALE = 1e-3
"""Of a block along any axis, and as a share of its largest scale. Less floods its gaps."""
_IS_COARSE = "structsurfel_is_coarse"
_DRAFT = "draft of "
"""Starts the stamp of a soft mesh that holds only a coarse level."""
_DRAFTED_SURFELS = 20_000
"""Fewer soft ones cost too little to leave out."""
_FINISH_SECONDS = 0.3


@dataclass
class _Shutter:
    """Motion blur needs the same surfels all the while that one frame is rendered."""

    is_open: bool = False
    layouts: dict[int, Pose] = field(default_factory=dict)
    """The pose at the frame itself, by the surface's `session_uid`."""


_shutter = _Shutter()
_repairing: list[Depsgraph] = []
"""Those in an update that follows a repair, which reports the same edits again."""
_writers: defaultdict[str, points.PoseWriter] = defaultdict(points.PoseWriter)
"""By the depsgraph's mode, since renders run on a thread of their own."""


def pose_of(surface: Object, depsgraph: Depsgraph) -> Pose:
    """Its matrices are rounded as Blender holds them."""
    pose = drivers.pose(surface, storage.model_of(surface), depsgraph)
    transforms = np.array(pose.transforms, np.float64)
    if np.isfinite(transforms).all():
        # A flat block has no handedness, and should not come out mirrored.
        transforms[:, :3, :3] = unflattened(transforms[:, :3, :3], _SMALLEST_SCALE, noise=1)
    return replace(pose, transforms=transforms.astype(np.float32).astype(np.float64))


def soft_surfels(
    surface: Object, layout: Pose, pose: Pose, allocate: Allocate | None = None
) -> ss.Surfels:
    """Those that `layout` has, carried on to `pose`."""
    bake = surface.structsurfel_bake
    surfels, growth = _posed(bake, layout, pose, allocate)
    bake.soft.data[_IS_COARSE] = growth > 1
    return surfels


def soft_attributes(surface: Object, layout: Pose, pose: Pose) -> points.Attributes:
    surfels, bake = soft_surfels(surface, layout, pose), surface.structsurfel_bake
    return points.of_surfels(surfels) | relighting.of_soft(bake, surfels, pose.transforms)


@contextlib.contextmanager
def _naming_blocks(bake: Any) -> Iterator[None]:
    """An error says which block it is about, in place of its row."""
    try:
        yield
    except ss.Error as error:
        message = re.sub(
            r"transforms\[(\d+)\]",
            lambda found: f'the block "{bake.blocks[int(found[1])].label}"',
            str(error),
        )
        raise ss.InputError(message) from error


def carried_points(bake: Any, pose: Pose) -> points.Attributes:
    with _naming_blocks(bake):
        return embedded.carried_at(bake, pose)


def _posed(
    bake: Any, layout: Pose, pose: Pose, allocate: Allocate | None, level: int = 0
) -> tuple[ss.Surfels, float]:
    with _naming_blocks(bake):
        return soft_part(storage.player_of(bake.stored), layout, pose, allocate, level)


def _write_soft(surface: Object, layout: Pose, pose: Pose, stamp: str, mode: str) -> None:
    bake = surface.structsurfel_bake
    pose_into = functools.partial(soft_surfels, surface, layout, pose)
    if points.terms_of(bake.hard.data):
        _writers[mode].write_gaussians(
            bake.soft.data, soft_attributes(surface, layout, pose), stamp
        )
    elif primitives.of(bake).is_mesh:
        points.write_markers(bake.soft.data, pose_into(), stamp)
    else:
        _writers[mode].write(bake.soft.data, pose_into, stamp)


def _write_draft(bake: Any, pose: Pose, stamp: str) -> None:
    """Enough surfels for Blender to select and frame the model, as small as the baked ones."""
    if not bpy.app.timers.is_registered(_finish_when_still):
        bpy.app.timers.register(_finish_when_still, first_interval=_FINISH_SECONDS)
    if points.terms_of(bake.hard.data):
        # Gaussians have no coarse level, so the hard ones must do.
        points.write(bake.soft.data, {"position": np.empty((0, 3), np.float32)}, _DRAFT + stamp)
        return
    level = guide_level(storage.player_of(bake.stored).model)
    _writers["VIEWPORT"].write(
        bake.soft.data,
        lambda allocate: _posed(bake, pose, pose, allocate, level)[0],
        _DRAFT + stamp,
        radius_scale=0.5**level,
    )


def _can_draft(bake: Any, depsgraph: Depsgraph) -> bool:
    """Solid shading poses the levels that it draws by itself, and does not read the soft mesh."""
    model = storage.player_of(bake.stored).model
    return bool(
        depsgraph.mode == "VIEWPORT"
        and model.report.counts["soft"] >= _DRAFTED_SURFELS
        and depsgraph.scene.structsurfel_detail.use
        and (primitives.of(bake).is_mesh or not hidden_objects.shows_discs(bake.soft))
        and screens.is_in_motion()
        and (points.terms_of(bake.hard.data) or guide_level(model))
    )


def _finish_when_still() -> float | None:
    if screens.is_in_motion() or bpy.app.is_job_running("RENDER"):
        return _FINISH_SECONDS
    _finish_drafts()
    return None


def _finish_drafts(*_: Any) -> None:
    """From the matrices that a surface holds, so that it need not be in sight any more."""
    for surface in baked.all_surfaces():
        soft = surface.structsurfel_bake.soft
        stamp = soft.data.get(points.STAMP, "") if soft else ""
        if stamp.startswith(_DRAFT) and not soft.data.library:
            try:
                pose = poses.stored(surface.data)
                _write_soft(surface, pose, pose, stamp.removeprefix(_DRAFT), "VIEWPORT")
            except Exception as error:
                problems.current[surface.session_uid] = problems.explain(error)


def _write_carried(bake: Any, pose: Pose, stamp: str) -> None:
    if bake.carried.data.get(points.STAMP) != stamp:
        points.write(bake.carried.data, carried_points(bake, pose), stamp)


def _before_saving(*_: Any) -> None:
    """A linked model keeps the pose that it was saved in."""
    _finish_drafts()
    for surface in baked.all_surfaces():
        bake, stamp = surface.structsurfel_bake, surface.data.get(points.STAMP)
        if stamp and bake.has_triangles and not bake.carried.data.library:
            try:
                _write_carried(bake, poses.stored(surface.data), stamp)
            except Exception as error:
                problems.current[surface.session_uid] = problems.explain(error)


def _after_frame(_: Scene, depsgraph: Depsgraph | None = None) -> None:
    depsgraph = depsgraph or bpy.context.evaluated_depsgraph_get()
    # A script's edit is reported here if it sets the frame next. A keyed material always is.
    edited = _edited_materials(depsgraph)
    _pose_all(depsgraph, edited and edited - own_materials.keyed(baked.all_surfaces()))


def _after_edit(_: Scene, depsgraph: Depsgraph) -> None:
    _pose_all(depsgraph, _edited_materials(depsgraph))


def _edited_materials(depsgraph: Depsgraph) -> set[Material]:
    if _repairing or not depsgraph.id_type_updated("MATERIAL"):
        return set()
    return {each.id.original for each in depsgraph.updates if isinstance(each.id, Material)}


def _pose_all(depsgraph: Depsgraph, edited: set[Material]) -> None:
    surfaces = baked.all_surfaces()
    try:
        if depsgraph.mode == "VIEWPORT" and repair.tend(depsgraph.scene, surfaces, edited):
            _repairing.append(depsgraph)
            try:
                depsgraph.update()
            finally:
                _repairing.pop()
    except Exception as error:
        problems.current.update({each.session_uid: problems.explain(error) for each in surfaces})
        return
    for surface in surfaces:
        if surface.evaluated_get(depsgraph).is_evaluated and not surface.structsurfel_bake.frozen:
            try:
                problem = _pose(surface, depsgraph)
            except Exception as error:
                problem = problems.explain(error)
            problems.current[surface.session_uid] = problem


def _pose(surface: Object, depsgraph: Depsgraph) -> str:
    bake = surface.structsurfel_bake
    if surface.mode == "EDIT":
        surface.data[points.STAMP] = ""
        return "Surfels cannot be edited; leave Edit Mode, and use Show Source Mesh"
    if not (bake.soft and bake.hard and hidden_objects.pose_modifier(surface)):
        return "A part of the bake, such as its modifier, was removed; undo, or bake again"
    if bake.soft.data.library or surface.data.library:
        return "A linked model keeps the pose that it was saved in; append it, or freeze it first"
    try:
        layout = pose = pose_of(surface, depsgraph)
    except ss.Error:
        if bake.has_triangles and (stamp := surface.data.get(points.STAMP)):
            # The soft part must stay with the blocks, which keep their last pose.
            _write_carried(bake, poses.stored(surface.data), stamp)
        raise
    if _shutter.is_open and depsgraph.mode == "RENDER":
        layout = _shutter.layouts.setdefault(surface.session_uid, pose)

    # The stamp lives on the meshes, so that it stays true through undo and reopening.
    stamp = poses.digest(pose, *[layout] * (layout is not pose), prefix=bake.stored["token"])
    soft = bake.soft.data
    is_mesh, is_render = primitives.of(bake).is_mesh, depsgraph.mode == "RENDER"
    if bake.has_triangles and (is_render or hidden_objects.shows_discs(bake.soft)):
        _write_carried(bake, pose, stamp)
    if soft.get(points.STAMP) != stamp and not (is_mesh and is_render):
        if not _can_draft(bake, depsgraph):
            _write_soft(surface, layout, pose, stamp, depsgraph.mode)
        elif soft.get(points.STAMP) != _DRAFT + stamp:
            _write_draft(bake, pose, stamp)
    if surface.data.get(points.STAMP) != stamp:
        poses.store(surface.data, pose, stamp)
    if soft.get(_IS_COARSE):
        return f"The blocks are so far apart that the gaps get larger {primitives.of(bake).noun}"
    return ""


def _open_shutter(*_: Any) -> None:
    _shutter.is_open, _shutter.layouts = True, {}


def _close_shutter(*_: Any) -> None:
    _shutter.is_open = False


def _forget(*_: Any) -> None:
    storage.drop_players()
    problems.current.clear()
    _writers.clear()
    applied_transforms.forget()


def _before_undo(*_: Any) -> None:
    applied_transforms.forget()


register, unregister = registry.of(
    registry.cleanup(lambda: screens.stop_timer(_finish_when_still), _forget),
    registry.handlers(
        frame_change_post=_after_frame,
        depsgraph_update_post=_after_edit,
        render_pre=_open_shutter,
        render_post=_close_shutter,
        render_cancel=_close_shutter,
        save_pre=_before_saving,
        load_pre=_forget,
        undo_pre=_before_undo,
        redo_pre=_before_undo,
    ),
)
