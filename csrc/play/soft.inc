// The kernel that writes the soft surfels. shaders/soft.glsl is its twin.

// The baked normal goes through the cofactor matrix of the map that takes the chords at rest to the
// posed ones. So it follows any shear, and is the baked one again at rest.
// Lists the surfels whose chords have collapsed, and returns their number.
SS_LANE_FN size_t bend_normals(const ss_cpu *cpu, size_t first, size_t end, discs *bent,
                               uint32_t *collapsed) {
    const vec4s *nodes = cpu->nodes[cpu->set];
    const ss_chord_packet *packets = cpu->packets.chords;
    size_t count = 0;
    for (size_t node = first; node < end; node += SS_LANES) {
        const ss_chord_packet *chords = &packets[node / SS_PACKET];
        const size_t lane = lane_of(node);
        fetch_ahead(chords, sizeof *chords);
        fetch(&nodes[node + SS_NODES_PER_TILE], sizeof(lanes4));
        __builtin_prefetch(cpu->out.colors + 3 * node);
        __builtin_prefetch(cpu->plan->model.colors + 3 * node);
        const lanes3 t = span(nodes, chords->ends[1] + lane, chords->ends[0] + lane);
        const lanes3 s = span(nodes, chords->ends[3] + lane, chords->ends[2] + lane);
        const lanes3 terms = unpack3(chords->terms, lane);
        const lanes3 across = l3_cross(t, s), tilt = l3_madd(l3_scale(s, terms.x), t, -terms.y);
        const lanes4 own = l4_load(&nodes[node], sizeof *nodes);
        const lanes radius = l_abs(own.w), area = l_sqrt(l3_dot(across, across));
        const lanes3 normal = l3_madd(l3_scale(across, l_signed_by(terms.z, own.w)),
                                      l3_cross(tilt, across), radius / (area + 1e-30F));
        *bent++ = (discs){own.v, normal, radius};
        unsigned flat = ~l_above(area * l_abs(terms.z), 1e-3F * radius * radius) & SS_ALL_LANES;
        for (; __builtin_expect(flat, 0); flat &= flat - 1) {
            collapsed[count] = (uint32_t)node + (uint32_t)__builtin_ctz(flat);
            __builtin_prefetch(&cpu->plan->influences[collapsed[count]]);
            __builtin_prefetch(&cpu->plan->looks[collapsed[count++]]);
        }
    }
    return count;
}

// In short runs of two loops, since one would wait on its chain of roots and divisions.
SS_LANE_FN void write_bent(const ss_cpu *cpu, size_t first, size_t end) {
    enum { RUN = 32 };
    const ss_surfel_arrays out = cpu->out;
    const plan_units units = units_of(cpu);
    uint32_t collapsed[SS_NODES_PER_TILE];
    size_t count = 0;
    for (size_t start = first; start < end; start += RUN) {
        const size_t stop = end - start < RUN ? end : start + RUN;
        discs bent[RUN / SS_LANES];
        count += bend_normals(cpu, start, stop, bent, collapsed + count);
        for (size_t node = start; node < stop; node += SS_LANES)
            write_discs(&out, node, end - node,
                        in_model_units(&units, bent[(node - start) / SS_LANES]));
    }
    for (size_t k = 0; k < count && collapsed[k] < end; k++)
        ((vec3s *)out.normals)[collapsed[k]] = ss_carried_normal(cpu, collapsed[k]);
    memcpy(out.colors + 3 * first, cpu->plan->model.colors + 3 * first, 3 * (end - first));
}

SS_KERNEL void write_soft(void *context, size_t begin, size_t end) {
    const ss_cpu *cpu = context;
    for (size_t index = begin; index < end; index++) {
        const ss_tile *tile = &cpu->tiles.at[index];
        const size_t first = index * SS_NODES_PER_TILE;
        const size_t count = ss_in_tile(index, cpu->plan->model.soft_count);
        if (tile->still)
            write_rigid(&(ss_rigid_run){cpu->plan, cpu->pose, cpu->tiles.blocks[tile->first_block],
                                        first, count, first, cpu->coarsening},
                        &cpu->out);
        else
            write_bent(cpu, first, first + count);
    }
}
