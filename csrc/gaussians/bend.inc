// The kernel that moves and stretches nodes, writes the soft ones, and counts the copies of all.

// A Gaussian's longest sigma grows to at most this many times what it was.
static const float LONGEST = 1.5F;
// Copies have their full opacity once the stretch is this share past that limit.
static const float FADE = 0.15F;
// Keeps fourth powers within float32, and counts exact.
static const float MOST_STRETCH = 1e7F;
enum { SWEEPS = 2 };

typedef struct {
    blend motion;     // its dual quaternion is of unit length
    lanes3 stretched; // the centre, before that moves it
    lanes size;
    lanes twice_inverse; // of the length that the dual quaternion had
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
        const lanes most =
            MOST_STRETCH / (l_abs(change.x) + l_abs(change.y) + l_abs(change.z) + 1e-9F);
        shape.rows[0] = l3_madd(shape.rows[0], change, l_min(l_max(shift.x, -most), most));
        shape.rows[1] = l3_madd(shape.rows[1], change, l_min(l_max(shift.y, -most), most));
        shape.rows[2] = l3_madd(shape.rows[2], change, l_min(l_max(shift.z, -most), most));
    }
    return shape;
}

// Sigmas that make no needle. The longest is cut to the limit, but not below the second, since a
// Gaussian that has grown both ways is none. The second is widened by as much, up to what it was at
// rest, because shear thins it. Each bound is continuous where two axes change places.
SS_LANE_FN lanes3 without_needles(lanes3 sigmas, lanes limit, lanes middle_at_rest) {
    const lanes high = largest(sigmas), mid = middle(sigmas), low = smallest(sigmas);
    const lanes width = l_min(high, l_max(limit, mid));
    const lanes gain = l_min(high, mid * width / (low + 1e-20F)) / (width + 1e-20F);
    const lanes wider = l_max(mid, l_min(mid * gain, l_if_above(high, limit, middle_at_rest, mid)));
    return (lanes3){l_if_above(sigmas.x, low, l_max(l_min(sigmas.x, width), wider), low),
                    l_if_above(sigmas.y, low, l_max(l_min(sigmas.y, width), wider), low),
                    l_if_above(sigmas.z, low, l_max(l_min(sigmas.z, width), wider), low)};
}

// Fills the nodes' spines and the rest of their split, and returns the number of their copies.
SS_KERNEL size_t plan_copies(const ss_gaussian_player *player, const node_lanes *at,
                             const bent *node, const ellipsoid *shape, lanes3 sigmas, lanes3 kept) {
    const ss_gaussian_plan *plan = &player->plan;
    const ss_gaussian_packet *rest = &plan->packets[at->packet];
    ss_split_packet *split = &player->splits[at->packet];
    const bool stretched = player->pose.stretched;
    const lanes3 longest = least_axis((lanes3){-sigmas.x, -sigmas.y, -sigmas.z});
    const lanes3 row =
        l3_madd(l3_madd(l3_scale(shape->rows[0], longest.x), shape->rows[1], longest.y),
                shape->rows[2], longest.z);
    const lanes3 in_sigmas = l3_scale(row, 1.F / (largest(sigmas) + 1e-20F));
    const lanes3 spine =
        l3_scale(turn_by_unit(unpack4(rest->rotation, at->lane),
                              times_each(in_sigmas, unpack3(rest->shape, at->lane))),
                 l_load(rest->size + at->lane));
    const lanes3 posed = turn_by_unit(shape->rotation, longest);
    lanes start = l_all(0);
    for (size_t k = at->first; k < at->end; k++) {
        const lanes shift =
            k == at->first ? l_all(0) : l3_dot(posed, shift_toward(player, at, node, k, stretched));
        fetch_ahead(&plan->levels[k], sizeof *plan->levels);
        l_store(player->spines[k].shift + at->lane, shift);
        l_store(player->spines[k].rise + at->lane,
                l3_dot(unpack3(plan->levels[k].rise, at->lane), in_sigmas));
        start = l_fma(shift, l_load(plan->pulls[k].weight + at->lane), start);
    }
    const lanes width = largest(kept) * node->size;
    const lanes fade = l_saturate((largest(sigmas) / (largest(kept) + 1e-20F) - 1.F) * (1 / FADE));
    pack3(split->rotation, at->lane, shape->rotation.v);
    l_store(split->rotation[3] + at->lane, shape->rotation.w);
    pack3(split->scales, at->lane, l3_scale(kept, node->size * (float)plan->blocks.unit));
    pack3(split->spine, at->lane, spine);
    l_store(split->width + at->lane, width);
    l_store(split->pace + at->lane,
            l3_dot(posed, stretched ? times(node->motion.stretch, spine) : spine));
    l_store(split->start + at->lane, start);
    l_store(split->fade + at->lane, fade);
    lanes ends[2], both = l_all(0);
    spine_ends(player, at, ends);
    for (int side = 0; side < 2; side++) {
        const lanes steps =
            l_min(l_max(l_floor(ends[side] / (PITCH * width)), l_all(0)), l_all(MOST_STRETCH / 2));
        const lanes count = l_if_above(fade, l_all(0), steps, l_all(0));
        l_store(split->counts[side] + at->lane, count);
        both += count;
    }
    player->splitting[at->packet] |= (uint8_t)(l_above(both, l_all(0)) << at->lane);
    float counts[SS_LANES];
    l_store(counts, both);
    size_t total = 0;
    for (int lane = 0; lane < SS_LANES; lane++)
        total += (uint32_t)counts[lane];
    return total;
}

