"""Gives a source its blocks as the joints of a skeleton: by a skin, a cage or the auto-rig."""
