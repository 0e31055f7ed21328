"""Gives a source its blocks as paint: hardness maps for meshes, and labels for points."""
