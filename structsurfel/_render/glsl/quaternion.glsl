// Quaternions as x, y, z, w. Those in a Gaussian's record have w first: swizzle them by `.yzwx`.

vec4 conjugate(vec4 q) {
    return vec4(-q.xyz, q.w);
}

vec4 product(vec4 a, vec4 b) {
    return vec4(cross(a.xyz, b.xyz) + b.xyz * a.w + a.xyz * b.w, a.w * b.w - dot(a.xyz, b.xyz));
}

// `q` has unit length.
vec3 rotated(vec4 q, vec3 p) {
    return p + 2.0 * cross(q.xyz, cross(q.xyz, p) + p * q.w);
}
