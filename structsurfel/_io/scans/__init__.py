"""What scanners write: LAS, LAZ and tables of text."""
