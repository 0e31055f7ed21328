# SPDX-License-Identifier: GPL-3.0-or-later
"""What a bake leaves in the .blend file: the surface object, its controls and its stored model."""
