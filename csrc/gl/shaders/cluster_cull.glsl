// Lists the pieces that a pass has to draw, and writes the command that dispatches them. The twin of
// sight_pieces in draw/splatting.c.

layout(binding = 3) uniform usamplerBuffer clusters; // as cluster_bounds.glsl wrote them
layout(location = 6) uniform uint pass;

const uint FRONT_DEPTHS = 0u, BACK_DEPTHS = 1u, BLENDING = 2u; // ss_gl_pass
// In samples: how far past its rim a disc draws, with some to spare for rounding.
const float MARGIN = RAMP + 1.0;

Placement placement;
vec3 middle, half_size;
float radius;

// How far the cluster's spheres reach from its middle along a direction of the view, in units of it.
float reach(vec3 direction) {
    return (dot(abs(mat3(placement.rows) * direction), half_size) + radius * length(direction)) * placement.size;
}

bool is_behind(vec3 plane) {
    return dot(plane, middle) + reach(plane) < 0.0;
}

bool is_outside_view() {
    vec2 before = lens.xy + MARGIN, after = canvas_size - lens.xy + MARGIN;
    return is_behind(vec3(lens.z, 0.0, before.x)) || is_behind(vec3(-lens.z, 0.0, after.x)) ||
           is_behind(vec3(0.0, lens.z, before.y)) || is_behind(vec3(0.0, -lens.z, after.y));
}

bool is_occluded(float near, float far) {
    float sample_size = far / lens.z, grain = max(max(placement.grain, radius * placement.size), sample_size);
    float hiding_depth = near - 2.0 * sample_size - depth_tolerance(grain, 0.0);
    if (!(hiding_depth > 0.0)) return false;
    vec2 slope = middle.xy / middle.z, center = slope * lens.z + lens.xy;
    vec2 extent = vec2(reach(vec3(1.0, 0.0, -slope.x)), reach(vec3(0.0, 1.0, -slope.y))) * (lens.z / near) + MARGIN;
    vec2 last = canvas_size - 1.0;
    return is_hidden(uvec2(clamp(center - extent, vec2(0.0), last)),
                     uvec2(clamp(center + extent, vec2(0.0), last)) + 1u, hiding_depth);
}

bool is_drawn(Piece piece) {
    int start = 3 * int(piece.cluster);
    vec4 first = uintBitsToFloat(texelFetch(clusters, start));
    uvec4 second = texelFetch(clusters, start + 1);
    radius = first.w;
    if (radius <= 0.0) return radius < 0.0 && pass != BACK_DEPTHS;
    placement = placement_of(piece, int(second.w));
    middle = placed_point(placement, first.xyz);
    half_size = uintBitsToFloat(second.xyz);

    vec3 normal = placed_normal(placement, uintBitsToFloat(texelFetch(clusters, start + 2).xyz));
    if (pass == (dot(normal, middle) > 0.0 ? FRONT_DEPTHS : BACK_DEPTHS)) return false;
    vec2 depths = middle.z + vec2(-1.0, 1.0) * reach(vec3(0.0, 0.0, 1.0));
    vec2 weights = max(piece.fade.xz + piece.fade.yw * depths.x, piece.fade.xz + piece.fade.yw * depths.y);
    if (depths.y <= 0.0 || min(weights.x, weights.y) <= 0.0 || is_outside_view()) return false;
    return pass == FRONT_DEPTHS || !is_occluded(depths.x, depths.y);
}

void main() {
    if (IS_IDLE) return;
    if (ITEM == sweep.y) lists[list + 1u] = lists[list + 2u] = 1u;
    if (!is_drawn(piece_at(ITEM))) return;
    uint place = atomicAdd(lists[list], 1u);
    lists[list + LIST_START + place] = ITEM;
}
