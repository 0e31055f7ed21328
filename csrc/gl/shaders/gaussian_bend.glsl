// Dual-quaternion skinning of a Gaussian: moves its centre, maps its covariance by the Jacobian, and
// finds the new axes by Jacobi rotations. The twin of shape.inc and stretch.inc in gaussians/.

// The arrays of gaussians/plan.h. A packet has a column of eight floats for each value.
layout(binding = 0) uniform usamplerBuffer packets;
layout(binding = 1) uniform usamplerBuffer starts;
layout(binding = 2) uniform usamplerBuffer block_list;
layout(binding = 3) uniform usamplerBuffer pulls;
layout(binding = 4) uniform usamplerBuffer levels;
layout(binding = 5) uniform usamplerBuffer still_blocks; // of each tile, for each pose
layout(binding = 11) uniform usamplerBuffer warped;      // the soft packets, for each pose
layout(location = 1) uniform float coarsening;
layout(location = 2) uniform uvec2 soft_sizes; // in nodes with their padding, and in tiles
// Where a pose starts in the motions and in `still_blocks`. The first is the frame's own.
layout(location = 3) uniform ivec2 pose;

struct Node {
    int lane, first, end; // its blocks
    vec3 position, shape;
    vec4 rotation, turn;
    mat3 map; // from a unit ball, before the rotation
    float size;
    bool is_soft, is_still;
};

const uint WARPED_TILE = 0xFFFFFFFEu;

uint word(usamplerBuffer table, int at) {
    return texelFetch(table, at).x;
}

vec4 columns(usamplerBuffer table, int at) {
    return uintBitsToFloat(
        uvec4(word(table, at), word(table, at + 8), word(table, at + 16), word(table, at + 24)));
}

// As the frame's own pose warps it, or the one that it is carried into.
Node node_at(uint index, bool is_carried) {
    int packet = int(index / 8u), lane = int(index % 8u), at = 88 * packet + lane;
    bool is_soft = index < soft_sizes.x;
    int tile = int(is_soft ? index / 256u : soft_sizes.y + (index - soft_sizes.x) / 256u);
    uint state = word(still_blocks, (is_carried ? pose.y : 0) + tile);
    vec4 sizes = columns(packets, at + 56);
    Node node = Node(lane, int(word(starts, packet)), int(word(starts, packet + 1)),
                     columns(packets, at).xyz, sizes.yzw, columns(packets, at + 24), vec4(0, 0, 0, 1),
                     mat3(sizes.y, 0, 0, 0, sizes.z, 0, 0, 0, sizes.w), sizes.x, is_soft,
                     state < WARPED_TILE);
    if (state != WARPED_TILE) return node;
    at = 160 * packet + lane + (is_carried && pose.y > 0 ? 20 * int(soft_sizes.x) : 0);
    node.position = columns(warped, at).xyz;
    node.rotation = columns(warped, at + 24);
    node.turn = columns(warped, at + 56);
    node.map = transpose(mat3(columns(warped, at + 88).xyz, columns(warped, at + 112).xyz,
                              columns(warped, at + 128).yzw));
    return node;
}

// A weight or a level, and then how it changes along each axis.
vec4 pull_at(Node node, int slot) { return columns(pulls, 32 * slot + node.lane); }
vec4 level_at(Node node, int slot) { return columns(levels, 32 * slot + node.lane); }

Motion motion_at(int first_motion, int slot) {
    return motions[first_motion + int(word(block_list, slot))];
}

float middle(vec3 a) { return max(min(a.x, a.y), min(max(a.x, a.y), a.z)); }

Motion no_motion() {
    return Motion(vec4(0), vec4(0), mat3x4(0), mat3x4(0), 0.0, 0.0, 0.0);
}

void blend_in(inout Motion sum, Motion motion, float weight) {
    sum.rotation += weight * motion.rotation;
    sum.dual += weight * motion.dual;
    sum.stretch += weight * motion.stretch;
    sum.scale += weight * motion.scale;
    sum.handedness += weight * motion.handedness;
}

