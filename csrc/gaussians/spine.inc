// Decides how much of its stretch a node keeps, and how many copies make up for the rest.

// Lengths are in units of the node's size.
typedef struct {
    lanes3 in_sigmas; // a unit vector, along the node's own axes
    lanes3 posed;     // a unit vector, before the blocks' turn
    lanes length;     // of one sigma of it
    lanes width;      // what a copy keeps of that
} spine;

// `rest` is the length at rest, and `growth` how many times that it may be.
SS_LANE_FN lanes widest(const ss_gaussian_state *state, const bent *node, const spine *axis,
                        lanes rest, float growth) {
    const lanes bend = l_abs(l3_dot(node->bending, axis->in_sigmas));
    const lanes straight =
        l_max(axis->length * (SS_MOST_BEND / (bend + 1e-9F)), SS_SHORTEST * rest);
    return l_min(axis->length, l_min(growth * rest, straight) * state->coarsening);
}

// Whether `widest` may cut any of these soft nodes.
SS_LANE_FN bool may_split(const bent *node, lanes3 sigmas) {
    return l_above(largest(sigmas), l_all(SS_LONGEST)) |
           l_above(l3_dot(node->bending, node->bending),
                   l_all(0.99F * SS_MOST_BEND * SS_MOST_BEND));
}

// A soft node's spine is its longest posed axis. That is not cut below the second, since a Gaussian
// that has grown both ways is no needle. The second is widened by as much, up to what it was at
// rest, because shear thins it. Each bound is continuous where two axes change places.
SS_LANE_FN spine cut_longest(const ss_gaussian_state *state, const node_lanes *at, const bent *node,
                             const ellipsoid *shape, lanes3 *sigmas) {
    const lanes high = largest(*sigmas), mid = middle(*sigmas), low = smallest(*sigmas);
    const lanes3 longest = least_axis((lanes3){-sigmas->x, -sigmas->y, -sigmas->z});
    const lanes3 row =
        l3_madd(l3_madd(l3_scale(shape->rows[0], longest.x), shape->rows[1], longest.y),
                shape->rows[2], longest.z);
    spine axis = {l3_scale(row, 1.F / (high + 1e-20F)), turn_by_unit(shape->rotation, longest),
                  high, high};
    const lanes width = axis.width = l_max(widest(state, node, &axis, l_all(1), SS_LONGEST), mid);
    const lanes at_rest = middle(unpack3(state->plan.packets[at->packet].shape, at->lane));
    const lanes cut = high / (width + 1e-20F), flatness = low / (mid + 1e-20F);
    const lanes wider =
        l_max(mid, l_min(mid * cut, l_if_above(high, width, l_min(at_rest, width), mid)));
    // The third follows only where it is nearly the second.
    const lanes thicker = l_fma(wider - mid, flatness * flatness * flatness * flatness, low);
    *sigmas = (lanes3){l_if_above(sigmas->x, low, l_max(l_min(sigmas->x, width), wider), thicker),
                       l_if_above(sigmas->y, low, l_max(l_min(sigmas->y, width), wider), thicker),
                       l_if_above(sigmas->z, low, l_max(l_min(sigmas->z, width), wider), thicker)};
    return axis;
}

// A hard node keeps none of its stretch, so its spine is the way across the gap, however thin it is
// there. Gives `shape` the width of its copies.
SS_LANE_FN spine cut_across(const ss_gaussian_state *state, const node_lanes *at, const bent *node,
                            ellipsoid *shape) {
    const ss_gaussian_plan *plan = &state->plan;
    lanes3 across = {0};
    for (size_t k = at->first; k < at->end; k++)
        across = l3_madd(across, unpack3(plan->levels[k].rise, at->lane),
                         l_load(plan->pulls[k].weight + at->lane));
    across = l3_unit(across);
    const lanes3 posed = {l3_dot(shape->rows[0], across), l3_dot(shape->rows[1], across),
                          l3_dot(shape->rows[2], across)};
    const lanes3 rest = times_each(across, unpack3(plan->packets[at->packet].shape, at->lane));
    const lanes length = l_sqrt(l3_dot_plus(posed, posed, l_all(1e-30F)));
    spine axis = {across, turn_by_unit(shape->rotation, l3_scale(posed, 1.F / length)), length,
                  length};
    axis.width =
        widest(state, node, &axis, l_sqrt(l3_dot_plus(rest, rest, l_all(1e-30F))), SS_HARD_GROWTH);
    const lanes3 cut = l3_scale(posed, axis.width / length - 1.F);
    shape->rows[0] = l3_madd(shape->rows[0], across, cut.x);
    shape->rows[1] = l3_madd(shape->rows[1], across, cut.y);
    shape->rows[2] = l3_madd(shape->rows[2], across, cut.z);
    return axis;
}

