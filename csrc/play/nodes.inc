// The kernel that moves nodes. shaders/nodes.glsl is its twin.

SS_LANE_FN blend blend_motions(const ss_packets *packets, const ss_motion *motions, size_t node,
                               bool stretched) {
    const uint32_t *starts = &packets->starts[node / SS_PACKET];
    blend sum = {0};
    for (size_t k = starts[0]; k < starts[1]; k++) {
        fetch_ahead(packets->weights[k], sizeof(ss_floats));
        blend_in(&sum, &motions[packets->blocks[k]], l_load(&packets->weights[k][lane_of(node)]),
                 stretched);
    }
    return sum;
}

// One field of the cage's points, blended over each rider's triangle.
SS_LANE_FN lanes4 on_cage(const vec4s *field, const ss_rider_packet *riders, size_t first) {
    quad rows[SS_LANES];
    SS_UNROLLED
    for (size_t lane = first; lane < first + SS_LANES; lane++) {
        quad sum = row_at(field, riders->corners[0][lane]) * riders->weights[0][lane];
        sum = q_fma(row_at(field, riders->corners[1][lane]), riders->weights[1][lane], sum);
        sum = q_fma(row_at(field, riders->corners[2][lane]), riders->weights[2][lane], sum);
        rows[lane - first] = sum;
    }
    return l4_of(rows);
}

SS_LANE_FN lanes3 ride_cage(const ss_cage_point *cage, const ss_rider_packet *riders, size_t lane,
                            const blend *motion, bool stretched, lanes3 alone) {
    const lanes3 weights = unpack3(riders->weights, lane), offset = unpack3(riders->offset, lane);
    const lanes share = weights.x + weights.y + weights.z;
    const lanes3 position = l3_madd(on_cage(&cage->position, riders, lane).v, alone, 1.F - share);
    return l3_add(position, turn(on_cage(&cage->rotation, riders, lane),
                                 stretched ? times(motion->stretch, offset) : offset));
}

SS_LANE_FN void move_tile(const ss_cpu *cpu, size_t tile, bool stretched) {
    const ss_packets packets = cpu->packets;
    const ss_motion *motions = cpu->pose->motions;
    const ss_cage_point *cage = cpu->tiles.at[tile].rides ? cpu->plan->cage.refined : NULL;
    const size_t first = tile * SS_NODES_PER_TILE,
                 end = first + ss_in_tile(tile, cpu->plan->node_count);
    vec4s *nodes = cpu->nodes[cpu->set];
    for (size_t node = first; node < end; node += SS_LANES) {
        const size_t packet = node / SS_PACKET, lane = lane_of(node);
        fetch_ahead(&packets.rest[packet], sizeof *packets.rest);
        fetch_ahead(&nodes[node], sizeof(lanes4));
        if (cage) fetch_ahead(&packets.riders[packet], sizeof *packets.riders);
        const blend motion = blend_motions(&packets, motions, node, stretched);
        lanes4 moved = {unpack3(packets.rest[packet].position, lane),
                        l_load(packets.rest[packet].radius + lane)};
        if (stretched) {
            moved.v = l3_add(times(motion.stretch, moved.v), offset_of(motion.stretch));
            moved.w = l_signed_by(moved.w * motion.scale, motion.handedness);
        }
        moved.v = screw(motion.rotation, motion.dual, moved.v);
        if (cage)
            moved.v = ride_cage(cage, &packets.riders[packet], lane, &motion, stretched, moved.v);
        l4_store(nodes[node].raw, moved);
    }
}

SS_KERNEL void move_nodes(void *context, size_t begin, size_t end) {
    const ss_cpu *cpu = context;
    for (size_t tile = begin; tile < end; tile++) {
        if (!cpu->tiles.at[tile].needed) continue;
        if (cpu->pose->stretched)
            move_tile(cpu, tile, true);
        else
            move_tile(cpu, tile, false);
    }
}
