# SPDX-License-Identifier: GPL-3.0-or-later
"""The Rig section: blocks from an armature's weights, from the auto-rig or from a cage."""
