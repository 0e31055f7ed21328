// Moves and stretches nodes.

// With the plan's bound on changes, this keeps fourth powers within float32.
SS_LANE_FN lanes bounded(lanes shift) {
    return l_min(l_max(shift, l_all(-1e6F)), l_all(1e6F));
}

typedef struct {
    lanes4 rotation; // of unit length
    lanes3 moved;    // the centre, before that turns it
    lanes4 stretch[3];
    lanes handedness, size;
    lanes3 bending;     // roughly the angle that the blocks turn it by over one sigma of each axis
    lanes4 back, lever; // the factors of shift_between that no block changes
} bent;

// How a node's centre moves, before its turn, as weight passes from one block to another: the
// derivative of `screw`.
SS_LANE_FN lanes3 shift_between(const bent *node, const ss_motion *from, const ss_motion *to,
                                lanes3 rest, bool stretched) {
    const lanes4 spin = l4_all(glms_vec4_sub(to->rotation, from->rotation).raw);
    const lanes4 slide = l4_all(glms_vec4_sub(to->dual, from->dual).raw);
    const lanes growth = l3_dot_plus(node->back.v, spin.v, -(node->back.w * spin.w));
    const lanes3 shift =
        l3_madd(product(node->back, product_plus(spin, node->lever, slide)).v, node->moved, growth);
    if (!stretched) return shift;
    lanes4 change[3];
    for (int row = 0; row < 3; row++)
        change[row] = l4_all(glms_vec4_sub(to->stretch[row], from->stretch[row]).raw);
    return l3_add(shift, l3_add(times(change, rest), offset_of(change)));
}

SS_LANE_FN const ss_motion *motion_at(const ss_gaussian_state *state, size_t slot) {
    return &state->pose.motions[state->plan.block_list[slot]];
}

// A block's weight comes from that of the node's first block, and a mode's from none.
SS_LANE_FN const ss_motion *giver_of(const ss_gaussian_state *state, const node_lanes *at,
                                     size_t slot) {
    static const ss_motion none;
    const bool is_block = state->plan.block_list[slot] < state->plan.model.discs.block_count;
    return is_block ? motion_at(state, at->first) : &none;
}

// `rows` map a warped node's own axes, and so come after its warp.
SS_LANE_FN void follow_warp(const node_lanes *at, bool stretched, lanes3 rows[3]) {
    const lanes3 own[3] = {unpack3(at->warped->rows[0], at->lane),
                           unpack3(at->warped->rows[1], at->lane),
                           unpack3(at->warped->rows[2], at->lane)};
    SS_UNROLLED
    for (int k = 0; k < 3; k++)
        rows[k] = stretched ? l3_madd(l3_madd(l3_scale(own[0], rows[k].x), own[1], rows[k].y),
                                      own[2], rows[k].z)
                            : own[k];
}

// Fills `node`, and returns its stretched shape in units of its size.
SS_LANE_FN ellipsoid bend_nodes(const ss_gaussian_state *state, const node_lanes *at,
                                bool stretched, bent *node) {
    const ss_gaussian_plan *plan = &state->plan;
    const ss_gaussian_packet *rest = &plan->packets[at->packet];
    fetch_ahead(rest, sizeof *rest);
    blend motion = start_of_blend(&state->pose, stretched);
    for (size_t k = at->first; k < at->end; k++) {
        fetch_ahead(&plan->pulls[k], sizeof *plan->pulls);
        blend_on(&motion, &state->pose, plan->block_list[k],
                 l_load(plan->pulls[k].weight + at->lane), stretched);
    }
    const lanes inverse = inverse_length(motion.rotation), zero = l_all(0);
    lanes3 centre = centre_of(state, at);
    const lanes3 sigmas = at->warped ? l3_all(GLM_VEC3_ONE) : unpack3(rest->shape, at->lane);
    const lanes4 rotation = rotation_of(state, at);
    const lanes size = node->size = l_load(rest->size + at->lane);
    ellipsoid shape = {{{sigmas.x, zero, zero}, {zero, sigmas.y, zero}, {zero, zero, sigmas.z}},
                       rotation};
    if (stretched) {
        centre = l3_add(times(motion.stretch, centre), offset_of(motion.stretch));
        node->size *= motion.scale;
        memcpy(node->stretch, motion.stretch, sizeof motion.stretch);
        shape = stretched_by(motion.stretch, l3_scale(sigmas, 1.F / motion.scale), rotation);
    }
    if (at->warped) follow_warp(at, stretched, shape.rows);
    const lanes square = inverse * inverse;
    const lanes4 half_move = l4_scale(product(conjugate(motion.rotation), motion.dual), square);
    node->rotation = l4_scale(motion.rotation, inverse);
    node->back = l4_scale(conjugate(motion.rotation), square + square);
    node->lever = (lanes4){l3_add(centre, half_move.v), -half_move.w};
    node->moved = l3_add(node->lever.v, half_move.v);
    node->handedness = motion.handedness;
    lanes3 bending = {0}, axes[3];
    axes_of(rotation, axes);
    for (size_t k = at->first + 1; k < at->end; k++) {
        const ss_motion *first = giver_of(state, at, k), *other = motion_at(state, k);
        const float apart = glms_vec4_distance2(other->rotation, first->rotation);
        const bool differs = stretched && (!state->pose.only_bulged || other->bulges > 0);
        if (!differs && apart == 0 && glms_vec4_eqv(other->dual, first->dual)) continue;
        lanes3 shift = shift_between(node, first, other, centre_of(state, at), differs);
        if (stretched) shift = l3_scale(shift, 1.F / motion.scale);
        const lanes3 change = unpack3(plan->pulls[k].change, at->lane);
        if (other->handedness) bending = l3_madd(bending, change, l_all(2 * sqrtf(apart)));
        SS_UNROLLED
        for (int row = 0; row < 3; row++)
            shape.rows[row] = l3_madd(shape.rows[row], change, bounded(l3_dot(axes[row], shift)));
    }
    node->bending = l3_scale(bending, size);
    return shape;
}