SS_LANE_FN void record_spine(const ss_gaussian_state *state, const node_lanes *at, const bent *node,
                             const spine *axis, bool stretched) {
    const ss_gaussian_plan *plan = &state->plan;
    const ss_gaussian_packet *rest = &plan->packets[at->packet];
    ss_split_packet *split = &state->splits[at->packet];
    lanes3 own = times_each(axis->in_sigmas, unpack3(rest->shape, at->lane));
    if (at->warped)
        own = (lanes3){l3_dot(unpack3(at->warped->rows[0], at->lane), axis->in_sigmas),
                       l3_dot(unpack3(at->warped->rows[1], at->lane), axis->in_sigmas),
                       l3_dot(unpack3(at->warped->rows[2], at->lane), axis->in_sigmas)};
    const lanes3 at_rest =
        l3_scale(turn_by_unit(rotation_of(state, at), own), l_load(rest->size + at->lane));
    lanes start = l_all(0);
    for (size_t k = at->first; k < at->end; k++) {
        const lanes shift =
            k == at->first ? l_all(0)
                           : l3_dot(axis->posed,
                                    shift_between(node, giver_of(state, at, k), motion_at(state, k),
                                                  centre_of(state, at), stretched));
        fetch_ahead(&plan->levels[k], sizeof *plan->levels);
        l_store(state->spines[k].shift + at->lane, shift);
        l_store(state->spines[k].rise + at->lane,
                l3_dot(unpack3(plan->levels[k].rise, at->lane), axis->in_sigmas));
        start = l_fma(shift, l_load(plan->pulls[k].weight + at->lane), start);
    }
    pack3(split->spine, at->lane, at_rest);
    l_store(split->width + at->lane, axis->width * node->size);
    l_store(split->pace + at->lane,
            l3_dot(axis->posed, stretched ? times(node->stretch, at_rest) : at_rest));
    l_store(split->start + at->lane, start);
    l_store(split->fade + at->lane,
            l_saturate((axis->length / (axis->width + 1e-30F) - 1.F) * (1 / SS_COPY_FADE)));
}

// Fills the nodes' split, and returns the number of their copies, which have this shape.
SS_KERNEL size_t plan_copies(const ss_gaussian_state *state, const node_lanes *at, const bent *node,
                             const spine *axis, lanes4 rotation, lanes3 sigmas, bool stretched) {
    if (state->carrying || !l_above(axis->length, axis->width)) return 0;
    ss_split_packet *split = &state->splits[at->packet];
    record_spine(state, at, node, axis, stretched);
    pack3(split->rotation, at->lane, rotation.v);
    l_store(split->rotation[3] + at->lane, rotation.w);
    pack3(split->scales, at->lane, l3_scale(sigmas, node->size * (float)state->plan.blocks.unit));
    lanes ends[2], both = l_all(0);
    spine_ends(state, at, ends);
    for (int side = 0; side < 2; side++) {
        const lanes steps = l_floor(ends[side] / (SS_COPY_PITCH * axis->width * node->size));
        const lanes count =
            l_if_above(axis->length, axis->width,
                       l_min(l_max(steps, l_all(0)), l_all(SS_MOST_COPIES)), l_all(0));
        l_store(split->counts[side] + at->lane, count);
        both += count;
    }
    state->splitting[at->packet] |= (uint8_t)(l_above(both, l_all(0)) << at->lane);
    float counts[SS_LANES];
    l_store(counts, both);
    size_t total = 0;
    for (int lane = 0; lane < SS_LANES; lane++)
        total += (uint32_t)counts[lane];
    return total;
}