struct Bent {
    int first_motion;
    Motion motion; // with a rotation of unit length
    vec3 moved;
    vec4 back, lever;
    float size;
};

Bent bend(Node node, int first_motion) {
    Motion motion = no_motion();
    for (int k = node.first; k < node.end; k++)
        blend_in(motion, motion_at(first_motion, k), pull_at(node, k).x);
    float square = 1.0 / (dot(motion.rotation, motion.rotation) + 1e-30);
    vec4 back = conjugate(motion.rotation) * square, half_move = product(back, motion.dual);
    vec4 lever = vec4(vec4(node.position, 1) * motion.stretch + half_move.xyz, -half_move.w);
    motion.rotation *= sqrt(square);
    return Bent(first_motion, motion, lever.xyz + half_move.xyz, 2.0 * back, lever,
                node.size * motion.scale);
}

// 1 for a block, and 0 for a mode.
float presence_of(int first_motion, int slot) {
    return abs(motion_at(first_motion, slot).handedness);
}

// As weight passes to a block from the node's first, or to a mode from none.
vec3 shift_to(Node node, Bent bent, int slot) {
    Motion from = motion_at(bent.first_motion, node.first), to = motion_at(bent.first_motion, slot);
    if (to.handedness == 0.0) from = no_motion();
    vec4 spin = to.rotation - from.rotation;
    return product(bent.back, product(spin, bent.lever) + to.dual - from.dual).xyz -
           bent.moved * dot(conjugate(bent.back), spin) +
           vec4(node.position, 1) * (to.stretch - from.stretch);
}

struct Ellipsoid {
    mat3 rows; // each column here is a row of the map
    vec4 rotation;
    vec3 bending;
};

Ellipsoid stretched(Node node, Bent bent) {
    mat3 axes = mat3(rotated(node.rotation, vec3(1, 0, 0)), rotated(node.rotation, vec3(0, 1, 0)),
                     rotated(node.rotation, vec3(0, 0, 1)));
    vec3 bending = vec3(0);
    mat3 rows = transpose(node.map) * transpose(axes) * mat3(bent.motion.stretch) * axes / bent.motion.scale;
    vec4 first = motion_at(bent.first_motion, node.first).rotation;
    for (int k = node.first + 1; k < node.end; k++) {
        vec3 change = pull_at(node, k).yzw, shift = shift_to(node, bent, k) / bent.motion.scale;
        bending += change * 2.0 * presence_of(bent.first_motion, k) *
                   distance(motion_at(bent.first_motion, k).rotation, first);
        rows += outerProduct(change, clamp(shift * axes, -1e6, 1e6));
    }
    return Ellipsoid(rows, node.rotation, bending * node.size);
}

void untwist(inout vec3 p, inout vec3 q, inout vec4 rotation, vec3 axis) {
    float excess = dot(p, p) - dot(q, q);
    float x = 0.5 * abs(excess) + 1e-12, y = excess < 0.0 ? -dot(p, q) : dot(p, q);
    float tangent = y / (SS_JACOBI_BLEND * length(vec2(x, y)) + (4.0 - SS_JACOBI_BLEND) * x);
    vec2 turn = vec2(1.0 - tangent * tangent, 2.0 * tangent) / (1.0 + tangent * tangent);
    vec3 old = p;
    p = turn.x * old + turn.y * q;
    q = turn.x * q - turn.y * old;
    rotation = product(rotation, vec4(axis * tangent, 1));
}

// Returns the sigmas.
vec3 find_axes(inout Ellipsoid shape) {
    vec3 a = shape.rows[0], b = shape.rows[1], c = shape.rows[2];
    for (int sweep = 0; sweep < SS_JACOBI_SWEEPS; sweep++) {
        untwist(a, b, shape.rotation, vec3(0, 0, 1));
        untwist(b, c, shape.rotation, vec3(1, 0, 0));
        untwist(c, a, shape.rotation, vec3(0, 1, 0));
    }
    shape.rows = mat3(a, b, c);
    shape.rotation = normalize(shape.rotation);
    return vec3(length(a), length(b), length(c));
}
