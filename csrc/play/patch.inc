// The kernel that writes the new surfels. shaders/patch.glsl is its twin.

// New surfels wait here until there are enough of them to fill the lanes.
enum { NURSERY = 32 * SS_PACKET };

typedef struct {
    vec4s weights; // of the corners, and the share of the radius
    ss_link link;
} seedling;

typedef struct {
    const ss_cpu *cpu;
    const ss_link *link;
    size_t surfel, count;
    uint32_t last_node; // that any seedling's link has
    // With room for the three discs of one more link, and for padding.
    seedling seeds[NURSERY + 3 + SS_LANES];
} nursery;

// Hard nodes are not in the frame. And a row has four floats, so the last soft normal's reaches
// into what another thread writes.
SS_KERNEL void normals_at_rim(const ss_cpu *cpu, const seedling *seeds, int k, quad *rows) {
    const size_t soft_count = cpu->plan->model.soft_count;
    for (int lane = 0; lane < SS_LANES; lane++) {
        const size_t node = seeds[lane].link.corners[k];
        const vec3s normal = node < soft_count ? ((const vec3s *)cpu->out.normals)[node]
                                               : ss_carried_normal(cpu, node);
        rows[lane] = (quad){normal.x, normal.y, normal.z, 0};
    }
}

SS_LANE_FN lanes3 corner_normals(const nursery *bed, const seedling *seeds, int k) {
    const ss_cpu *cpu = bed->cpu;
    if (bed->last_node + 1 < cpu->plan->model.soft_count)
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

// A quadratic patch that bulges to meet its corners' normals. Where they cannot be met, as on a
// sheared hairline gap, it is the flat triangle with its own normal.
SS_LANE_FN discs grow_lanes(const nursery *bed, const seedling *seeds, lanes4 seed) {
    const vec4s *nodes = bed->cpu->nodes[bed->cpu->set];
    const lanes weights[3] = {seed.v.x, seed.v.y, seed.v.z};
    lanes4 corners[3];
    lanes3 normals[3], edges[3], smooth = {0};
    lanes radius = l_all(0), highest = l_all(0), longest = l_all(0);
    SS_UNROLLED
    for (int k = 0; k < 3; k++) {
        corners[k] = l4_gather(nodes, sizeof *nodes, &seeds->link.corners[k], sizeof *seeds);
        normals[k] = corner_normals(bed, seeds, k);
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
        // The last factor makes up for `both` growing shorter, so that the arc stays round.
        const lanes bend = l3_dot(edges[k], l3_sub(normals[next], normals[k])) *
                           l_fma(l3_dot(both, both), l_all(-0.0625F), l_all(0.5F));
        bulge = l3_madd(bulge, both,
                        weights[k] * weights[next] * bend * (1.F - shear_of(rise * rise, length2)));
        highest = l_max(highest, rise * rise);
        longest = l_max(longest, length2);
    }
    const lanes3 position =
        l3_add(corners[0].v, l3_madd(l3_madd(bulge, edges[0], weights[1]), edges[2], -weights[2]));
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
SS_LANE_FN lanes blend_colors(const ss_look *looks, const seedling *seeds, lanes3 weights) {
    lanes corners[3], packed = l_all(0);
    SS_UNROLLED
    for (int k = 0; k < 3; k++)
        corners[k] = l4_gather(looks, sizeof *looks, &seeds->link.corners[k], sizeof *seeds).w;
    SS_UNROLLED
    for (int shift = 16; shift >= 0; shift -= 8) {
        const lanes3 levels = {l_bit_field(corners[0], shift, 8), l_bit_field(corners[1], shift, 8),
                               l_bit_field(corners[2], shift, 8)};
        const lanes level = l_floor(l3_dot_plus(levels, weights, l_all(0.5F)));
        packed = l_fma(packed, l_all(256), l_min(l_max(level, l_all(0)), l_all(255)));
    }
    return packed;
}

SS_KERNEL void grow_seeds(nursery *bed) {
    const ss_surfel_arrays out = bed->cpu->out;
    const plan_units units = units_of(bed->cpu);
    const size_t count = bed->count, first = bed->surfel;
    float colors[sizeof bed->seeds / sizeof *bed->seeds];
    for (size_t i = 0; count && i < SS_LANES; i++)
        bed->seeds[count + i] = bed->seeds[0];
    for (size_t i = 0; i < count; i += SS_LANES) {
        const seedling *seeds = bed->seeds + i;
        const lanes4 seed = l4_load(&seeds->weights, sizeof *seeds);
        write_discs(&out, first + i, count - i,
                    in_model_units(&units, grow_lanes(bed, seeds, seed)));
        l_store(colors + i, blend_colors(bed->cpu->plan->looks, seeds, seed.v));
    }
    for (size_t i = 0; i < count; i++) {
        const int32_t color = (int32_t)colors[i];
        memcpy(out.colors + 3 * (first + i), &color, 3);
    }
    bed->surfel += count;
    bed->count = 0;
}

SS_KERNEL inline void plant(void *context, vec3s weights, float share) {
    nursery *bed = context;
    bed->seeds[bed->count] = (seedling){{{weights.x, weights.y, weights.z, share}}, *bed->link};
    if (++bed->count >= NURSERY) grow_seeds(bed);
}

// The first disc on each edge, as ss_fill_edge places it.
SS_LANE_FN void first_discs(const link_lanes *measured, vec4s seeds[3][SS_LANES]) {
    SS_UNROLLED
    for (int from = 0; from < 3; from++) {
        const lanes radius = l_min(measured->radii[from], measured->radii[(from + 1) % 3]);
        const lanes along = SS_PITCH * radius, length = measured->lengths[from];
        const lanes share = along / length;
        const lanes by_corner[5] = {share, l_all(0), 1.F - share, share, l_all(0)};
        const lanes fade = l_min(l_all(1), (length - along) / (SS_PITCH_FADE * radius));
        l4_store(seeds[from][0].raw,
                 (lanes4){{by_corner[2 - from], by_corner[3 - from], by_corner[4 - from]},
                          measured->growth[from] * fade});
    }
}

SS_LANE_FN void plant_lanes(nursery *bed, const ss_link *links) {
    const link_lanes measured = measure_links(bed->cpu, links);
    vec4s seeds[3][SS_LANES];
    first_discs(&measured, seeds);
    for (int lane = 0; lane < SS_LANES; lane++) {
        if (measured.crowded >> lane & 1) {
            const ss_link_shape shape = shape_of(&measured, links + lane, lane);
            bed->link = links + lane;
            ss_fill_link(&shape, plant, bed);
            continue;
        }
        // Which edges have a disc cannot be predicted, so all are written and some are kept.
        size_t count = bed->count;
        SS_UNROLLED
        for (int k = 0; k < 3; k++) {
            bed->seeds[count] = (seedling){seeds[k][lane], links[lane]};
            count += measured.single[k] >> lane & 1;
        }
        bed->count = count;
        if (count >= NURSERY) grow_seeds(bed);
    }
}

SS_KERNEL void write_new(void *context, size_t begin, size_t end) {
    nursery bed;
    bed.cpu = context;
    bed.count = 0;
    for (size_t index = begin; index < end; index++) {
        const ss_link_batch *batch = &bed.cpu->batches[index];
        if (!batch->new_count) continue;
        ss_link links[SS_LINKS_PER_BATCH + SS_LANES];
        const size_t count = line_up(bed.cpu, index, links);
        uint32_t last_node = 0;
        for (size_t i = 0; i < count; i++)
            for (int k = 0; k < 3; k++)
                last_node = links[i].corners[k] > last_node ? links[i].corners[k] : last_node;
        bed.last_node = last_node;
        bed.surfel = bed.cpu->plan->model.soft_count + (size_t)batch->first_new;
        for (size_t first = 0; first < count; first += SS_LANES)
            plant_lanes(&bed, links + first);
        grow_seeds(&bed);
    }
}
