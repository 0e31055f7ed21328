# SPDX-License-Identifier: GPL-3.0-or-later
"""The handlers that keep each surface posed, and repair it after Blender's own commands."""
