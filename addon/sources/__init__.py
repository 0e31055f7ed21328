# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads what is baked: a mesh with its materials, or a capture."""
