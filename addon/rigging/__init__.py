# SPDX-License-Identifier: GPL-3.0-or-later
"""The Rig section: blocks from an armature's weights, from the auto-rig or from a cage."""

from ..base import registry
from . import (
    auto_rig,
    cage_bones,
    joint_marks,
    marks,
    own_bones,
    panel,
    state,
    use_armature,
)

register, unregister = registry.of(
    state, auto_rig, marks, joint_marks, own_bones, cage_bones, use_armature, panel
)
