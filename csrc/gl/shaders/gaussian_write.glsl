// Writes a frame's soft Gaussians, and then the copies. The twin of bend.inc and split.inc.

layout(std430, binding = 0) writeonly buffer GaussianBuffer { Gaussian gaussians[]; };
layout(std430, binding = 3) writeonly buffer TurnBuffer { uvec4 turns[]; }; // ss_packed_look
layout(binding = 6) uniform usamplerBuffer rows;
layout(binding = 7) uniform usamplerBuffer opacity;
layout(binding = 8) uniform usamplerBuffer sums;
layout(binding = 9) uniform samplerBuffer splits;
layout(binding = 10) uniform usamplerBuffer total;
layout(location = 4) uniform uvec2 counts; // of the soft Gaussians, and of the sums
layout(location = 5) uniform vec4 frame;   // the shift and the unit

// `motion` has a rotation of unit length.
void write(uint node, uint placement, vec3 position, float share, Motion motion, Split split,
           float size, vec4 warp_turn) {
    uint row = word(rows, int(node));
    gaussians[SLOT] = Gaussian(frame.xyz + frame.w * position,
                               share * uintBitsToFloat(word(opacity, int(row))),
                               split.sigmas * (size * frame.w), placement,
                               product(motion.rotation, split.rotation).wxyz);
    float handedness = motion.handedness < 0.0 ? -1.0 : 1.0;
    vec4 turn = product(motion.rotation, warp_turn);
    turn = turn.wxyz * (turn.w < 0.0 ? -handedness : handedness);
    turns[SLOT] = uvec4(row, floatBitsToUint(handedness), packSnorm2x16(turn.xy),
                        packSnorm2x16(turn.zw));
}

void write_soft() {
    Node node = node_at(ITEM, true);
    Bent bent = bend(node, pose.x);
    write(ITEM, SOFT_PLACEMENT, rotated(bent.motion.rotation, bent.moved), 1.0, bent.motion,
          cut_longest(node, stretched(node, bent)), bent.size, node.turn);
}

// The inverse of posed_distance on one side, by halving, and then linearly.
float find_place(Node node, Bent bent, Split split, float side, float wanted) {
    float along = 0.0, reach = side * SS_GAUSSIAN_REACH;
    float near = 0.0, far = side * posed_distance(node, bent, split, reach);
    for (int halving = 0; halving < SS_SPINE_HALVINGS; halving++) {
        reach /= 2.0;
        float reached = side * posed_distance(node, bent, split, along + reach);
        if (reached > wanted) {
            far = reached;
        } else {
            near = reached;
            along += reach;
        }
    }
    return along + reach * clamp((wanted - near) / (far - near + 1e-30), 0.0, 1.0);
}

void write_copy(uint copy) {
    uint owner = owner_of(sums, counts.y, copy), index = owner / 2u;
    int at = 4 * int(index);
    vec4 kept = texelFetch(splits, at + 1), spine = texelFetch(splits, at + 2);
    Split split = Split(texelFetch(splits, at), kept.xyz, kept.w, spine.xyz, spine.w,
                        texelFetch(splits, at + 3).xyz, 0.0);
    Node node = node_at(index, false), carried = node_at(index, true);
    Bent bent = bend(node, 0);
    float steps = float(copy - word(sums, int(owner)) + 1u);
    float along = find_place(node, bent, split, owner % 2u == 0u ? 1.0 : -1.0,
                             steps * SS_COPY_PITCH * split.width * bent.size);

    Motion motion = no_motion();
    float total = 1e-9;
    for (int k = node.first; k < node.end; k++) {
        float weight = weight_along(node, split, k, along);
        blend_in(motion, motion_at(pose.x, k), weight);
        total += weight * presence_of(pose.x, k);
    }
    vec3 position = vec4(carried.position + spine_of(node, split) * along, 1) * motion.stretch / total;
    position = screw(motion.rotation, motion.dual, position);
    motion.rotation *= inversesqrt(dot(motion.rotation, motion.rotation) + 1e-30);
    float fall = 1.0 - along * along / (SS_GAUSSIAN_REACH * SS_GAUSSIAN_REACH);
    float fade = clamp((split.full_length / (split.width + 1e-30) - 1.0) / SS_COPY_FADE, 0.0, 1.0);
    write(index, NEW_PLACEMENT, position, clamp(fall * (0.75 + 0.25 * fall), 0.0, 1.0) * fade,
          motion, split, bent.size, carried.turn);
}

void main() {
    if (IS_IDLE) return;
    if (ITEM < counts.x)
        write_soft();
    else if (ITEM - counts.x < word(total, 0))
        write_copy(ITEM - counts.x);
    else // The count was guessed, and this one is spare.
        gaussians[SLOT] = Gaussian(vec3(0), 0.0, vec3(0), NEW_PLACEMENT, vec4(1, 0, 0, 0));
}
