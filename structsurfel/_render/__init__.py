"""The draw list, cameras, levels of detail and pictures."""
