# SPDX-License-Identifier: GPL-3.0-or-later
"""The mass-spring's settings, its presets and its muscles."""

import math
from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    StringProperty,
)
from bpy.types import Context, PropertyGroup

_COLUMNS = ("stiffness", "shear", "bending", "anchor", "damping", "gravity", "wind", "preroll")
_PRESETS = {
    "CLOTH": (300, 15, 2.5e-3, 0, 0.5, 1, 1, 0),
    "FACE": (0.3, 0.3, 0, 60, 0, 0, 0, 12),
    "RUBBER": (100, 50, 2, 0, 0.5, 1, 1, 0),
}
PRESET_ITEMS = [
    ("CLOTH", "Cloth", "Hardly stretches, folds freely, and feels gravity and wind"),
    ("FACE", "Face", "Keeps its shape on its largest pin and obeys muscles, with no weight"),
    ("RUBBER", "Rubber", "Holds its shape, but sags and wobbles"),
]


def use_preset(springs: Any, preset: str) -> None:
    for name, value in zip(_COLUMNS, _PRESETS[preset], strict=True):
        setattr(springs, name, value)


def matches_preset(springs: Any, preset: str) -> bool:
    values = zip(_COLUMNS[:-1], _PRESETS[preset], strict=False)
    return all(math.isclose(getattr(springs, name), value, rel_tol=1e-6) for name, value in values)


def _pose_again(owner: Any, _: Context) -> None:
    owner.id_data.update_tag()


def _float(name: str, description: str, default: float, soft_max: float, **more: Any) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        default=default,
        min=0,
        soft_max=soft_max,
        max=1000 * soft_max,
        update=_pose_again,
        options=set(),
        **more,
    )


class StructsurfelSprings(PropertyGroup):
    is_set_up: BoolProperty(name="Set Up", description="The first preset and pins were chosen")
    stiffness: _float("Stiffness", "How much the springs resist stretching", 300, 10_000, step=100)
    shear: _float("Shear", "How much the springs resist sliding sideways", 15, 1000, step=10)
    bending: _float(
        "Bending",
        "How much the springs resist folding: about 0.002 for cloth, and 1 for a solid",
        2.5e-3,
        10,
        precision=4,
        step=0.01,
    )
    anchor: _float("Anchor", "How much each block is pulled back to rest", 0, 1000, step=10)
    damping: _float("Damping", "How fast all motion dies away", 0.5, 20)
    gravity: _float("Gravity", "How much of the scene's gravity the blocks feel", 1, 2)
    wind: _float(
        "Wind",
        "The air's speed for each unit of strength of the scene's Wind force fields. "
        "At 0 there is no air",
        1,
        2,
    )
    gusts: _float("Gusts", "How much the wind varies, as a share of its speed", 0.4, 1)
    use_floor: BoolProperty(
        name="Floor",
        description="Keep the blocks above a level floor",
        update=_pose_again,
        options=set(),
    )
    floor_height: FloatProperty(
        name="Floor Height",
        description="The floor's height in the world",
        subtype="DISTANCE",
        update=_pose_again,
        options=set(),
    )
    friction: _float("Friction", "How much the floor holds the blocks back", 0.5, 2)
    frame_start: IntProperty(
        name="Start Frame",
        description="The frame at which the simulation starts",
        default=1,
        min=-1_048_574,
        max=1_048_574,
        update=_pose_again,
        options=set(),
    )
    preroll: IntProperty(
        name="Pre-roll",
        description="Frames to simulate before the start, so that it has settled by then",
        min=0,
        soft_max=100,
        max=10_000,
        update=_pose_again,
        options=set(),
    )


class StructsurfelPull(PropertyGroup):
    """Where a muscle takes one block, under the block's name."""

    shift: FloatVectorProperty(
        name="Shift", description="How far the block's center moves", subtype="TRANSLATION"
    )
    turn: FloatVectorProperty(
        name="Turn",
        description="How the block turns about its center",
        size=4,
        subtype="QUATERNION",
        default=(1, 0, 0, 0),
    )


class StructsurfelMuscle(PropertyGroup):
    name: StringProperty(name="Name", description="The muscle's name")
    value: FloatProperty(
        name="Value",
        description="How far the muscle pulls its blocks toward their pose. Hover and press I "
        "to key it",
        min=-2,
        soft_min=0,
        soft_max=1,
        max=2,
        subtype="FACTOR",
        update=_pose_again,
    )
    strength: _float(
        "Strength", "How hard the muscle pulls against the springs", 1000, 10_000, step=1000
    )
    pulls: CollectionProperty(
        type=StructsurfelPull, name="Pulls", description="The blocks that the muscle moves"
    )
