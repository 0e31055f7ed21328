"""What a bake starts from: meshes, points and Gaussian splats."""
