// The kernel that writes the new surfels. shaders/patch.glsl is its twin.

SS_KERNEL void normals_at_rim(const ss_cpu *cpu, const ss_seed *seeds, int k, quad *rows) {
    const size_t soft_count = cpu->plan->model.soft_count;
    for (int lane = 0; lane < SS_LANES; lane++) {
        const size_t node = seeds[lane].link.corners[k];
        const vec3s normal = node < soft_count ? ((const vec3s *)cpu->out.normals)[node]
                                               : ss_carried_normal(cpu, node);
        rows[lane] = (quad){normal.x, normal.y, normal.z, 0};
    }
}

SS_LANE_FN lanes3 corner_normals(const ss_cpu *cpu, const ss_seed *seeds, int k, bool at_rim) {
    if (!at_rim)
        return l4_gather(cpu->out.normals, sizeof(vec3s), &seeds->link.corners[k], sizeof *seeds).v;
    quad rows[SS_LANES];
    normals_at_rim(cpu, seeds, k, rows);
    return l4_of(rows).v;
}

// From 0 where the normals fit an arc along an edge, to 1 where the edge is sheared out of the
// surface.
SS_LANE_FN lanes shear_of(lanes rise2, lanes length2) {
    const lanes sine2 = rise2 / l_fma(length2, l_all(4), l_all(1e-30F));
    return l_saturate((sine2 - SS_ARC_SINE2) * (1 / (SS_SHEAR_SINE2 - SS_ARC_SINE2)));
}

// Only the first `used` corners have any weight.
// A quadratic patch that bulges to meet its corners' normals. Where they cannot be met, as on a
// sheared hairline gap, it is the flat triangle with its own normal.
SS_LANE_FN discs grow_lanes(const ss_cpu *cpu, const ss_seed *seeds, lanes4 seed, int used) {
    const vec4s *nodes = cpu->nodes[cpu->set];
    const lanes weights[3] = {seed.v.x, seed.v.y, seed.v.z};
    uint32_t flags = 0;
    SS_UNROLLED
    for (int lane = 0; lane < SS_LANES; lane++)
        flags |= seeds[lane].link.rest;
    lanes4 corners[3];
    lanes3 normals[3], edges[3], smooth = {0};
    lanes radius = l_all(0), highest = l_all(0), longest = l_all(0);
    SS_UNROLLED
    for (int k = 0; k < 3; k++) {
        corners[k] = l4_gather(nodes, sizeof *nodes, &seeds->link.corners[k], sizeof *seeds);
        normals[k] = corner_normals(cpu, seeds, k, flags & SS_AT_RIM);
        if (k >= used) continue;
        smooth = l3_madd(smooth, normals[k], weights[k]);
        radius = l_fma(l_abs(corners[k].w), weights[k], radius);
    }
    lanes3 bulge = {0};
    SS_UNROLLED
    for (int k = 0; k < 3; k++) {
        const int next = (k + 1) % 3;
        edges[k] = l3_sub(corners[next].v, corners[k].v);
        const lanes3 both = l3_add(normals[k], normals[next]);
        const lanes rise = l3_dot(edges[k], both), length2 = l3_dot(edges[k], edges[k]);
        highest = l_max(highest, rise * rise);
        longest = l_max(longest, length2);
        if (k >= used || next >= used) continue;
        // The last factor makes up for `both` growing shorter, so that the arc stays round.
        const lanes bend = l3_dot(edges[k], l3_sub(normals[next], normals[k])) *
                           l_fma(l3_dot(both, both), l_all(-0.0625F), l_all(0.5F));
        bulge = l3_madd(bulge, both,
                        weights[k] * weights[next] * bend * (1.F - shear_of(rise * rise, length2)));
    }
    if (used == 3) bulge = l3_madd(bulge, edges[2], -weights[2]);
    const lanes3 position = l3_add(corners[0].v, l3_madd(bulge, edges[0], weights[1]));
    const lanes3 across = l3_cross(edges[0], edges[1]);
    const lanes shear = shear_of(highest, longest);
    const lanes area =
        l_sqrt(l3_dot_plus(across, across, 1e-6F * longest * radius * radius + 1e-37F));
    const lanes3 normal = l3_madd(l3_scale(smooth, 1.F - 0.99F * shear), across,
                                  l_signed_by(shear / area, corners[0].w));
    // Opposite normals cancel halfway.
    return (discs){position, l3_madd(normal, normals[0], l_all(1e-5F)),
                   radius * l_max(seed.w, l_all(SS_SMALLEST_SHARE))};
}

