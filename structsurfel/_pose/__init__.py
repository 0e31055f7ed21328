"""The animation line: from a model and a pose to a frame."""
