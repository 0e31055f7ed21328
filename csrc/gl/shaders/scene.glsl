// A scene's pieces, and the matrices that take their discs to view space, as scene.c binds them.

layout(std430, binding = 0) readonly buffer SurfelBuffer { Surfel surfels[]; };
layout(std430, binding = 1) readonly buffer BlockBuffer { int blocks[]; };
layout(binding = 0) uniform usamplerBuffer placements;
layout(binding = 1) uniform usamplerBuffer slices;
layout(binding = 2) uniform usamplerBuffer first_pieces;
layout(location = 1) uniform uvec3 window; // its first row, the number of slices, and if it has blocks

// The rows [first, end) of a cluster.
struct Piece {
    uint cluster, first, end, first_placement, placement_count;
    vec4 fade;
};

Piece piece_at(uint index) {
    int slice = int(owner_of(first_pieces, window.y, index));
    uvec4 own = texelFetch(slices, 2 * slice);
    return Piece(own.x / GROUP_SIZE + index - texelFetch(first_pieces, slice).x, own.x, own.y, own.z, own.w,
                 uintBitsToFloat(texelFetch(slices, 2 * slice + 1)));
}

struct Placement { // ss_disc_placement
    mat3x4 rows;
    vec3 pivot;
    float size, grain, handedness;
    uint color;
};

const int NEW_BLOCK = -2, SOFT_BLOCK = -1;

Placement placement_of(Piece piece, int block) {
    int start = 5 * int(piece.first_placement + min(uint(block - NEW_BLOCK), piece.placement_count - 1u));
    vec4 pivot_and_size = uintBitsToFloat(texelFetch(placements, start + 3));
    uvec4 rest = texelFetch(placements, start + 4);
    return Placement(mat3x4(uintBitsToFloat(texelFetch(placements, start)),
                            uintBitsToFloat(texelFetch(placements, start + 1)),
                            uintBitsToFloat(texelFetch(placements, start + 2))),
                     pivot_and_size.xyz, pivot_and_size.w, uintBitsToFloat(rest.x), uintBitsToFloat(rest.y), rest.w);
}

vec3 placed_point(Placement placement, vec3 point) {
    precise vec3 offset = (point - placement.pivot) * placement.size;
    return vec4(offset, 1.0) * placement.rows;
}

vec3 placed_normal(Placement placement, vec3 normal) {
    mat3 rows = mat3(placement.rows);
    mat3 cofactors = mat3(cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1]));
    return normalize(normal * cofactors) * placement.handedness;
}

// The disc of this lane, if it has one. Also gives the typical radius around it, and its layer's weight.
bool place_surfel(Piece piece, out Surfel placed, out float grain, out float weight) {
    uint row = piece.cluster * GROUP_SIZE + LANE, slot = clamp(row, piece.first, piece.end - 1u) - window.x;
    Surfel own = surfels[slot];
    int block = window.z != 0u ? blocks[slot] : SOFT_BLOCK;
    Placement placement = placement_of(piece, own.color >= GENERATED ? NEW_BLOCK : block);
    vec3 center = placed_point(placement, own.position);
    grain = placement.grain;
    weight = fade_weight(piece.fade, center.z);
    placed = Surfel(center, own.radius * placement.size * fade_scale(weight), placed_normal(placement, own.normal),
                    placement.color >> 24 != 0u ? placement.color : own.color);
    return row >= piece.first && row < piece.end;
}
