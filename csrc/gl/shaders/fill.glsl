// Where a stretched link gets new surfels. The twin of play/fill.h, and of measure_links in gaps.inc.

layout(std430, binding = 2) readonly buffer FrameNodeBuffer { vec4 frame_nodes[]; };
layout(std430, binding = 3) readonly buffer LinkBuffer { uvec4 links[]; };
layout(std430, binding = 4) buffer SumBuffer { uint sums[]; };
layout(location = 1) uniform float coarsening;

const uint NO_SURFEL = 0xFFFFFFFFu;

struct Shape {
    vec3 lengths, radii, growth;
    float inradius;
    uint owned;
};

float least(vec3 v) { return min(v.x, min(v.y, v.z)); }
float most(vec3 v) { return max(v.x, max(v.y, v.z)); }

// `precise` keeps the count the same in the shader that counts and in the one that emits.
Shape shape_of(uvec4 link) {
    vec4 a = frame_nodes[link.x], b = frame_nodes[link.y], c = frame_nodes[link.z];
    vec3 radii = abs(vec3(a.w, b.w, c.w)), means = (radii + radii.yzx) * 0.5;
    uvec3 rest = (uvec3(link.w) >> (uvec3(0, 1, 2) * SS_REST_BITS)) & ((1u << SS_REST_BITS) - 1u);
    precise vec3 lengths = vec3(distance(a.xyz, b.xyz), distance(b.xyz, c.xyz), distance(c.xyz, a.xyz));
    precise vec3 excess = lengths - means * (vec3(rest) / SS_REST_STEPS + SS_SLACK);
    precise float inradius =
        length(cross(b.xyz - a.xyz, c.xyz - b.xyz)) / (lengths.x + lengths.y + lengths.z + 1e-30);
    return Shape(lengths, radii * coarsening, clamp(excess / (SS_SLACK_FADE * means), 0.0, 1.0), inradius,
                 link.w >> (3 * SS_REST_BITS));
}

uint steps_along(float span, float radius) {
    precise float steps = span / (SS_PITCH * radius);
    return steps < SS_MOST_PER_LINK ? uint(steps) : SS_MOST_PER_LINK + 1u;
}

vec3 along_edge(int from, float share) {
    vec3 weights = vec3(1.0 - share, share, 0);
    return from == 0 ? weights : from == 1 ? weights.zxy : weights.yzx;
}

vec3 on_outline(vec3 lengths, float along) {
    int from = 0;
    for (; from < 2 && along >= lengths[from]; from++)
        along -= lengths[from];
    return along_edge(from, min(1.0, along / (lengths[from] + 1e-20)));
}

// Returns the number of new surfels. For number `wanted` of them, `seed` gets the weights of the
// corners and the share of the radius.
uint fill_link(Shape link, uint wanted, inout vec4 seed) {
    uint count = 0u;
    for (int from = 0; from < 3; from++) {
        if ((link.owned >> from & 1u) == 0u || !(link.growth[from] > 0.0)) continue;
        float radius = min(link.radii[from], link.radii[(from + 1) % 3]), span = link.lengths[from];
        uint steps = steps_along(span, radius);
        if (wanted - count < steps) {
            float along = float(wanted - count + 1u) * (SS_PITCH * radius);
            seed = vec4(along_edge(from, along / span),
                        link.growth[from] * min(1.0, (span - along) / (SS_PITCH_FADE * radius)));
        }
        count += steps;
    }
    float smallest = least(link.radii), growth = most(link.growth);
    precise float outline = link.lengths.x + link.lengths.y + link.lengths.z;
    precise vec3 incentre = link.lengths.yzx / outline;
    precise float central = dot(incentre, link.radii), radius = smallest, inset = SS_RING_STEP * radius;
    while (growth > 0.0 && inset < link.inradius && count <= SS_MOST_PER_LINK) {
        precise float size = 1.0 - inset / link.inradius, span = size * outline;
        float share = growth * min(1.0, (link.inradius - inset) / (SS_RING_FADE * radius));
        radius = central + size * (smallest - central);
        uint steps = steps_along(span, radius);
        if (wanted - count <= steps) {
            float along = float(wanted - count) * (SS_PITCH * radius);
            if (along > 0.0) share *= min(1.0, (span - along) / (SS_PITCH_FADE * radius));
            seed = vec4(mix(incentre, on_outline(link.lengths, along > 0.0 ? along / size : 0.0), size), share);
        }
        count += steps + 1u;
        inset += SS_RING_STEP * radius;
    }
    return count > SS_MOST_PER_LINK ? SS_TOO_MANY : count;
}
