"""Height maps, which become meshes."""
