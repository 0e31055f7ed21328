"""Arrays, errors, limits, files, colours, rotations and matrices: what all other packages use."""
