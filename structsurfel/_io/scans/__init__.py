"""What scanners and photogrammetry write: LAS, LAZ, E57, PTX, PCD, COLMAP and tables of text."""
