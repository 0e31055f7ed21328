// Kernels over nodes, for any width of lanes. shaders/nodes.glsl and soft.glsl are their twins.

typedef struct {
    lanes4 rotation, dual, stretch[3];
    lanes scale, handedness;
} blend;

SS_LANE_FN blend blend_motions(const ss_cpu *cpu, size_t node, bool stretched) {
    blend sum = {0};
    for (size_t k = cpu->starts[node / SS_PACKET]; k < cpu->starts[node / SS_PACKET + 1]; k++) {
        const ss_motion *motion = &cpu->pose->motions[cpu->blocks[k]];
        const lanes weight = l_load(&cpu->weights[k][node % SS_PACKET]);
        sum.rotation = l4_madd(sum.rotation, l4_all(motion->rotation.raw), weight);
        sum.dual = l4_madd(sum.dual, l4_all(motion->dual.raw), weight);
        if (!stretched) continue;
        SS_UNROLLED
        for (int row = 0; row < 3; row++)
            sum.stretch[row] = l4_madd(sum.stretch[row], l4_all(motion->stretch[row].raw), weight);
        sum.scale += weight * motion->scale;
        sum.handedness += weight * motion->handedness;
    }
    return sum;
}

SS_LANE_FN lanes3 stretch_vector(const blend *motion, lanes3 v) {
    return (lanes3){l3_dot(motion->stretch[0].v, v), l3_dot(motion->stretch[1].v, v),
                    l3_dot(motion->stretch[2].v, v)};
}

// Turns and moves `p` by a dual quaternion of any length.
SS_LANE_FN lanes3 screw(lanes4 rotation, lanes4 dual, lanes3 p) {
    const lanes3 inner = l3_add(l3_madd(l3_cross(rotation.v, p), p, rotation.w), dual.v);
    const lanes3 change =
        l3_madd(l3_madd(l3_cross(rotation.v, inner), dual.v, rotation.w), rotation.v, -dual.w);
    return l3_madd(p, change,
                   2.F / (l3_dot(rotation.v, rotation.v) + rotation.w * rotation.w + 1e-20F));
}

SS_LANE_FN lanes3 ride_cage(const ss_cpu *cpu, size_t node, const blend *motion, bool stretched,
                            lanes3 alone) {
    const ss_rider *rider = &cpu->plan->riders[node];
    const lanes4 weights = l4_load(&rider->weights, sizeof *rider);
    if (!l_above(weights.w, l_all(0))) return alone;
    const ss_cage_point *cage = cpu->plan->cage.refined;
    const lanes by_corner[3] = {weights.v.x, weights.v.y, weights.v.z};
    lanes3 position = l3_scale(alone, 1.F - weights.w);
    lanes4 rotation = {0};
    SS_UNROLLED
    for (int k = 0; k < 3; k++) {
        const uint32_t *corner = &rider->corners[k];
        position =
            l3_madd(position, l4_gather(&cage->position, sizeof *cage, corner, sizeof *rider).v,
                    by_corner[k]);
        rotation =
            l4_madd(rotation, l4_gather(&cage->rotation, sizeof *cage, corner, sizeof *rider),
                    by_corner[k]);
    }
    const lanes3 offset = l4_load(&rider->offset, sizeof *rider).v;
    return l3_add(position, screw(rotation, (lanes4){0},
                                  stretched ? stretch_vector(motion, offset) : offset));
}

SS_LANE_FN void move_range(const ss_cpu *cpu, size_t begin, size_t end, bool stretched) {
    const ss_plan *plan = cpu->plan;
    for (size_t node = begin; node < end; node += SS_LANES) {
        const blend motion = blend_motions(cpu, node, stretched);
        lanes4 moved = l4_load(&plan->rest[node], sizeof(vec4s));
        if (stretched) {
            const lanes3 offset = {motion.stretch[0].w, motion.stretch[1].w, motion.stretch[2].w};
            moved.v = l3_add(stretch_vector(&motion, moved.v), offset);
            moved.w = l_signed_by(moved.w * motion.scale, motion.handedness);
        }
        moved.v = screw(motion.rotation, motion.dual, moved.v);
        if (plan->riders) moved.v = ride_cage(cpu, node, &motion, stretched, moved.v);
        l4_store((float *)&cpu->nodes[cpu->set][node], moved);
    }
}

