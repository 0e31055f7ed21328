"""GIF, MP4 and numbered PNG files."""
