// The kernel that finds the edges that have grown, and counts their new surfels.

// Edges are tested 64 at a time, and those that pass wait until they fill the lanes.
enum { SIEVE = 64, WAITING = 4 * SIEVE };

// A bit for each edge that may have grown.
SS_LANE_FN uint64_t sieve_edges(const vec4s *nodes, const ss_edge_packet *edges, size_t count,
                                float scale2) {
    uint64_t grown = 0;
    for (size_t first = 0; first < count; first += SS_PACKET, edges++) {
        fetch_ahead(edges, sizeof *edges);
        SS_UNROLLED
        for (size_t lane = 0; lane < SS_PACKET; lane += SS_LANES) {
            const lanes3 edge = span(nodes, edges->ends[0] + lane, edges->ends[1] + lane);
            const lanes limit2 = l_load(edges->limit2 + lane) * scale2;
            grown |= (uint64_t)l_above(l3_dot(edge, edge), limit2) << (first + lane);
        }
    }
    return grown;
}

// A bit for each wing, from `from` along `edge` and to `tip`, that may be wide enough for rings.
SS_LANE_FN unsigned may_have_rings(const ss_cpu *cpu, lanes3 from, lanes3 edge, lanes length,
                                   lanes radius, lanes4 tip) {
    const lanes3 side = l3_sub(tip.v, from), across = l3_cross(edge, side);
    const lanes outline = length + length_of(side) + length_of(l3_sub(side, edge));
    const lanes least = outline * l_min(radius, tip.w * cpu->coarsening) * (0.999F * SS_RING_STEP);
    return l_above(length_of(across), least);
}

typedef struct {
    ss_seed *seeds;
    ss_chore *chores;
} harvest;

// Looks closely at the edges that are listed, in the lanes that `used` names.
SS_LANE_FN harvest sow_lanes(const ss_cpu *cpu, const uint32_t *listed, unsigned used,
                             harvest next) {
    ss_wings wings[SS_LANES];
    SS_UNROLLED
    for (int lane = 0; lane < SS_LANES; lane++)
        wings[lane] = cpu->packets.wings[listed[lane]];
    const lanes rest = l4_load(wings, sizeof *wings).w;
    const lanes4 from = frame_nodes(cpu, &wings->link.corners[0], sizeof *wings);
    const lanes4 to = frame_nodes(cpu, &wings->link.corners[1], sizeof *wings);
    const lanes3 edge = l3_sub(to.v, from.v);
    const lanes length = length_of(edge), radius = l_min(from.w, to.w) * cpu->coarsening;
    const lanes growth = growth_of(length, from.w + to.w, l_bit_field(rest, 0, SS_REST_BITS));

    // The first disc, as ss_fill_edge places it.
    const lanes along = SS_PITCH * radius, share = along / length;
    const lanes fade = l_min(l_all(1), (length - along) / (SS_PITCH_FADE * radius));
    vec4s weights[SS_LANES];
    l4_store(weights->raw, (lanes4){{1.F - share, share, l_all(0)}, growth * fade});
    const unsigned filled = used & l_above(growth * l_bit_field(rest, SS_OWNER_SHIFT, 1), l_all(0));
    const unsigned row = filled & l_above(length, along + along);
    const unsigned rings[2] = {
        used & may_have_rings(cpu, from.v, edge, length, radius,
                              frame_nodes(cpu, &wings->link.corners[2], sizeof *wings)),
        used & may_have_rings(cpu, from.v, edge, length, radius,
                              frame_nodes(cpu, &wings->far_corner, sizeof *wings))};
    for (unsigned single = filled & ~row & l_above(length, along); single; single &= single - 1) {
        next.seeds->weights = weights[__builtin_ctz(single)];
        next.seeds++->link = wings[__builtin_ctz(single)].link;
    }
    for (unsigned busy = row | rings[0] | rings[1]; busy; busy &= busy - 1) {
        const int lane = __builtin_ctz(busy);
        const uint32_t *sides = cpu->plan->edges[listed[lane]].sides;
        if ((row | rings[0]) >> lane & 1)
            *next.chores++ = (ss_chore){sides[0], row >> lane & 1, rings[0] >> lane & 1};
        if (rings[1] >> lane & 1 && sides[1] != sides[0])
            *next.chores++ = (ss_chore){sides[1], false, true};
    }
    return next;
}

SS_KERNEL harvest sow(const ss_cpu *cpu, uint32_t *listed, size_t count, harvest next) {
    memset(listed + count, 0, SS_LANES * sizeof *listed);
    for (size_t i = 0; i < count; i += SS_LANES)
        next = sow_lanes(cpu, listed + i,
                         count - i < SS_LANES ? (1U << (count - i)) - 1 : SS_ALL_LANES, next);
    return next;
}

SS_LANE_FN harvest sow_tile(const ss_cpu *cpu, const ss_tile *tile, harvest next) {
    const size_t end = tile[1].first_edges * SS_PACKET;
    const ss_wings *wings = cpu->packets.wings;
    uint32_t listed[WAITING + SIEVE + SS_LANES];
    size_t count = 0;
    for (size_t first = tile->first_edges * SS_PACKET; first < end; first += SIEVE) {
        uint64_t grown = sieve_edges(cpu->nodes[SS_FRAME], cpu->packets.edges + first / SS_PACKET,
                                     end - first < SIEVE ? end - first : SIEVE,
                                     tile->least_scale * tile->least_scale);
        for (; grown; grown &= grown - 1) {
            listed[count] = (uint32_t)first + (uint32_t)__builtin_ctzll(grown);
            __builtin_prefetch(&wings[listed[count++]]);
        }
        if (count < WAITING) continue;
        next = sow(cpu, listed, count, next);
        count = 0;
    }
    return count ? sow(cpu, listed, count, next) : next;
}

// Fills the last packet with copies.
SS_LANE_FN void pad_seeds(ss_seed *seeds, size_t count) {
    for (; count % SS_PACKET; count++)
        seeds[count] = seeds[0];
}

// Counts the chores' surfels, and keeps the chores that have any.
SS_LANE_FN void count_chores(const ss_cpu *cpu, ss_chore *chores, size_t count, ss_crop *crop) {
    for (size_t first = 0; first < count; first += SS_LANES) {
        ss_link links[SS_LANES];
        ss_link_shape shapes[SS_LANES];
        measure_links(cpu, chores + first, count - first, links, shapes);
        for (size_t lane = 0; lane < SS_LANES && first + lane < count; lane++) {
            const uint32_t made = do_chore(chores[first + lane], &shapes[lane], NULL, NULL);
            chores[crop->chore_count] = chores[first + lane];
            crop->chore_count += made > 0;
            crop->new_count += made;
        }
    }
}

SS_LANE_FN harvest room_of(const ss_cpu *cpu, size_t tile) {
    const size_t first_edge = cpu->tiles.at[tile].first_edges * SS_PACKET;
    return (harvest){cpu->seeds + first_edge, cpu->chores + 2 * first_edge};
}

SS_KERNEL void count_new(void *context, size_t begin, size_t end) {
    const ss_cpu *cpu = context;
    for (size_t tile = begin; tile < end; tile++) {
        ss_crop crop = {0};
        if (!cpu->tiles.at[tile].still) {
            const harvest first = room_of(cpu, tile),
                          next = sow_tile(cpu, &cpu->tiles.at[tile], first);
            crop.new_count = crop.seed_count = (size_t)(next.seeds - first.seeds);
            pad_seeds(first.seeds, crop.seed_count);
            count_chores(cpu, first.chores, (size_t)(next.chores - first.chores), &crop);
        }
        cpu->crops[tile] = crop;
    }
}
