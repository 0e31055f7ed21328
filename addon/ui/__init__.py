# SPDX-License-Identifier: GPL-3.0-or-later
"""What the operators and the panels share."""
