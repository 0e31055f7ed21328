"""PLY: meshes, point clouds and Gaussians."""
