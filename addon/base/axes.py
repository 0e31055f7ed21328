# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a file's coordinates are in Blender's world: its up axis, and a survey's origin."""

from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from structsurfel._host import Doubles, Up, turn_between

_UP, _SURVEY = "structsurfel_up", "structsurfel_survey"
"""Custom properties: the file's up axis, and the survey coordinates of Blender's origin."""
_LARGEST_SURVEY = 100_000

_LIBRARY_UPS: dict[str, Up] = {
    "Z": "+z",
    "Y": "+y",
    "NEGATIVE_Y": "-y",
    "NEGATIVE_Z": "-z",
    "X": "+x",
    "NEGATIVE_X": "-x",
}
_USES = {
    "Z": ", as in Blender, surveys and most scanners",
    "Y": ", as in many games and phone scans",
    "NEGATIVE_Y": ", as in most Gaussian splats and depth cameras",
}
NAMED = [
    (up, text, f"The file's {text} is up{_USES.get(up, '')}")
    for up, text in ((up, up.replace("NEGATIVE_", "-")) for up in _LIBRARY_UPS)
]


def choices(automatic: str) -> list[tuple[str, str, str]]:
    return [("AUTO", "Automatic", automatic), *NAMED]


def usual(*, is_gaussian: bool) -> str:
    return "NEGATIVE_Y" if is_gaussian else "Z"


def from_library(up: Up | None) -> str | None:
    return next((name for name, own in _LIBRARY_UPS.items() if own == up), None)


def to_library(up: str) -> Up:
    return _LIBRARY_UPS[up]


def to_blender(up: str) -> Doubles:
    return turn_between(to_library(up), "+z")


def snapped(linear: Doubles) -> Doubles:
    """Removes rounding error from a rotation that is made of right angles."""
    whole = linear.round()
    is_turn = np.array_equal(whole @ whole.T, np.eye(3))
    return whole if is_turn and np.abs(linear - whole).max() < 1e-6 else linear


def up_of(thing: Object) -> str | None:
    """The up axis of the file that the object came from, if it is known."""
    up = thing.get(_UP)
    return str(up) if up in _LIBRARY_UPS else None


def survey_of(thing: Object) -> Doubles:
    return np.array(thing.get(_SURVEY, (0, 0, 0)), np.float64)


def survey_for(scene: Scene, origin: Doubles, middle: Doubles) -> Doubles:
    """The survey origin to use: that of a nearby tile, so that the two line up, or `origin`."""
    reach = min(float(np.linalg.norm(middle)), _LARGEST_SURVEY)
    known = (survey_of(thing) for thing in scene.objects if _SURVEY in thing)
    return next((each for each in known if np.linalg.norm(each - middle) < reach), origin)


def set_up_axis(thing: Object, up: str) -> None:
    """Rotates the object as if it had been imported with this axis up."""
    turn = to_blender(up) @ to_blender(up_of(thing) or "Z").T
    thing.matrix_world = Matrix(turn.tolist()).to_4x4() @ thing.matrix_world
    remember(thing, up, turn @ survey_of(thing))


def remember(thing: Object, up: str | None, survey: Any) -> None:
    for name, value in ((_UP, up), (_SURVEY, survey.tolist() if survey.any() else None)):
        if value is not None:
            thing[name] = value
        elif name in thing:
            del thing[name]
