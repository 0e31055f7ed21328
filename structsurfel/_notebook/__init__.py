"""What a notebook shows: pictures in cells, and the live view."""
