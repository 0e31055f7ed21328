// The kernel that writes new Gaussians: copies of a node at even steps along its posed spine. Each
// is as opaque as the node was at that place at rest. It is born at the spine's end with no opacity
// and moves inward as the spine grows, so that no small motion changes the picture much.

// Where some of a packet's nodes are, in the plan's arrays.
typedef struct {
    size_t packet, lane;
    uint32_t first, end;            // their blocks
    const ss_warped_packet *warped; // or NULL
} node_lanes;

SS_LANE_FN node_lanes nodes_at(const ss_gaussian_state *state, size_t node) {
    const size_t packet = node / SS_PACKET;
    const bool is_warped = packet < state->plan.soft_packets &&
                           ss_is_warped(&state->pose, node / SS_GAUSSIANS_PER_TILE);
    return (node_lanes){packet, lane_of(node), state->plan.starts[packet],
                        state->plan.starts[packet + 1], is_warped ? &state->warped[packet] : NULL};
}

// Before the blocks move them.
SS_LANE_FN lanes3 centre_of(const ss_gaussian_state *state, const node_lanes *at) {
    return unpack3(at->warped ? at->warped->position : state->plan.packets[at->packet].position,
                   at->lane);
}

SS_LANE_FN lanes4 rotation_of(const ss_gaussian_state *state, const node_lanes *at) {
    return unpack4(at->warped ? at->warped->rotation : state->plan.packets[at->packet].rotation,
                   at->lane);
}

// All that has turned the nodes' harmonics, given the blocks' rotation.
SS_LANE_FN lanes4 whole_turn(const node_lanes *at, lanes4 rotation) {
    return at->warped ? product(rotation, unpack4(at->warped->turn, at->lane)) : rotation;
}

// A block's weight, not yet normalised, `along` sigmas down the spine.
SS_LANE_FN lanes weight_along(const ss_gaussian_state *state, const node_lanes *at, size_t k,
                              lanes along) {
    const lanes level = l_saturate(l_fma(l_load(state->spines[k].rise + at->lane), along,
                                         l_load(state->plan.levels[k].level + at->lane)));
    return level * level * l_fma(level, l_all(-2), l_all(3));
}

// Adds it to the sum of the weights, unless it is a mode's.
SS_LANE_FN lanes counted(const ss_gaussian_state *state, size_t k, lanes weight, lanes total) {
    if (state->plan.block_list[k] >= state->plan.model.discs.block_count) return total;
    return total + weight;
}

// How far from the node's centre that place is in the frame.
SS_LANE_FN lanes posed_distance(const ss_gaussian_state *state, const node_lanes *at, lanes along) {
    const ss_split_packet *split = &state->splits[at->packet];
    lanes shift = l_all(0), total = l_all(1e-9F);
    for (size_t k = at->first; k < at->end; k++) {
        const lanes weight = weight_along(state, at, k, along);
        shift = l_fma(weight, l_load(state->spines[k].shift + at->lane), shift);
        total = counted(state, k, weight, total);
    }
    return l_fma(along, l_load(split->pace + at->lane),
                 shift / total - l_load(split->start + at->lane));
}

// The inverse of that on one side, by halving, and then linearly. Both sides go at once, since each
// step waits for the last.
SS_LANE_FN void find_places(const ss_gaussian_state *state, const node_lanes *at,
                            const lanes ends[2], lanes distance, lanes along[2]) {
    lanes near[2] = {l_all(0), l_all(0)}, far[2] = {ends[0], ends[1]};
    float step = SS_GAUSSIAN_REACH;
    along[0] = along[1] = l_all(0);
    for (int halving = 0; halving < SS_SPINE_HALVINGS; halving++) {
        step /= 2;
        SS_UNROLLED
        for (int side = 0; side < 2; side++) {
            const lanes next = along[side] + (side ? -step : step);
            const lanes reached = posed_distance(state, at, next) * (side ? -1.F : 1.F);
            along[side] = l_if_above(reached, distance, along[side], next);
            near[side] = l_if_above(reached, distance, near[side], reached);
            far[side] = l_if_above(reached, distance, reached, far[side]);
        }
    }
    SS_UNROLLED
    for (int side = 0; side < 2; side++)
        along[side] = l_fma(l_saturate((distance - near[side]) / (far[side] - near[side] + 1e-30F)),
                            l_all(side ? -step : step), along[side]);
}

SS_LANE_FN void spine_ends(const ss_gaussian_state *state, const node_lanes *at, lanes ends[2]) {
    ends[0] = posed_distance(state, at, l_all(SS_GAUSSIAN_REACH));
    ends[1] = -posed_distance(state, at, l_all(-SS_GAUSSIAN_REACH));
}

SS_LANE_FN lanes4 as_turn(lanes4 rotation, lanes handedness) {
    return to_wxyz(l4_scale(rotation, l_signed_by(l_signed_by(l_all(1), rotation.w), handedness)));
}

SS_LANE_FN lanes3 in_model_units(const ss_gaussian_state *state, lanes3 position) {
    return l3_madd(l3_all(state->pose.shift.raw), position, l_all((float)state->plan.blocks.unit));
}

// Copies, with a row for each lane.
typedef struct {
    vec4s places[SS_LANES]; // the position, and the share of the node's opacity
    vec4s discs[SS_LANES];  // the normal and the radius
    vec4s rotations[SS_LANES], turns[SS_LANES];
} brood;

