// Projects a disc to its exact ellipse: the samples whose rays hit it.

Disc disc;

// The dual conic of the disc, in a space sheared to put its centre on the axis, so that small discs
// lose no precision. `u` and `v` are its half axes divided by its depth.
void project(vec2 center, vec3 u, vec3 v) {
    vec2 across_u = (u.xy - center * u.z) * lens.z, across_v = (v.xy - center * v.z) * lens.z;
    float growth = 1.0 / (1.0 - u.z * u.z - v.z * v.z);
    vec2 shift = -(across_u * u.z + across_v * v.z) * growth;
    vec3 shape = (across_u.xyx * across_u.xyy + across_v.xyx * across_v.xyy) * growth +
                 shift.xyx * shift.xyy;
    float area = abs(across_u.x * across_v.y - across_u.y * across_v.x) * growth * sqrt(growth);
    vec3 major = major_axis(shape.x, shape.z, shape.y);
    disc.center = center * lens.z + lens.xy + shift;
    disc.long_axis = major.xy;
    disc.half_axes = vec2(sqrt(major.z), area / sqrt(major.z));
    disc.nearness.z = dot(disc.nearness.xy, shift) + disc.nearness.z;
}

// Sets `disc`, and gives the box [low, high) of the samples that it may reach, if there are any.
bool project_disc(vec3 center, float radius, vec3 normal, uint color, float typical_radius,
                  float weight, out vec2 low, out vec2 high) {
    vec3 to_eye = -normalize(center);
    float depth = center.z;
    bool is_back = dot(normal, to_eye) < 0.0;
    if (is_back) normal = -normal;

    // The steepest and the level direction in the disc.
    float tilt = length(normal.xy);
    vec2 downhill = tilt > 1e-6 ? normal.xy / tilt : vec2(1.0, 0.0);
    vec3 steep = vec3(downhill * normal.z, -tilt), level = vec3(-downhill.y, downhill.x, 0.0);
    disc.nearness = vec3(normal.xy / (dot(normal, center) * lens.z), 1.0 / depth);
    project(center.xy / depth, steep * (radius / depth), level * (radius / depth));
    // This centres the ramp on the rim, as far as that can open no holes between discs.
    disc.half_axes -= min(0.03 * disc.half_axes, 0.5 * RAMP);

    // Past the rim the plane is followed only a little way, since it may be seen edge-on.
    float sample_size = depth / lens.z;
    float depth_reach = radius * tilt + 2.0 * sample_size;
    disc.nearness_range = 1.0 / vec2(depth + depth_reach, max(depth - depth_reach, 0.01 * depth));
    // None of these shrinks with the disc, so that one which grows from nothing causes no jump.
    float grain = max(typical_radius, sample_size);
    disc.back_bias = is_back ? BACK_FACE_BIAS * grain : 0.0;
    disc.tolerance = depth_tolerance(max(grain, radius), dot(normal, to_eye));

#ifndef VISIBILITY
    // Chosen so that the smoothed outline keeps about the area of the ellipse.
    vec2 filled = min(disc.half_axes * (2.0 / RAMP), 1.0);
    disc.coverage = filled.x * filled.y;
    disc.presence = min(radius / typical_radius, 1.0);
    disc.weight = weight;
    disc.albedo = linear_from_srgb(unpackUnorm4x8(color).rgb);
    disc.normal = flatten_normal(normal);
    disc.lit = shade(disc.albedo, normal, to_eye);
#endif

    vec2 extent = ellipse_extent(disc.long_axis, disc.half_axes);
#ifndef VISIBILITY
    extent += RAMP;
#endif
    low = max(ceil(disc.center - extent - 0.5), 0.0);
    high = min(floor(disc.center + extent + 0.5), canvas_size);
    // A disc that reaches the plane of the eye has no ellipse. NaN fails these tests too.
    return radius > 0.0 && 0.99 * depth > radius * tilt && disc.half_axes.y > 1e-5 &&
           all(lessThan(low, high));
}