// The three bytes of each blended colour, as one number.
SS_LANE_FN lanes blend_colors(const uint32_t *colors, const ss_seed *seeds, lanes3 weights,
                              int used) {
    const lanes by_corner[3] = {weights.x, weights.y, weights.z};
    lanes levels[3] = {l_all(0.5F), l_all(0.5F), l_all(0.5F)}, packed = l_all(0);
    SS_UNROLLED
    for (int k = 0; k < used; k++) {
        const lanes color =
            l4_gather(colors, sizeof *colors, &seeds->link.corners[k], sizeof *seeds).v.x;
        SS_UNROLLED
        for (int channel = 0; channel < 3; channel++)
            levels[channel] =
                l_fma(l_bit_field(color, 8 * channel, 8), by_corner[k], levels[channel]);
    }
    SS_UNROLLED
    for (int channel = 2; channel >= 0; channel--)
        packed =
            l_fma(packed, l_all(256), l_min(l_max(l_floor(levels[channel]), l_all(0)), l_all(255)));
    return packed;
}

// Seeds lie about as densely in the next tile, where a packet of them spans this many nodes.
SS_LANE_FN void fetch_nodes(const ss_cpu *cpu, size_t first) {
    const size_t count = 32;
    fetch(cpu->nodes[cpu->set] + first, count * sizeof(vec4s));
    fetch(cpu->out.normals + 3 * first, count * sizeof(vec3s));
    fetch(cpu->packets.colors + first, count * sizeof *cpu->packets.colors);
}

// Writes seeds, which come in whole packets, to the rows from `first` on.
SS_LANE_FN void grow_seeds(const ss_cpu *cpu, const ss_seed *seeds, size_t count, size_t first,
                           int used) {
    const ss_surfel_arrays out = cpu->out;
    const plan_units units = units_of(cpu);
    for (size_t i = 0; i < count; i += SS_LANES) {
        const lanes4 seed = l4_load(&seeds[i].weights, sizeof *seeds);
        float colors[SS_LANES];
        if (used == 2) fetch_nodes(cpu, (size_t)seeds[i].link.corners[0] + SS_NODES_PER_TILE);
        l_store(colors, blend_colors(cpu->packets.colors, seeds + i, seed.v, used));
        write_discs(&out, first + i, count - i,
                    in_model_units(&units, grow_lanes(cpu, seeds + i, seed, used)));
        uint8_t *row = out.colors + 3 * (first + i);
        if (i + SS_LANES < count) {
            // The next colour overwrites the fourth byte.
            SS_UNROLLED
            for (size_t lane = 0; lane < SS_LANES; lane++)
                memcpy(row + 3 * lane, &(int32_t){(int32_t)colors[lane]}, 4);
        } else {
            for (size_t lane = 0; lane < count - i; lane++)
                memcpy(row + 3 * lane, &(int32_t){(int32_t)colors[lane]}, 3);
        }
    }
}

// The seeds of chores wait here until there are enough of them to fill the lanes.
typedef struct {
    const ss_cpu *cpu;
    ss_link link;
    size_t surfel, count;
    ss_seed seeds[16 * SS_PACKET];
} nursery;

SS_KERNEL void empty_nursery(nursery *bed) {
    pad_seeds(bed->seeds, bed->count);
    grow_seeds(bed->cpu, bed->seeds, bed->count, bed->surfel, 3);
    bed->surfel += bed->count;
    bed->count = 0;
}

SS_KERNEL inline void plant(void *context, vec3s weights, float share) {
    nursery *bed = context;
    bed->seeds[bed->count].weights = (vec4s){{weights.x, weights.y, weights.z, share}};
    bed->seeds[bed->count].link = bed->link;
    if (++bed->count == sizeof bed->seeds / sizeof *bed->seeds) empty_nursery(bed);
}

SS_LANE_FN void write_chores(const ss_cpu *cpu, const ss_chore *chores, size_t count, size_t row) {
    nursery bed;
    bed.cpu = cpu, bed.surfel = row, bed.count = 0;
    for (size_t first = 0; first < count; first += SS_LANES) {
        ss_link links[SS_LANES];
        ss_link_shape shapes[SS_LANES];
        measure_links(cpu, chores + first, count - first, links, shapes);
        for (size_t lane = 0; lane < SS_LANES && first + lane < count; lane++) {
            bed.link = links[lane];
            bed.link.rest = ss_rim_flag(cpu->plan, &links[lane]);
            do_chore(chores[first + lane], &shapes[lane], plant, &bed);
        }
    }
    empty_nursery(&bed);
}

SS_KERNEL void write_new(void *context, size_t begin, size_t end) {
    const ss_cpu *cpu = context;
    for (size_t tile = begin; tile < end; tile++) {
        const ss_crop *crop = &cpu->crops[tile];
        const size_t row = cpu->plan->model.soft_count + (size_t)crop->first_new;
        for (size_t k = 0; k < crop->chore_count; k++)
            __builtin_prefetch(&cpu->plan->links[crop->chores[k].side / 3]);
        if (tile + 2 < cpu->tiles.count) {
            fetch(crop[2].seeds, crop[2].seed_count * sizeof *crop->seeds);
            fetch(crop[2].chores, crop[2].chore_count * sizeof *crop->chores);
        }
        grow_seeds(cpu, crop->seeds, crop->seed_count, row, 2);
        if (crop->chore_count)
            write_chores(cpu, crop->chores, crop->chore_count, row + crop->seed_count);
    }
}