SS_LANE_FN void pose_copies(const ss_gaussian_state *state, const node_lanes *at, lanes along,
                            bool stretched, brood *copies) {
    const ss_gaussian_plan *plan = &state->plan;
    const ss_split_packet *split = &state->splits[at->packet];
    blend motion = {0};
    lanes total = l_all(1e-9F);
    for (size_t k = at->first; k < at->end; k++) {
        const lanes weight = weight_along(state, at, k, along);
        blend_in(&motion, &state->pose.motions[plan->block_list[k]], weight, stretched);
        total = counted(state, k, weight, total);
    }
    lanes3 position = l3_madd(centre_of(state, at), unpack3(split->spine, at->lane), along);
    if (stretched)
        position = l3_scale(l3_add(times(motion.stretch, position), offset_of(motion.stretch)),
                            1.F / total);
    position = in_model_units(state, screw(motion.rotation, motion.dual, position));
    // Close to the Gaussian's own profile, but zero at its reach.
    const lanes fall =
        l_fma(along * along, l_all(-1 / (SS_GAUSSIAN_REACH * SS_GAUSSIAN_REACH)), l_all(1));
    const lanes share = l_saturate(fall * l_fma(fall, l_all(0.25F), l_all(0.75F)));
    l4_store(copies->places->raw, (lanes4){position, share * l_load(split->fade + at->lane)});
    const lanes4 turn_of = l4_scale(motion.rotation, inverse_length(motion.rotation));
    const lanes4 rotation = product(turn_of, unpack4(split->rotation, at->lane));
    const lanes3 scales = unpack3(split->scales, at->lane);
    l4_store(copies->discs->raw,
             (lanes4){turn_by_unit(rotation, least_axis(scales)), 2.F * largest(scales)});
    l4_store(copies->rotations->raw, to_wxyz(rotation));
    l4_store(copies->turns->raw, as_turn(whole_turn(at, turn_of), motion.handedness));
}

SS_LANE_FN void write_copy(const ss_gaussian_state *state, const node_lanes *at,
                           const ss_output *out, const brood *copies, size_t lane, size_t row) {
    const ss_gaussian_model *model = &state->plan.model;
    const size_t source = state->plan.rows[at->packet * SS_PACKET + at->lane + lane];
    memcpy(out->discs.positions + 3 * row, &copies->places[lane], sizeof(vec3s));
    memcpy(out->discs.normals + 3 * row, &copies->discs[lane], sizeof(vec3s));
    memcpy(out->discs.colors + 3 * row, model->discs.colors + 3 * source, 3);
    memcpy(out->rotations + 4 * row, &copies->rotations[lane], sizeof(vec4s));
    memcpy(out->turns + 4 * row, &copies->turns[lane], sizeof(vec4s));
    for (size_t k = 0; k < 3; k++)
        out->scales[3 * row + k] = state->splits[at->packet].scales[k][at->lane + lane];
    out->discs.radii[row] = copies->discs[lane].w;
    out->opacity[row] = model->opacity[source] * copies->places[lane].w;
    out->source[row] = (uint32_t)source;
}

// Writes node after node from `row` on, and returns the next row.
SS_LANE_FN size_t write_copies(const ss_gaussian_state *state, const node_lanes *at, size_t row,
                               bool stretched) {
    const ss_split_packet *split = &state->splits[at->packet];
    const ss_output out = state->out;
    size_t rows[2][SS_LANES];
    for (size_t lane = 0; lane < SS_LANES; lane++) {
        for (int side = 0; side < 2; side++) {
            rows[side][lane] = row;
            row += (size_t)split->counts[side][at->lane + lane];
        }
    }
    lanes ends[2], along[2];
    spine_ends(state, at, ends);
    for (size_t step = 0;; step++) {
        const unsigned wanted[2] = {
            l_above(l_load(split->counts[0] + at->lane), l_all((float)step)),
            l_above(l_load(split->counts[1] + at->lane), l_all((float)step))};
        if (!(wanted[0] | wanted[1])) return row;
        find_places(state, at, ends,
                    l_load(split->width + at->lane) * (SS_COPY_PITCH * (float)(step + 1)), along);
        brood copies[2];
        for (int side = 0; side < 2; side++)
            if (wanted[side]) pose_copies(state, at, along[side], stretched, &copies[side]);
        for (int side = 0; side < 2; side++) {
            for (unsigned left = wanted[side]; left; left &= left - 1) {
                const size_t lane = (size_t)__builtin_ctz(left);
                write_copy(state, at, &out, &copies[side], lane, rows[side][lane] + step);
            }
        }
    }
}

SS_KERNEL void write_new(void *context, size_t begin, size_t end) {
    const ss_gaussian_state *state = context;
    const ss_gaussian_plan *plan = &state->plan;
    for (size_t tile = begin; tile < end; tile++) {
        size_t row = state->first_new[tile];
        for (size_t node = plan->tiles[tile].first_packet * SS_PACKET;
             row < state->first_new[tile + 1]; node += SS_LANES) {
            if (!(state->splitting[node / SS_PACKET] >> lane_of(node) & SS_ALL_LANES)) continue;
            const node_lanes at = nodes_at(state, node);
            row = state->pose.stretched ? write_copies(state, &at, row, true)
                                        : write_copies(state, &at, row, false);
        }
    }
}
