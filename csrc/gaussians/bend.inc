// The kernel that writes the soft Gaussians, and counts the copies of all nodes.

SS_LANE_FN void write_bent(const ss_gaussian_state *state, const ss_output *out,
                           const node_lanes *at, const bent *node, lanes4 own_rotation,
                           lanes3 kept) {
    const size_t row = SS_PACKET * at->packet + at->lane;
    const lanes4 rotation = product(node->rotation, own_rotation);
    const lanes3 scales = l3_scale(kept, node->size * (float)state->plan.blocks.unit);
    fetch_ahead(out->discs.positions + 3 * row, sizeof(lanes3));
    fetch_ahead(out->discs.normals + 3 * row, sizeof(lanes3));
    fetch_ahead(out->discs.radii + row, sizeof(lanes));
    fetch_ahead(out->scales + 3 * row, sizeof(lanes3));
    fetch_ahead(out->rotations + 4 * row, sizeof(lanes4));
    fetch_ahead(out->turns + 4 * row, sizeof(lanes4));
    l3_store(out->discs.positions + 3 * row,
             in_model_units(state, turn_by_unit(node->rotation, node->moved)));
    l3_store(out->discs.normals + 3 * row, turn_by_unit(rotation, least_axis(scales)));
    l_store(out->discs.radii + row, 2.F * largest(scales));
    l3_store(out->scales + 3 * row, scales);
    l4_store(out->rotations + 4 * row, to_wxyz(rotation));
    l4_store(out->turns + 4 * row, as_turn(whole_turn(at, node->rotation), node->handedness));
}

// These three return the number of copies.
SS_LANE_FN size_t bend_soft(const ss_gaussian_state *state, size_t first, size_t end,
                            bool stretched) {
    const ss_output out = state->out;
    size_t copies = 0;
    for (; first < end; first += (size_t)BATCH * SS_LANES) {
        const size_t count = (end - first) / SS_LANES < BATCH ? (end - first) / SS_LANES : BATCH;
        node_lanes places[BATCH];
        bent nodes[BATCH];
        ellipsoid shapes[BATCH];
        for (size_t i = 0; i < count; i++) {
            places[i] = nodes_at(state, first + i * SS_LANES);
            shapes[i] = bend_nodes(state, &places[i], stretched, &nodes[i]);
        }
        for (size_t i = count; i < BATCH; i++)
            shapes[i] = shapes[0];
        find_axes_of_batch(shapes, SS_JACOBI_SWEEPS);
        for (size_t i = 0; i < count; i++) {
            lanes3 sigmas = sigmas_of(&shapes[i]);
            if (may_split(&nodes[i], sigmas)) {
                const spine axis = cut_longest(state, &places[i], &nodes[i], &shapes[i], &sigmas);
                copies += plan_copies(state, &places[i], &nodes[i], &axis, shapes[i].rotation,
                                      sigmas, stretched);
            }
            write_bent(state, &out, &places[i], &nodes[i], shapes[i].rotation, sigmas);
        }
    }
    return copies;
}

SS_LANE_FN size_t bend_rims(const ss_gaussian_state *state, size_t first, size_t end,
                            bool stretched) {
    size_t copies = 0;
    for (; first < end; first += SS_LANES) {
        const node_lanes at = nodes_at(state, first);
        bent node;
        ellipsoid shape = bend_nodes(state, &at, stretched, &node);
        const spine axis = cut_across(state, &at, &node, &shape);
        find_axes(&shape, 1, SS_JACOBI_SWEEPS);
        copies +=
            plan_copies(state, &at, &node, &axis, shape.rotation, sigmas_of(&shape), stretched);
    }
    return copies;
}

SS_KERNEL size_t move_tile(const ss_gaussian_state *state, size_t index) {
    const ss_gaussian_plan *plan = &state->plan;
    const ss_gaussian_tile *tile = &plan->tiles[index];
    const uint32_t block = ss_still_block(state, index);
    const bool still = block != SS_NONE;
    const size_t first = tile->first_packet * SS_PACKET, end = tile[1].first_packet * SS_PACKET;
    const bool stretched = ss_any_stretch(&state->pose, plan->tile_blocks + tile->first_block,
                                          tile[1].first_block - tile->first_block);
    if (index >= plan->soft_tiles) return still ? 0 : bend_rims(state, first, end, stretched);
    const ss_output *out = &state->out;
    const size_t soft = plan->model.discs.soft_count, count = (end < soft ? end : soft) - first;
    memcpy(out->source + first, plan->rows + first, count * sizeof *out->source);
    if (still) {
        write_rigid(state, block, first, count, first);
        return 0;
    }
    memcpy(out->discs.colors + 3 * first, plan->model.discs.colors + 3 * first, 3 * count);
    memcpy(out->opacity + first, plan->model.opacity + first, count * sizeof(float));
    return stretched ? bend_soft(state, first, end, true) : bend_soft(state, first, end, false);
}

SS_KERNEL void write_still(void *context, size_t begin, size_t end) {
    for (size_t tile = begin; tile < end; tile++)
        if (ss_still_block(context, tile) != SS_NONE) move_tile(context, tile);
}

SS_KERNEL void bend_tiles(void *context, size_t begin, size_t end) {
    const ss_gaussian_state *state = context;
    const ss_gaussian_tile *tiles = state->plan.tiles;
    if (!state->carrying)
        memset(state->splitting + tiles[begin].first_packet, 0,
               tiles[end].first_packet - tiles[begin].first_packet);
    for (size_t tile = begin; tile < end; tile++) {
        const size_t copies = move_tile(state, tile);
        if (!state->carrying) state->first_new[tile + 1] = copies;
    }
}
