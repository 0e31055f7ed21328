// Real spherical harmonics up to degree 3, in the order and with the signs of 3D Gaussian Splatting.

const float CONSTANT_HARMONIC = 0.28209479;

// The 16 basis functions of a unit direction, four to a column.
mat4 harmonic_basis(vec3 ray) {
    float x = ray.x, y = ray.y, z = ray.z, xx = x * x, yy = y * y, zz = z * z;
    return mat4(vec4(CONSTANT_HARMONIC, -0.48860251 * y, 0.48860251 * z, -0.48860251 * x),
                vec4(1.09254843 * x * y, -1.09254843 * y * z, 0.31539157 * (2.0 * zz - xx - yy),
                     -1.09254843 * x * z),
                vec4(0.54627422 * (xx - yy), -0.59004359 * y * (3.0 * xx - yy), 2.89061144 * x * y * z,
                     -0.45704580 * y * (4.0 * zz - xx - yy)),
                vec4(0.37317633 * z * (2.0 * zz - 3.0 * xx - 3.0 * yy), -0.45704580 * x * (4.0 * zz - xx - yy),
                     1.44530572 * z * (xx - yy), -0.59004359 * x * (xx - 3.0 * yy)));
}

// sRGB, from the sum of the coefficients times their basis functions. It fits in half floats.
vec3 harmonic_color(vec3 sum) {
    return clamp(sum + 0.5, 0.0, 1e4);
}
