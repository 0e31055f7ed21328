"""What moves the blocks. A driver gives their matrices for any time."""
