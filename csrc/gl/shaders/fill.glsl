// Resamples a stretched link's triangle, with rows along its edges and rings inside it. The twin of
// play/fill.h, and of measure_links in gaps.inc.

layout(binding = 1) uniform samplerBuffer frame_nodes;
layout(location = 1) uniform float coarsening;

const uint NO_SURFEL = 0xFFFFFFFFu;

struct Shape {
    vec3 lengths, radii, growth;
    float inradius;
    uint owned;
};

// `precise` keeps the count the same in the shader that counts and in the one that emits.
Shape shape_of(uvec4 link) {
    vec4 a = texelFetch(frame_nodes, int(link.x)), b = texelFetch(frame_nodes, int(link.y));
    vec4 c = texelFetch(frame_nodes, int(link.z));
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

// Edges are picked by masks: with a variable index into these vectors, NVIDIA's driver put about one
// new surfel in a hundred in the wrong place.

// The weights of the point that lies `shares` of the way along each edge in turn.
vec3 round_outline(vec3 shares) {
    return vec3(1.0 - shares.x + shares.z, shares.x - shares.y, shares.y - shares.z);
}

vec3 on_outline(vec3 lengths, float along) {
    vec3 starts = vec3(0, lengths.x, lengths.x + lengths.y);
    return round_outline(clamp((along - starts) / (lengths + 1e-20), 0.0, 1.0));
}

// Returns the number of new surfels. For number `wanted` of them, `seed` gets the weights of the
// corners and the share of the radius.
uint fill_link(Shape link, uint wanted, inout vec4 seed) {
    vec3 radii = min(link.radii, link.radii.yzx);
    uvec3 steps = uvec3(steps_along(link.lengths.x, radii.x), steps_along(link.lengths.y, radii.y),
                        steps_along(link.lengths.z, radii.z));
    steps *= (uvec3(link.owned) >> uvec3(0, 1, 2) & 1u) * uvec3(greaterThan(link.growth, vec3(0)));
    uvec3 firsts = uvec3(0, steps.x, steps.x + steps.y);
    uint count = firsts.z + steps.z;
    if (wanted < count) {
        vec3 passed = vec3(greaterThanEqual(uvec3(wanted), firsts + steps));
        vec3 own = vec3(1, passed.xy) - passed;
        vec3 along = own * (float(wanted + 1u) - vec3(firsts)) * (SS_PITCH * radii);
        vec3 fades = min(vec3(1), (link.lengths - along) / (SS_PITCH_FADE * radii));
        seed = vec4(round_outline(passed + along / (link.lengths + 1e-20)), dot(own, link.growth * fades));
    }
    float smallest = min_of(link.radii), growth = max_of(link.growth);
    precise float outline = link.lengths.x + link.lengths.y + link.lengths.z;
    precise vec3 incentre = link.lengths.yzx / outline;
    precise float central = dot(incentre, link.radii), radius = smallest, inset = SS_RING_STEP * radius;
    if (growth > 0.0 && link.inradius > SS_MOST_PER_LINK * central) return SS_TOO_MANY;
    while (growth > 0.0 && inset < link.inradius && count <= SS_MOST_PER_LINK) {
        precise float size = 1.0 - inset / link.inradius, span = size * outline;
        float share = growth * min(1.0, (link.inradius - inset) / (SS_RING_FADE * radius));
        radius = central + size * (smallest - central);
        uint last = steps_along(span, radius);
        if (wanted - count <= last) {
            float along = float(wanted - count) * (SS_PITCH * radius);
            if (along > 0.0) share *= min(1.0, (span - along) / (SS_PITCH_FADE * radius));
            seed = vec4(mix(incentre, on_outline(link.lengths, along > 0.0 ? along / size : 0.0), size), share);
        }
        count += last + 1u;
        inset += SS_RING_STEP * radius;
    }
    return count > SS_MOST_PER_LINK ? SS_TOO_MANY : count;
}