SS_KERNEL void move_nodes(void *context, size_t begin, size_t end) {
    const ss_cpu *cpu = context;
    if (cpu->pose->stretched)
        move_range(cpu, begin, end, true);
    else
        move_range(cpu, begin, end, false);
}

// Writes the first `count` lanes, from the plan's units. Lanes whose normal has no length get none.
SS_LANE_FN void write_lanes(const ss_cpu *cpu, size_t surfel, size_t count, lanes3 position,
                            lanes3 normal, lanes radius) {
    const float unit = (float)cpu->plan->unit;
    position = l3_madd(l3_all(cpu->pose->shift.raw), position, l_all(unit));
    normal = l3_scale(normal, 1.F / l_sqrt(l3_dot(normal, normal) + 1e-37F));
    radius *= unit * cpu->coarsening;
    const ss_surfel_arrays *out = &cpu->out;
    if (count >= SS_LANES) {
        l3_store(out->positions + 3 * surfel, position);
        l3_store(out->normals + 3 * surfel, normal);
        l_store(out->radii + surfel, radius);
        return;
    }
    float rows[3 * SS_LANES];
    l3_store(rows, position);
    memcpy(out->positions + 3 * surfel, rows, 3 * count * sizeof(float));
    l3_store(rows, normal);
    memcpy(out->normals + 3 * surfel, rows, 3 * count * sizeof(float));
    l_store(rows, radius);
    memcpy(out->radii + surfel, rows, count * sizeof(float));
}

SS_LANE_FN lanes3 chord_of(const vec4s *nodes, const uint32_t *ends) {
    return l3_sub(l4_gather(nodes, sizeof *nodes, ends, sizeof(ss_chords)).v,
                  l4_gather(nodes, sizeof *nodes, ends + 1, sizeof(ss_chords)).v);
}

// The baked normal goes through the cofactor matrix of the map that takes the chords at rest to the
// posed ones. So it follows any shear, and is the baked one again at rest.
SS_KERNEL void write_soft(void *context, size_t begin, size_t end) {
    const ss_cpu *cpu = context;
    const vec4s *nodes = cpu->nodes[cpu->set];
    for (size_t node = begin; node < end; node += SS_LANES) {
        const ss_chords *chords = &cpu->plan->chords[node];
        const lanes4 own = l4_load(&nodes[node], sizeof *nodes);
        const lanes3 terms = l4_load(&chords->terms, sizeof *chords).v;
        const lanes3 t = chord_of(nodes, chords->ends), s = chord_of(nodes, chords->ends + 2);
        const lanes3 across = l3_cross(t, s), tilt = l3_madd(l3_scale(s, terms.x), t, -terms.y);
        const lanes radius = l_abs(own.w), area = l_sqrt(l3_dot(across, across));
        const lanes3 normal = l3_madd(l3_scale(across, l_signed_by(terms.z, own.w)),
                                      l3_cross(tilt, across), radius / (area + 1e-30F));
        write_lanes(cpu, node, end - node, own.v, normal, radius);
        unsigned collapsed =
            ~l_above(area * l_abs(terms.z), 1e-3F * radius * radius) & ((1U << SS_LANES) - 1);
        for (; collapsed; collapsed &= collapsed - 1) {
            const size_t surfel = node + (size_t)__builtin_ctz(collapsed);
            if (surfel < end) ((vec3s *)cpu->out.normals)[surfel] = ss_carried_normal(cpu, surfel);
        }
    }
    memcpy(cpu->out.colors + 3 * begin, cpu->plan->model.colors + 3 * begin, 3 * (end - begin));
}
