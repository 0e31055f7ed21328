// A Gaussian's footprint on the screen (Zwicker et al., "EWA Splatting", 2002; Kerbl et al., "3D
// Gaussian Splatting", 2023). Needs quaternion.glsl and ellipse.glsl.

const float DILATION = 0.3;    // The variance of the low-pass filter, in square pixels.
const float WIDEST_VIEW = 1.3; // Past this many half pictures, the Jacobian stays as it is there.
const float FAINTEST = 1.0 / 255.0, DENSEST = 0.99; // Of alpha.

// Lengths are in pixels.
struct Footprint {
    vec2 center;       // From the picture's centre.
    vec2 axis, sigmas; // The major axis, and the standard deviations along it and across it.
    float opacity;     // Zero if it cannot be drawn.
    vec3 dx, dy;       // How far the image moves for one sigma along each of the Gaussian's own axes.
};

// How a linear function with this gradient changes for one sigma along each of a Gaussian's axes.
vec3 per_sigma(vec3 gradient, vec4 rotation, vec3 scales) {
    return rotated(conjugate(rotation), gradient) * scales;
}

// `center` is homogeneous: it is seen at focal_lengths * xy / z. The columns of `gradients` are those
// of its x, y and z, in the space of `rotation` and `scales`. With `antialiased`, the low-pass filter keeps
// the footprint's integral (Yu et al., "Mip-Splatting", 2024).
Footprint project_gaussian(vec3 center, mat3 gradients, vec4 rotation, vec3 scales, float opacity,
                           bool antialiased, vec2 focal_lengths, vec2 half_picture) {
    vec2 slope = center.xy / center.z, widest = WIDEST_VIEW * half_picture / focal_lengths;
    vec2 kept = clamp(slope, -widest, widest);
    scales /= center.z;
    vec3 dz = per_sigma(gradients[2], rotation, scales);
    Footprint own;
    own.center = focal_lengths * slope;
    own.dx = focal_lengths.x * (per_sigma(gradients[0], rotation, scales) - kept.x * dz);
    own.dy = focal_lengths.y * (per_sigma(gradients[1], rotation, scales) - kept.y * dz);

    // The covariance's determinant as a cross product stays exact for needles and edge-on discs.
    vec3 major = major_axis(dot(own.dx, own.dx), dot(own.dx, own.dy), dot(own.dy, own.dy));
    vec3 minor = cross(own.dx, own.dy) * inversesqrt(major.z + 1e-12);
    own.axis = major.xy;
    vec2 variances = vec2(major.z, dot(minor, minor)), shares = variances / (variances + DILATION);
    own.sigmas = sqrt(variances + DILATION);
    if (antialiased) opacity *= sqrt(shares.x * shares.y);
    // A Gaussian fades as the eye enters it, where it would fill the picture and then vanish.
    own.opacity = center.z > 0.0 && major.z < 1e30 ? opacity / max(length(dz), 1.0) : 0.0;
    return own;
}

// `offset` is in sigmas. Discard what is below FAINTEST.
float gaussian_alpha(float opacity, vec2 offset) {
    return min(opacity * exp(-0.5 * dot(offset, offset)), DENSEST);
}

// After how many sigmas alpha falls to FAINTEST.
float gaussian_reach(float opacity) {
    return sqrt(2.0 * log(max(opacity / FAINTEST, 1.0)));
}

// A corner of a footprint's bounding quad, with `side` from -1 to 1: its normalised device
// coordinates, and then its offset in sigmas. The quad is cut to the picture, so that none is huge.
vec4 footprint_corner(vec2 center, vec2 axis, vec2 sigmas, float opacity, vec2 side, vec2 half_picture) {
    vec2 middle = center * ellipse_frame(axis);
    vec2 room = vec2(dot(abs(axis), half_picture), dot(abs(axis), half_picture.yx)) + 1.0;
    vec2 corner = clamp(middle + side * sigmas * gaussian_reach(opacity), -room, room);
    return vec4(ellipse_frame(axis) * corner / half_picture, (corner - middle) / sigmas);
}
