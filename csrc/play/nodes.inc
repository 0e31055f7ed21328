// The kernel that moves nodes. shaders/nodes.glsl is its twin.

SS_LANE_FN blend blend_motions(const ss_packets *packets, const ss_split_pose *pose, size_t node,
                               bool stretched) {
    const uint32_t *starts = &packets->pulls.starts[node / SS_PACKET];
    blend sum = start_of_blend(pose, stretched);
    for (size_t k = starts[0]; k < starts[1]; k++) {
        fetch_ahead(packets->pulls.weights[k], sizeof(ss_floats));
        blend_on(&sum, pose, packets->pulls.motions[k],
                 l_load(&packets->pulls.weights[k][lane_of(node)]), stretched);
    }
    return sum;
}

typedef struct {
    lanes3 position;
    lanes4 rotation;
} cage_lanes;

// The cage's positions, blended over each rider's triangle.
SS_LANE_FN lanes3 cage_positions(const ss_cage_point *cage, const ss_rider_packet *riders,
                                 size_t first) {
    quad rows[SS_LANES];
    SS_UNROLLED
    for (size_t lane = first; lane < first + SS_LANES; lane++) {
        quad sum = row_at(cage, riders->corners[0][lane]) * riders->weights[0][lane];
        sum = q_fma(row_at(cage, riders->corners[1][lane]), riders->weights[1][lane], sum);
        sum = q_fma(row_at(cage, riders->corners[2][lane]), riders->weights[2][lane], sum);
        rows[lane - first] = sum;
    }
    return l4_of(rows).v;
}

// The same with its rotations. A whole point is one register of AVX2.
SS_LANE_FN cage_lanes cage_points(const ss_cage_point *cage, const ss_rider_packet *riders,
                                  size_t first) {
    typedef float point __attribute__((vector_size(sizeof *cage)));
    quad positions[SS_LANES], rotations[SS_LANES];
    SS_UNROLLED
    for (size_t lane = 0; lane < SS_LANES; lane++) {
        point terms[3];
        SS_UNROLLED
        for (int k = 0; k < 3; k++) {
            memcpy(&terms[k], at_place(cage, riders->corners[k][first + lane]), sizeof *cage);
            terms[k] *= riders->weights[k][first + lane];
        }
        const point sum = terms[0] + terms[1] + terms[2];
        positions[lane] = (quad){sum[0], sum[1], sum[2], sum[3]};
        rotations[lane] = (quad){sum[4], sum[5], sum[6], sum[7]};
    }
    return (cage_lanes){l4_of(positions).v, l4_of(rotations)};
}

// Where a node's blocks alone would put it. `shifts` is NULL unless its tile is warped.
SS_LANE_FN lanes3 skinned(const ss_packets *packets, const ss_vector_packet *shifts, size_t node,
                          const blend *motion, bool stretched) {
    const ss_vector_packet *rest = &packets->positions[node / SS_PACKET];
    fetch_ahead(rest, sizeof *rest);
    lanes3 position = unpack3(rest->along, lane_of(node));
    if (shifts) position = l3_add(position, unpack3(shifts[node / SS_PACKET].along, lane_of(node)));
    if (stretched) position = l3_add(times(motion->stretch, position), offset_of(motion->stretch));
    return screw(motion->rotation, motion->dual, position);
}

// What a tile takes of the warp. A carrier that is warped itself leaves the offsets as they are.
typedef struct {
    const ss_vector_packet *shifts;
    bool shifts_offsets;
} tile_warp;

SS_LANE_FN tile_warp warp_of(const ss_cpu *cpu, size_t tile) {
    if (!ss_is_warped(cpu->pose, tile)) return (tile_warp){0};
    return (tile_warp){cpu->pose->shifts, !cpu->plan->model.warp.carrier_rows};
}

SS_LANE_FN lanes3 ride_cage(const ss_packets *packets, const ss_cage_point *cage, tile_warp warp,
                            size_t node, const blend *motion, bool stretched, ss_riding riding) {
    const size_t packet = node / SS_PACKET, lane = lane_of(node);
    const ss_rider_packet *riders = &packets->riders[packet];
    fetch_ahead(riders, sizeof *riders);
    if (riding == SS_SEATED) return cage_positions(cage, riders, lane);
    const cage_lanes seat = cage_points(cage, riders, lane);
    lanes3 position = seat.position;
    const lanes3 weights = unpack3(riders->weights, lane);
    const lanes share = weights.x + weights.y + weights.z;
    if (riding == SS_SHARED)
        position =
            l3_madd(position, skinned(packets, warp.shifts, node, motion, stretched), 1.F - share);
    fetch_ahead(&packets->offsets[packet], sizeof *packets->offsets);
    lanes3 offset = unpack3(packets->offsets[packet].along, lane);
    if (warp.shifts_offsets)
        offset = l3_madd(offset, unpack3(warp.shifts[packet].along, lane), share);
    return l3_add(position,
                  turn(seat.rotation, stretched ? times(motion->stretch, offset) : offset));
}

SS_LANE_FN void move_tile(const ss_cpu *cpu, size_t tile, bool stretched, ss_riding riding) {
    const ss_packets packets = cpu->packets;
    const ss_split_pose pose = *cpu->pose;
    const ss_cage_point *cage = cpu->plan->cage.refined;
    const size_t first = tile * SS_NODES_PER_TILE,
                 end = first + ss_in_tile(tile, cpu->plan->node_count);
    const tile_warp warp = warp_of(cpu, tile);
    vec4s *nodes = cpu->nodes[cpu->set];
    for (size_t node = first; node < end; node += SS_LANES) {
        fetch_ahead(&packets.radii[node], sizeof(lanes));
        fetch_ahead(&nodes[node], sizeof(lanes4));
        const blend motion = stretched || riding < SS_CARRIED
                                 ? blend_motions(&packets, &pose, node, stretched)
                                 : (blend){0};
        lanes4 moved = {riding == SS_UNCAGED
                            ? skinned(&packets, warp.shifts, node, &motion, stretched)
                            : ride_cage(&packets, cage, warp, node, &motion, stretched, riding),
                        l_load(&packets.radii[node])};
        if (stretched) moved.w = l_signed_by(moved.w * motion.scale, motion.handedness);
        l4_store(nodes[node].raw, moved);
    }
}

// Each call of move_tile has constants, and so is compiled for its case.
SS_LANE_FN void move_by_riding(const ss_cpu *cpu, size_t tile, bool stretched) {
    const ss_riding riding = cpu->tiles.at[tile].riding;
    switch (riding == SS_SEATED && warp_of(cpu, tile).shifts_offsets ? SS_CARRIED : riding) {
    case SS_UNCAGED:
        move_tile(cpu, tile, stretched, SS_UNCAGED);
        break;
    case SS_SHARED:
        move_tile(cpu, tile, stretched, SS_SHARED);
        break;
    case SS_CARRIED:
        move_tile(cpu, tile, stretched, SS_CARRIED);
        break;
    case SS_SEATED:
        move_tile(cpu, tile, stretched, SS_SEATED);
        break;
    }
}

SS_KERNEL void move_nodes(void *context, size_t begin, size_t end) {
    const ss_cpu *cpu = context;
    for (size_t tile = begin; tile < end; tile++) {
        const ss_tile *own = &cpu->tiles.at[tile];
        if (!own->needed) continue;
        if (ss_any_stretch(cpu->pose, cpu->tiles.blocks + own->first_block,
                           own[1].first_block - own->first_block))
            move_by_riding(cpu, tile, true);
        else
            move_by_riding(cpu, tile, false);
    }
}
