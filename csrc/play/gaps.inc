// Kernels over links, for any width of lanes. shaders/fill.glsl and patch.glsl are their twins.

typedef struct {
    float lengths[3][SS_LANES], radii[3][SS_LANES], growth[3][SS_LANES], inradius[SS_LANES];
} link_lanes;

// Returns a bit for each link that may need new surfels, and fills `out` if there is any.
SS_LANE_FN unsigned measure_links(const ss_cpu *cpu, const ss_link *links, link_lanes *out) {
    const vec4s *nodes = cpu->nodes[SS_FRAME];
    const lanes rest = l4_load(links, sizeof *links).w;
    lanes4 corners[3];
    SS_UNROLLED
    for (int k = 0; k < 3; k++) {
        corners[k] = l4_gather(nodes, sizeof *nodes, &links->corners[k], sizeof *links);
        corners[k].w = l_abs(corners[k].w);
    }
    lanes3 edges[3];
    lanes lengths[3], means[3], limits[3];
    unsigned grown[3];
    SS_UNROLLED
    for (int k = 0; k < 3; k++) {
        edges[k] = l3_sub(corners[(k + 1) % 3].v, corners[k].v);
        lengths[k] = l3_dot(edges[k], edges[k]);
        means[k] = (corners[k].w + corners[(k + 1) % 3].w) * 0.5F;
        limits[k] =
            means[k] *
            (l_bit_field(rest, SS_REST_BITS * k, SS_REST_BITS) * (1.F / SS_REST_STEPS) + SS_SLACK);
        grown[k] = l_above(lengths[k], limits[k] * limits[k]);
    }
    if (!(grown[0] | grown[1] | grown[2])) return 0;

    unsigned needy = 0;
    SS_UNROLLED
    for (int k = 0; k < 3; k++) {
        lengths[k] = l_sqrt(lengths[k]);
        const lanes radius = l_min(corners[k].w, corners[(k + 1) % 3].w) * cpu->coarsening;
        const lanes owned = l_bit_field(rest, SS_OWNER_SHIFT + k, 1);
        needy |= grown[k] & l_above(lengths[k] * owned, (0.999F * SS_PITCH) * radius);
    }
    const lanes3 across = l3_cross(edges[0], edges[1]);
    const lanes inradius =
        l_sqrt(l3_dot(across, across)) / (lengths[0] + lengths[1] + lengths[2] + 1e-30F);
    const lanes smallest = l_min(corners[0].w, l_min(corners[1].w, corners[2].w)) * cpu->coarsening;
    needy |= (grown[0] | grown[1] | grown[2]) & l_above(inradius, SS_RING_STEP * smallest);
    if (!needy) return 0;
    SS_UNROLLED
    for (int k = 0; k < 3; k++) {
        l_store(out->lengths[k], lengths[k]);
        l_store(out->radii[k], corners[k].w * cpu->coarsening);
        l_store(out->growth[k], l_saturate((lengths[k] - limits[k]) / (SS_SLACK_FADE * means[k])));
    }
    l_store(out->inradius, inradius);
    return needy;
}

SS_LANE_FN ss_link_shape shape_of(const link_lanes *measured, const ss_link *link, int lane) {
    ss_link_shape shape = {.inradius = measured->inradius[lane],
                           .owned = link->rest >> SS_OWNER_SHIFT};
    SS_UNROLLED
    for (int k = 0; k < 3; k++) {
        shape.lengths[k] = measured->lengths[k][lane];
        shape.radii[k] = measured->radii[k][lane];
        shape.growth[k] = measured->growth[k][lane];
    }
    return shape;
}

SS_KERNEL void count_new(void *context, size_t begin, size_t end) {
    const ss_cpu *cpu = context;
    uint64_t count = 0;
    memset(cpu->needy + begin / SS_PACKET, 0, (end - begin) / SS_PACKET);
    for (size_t first = begin; first < end; first += SS_LANES) {
        link_lanes measured;
        unsigned needy = measure_links(cpu, cpu->plan->links + first, &measured);
        cpu->needy[first / SS_PACKET] |= (uint8_t)(needy << first % SS_PACKET);
        for (; needy; needy &= needy - 1) {
            const int lane = __builtin_ctz(needy);
            const ss_link_shape shape = shape_of(&measured, cpu->plan->links + first + lane, lane);
            count += ss_fill_link(&shape, NULL, NULL);
        }
    }
    cpu->first_new[begin / SS_LINKS_PER_RANGE + 1] = count;
}

// New surfels wait here until there are enough of them to fill the lanes.
enum { NURSERY = 16 * SS_PACKET };

typedef struct {
    vec4s weights; // of the corners, and the share of the radius
    uint32_t corners[4];
} seedling;

typedef struct {
    const ss_cpu *cpu;
    const ss_link *link;
    size_t surfel, count;
    seedling seeds[NURSERY];
} nursery;

SS_LANE_FN lanes3 corner_normals(const ss_cpu *cpu, const seedling *seeds, int k) {
    const size_t soft_count = cpu->plan->model.soft_count;
    const void *rows[SS_LANES];
    vec4s carried[SS_LANES];
    SS_UNROLLED
    for (int lane = 0; lane < SS_LANES; lane++) {
        const size_t node = seeds[lane].corners[k];
        rows[lane] = cpu->out.normals + 3 * node;
        // A row has four floats, and the one after the last soft normal is being written.
        if (node + 1 < soft_count) continue;
        const vec3s normal =
            node < soft_count ? *(const vec3s *)rows[lane] : ss_carried_normal(cpu, node);
        carried[lane] = glms_vec4(normal, 0);
        rows[lane] = &carried[lane];
    }
    return l4_from(rows).v;
}