SS_LANE_FN void write_bent(const ss_gaussian_player *player, const ss_gaussian_arrays *out,
                           size_t row, const bent *node, lanes4 own_rotation, lanes3 kept) {
    const blend *motion = &node->motion;
    const lanes4 rotation = product(motion->rotation, own_rotation);
    const lanes3 scales = l3_scale(kept, node->size * (float)player->plan.blocks.unit);
    l3_store(out->discs.positions + 3 * row,
             in_model_units(player, screw(motion->rotation, motion->dual, node->stretched)));
    l3_store(out->discs.normals + 3 * row, turn_by_unit(rotation, least_axis(scales)));
    l_store(out->discs.radii + row, 2.F * largest(scales));
    l3_store(out->scales + 3 * row, scales);
    l4_store(out->rotations + 4 * row, to_wxyz(rotation));
    l4_store(out->turns + 4 * row, as_turn(motion->rotation, motion->handedness));
}

// Returns the number of copies.
SS_LANE_FN size_t bend_tile(const ss_gaussian_player *player, size_t tile, bool stretched) {
    const ss_gaussian_plan *plan = &player->plan;
    const ss_gaussian_arrays out = player->out;
    const size_t end = plan->tiles[tile + 1].first_packet * SS_PACKET;
    const lanes limit = l_all(LONGEST * player->coarsening);
    size_t copies = 0;
    for (size_t first = plan->tiles[tile].first_packet * SS_PACKET; first < end;
         first += (size_t)BATCH * SS_LANES) {
        const size_t count = (end - first) / SS_LANES < BATCH ? (end - first) / SS_LANES : BATCH;
        bent nodes[BATCH];
        ellipsoid shapes[BATCH];
        for (size_t i = 0; i < count; i++) {
            const node_lanes at = nodes_at(plan, first + i * SS_LANES);
            shapes[i] = bend_nodes(player, &at, stretched, &nodes[i]);
        }
        find_axes(shapes, count, SWEEPS);
        for (size_t i = 0; i < count; i++) {
            const node_lanes at = nodes_at(plan, first + i * SS_LANES);
            const lanes3 sigmas = sigmas_of(&shapes[i]);
            lanes3 kept = sigmas;
            if (l_above(largest(sigmas), limit)) {
                kept = without_needles(sigmas, limit,
                                       middle(unpack3(plan->packets[at.packet].shape, at.lane)));
                if (!player->carrying)
                    copies += plan_copies(player, &at, &nodes[i], &shapes[i], sigmas, kept);
            }
            if (tile < plan->soft_tiles)
                write_bent(player, &out, first + i * SS_LANES, &nodes[i], shapes[i].rotation, kept);
        }
    }
    return copies;
}

// Returns the number of copies.
SS_KERNEL size_t move_tile(const ss_gaussian_player *player, size_t index) {
    const ss_gaussian_plan *plan = &player->plan;
    const ss_gaussian_tile *tile = &plan->tiles[index];
    const uint32_t *blocks = plan->tile_blocks + tile->first_block;
    const bool still = ss_move_as_one(&plan->blocks, &player->pose, blocks,
                                      tile[1].first_block - tile->first_block);
    if (index < plan->soft_tiles) {
        const ss_gaussian_arrays *out = &player->out;
        const size_t first = tile->first_packet * SS_PACKET,
                     left = plan->model.discs.soft_count - first;
        const size_t count = left < SS_GAUSSIANS_PER_TILE ? left : SS_GAUSSIANS_PER_TILE;
        memcpy(out->source + first, plan->rows + first, count * sizeof *out->source);
        if (still) {
            write_rigid(player, blocks[0], first, count, first);
        } else {
            memcpy(out->discs.colors + 3 * first, plan->model.discs.colors + 3 * first, 3 * count);
            memcpy(out->opacity + first, plan->model.opacity + first, count * sizeof(float));
        }
    }
    if (still) return 0;
    return player->pose.stretched ? bend_tile(player, index, true)
                                  : bend_tile(player, index, false);
}

SS_KERNEL void bend_tiles(void *context, size_t begin, size_t end) {
    const ss_gaussian_player *player = context;
    const ss_gaussian_tile *tiles = player->plan.tiles;
    if (!player->carrying)
        memset(player->splitting + tiles[begin].first_packet, 0,
               tiles[end].first_packet - tiles[begin].first_packet);
    for (size_t tile = begin; tile < end; tile++) {
        const size_t copies = move_tile(player, tile);
        if (!player->carrying) player->first_new[tile + 1] = copies;
    }
}
