// The kernel that finds the edges that have grown, and counts their new surfels.

// A bit for each edge of a packet that may have grown. `own` are the nodes of its tile.
SS_LANE_FN unsigned sieve_packet(const vec4s *nodes, const vec4s *own, const ss_edge_packet *edges,
                                 float scale2) {
    unsigned grown = 0;
    SS_UNROLLED
    for (size_t first = 0; first < SS_PACKET; first += SS_LANES) {
        quad rows[SS_LANES];
        SS_UNROLLED
        for (size_t lane = 0; lane < SS_LANES; lane++)
            rows[lane] = row_at(nodes, edges->higher[first + lane]) -
                         row_at(own, (uint16_t)edges->lower[first + lane]);
        const lanes3 edge = l4_of(rows).v;
        grown |= l_above(l3_dot(edge, edge), l_load(edges->limit2 + first) * scale2) << first;
    }
    return grown;
}

// Keeps those bits, and returns how many are set.
SS_LANE_FN size_t sieve_edges(const ss_cpu *cpu, const ss_tile *tile) {
    const vec4s *nodes = cpu->nodes[SS_FRAME];
    const vec4s *own = nodes + (tile - cpu->tiles.at) * SS_NODES_PER_TILE;
    const ss_edge_packet *edges = cpu->packets.edges + tile->first_edges;
    const ss_wings *wings = cpu->packets.wings + tile->first_edges * SS_PACKET;
    const float scale2 = tile->least_scale * tile->least_scale;
    uint8_t *bits = cpu->grown + tile->first_edges, *end = cpu->grown + tile[1].first_edges;
    size_t count = 0;
    for (; bits < end; bits++, edges++, wings += SS_PACKET) {
        fetch_ahead(edges, sizeof *edges);
        __builtin_prefetch(at_place(own + SS_NODES_PER_TILE, (uint16_t)edges->lower[0]));
        const unsigned grown = sieve_packet(nodes, own, edges, scale2);
        *bits = (uint8_t)grown;
        count += (size_t)__builtin_popcount(grown);
        // The wings of the first and the last, with no branch: for none, a line that is at hand.
        const ss_wings *wanted = grown ? wings : cpu->packets.wings;
        __builtin_prefetch(&wanted[__builtin_ctz(grown | 1U << SS_PACKET)]);
        __builtin_prefetch(&wanted[31 - __builtin_clz(grown | 1)].far_corner);
    }
    return count;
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
    fetch_ahead(next.seeds, SS_LANES * sizeof *next.seeds);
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
        __builtin_prefetch(&cpu->plan->edges[listed[lane]]);
        *next.chores = (ss_chore){{listed[lane]}, 0, row >> lane & 1, rings[0] >> lane & 1};
        next.chores += (row | rings[0]) >> lane & 1;
        *next.chores = (ss_chore){{listed[lane]}, 1, false, true};
        next.chores += rings[1] >> lane & 1;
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
    // Edges wait in the list until they fill the lanes.
    enum { WAITING = 256 };
    const size_t end = tile[1].first_edges;
    uint32_t listed[WAITING + 64 + SS_LANES];
    size_t count = 0;
    for (size_t packet = tile->first_edges; packet < end; packet += 8) {
        uint64_t grown = 0;
        if (end - packet >= 8)
            memcpy(&grown, cpu->grown + packet, 8);
        else
            memcpy(&grown, cpu->grown + packet, end - packet);
        for (; grown; grown &= grown - 1)
            listed[count++] = (uint32_t)(packet * SS_PACKET) + (uint32_t)__builtin_ctzll(grown);
        if (count < WAITING) continue;
        next = sow(cpu, listed, count, next);
        count = 0;
    }
    return sow(cpu, listed, count, next);
}

// Fills the last packet with copies.
SS_LANE_FN void pad_seeds(ss_seed *seeds, size_t count) {
    for (; count % SS_PACKET; count++)
        seeds[count] = seeds[0];
}

// Finds each chore's link. An edge on a border has no second wing, so returns how many are left.
SS_LANE_FN size_t find_sides(const ss_plan *plan, ss_chore *chores, size_t count) {
    size_t kept = 0;
    for (size_t k = 0; k < count; k++) {
        ss_chore chore = chores[k];
        const uint32_t *sides = plan->edges[chore.edge].sides;
        chore.side = sides[chore.wing];
        __builtin_prefetch(&plan->links[chore.side / 3]);
        chores[kept] = chore;
        kept += chore.wing == 0 || sides[1] != sides[0];
    }
    return kept;
}

// Counts the chores' surfels, and keeps the chores that have any.
SS_LANE_FN void count_chores(const ss_cpu *cpu, size_t count, ss_crop *crop) {
    ss_chore *chores = crop->chores;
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

SS_LANE_FN ss_crop count_tile(ss_cpu *cpu, const ss_tile *tile) {
    const size_t grown = tile->still ? 0 : sieve_edges(cpu, tile);
    if (!grown) return (ss_crop){0};
    const size_t first =
        atomic_fetch_add(&cpu->edges_taken, ss_range_count(grown, SS_PACKET) * SS_PACKET);
    ss_crop crop = {.seeds = cpu->seeds + first, .chores = cpu->chores + 2 * first};
    const harvest next = sow_tile(cpu, tile, (harvest){crop.seeds, crop.chores});
    crop.new_count = crop.seed_count = (size_t)(next.seeds - crop.seeds);
    pad_seeds(crop.seeds, crop.seed_count);
    count_chores(cpu, find_sides(cpu->plan, crop.chores, (size_t)(next.chores - crop.chores)),
                 &crop);
    return crop;
}

SS_KERNEL void count_new(void *context, size_t begin, size_t end) {
    ss_cpu *cpu = context;
    for (size_t tile = begin; tile < end; tile++)
        cpu->crops[tile] = count_tile(cpu, &cpu->tiles.at[tile]);
}
