// Ellipses on the screen, which both discs and Gaussians project to.

// The unit eigenvector of a symmetric 2 x 2 matrix with the larger eigenvalue, and then that value.
vec3 major_axis(float xx, float xy, float yy) {
    float lean = 0.5 * (xx - yy), spread = length(vec2(lean, xy)), along = spread + abs(lean) + 1e-12;
    return vec3(normalize(lean >= 0.0 ? vec2(along, xy) : vec2(xy, along)), 0.5 * (xx + yy) + spread);
}

// From the frame of an ellipse with this major axis to the screen.
mat2 ellipse_frame(vec2 axis) {
    return mat2(axis, vec2(-axis.y, axis.x));
}

// Half the size of its bounding box.
vec2 ellipse_extent(vec2 axis, vec2 half_axes) {
    return vec2(length(half_axes * axis), length(half_axes * axis.yx));
}
