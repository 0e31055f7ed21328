// Measures links side by side, for the loops of fill.h. shaders/fill.glsl is the twin of this.

// From 0 for an edge that needs nothing, to 1 once it needs its discs in full.
SS_LANE_FN lanes growth_of(lanes length, lanes radius_sum, lanes steps) {
    const lanes mean = radius_sum * 0.5F;
    const lanes limit = mean * l_fma(steps, l_all(1.F / SS_REST_STEPS), l_all(SS_SLACK));
    return l_saturate((length - limit) / (SS_SLACK_FADE * mean));
}

SS_LANE_FN lanes length_of(lanes3 v) {
    return l_sqrt(l3_dot(v, v));
}

// Position and radius, from the indices that lie `stride` bytes apart.
SS_LANE_FN lanes4 frame_nodes(const ss_cpu *cpu, const uint32_t *index, size_t stride) {
    const lanes4 node = l4_gather(cpu->nodes[SS_FRAME], sizeof(vec4s), index, stride);
    return (lanes4){node.v, l_abs(node.w)};
}

// Of the first `count` chores, or of as many as there are lanes.
SS_KERNEL void measure_links(const ss_cpu *cpu, const ss_chore *chores, size_t count,
                             ss_link links[SS_LANES], ss_link_shape shapes[SS_LANES]) {
    for (size_t lane = 0; lane < SS_LANES; lane++)
        links[lane] = cpu->plan->links[chores[lane < count ? lane : 0].side / 3];
    const lanes rest = l4_load(links, sizeof *links).w;
    lanes4 corners[3];
    lanes3 edges[3];
    lanes outline = l_all(0);
    float lengths[3][SS_LANES], radii[3][SS_LANES], growth[3][SS_LANES], inradius[SS_LANES];
    SS_UNROLLED
    for (int k = 0; k < 3; k++)
        corners[k] = frame_nodes(cpu, &links->corners[k], sizeof *links);
    SS_UNROLLED
    for (int k = 0; k < 3; k++) {
        const int next = (k + 1) % 3;
        edges[k] = l3_sub(corners[next].v, corners[k].v);
        const lanes length = length_of(edges[k]);
        outline += length;
        l_store(lengths[k], length);
        l_store(radii[k], corners[k].w * cpu->coarsening);
        l_store(growth[k], growth_of(length, corners[k].w + corners[next].w,
                                     l_bit_field(rest, SS_REST_BITS * k, SS_REST_BITS)));
    }
    l_store(inradius, length_of(l3_cross(edges[0], edges[1])) / (outline + 1e-30F));
    for (size_t lane = 0; lane < SS_LANES; lane++)
        shapes[lane] = (ss_link_shape){{lengths[0][lane], lengths[1][lane], lengths[2][lane]},
                                       {radii[0][lane], radii[1][lane], radii[2][lane]},
                                       {growth[0][lane], growth[1][lane], growth[2][lane]},
                                       inradius[lane]};
}

// Returns the number of new surfels, and tells `seed` of each unless it is NULL. Each edge that has
// grown asks for a link's rings, and the first of them gets them.
SS_LANE_FN uint32_t do_chore(ss_chore chore, const ss_link_shape *shape, ss_seed_fn *seed,
                             void *context) {
    const int k = (int)(chore.side % 3);
    const int first_grown = shape->growth[0] > 0 ? 0 : shape->growth[1] > 0 ? 1 : 2;
    uint32_t count = chore.row ? ss_fill_edge(shape, k, seed, context) : 0;
    if (chore.rings && k == first_grown) count += ss_fill_rings(shape, seed, context);
    return count > SS_MOST_PER_LINK ? SS_TOO_MANY : count;
}
