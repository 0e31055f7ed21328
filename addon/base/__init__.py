# SPDX-License-Identifier: GPL-3.0-or-later
"""Helpers for Blender's own data and API, which know nothing of bakes."""
