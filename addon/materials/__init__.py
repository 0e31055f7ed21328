# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the artist's materials: their shader nodes, base colour and emission."""
