"""The assembling line: from a source and its blocks to a model."""
