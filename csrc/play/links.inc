// The kernels that find stretched links and count their new surfels. shaders/fill.glsl is their
// twin.

SS_LANE_FN void mark_link(ss_link_batch *batches, uint32_t link) {
    ss_link_batch *batch = &batches[link / SS_LINKS_PER_BATCH];
    atomic_store_explicit(&batch->marks[link % SS_LINKS_PER_BATCH], 1, memory_order_relaxed);
    atomic_store_explicit(&batch->marked, true, memory_order_relaxed);
}

// Most links need nothing, and an edge is far cheaper to test than a link.
SS_LANE_FN void mark_tile(const ss_cpu *cpu, const ss_tile *tile) {
    enum { STRIP = 64 };
    const vec4s *nodes = cpu->nodes[SS_FRAME];
    const ss_edge_packet *packets = cpu->packets.edges;
    const float scale2 = tile->least_scale * tile->least_scale;
    const size_t end = tile[1].first_edges * SS_PACKET;
    for (size_t first = tile->first_edges * SS_PACKET; first < end; first += STRIP) {
        uint64_t grown = 0;
        for (size_t i = 0; i < STRIP && first + i < end; i += SS_LANES) {
            const ss_edge_packet *edges = &packets[(first + i) / SS_PACKET];
            const size_t lane = lane_of(i);
            const lanes3 edge = span(nodes, edges->ends[0] + lane, edges->ends[1] + lane);
            grown |= (uint64_t)l_above(l3_dot(edge, edge), l_load(edges->limit2 + lane) * scale2)
                     << i;
        }
        for (; grown; grown &= grown - 1) {
            const ss_link_edge *edge = &cpu->plan->edges[first + (size_t)__builtin_ctzll(grown)];
            mark_link(cpu->batches, edge->sides[0] / 3);
            mark_link(cpu->batches, edge->sides[1] / 3);
        }
    }
}

SS_KERNEL void mark_links(void *context, size_t begin, size_t end) {
    const ss_cpu *cpu = context;
    for (size_t tile = begin; tile < end; tile++)
        if (!cpu->tiles.at[tile].still) mark_tile(cpu, &cpu->tiles.at[tile]);
}

typedef struct {
    lanes lengths[3], radii[3], growth[3], inradius;
    // A bit for each link whose edge k gets a disc, and for each that needs more than that.
    unsigned single[3], crowded;
} link_lanes;

SS_LANE_FN link_lanes measure_links(const ss_cpu *cpu, const ss_link *links) {
    const vec4s *nodes = cpu->nodes[SS_FRAME];
    const lanes rest = l4_load(links, sizeof *links).w;
    link_lanes shape = {.crowded = 0};
    lanes4 corners[3];
    SS_UNROLLED
    for (int k = 0; k < 3; k++) {
        corners[k] = l4_gather(nodes, sizeof *nodes, &links->corners[k], sizeof *links);
        corners[k].w = l_abs(corners[k].w);
        shape.radii[k] = corners[k].w * cpu->coarsening;
    }
    lanes3 edges[3];
    unsigned any_grown = 0;
    SS_UNROLLED
    for (int k = 0; k < 3; k++) {
        const int next = (k + 1) % 3;
        edges[k] = l3_sub(corners[next].v, corners[k].v);
        const lanes length = shape.lengths[k] = l_sqrt(l3_dot(edges[k], edges[k]));
        const lanes mean = (corners[k].w + corners[next].w) * 0.5F;
        const lanes limit = mean * l_fma(l_bit_field(rest, SS_REST_BITS * k, SS_REST_BITS),
                                         l_all(1.F / SS_REST_STEPS), l_all(SS_SLACK));
        shape.growth[k] = l_saturate((length - limit) / (SS_SLACK_FADE * mean));
        const lanes pitch = SS_PITCH * l_min(shape.radii[k], shape.radii[next]);
        const unsigned grown = l_above(length, limit);
        const unsigned filled = grown & l_above(l_bit_field(rest, SS_OWNER_SHIFT + k, 1), l_all(0));
        shape.single[k] = filled & l_above(length, pitch);
        shape.crowded |= filled & l_above(length, 2.F * pitch);
        any_grown |= grown;
    }
    const lanes3 across = l3_cross(edges[0], edges[1]);
    shape.inradius = l_sqrt(l3_dot(across, across)) /
                     (shape.lengths[0] + shape.lengths[1] + shape.lengths[2] + 1e-30F);
    const lanes smallest = l_min(shape.radii[0], l_min(shape.radii[1], shape.radii[2]));
    shape.crowded |= any_grown & l_above(shape.inradius, SS_RING_STEP * smallest);
    return shape;
}

