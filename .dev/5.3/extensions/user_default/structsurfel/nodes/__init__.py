# SPDX-License-Identifier: GPL-3.0-or-later
"""Node trees. They hold nothing but Blender's own nodes, and work without the add-on."""
