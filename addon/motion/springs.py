# SPDX-License-Identifier: GPL-3.0-or-later
"""The mass-spring driver. A simulation is kept for as long as all of its inputs stay the same."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Context, Depsgraph, Object, UILayout
from mathutils import Quaternion

import structsurfel as ss
from structsurfel._host import Doubles, first_pins, is_cloth, steered

from ..base import registry
from ..base.matrices import doubles, inverse, rigid, translation
from ..surfaces import baked
from . import controls, recording, spring_inputs, spring_panels, spring_settings
from .driver_base import Driver
from .spring_inputs import Inputs
from .tracks import Track, still

_STIFFNESSES = ("stiffness", "shear", "bending", "anchor")
_SETTINGS = ("damping", "gusts", "friction")
_CACHE_BYTES = 16 << 20
_MOST_FRAMES = 20_000
"""Blender waits while a jump is simulated, and a mistyped frame should not cost an hour."""

_Pull = tuple[int, int, tuple[float, ...], tuple[float, ...], float]
"""A muscle's number, and a block with its shift, its turn and the strength."""


@dataclass(frozen=True)
class _Setup:
    """All that the simulation depends on but the tracks."""

    token: str
    settings: dict[str, Any]
    pins: list[int]
    pulls: list[_Pull]
    first_frame: int
    rate: float


class _Simulation:
    """Borrows the tracks for each call, since they hold Blender's data."""

    def __init__(
        self, model: ss.Model, setup: _Setup, inputs: Inputs, earlier: "_Simulation | None"
    ) -> None:
        self.setup, self._tracks = setup, _all_tracks(inputs)
        self.keys = [track.key for track in self._tracks]
        wind, *others, _ = map(self._input, range(len(self._tracks)))
        pins = dict(zip(setup.pins, others, strict=False))
        muscles = [
            ss.Muscle(
                block,
                block_matrix(model.blocks.centers[block], shift, turn),
                others[len(pins) + number],
                strength=strength,
            )
            for number, block, shift, turn, strength in setup.pulls
        ]
        wind = wind if inputs.wind else None
        self.driver: ss.MassSpring
        if earlier and earlier.setup == setup:
            self.driver = steered(earlier.driver, pins, wind, muscles)
        else:
            self.driver = ss.MassSpring(model, pins, wind=wind, muscles=muscles, **setup.settings)
        self._tracks = []
        # So that playing a second time simulates nothing.
        capacity = _CACHE_BYTES // (len(model.blocks) * np.eye(4).nbytes)
        self._at = functools.lru_cache(capacity)(self._simulate)

    def _input(self, index: int) -> Any:
        read = functools.partial(self._read, index)
        return read(0) if self._tracks[index].is_still else read

    def _read(self, index: int, seconds: float) -> Doubles:
        return self._tracks[index].at(self.setup.first_frame + seconds * self.setup.rate).squeeze()

    def _simulate(self, frame: float) -> Doubles:
        simulated = self.driver.transforms((frame - self.setup.first_frame) / self.setup.rate)
        return np.asarray(inverse(self._tracks[-1].at(frame)) @ simulated)

    def transforms(self, inputs: Inputs, frame: float) -> Doubles:
        self._tracks = _all_tracks(inputs)
        try:
            return self._at(max(frame, self.setup.first_frame)).copy()
        finally:
            self._tracks = []


# By the surface's `session_uid`, and apart for renders, which run on a thread of their own.
_simulations: dict[tuple[int, str], _Simulation] = {}


