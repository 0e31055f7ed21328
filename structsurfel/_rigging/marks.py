"""The places that a user marks on a figure, by name."""

import difflib
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import Floats, floats
from structsurfel._base.errors import InputError, InputTypeError

_LIMBS = {
    "upper_arm": "shoulder",
    "forearm": "elbow",
    "hand": "wrist",
    "thigh": "hip",
    "shin": "knee",
    "foot": "ankle",
}
_SIDES = ".L", ".R"
NAMES = (
    *(bone + side for limb in ([*_LIMBS][:3], [*_LIMBS][3:]) for side in _SIDES for bone in limb),
    *("hips", "spine", "chest", "neck", "head", "chin", "groin"),
)
"""As csrc/figure/joints.h numbers them. A bone's name means its joint."""
_ROWS = {name: row for row, name in enumerate(NAMES)}
_ROWS |= {joint + side: _ROWS[bone + side] for bone, joint in _LIMBS.items() for side in _SIDES}

Marks = Mapping[str, ArrayLike]


def mark_rows(marks: Marks | None) -> Floats:
    """A row for each of `NAMES`, with NaN for those that are not given."""
    if not isinstance(marks, Mapping | None):
        raise InputTypeError('marks must map names to places, as in {"hand.L": (0.4, 1, 0)}')
    rows = np.full((len(NAMES), 3), np.nan, np.float32)
    for name, place in (marks or {}).items():
        if name not in _ROWS:
            like = ", ".join(map(repr, difflib.get_close_matches(str(name), _ROWS, cutoff=0)))
            raise InputError(f"there is no mark named {name!r}; the closest are {like}")
        if not np.isnan(rows[_ROWS[name]]).all():
            raise InputError(f"marks has the joint of {NAMES[_ROWS[name]]!r} under two names")
        rows[_ROWS[name]] = floats(place, f"marks[{name!r}]", (3,))
    return rows
