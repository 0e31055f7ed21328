"""A baked model and its parts, each a record that never changes."""
