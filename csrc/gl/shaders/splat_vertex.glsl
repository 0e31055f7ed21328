// Projects a disc to its exact ellipse: the samples whose rays hit it. The ellipse's box is drawn
// as one point, or with QUADS as an instance of a quad, which is slower but can be of any size.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 direction;
layout(location = 2) in float world_radius;
layout(location = 3) in vec3 color;

layout(location = 0) uniform mat3 rotation;
layout(location = 1) uniform vec3 eye_high;
layout(location = 2) uniform vec3 eye_low;
layout(location = 3) uniform vec3 lens; // The axis's place on the canvas, and the focal length.
layout(location = 4) uniform vec2 canvas_size;
layout(location = 5) uniform float view_scale;
layout(location = 6) uniform float typical_radius;

flat out Disc disc;

// The dual conic of the disc, in a space sheared to put its centre on the axis, so that small discs
// lose no precision. `u` and `v` are its half axes divided by its depth.
void project(vec2 center, vec3 u, vec3 v) {
    vec2 across_u = (u.xy - center * u.z) * lens.z, across_v = (v.xy - center * v.z) * lens.z;
    float growth = 1.0 / (1.0 - u.z * u.z - v.z * v.z);
    vec2 shift = -(across_u * u.z + across_v * v.z) * growth;
    vec3 shape = (across_u.xyx * across_u.xyy + across_v.xyx * across_v.xyy) * growth +
                 shift.xyx * shift.xyy;
    float area = abs(across_u.x * across_v.y - across_u.y * across_v.x) * growth * sqrt(growth);
    float lean = 0.5 * (shape.x - shape.y), spread = length(vec2(lean, shape.z));
    float major = sqrt(0.5 * (shape.x + shape.y) + spread);
    float along = spread + abs(lean) + 1e-12;
    disc.center = center * lens.z + lens.xy + shift;
    disc.long_axis = normalize(lean >= 0.0 ? vec2(along, shape.z) : vec2(shape.z, along));
    disc.half_axes = vec2(major, area / major);
    disc.nearness.z = dot(disc.nearness.xy, shift) + disc.nearness.z;
}

#ifndef VISIBILITY
layout(binding = 0) uniform sampler2D nearest_depths;

// Whether every sample of a box lies in front of the disc. That is so for half of a closed model,
// and costs far less to find here than sample by sample.
bool is_hidden(vec2 low, vec2 high) {
    const float LARGEST_BOX = 40.0;
    float hiding_depth = 1.0 / disc.nearness_range.y + disc.back_bias - disc.tolerance;
    bool hidden = all(lessThanEqual(high - low, vec2(LARGEST_BOX)));
    for (vec2 corner = low + 1.0; hidden && corner.y <= high.y;) {
        vec4 depths = textureGather(nearest_depths, corner / canvas_size);
        hidden = all(lessThan(depths, vec4(hiding_depth)));
        corner.x += 2.0;
        if (corner.x > high.x) corner = vec2(low.x + 1.0, corner.y + 2.0);
    }
    return hidden;
}
#endif

void place(bool visible) {
    vec2 extent = vec2(length(disc.half_axes * disc.long_axis),
                       length(disc.half_axes * disc.long_axis.yx));
#ifndef VISIBILITY
    extent += RAMP;
#endif
    // Cutting the box to the canvas also keeps a point's centre from being clipped.
    vec2 low = max(ceil(disc.center - extent - 0.5), 0.0);
    vec2 high = min(floor(disc.center + extent + 0.5), canvas_size);
#ifdef QUADS
    vec2 corner = mix(low, high, vec2(gl_VertexID & 1, gl_VertexID >> 1));
#else
    vec2 corner = 0.5 * (low + high);
    gl_PointSize = max(max(high.x - low.x, high.y - low.y), 1.0);
#endif
    visible = visible && disc.half_axes.y > 1e-5 && all(lessThan(low, high));
#ifndef VISIBILITY
    visible = visible && !is_hidden(low, high);
#endif
    gl_Position = visible ? vec4(corner / canvas_size * 2.0 - 1.0, 0.0, 1.0) : vec4(2, 2, 2, 1);
}

void main() {
    precise vec3 offset = (position - eye_high) - eye_low;
    vec3 center = rotation * (offset * view_scale), to_eye = -normalize(center);
    float radius = world_radius * view_scale, depth = center.z;
    vec3 normal = normalize(rotation * direction);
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
    disc.back_bias = is_back ? 0.3 * grain : 0.0;
    disc.tolerance = 0.5 * max(grain, radius) / max(dot(normal, to_eye), 0.25);

#ifndef VISIBILITY
    // Chosen so that the smoothed outline keeps about the area of the ellipse.
    vec2 filled = min(disc.half_axes * (2.0 / RAMP), 1.0);
    disc.coverage = filled.x * filled.y;
    disc.presence = min(radius / typical_radius, 1.0);
    disc.albedo = to_linear(color);
    disc.normal = flatten_normal(normal);
    disc.lit = shade(disc.albedo, normal, to_eye);
#endif
    // A disc that reaches the plane of the eye has no ellipse. NaN fails these tests too.
    place(radius > 0.0 && 0.99 * depth > radius * tilt);
}