class MassSpring(Driver):
    label, icon = "Mass-Spring", "PHYSICS"
    description = "Simulate the blocks on springs, with pins, gravity, wind and muscles"

    def transforms(self, surface: Object, model: ss.Model, depsgraph: Depsgraph) -> Doubles:
        if surface.structsurfel_motion.is_editing:
            return controls.without_pins(surface, depsgraph)
        frame = depsgraph.scene_eval.frame_current_final
        if frame - surface.structsurfel_motion.springs.frame_start > _MOST_FRAMES:
            raise ss.LimitError(
                f"the simulation runs for at most {_MOST_FRAMES:,} frames; "
                "set a later Start Frame in the Springs panel"
            )
        inputs = spring_inputs.read(surface, depsgraph.scene, depsgraph.view_layer)
        _try_unkeyed_sliders(inputs, surface.evaluated_get(depsgraph), frame)
        result = _simulation(surface, model, inputs, depsgraph).transforms(inputs, frame)
        if pinned := list(inputs.pins):
            held = controls.transforms(surface, depsgraph, pinned)
            if inputs.pins[pinned[0]].is_fallback:
                result = rigid(held[0], model.blocks.centers[pinned[0]]) @ result
            result[pinned] = held
        return result

    def bind(self, context: Context, surface: Object, model: ss.Model) -> None:
        """Chooses a preset and pins, the first time only."""
        motion = surface.structsurfel_motion
        if motion.springs.is_set_up:
            return
        motion.springs.is_set_up, motion.springs.frame_start = True, context.scene.frame_start
        spring_settings.use_preset(motion.springs, "CLOTH" if is_cloth(model) else "FACE")
        if not spring_inputs.pinned_blocks(surface):
            context.view_layer.update()
            to_model = inverse(doubles(surface.matrix_world))[:3, :3]
            fields = spring_inputs.winds(context.view_layer)
            wind = sum((doubles(each.matrix_world)[:3, 2] for each in fields), np.zeros(3))
            for index in first_pins(model, to_model[:, 2], to_model @ wind):
                motion.blocks[index].is_pinned = True

    def shows_all_controls(self, motion: Any) -> bool:
        return bool(motion.is_editing)

    def is_pin(self, settings: Any) -> bool:
        return bool(settings.is_pinned)

    def prepare_keying(self, context: Context, surface: Object, last_frame: int) -> None:
        surface.structsurfel_motion.is_editing = False
        recording.record(context, surface, max(last_frame, context.scene.frame_end))

    def draw(self, context: Context, layout: UILayout, surface: Object) -> None:
        spring_panels.draw_overview(context, layout, surface)

    def draw_block(self, layout: UILayout, block: Any, settings: Any) -> None:
        icon = "PINNED" if settings.is_pinned else "UNPINNED"
        layout.prop(settings, "is_pinned", text="", icon=icon, emboss=False)


def block_matrix(center: Any, shift: Any, turn: Any) -> Doubles:
    matrix = translation(doubles(center) + shift)
    matrix[:3, :3] = Quaternion(turn).normalized().to_matrix()
    return matrix @ translation(-doubles(center))


def forget(*_: Any) -> None:
    _simulations.clear()


def _all_tracks(inputs: Inputs) -> list[Track]:
    return [
        inputs.wind or still(()),
        *inputs.pins.values(),
        *inputs.sliders,
        inputs.surface_motion,
    ]


def _try_unkeyed_sliders(inputs: Inputs, evaluated: Object, frame: float) -> None:
    """A keyed slider that is dragged shows its effect before it is keyed again."""
    for index, muscle in enumerate(evaluated.structsurfel_motion.muscles):
        track = inputs.sliders[index]
        is_keyed = not track.is_still and not any(
            each.owner == evaluated.original and each.path == muscle.path_from_id("value")
            for each in inputs.indirect_inputs
        )
        if is_keyed and abs(track.at(frame)[0] - muscle.value) > 1e-4:
            inputs.sliders[index] = still([muscle.value])


def _pulls(surface: Object, model: ss.Model, inputs: Inputs) -> Iterator[_Pull]:
    free = {name: at for at, name in enumerate(model.blocks.names) if at not in inputs.pins}
    for number, muscle in enumerate(surface.structsurfel_motion.muscles):
        strength = muscle.strength * inputs.stiffness_scale
        for pull in muscle.pulls:
            if pull.name in free:
                yield number, free[pull.name], pull.shift[:], pull.turn[:], strength


def _simulation(
    surface: Object, model: ss.Model, inputs: Inputs, depsgraph: Depsgraph
) -> _Simulation:
    springs, render = surface.structsurfel_motion.springs, depsgraph.scene.render
    settings = {name: getattr(springs, name) for name in _SETTINGS}
    settings |= {name: getattr(springs, name) * inputs.stiffness_scale for name in _STIFFNESSES}
    setup = _Setup(
        surface.structsurfel_bake.stored["token"],
        settings | {"gravity": tuple(inputs.gravity), "floor": inputs.floor},
        list(inputs.pins),
        list(_pulls(surface, model, inputs)),
        springs.frame_start - springs.preroll,
        render.fps / render.fps_base,
    )
    place, keys = (surface.session_uid, depsgraph.mode), [each.key for each in _all_tracks(inputs)]
    known = _simulations.get(place)
    if known is None or (known.setup, known.keys) != (setup, keys):
        present = {each.session_uid for each in baked.all_surfaces()}
        for gone in [each for each in list(_simulations) if each[0] not in present]:
            _simulations.pop(gone, None)
        known = _simulations[place] = _Simulation(model, setup, inputs, known)
    return known


register, unregister = registry.of(registry.cleanup(forget), registry.handlers(load_pre=forget))