SS_LANE_FN float in_lane(const lanes *values, int lane) {
    float value;
    memcpy(&value, (const float *)values + lane, sizeof value);
    return value;
}

SS_LANE_FN ss_link_shape shape_of(const link_lanes *measured, const ss_link *link, int lane) {
    ss_link_shape shape = {.inradius = in_lane(&measured->inradius, lane),
                           .owned = link->rest >> SS_OWNER_SHIFT};
    SS_UNROLLED
    for (int k = 0; k < 3; k++) {
        shape.lengths[k] = in_lane(&measured->lengths[k], lane);
        shape.radii[k] = in_lane(&measured->radii[k], lane);
        shape.growth[k] = in_lane(&measured->growth[k], lane);
    }
    return shape;
}

// Turns a batch's marks into its list of links that may be needy.
SS_LANE_FN void collect_marks(ss_link_batch *batch) {
    // No thread marks links now.
    const uint8_t *marks = (const uint8_t *)batch->marks;
    size_t count = 0;
    for (size_t first = 0; first < SS_LINKS_PER_BATCH; first += 64) {
        uint64_t bits = 0;
        SS_UNROLLED
        for (size_t word = 0; word < 8; word++) {
            uint64_t bytes;
            memcpy(&bytes, marks + first + 8 * word, sizeof bytes);
            // The product gathers the lowest bit of each byte in its highest byte.
            bits |= bytes * 0x0102040810204080 >> 56 << 8 * word;
        }
        for (; bits; bits &= bits - 1)
            batch->needy[count++] = (uint16_t)(first + (size_t)__builtin_ctzll(bits));
    }
    batch->needy_count = (uint16_t)count;
    memset(batch->marks, 0, sizeof batch->marks);
    atomic_store_explicit(&batch->marked, false, memory_order_relaxed);
}

// Puts a batch's listed links side by side, followed by empty ones to fill the lanes.
SS_LANE_FN size_t line_up(const ss_cpu *cpu, size_t index, ss_link *links) {
    const ss_link_batch *batch = &cpu->batches[index];
    const ss_link *all = cpu->plan->links + index * SS_LINKS_PER_BATCH;
    const size_t count = batch->needy_count;
    for (size_t i = 0; i < count; i++)
        links[i] = all[batch->needy[i]];
    memset(links + count, 0, SS_LANES * sizeof *links);
    return count;
}

SS_LANE_FN void count_batch(const ss_cpu *cpu, size_t index) {
    ss_link_batch *batch = &cpu->batches[index];
    ss_link links[SS_LINKS_PER_BATCH + SS_LANES];
    const size_t listed = line_up(cpu, index, links);
    uint64_t count = 0;
    size_t kept = 0;
    for (size_t first = 0; first < listed; first += SS_LANES) {
        const link_lanes measured = measure_links(cpu, links + first);
        unsigned needy = measured.crowded;
        SS_UNROLLED
        for (int k = 0; k < 3; k++) {
            count += (uint64_t)__builtin_popcount(measured.single[k] & ~measured.crowded);
            needy |= measured.single[k];
        }
        for (unsigned crowded = measured.crowded; crowded; crowded &= crowded - 1) {
            const int lane = __builtin_ctz(crowded);
            const ss_link_shape shape = shape_of(&measured, links + first + lane, lane);
            count += ss_fill_link(&shape, NULL, NULL);
        }
        SS_UNROLLED
        for (size_t lane = 0; lane < SS_LANES; lane++) {
            batch->needy[kept] = batch->needy[first + lane];
            kept += needy >> lane & 1;
        }
    }
    batch->needy_count = (uint16_t)kept;
    batch->new_count = count;
}

SS_KERNEL void count_new(void *context, size_t begin, size_t end) {
    const ss_cpu *cpu = context;
    for (size_t index = begin; index < end; index++) {
        ss_link_batch *batch = &cpu->batches[index];
        if (atomic_load_explicit(&batch->marked, memory_order_relaxed)) collect_marks(batch);
        count_batch(cpu, index);
    }
}
