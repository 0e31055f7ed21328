// Moves and stretches nodes.

// Keeps fourth powers within float32, and counts exact.
static const float MOST_STRETCH = 1e7F;

typedef struct {
    blend motion;     // its dual quaternion is of unit length
    lanes3 stretched; // the centre, before that moves it
    lanes size;
    lanes twice_inverse; // of the length that the dual quaternion had
    lanes3 bending;      // roughly the angle that it turns by over one sigma of each axis
} bent;

// How a node's centre moves, before its turn, as weight passes from its packet's first block to the
// block in slot k: the derivative of `screw`.
SS_LANE_FN lanes3 shift_toward(const ss_gaussian_player *player, const node_lanes *at,
                               const bent *node, size_t k, bool stretched) {
    const ss_motion *from = &player->pose.motions[player->plan.block_list[at->first]];
    const ss_motion *to = &player->pose.motions[player->plan.block_list[k]];
    const lanes4 back = conjugate(node->motion.rotation);
    const lanes4 spin = product(back, l4_all(glms_vec4_sub(to->rotation, from->rotation).raw));
    const lanes4 slide = product(back, l4_all(glms_vec4_sub(to->dual, from->dual).raw));
    const lanes4 half_move = product(back, node->motion.dual);
    lanes3 shift = l3_cross_plus(spin.v, l3_add(node->stretched, half_move.v), slide.v);
    shift = l3_madd(l3_madd(shift, spin.v, -half_move.w), half_move.v, -spin.w);
    shift = l3_scale(shift, node->twice_inverse);
    if (!stretched) return shift;
    lanes4 change[3];
    for (int row = 0; row < 3; row++)
        change[row] = l4_all(glms_vec4_sub(to->stretch[row], from->stretch[row]).raw);
    const lanes3 rest = unpack3(player->plan.packets[at->packet].position, at->lane);
    return l3_add(shift, l3_add(times(change, rest), offset_of(change)));
}

// Fills `node`, and returns its stretched shape in units of its size.
SS_LANE_FN ellipsoid bend_nodes(const ss_gaussian_player *player, const node_lanes *at,
                                bool stretched, bent *node) {
    const ss_gaussian_plan *plan = &player->plan;
    const ss_gaussian_packet *rest = &plan->packets[at->packet];
    fetch_ahead(rest, sizeof *rest);
    blend motion = {0};
    for (size_t k = at->first; k < at->end; k++) {
        fetch_ahead(&plan->pulls[k], sizeof *plan->pulls);
        blend_in(&motion, &player->pose.motions[plan->block_list[k]],
                 l_load(plan->pulls[k].weight + at->lane), stretched);
    }
    const lanes inverse = inverse_length(motion.rotation), zero = l_all(0);
    node->motion.rotation = l4_scale(motion.rotation, inverse);
    node->motion.dual = l4_scale(motion.dual, inverse);
    node->motion.handedness = motion.handedness;
    node->bending = (lanes3){zero, zero, zero};
    node->twice_inverse = inverse + inverse;
    node->stretched = unpack3(rest->position, at->lane);
    node->size = l_load(rest->size + at->lane);
    const lanes3 sigmas = unpack3(rest->shape, at->lane);
    const lanes4 rotation = unpack4(rest->rotation, at->lane);
    ellipsoid shape = {{{sigmas.x, zero, zero}, {zero, sigmas.y, zero}, {zero, zero, sigmas.z}},
                       rotation};
    if (stretched) {
        node->stretched = l3_add(times(motion.stretch, node->stretched), offset_of(motion.stretch));
        node->size *= motion.scale;
        memcpy(node->motion.stretch, motion.stretch, sizeof motion.stretch);
        shape = stretched_by(motion.stretch, l3_scale(sigmas, 1.F / motion.scale), rotation);
    }
    for (size_t k = at->first + 1; k < at->end; k++) {
        lanes3 shift =
            turn_by_unit(conjugate(rotation), shift_toward(player, at, node, k, stretched));
        if (stretched) shift = l3_scale(shift, 1.F / motion.scale);
        const lanes3 change = unpack3(plan->pulls[k].change, at->lane);
        const ss_motion *motions = player->pose.motions;
        const float apart = glms_vec4_distance(motions[plan->block_list[k]].rotation,
                                               motions[plan->block_list[at->first]].rotation);
        node->bending = l3_madd(node->bending, change, 2 * apart * l_load(rest->size + at->lane));
        const lanes most =
            MOST_STRETCH / (l_abs(change.x) + l_abs(change.y) + l_abs(change.z) + 1e-9F);
        shape.rows[0] = l3_madd(shape.rows[0], change, l_min(l_max(shift.x, -most), most));
        shape.rows[1] = l3_madd(shape.rows[1], change, l_min(l_max(shift.y, -most), most));
        shape.rows[2] = l3_madd(shape.rows[2], change, l_min(l_max(shift.z, -most), most));
    }
    return shape;
}