// From 0 where the normals fit an arc along an edge, to 1 where the edge is sheared out of the
// surface.
SS_LANE_FN lanes shear_of(lanes rise2, lanes length2) {
    const lanes sine2 = rise2 / (4.F * length2 + 1e-30F);
    return l_saturate((sine2 - SS_ARC_SINE2) * (1 / (SS_SHEAR_SINE2 - SS_ARC_SINE2)));
}

// A quadratic patch that bulges to meet its corners' normals. Where they cannot be met, as on a
// sheared hairline gap, it is the flat triangle with its own normal.
SS_LANE_FN void grow_lanes(const ss_cpu *cpu, const seedling *seeds, size_t surfel, size_t count) {
    const lanes4 seed = l4_load(&seeds->weights, sizeof *seeds);
    const lanes weights[3] = {seed.v.x, seed.v.y, seed.v.z};
    lanes4 corners[3];
    lanes3 normals[3], edges[3], smooth = {0};
    lanes radius = l_all(0), highest = l_all(0), longest = l_all(0);
    SS_UNROLLED
    for (int k = 0; k < 3; k++) {
        corners[k] =
            l4_gather(cpu->nodes[cpu->set], sizeof(vec4s), &seeds->corners[k], sizeof *seeds);
        normals[k] = corner_normals(cpu, seeds, k);
        smooth = l3_madd(smooth, normals[k], weights[k]);
        radius += l_abs(corners[k].w) * weights[k];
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
                           (0.5F - l3_dot(both, both) * 0.0625F);
        bulge = l3_madd(bulge, both,
                        weights[k] * weights[next] * bend * (1.F - shear_of(rise * rise, length2)));
        highest = l_max(highest, rise * rise);
        longest = l_max(longest, length2);
    }
    const lanes3 position =
        l3_add(corners[0].v, l3_madd(l3_madd(bulge, edges[0], weights[1]), edges[2], -weights[2]));
    const lanes3 across = l3_cross(edges[0], edges[1]);
    const lanes shear = shear_of(highest, longest);
    const lanes area = l_sqrt(l3_dot(across, across) + 1e-6F * longest * radius * radius + 1e-37F);
    lanes3 normal = l3_madd(l3_scale(smooth, 1.F - 0.99F * shear), across,
                            l_signed_by(shear / area, corners[0].w));
    // Opposite normals cancel halfway.
    normal = l3_madd(normal, normals[0], l_all(1e-5F));
    write_lanes(cpu, surfel, count, position, normal,
                radius * l_max(seed.w, l_all(SS_SMALLEST_SHARE)));
}

SS_KERNEL void grow_seeds(nursery *bed) {
    for (size_t i = 0; i < bed->count; i += SS_LANES)
        grow_lanes(bed->cpu, bed->seeds + i, bed->surfel + i, bed->count - i);
    const ss_look *looks = bed->cpu->plan->looks;
    uint8_t *color = bed->cpu->out.colors + 3 * bed->surfel;
    for (const seedling *seed = bed->seeds; seed < bed->seeds + bed->count; seed++, color += 3) {
        // Two bytes of room for each channel, so that one sum blends all three.
        uint64_t sum = 0x8000800080, left = 256;
        SS_UNROLLED
        for (int k = 0; k < 3; k++) {
            const uint8_t *corner = looks[seed->corners[k]].color;
            const uint64_t share = (uint32_t)((int32_t)(seed->weights.raw[k] * 512) + 1) / 2;
            const uint64_t weight = k < 2 && share < left ? share : left;
            sum += weight * (corner[0] | (uint64_t)corner[1] << 16 | (uint64_t)corner[2] << 32);
            left -= weight;
        }
        SS_UNROLLED
        for (int channel = 0; channel < 3; channel++)
            color[channel] = (uint8_t)(sum >> (16 * channel + 8));
    }
    bed->surfel += bed->count;
    bed->count = 0;
}

SS_KERNEL inline void plant(void *context, vec3s weights, float share) {
    nursery *bed = context;
    seedling *seed = &bed->seeds[bed->count];
    seed->weights = (vec4s){{weights.x, weights.y, weights.z, share}};
    memcpy(seed->corners, bed->link, sizeof seed->corners);
    if (++bed->count == NURSERY) grow_seeds(bed);
}

SS_KERNEL void write_new(void *context, size_t begin, size_t end) {
    const ss_cpu *cpu = context;
    const uint64_t *firsts = &cpu->first_new[begin / SS_LINKS_PER_RANGE];
    if (firsts[0] == firsts[1]) return;
    // Only the links that need it are measured again, side by side in full lanes.
    ss_link links[SS_LINKS_PER_RANGE + SS_LANES];
    size_t count = 0;
    for (size_t first = begin; first < end; first += SS_PACKET)
        for (unsigned needy = cpu->needy[first / SS_PACKET]; needy; needy &= needy - 1)
            links[count++] = cpu->plan->links[first + (size_t)__builtin_ctz(needy)];
    memset(links + count, 0, SS_LANES * sizeof *links);

    nursery bed = {.cpu = cpu, .surfel = cpu->plan->model.soft_count + (size_t)firsts[0]};
    for (size_t first = 0; first < count; first += SS_LANES) {
        link_lanes measured;
        for (unsigned needy = measure_links(cpu, links + first, &measured); needy;
             needy &= needy - 1) {
            const int lane = __builtin_ctz(needy);
            bed.link = links + first + lane;
            const ss_link_shape shape = shape_of(&measured, bed.link, lane);
            ss_fill_link(&shape, plant, &bed);
        }
    }
    grow_seeds(&bed);
}
