// From packets to lanes, and from lanes to a frame's arrays.

SS_LANE_FN const char *at_place(const void *table, uint32_t place) {
    return (const char *)table + (size_t)place * SS_PLACE_BYTES;
}

SS_LANE_FN quad row_at(const void *table, uint32_t place) {
    return q_load(at_place(table, place));
}

// From one node to another, in each lane.
SS_LANE_FN lanes3 span(const vec4s *nodes, const uint32_t *from, const uint32_t *to) {
    quad rows[SS_LANES];
    SS_UNROLLED
    for (int lane = 0; lane < SS_LANES; lane++)
        rows[lane] = row_at(nodes, to[lane]) - row_at(nodes, from[lane]);
    return l4_of(rows).v;
}

typedef struct {
    lanes3 position, normal;
    lanes radius;
} discs;

// Writes the first `count` lanes.
SS_LANE_FN void write_discs(const ss_surfel_arrays *out, size_t row, size_t count, discs posed) {
    if (__builtin_expect(count >= SS_LANES, 1)) {
        fetch_ahead(out->positions + 3 * row, sizeof(lanes3));
        fetch_ahead(out->normals + 3 * row, sizeof(lanes3));
        fetch_ahead(out->radii + row, sizeof(lanes));
        l3_store(out->positions + 3 * row, posed.position);
        l3_store(out->normals + 3 * row, posed.normal);
        l_store(out->radii + row, posed.radius);
        return;
    }
    float rows[7][SS_LANES];
    l3_store((float *)rows, posed.position);
    l3_store((float *)(rows + 3), posed.normal);
    l_store(rows[6], posed.radius);
    memcpy(out->positions + 3 * row, rows, 3 * count * sizeof(float));
    memcpy(out->normals + 3 * row, rows + 3, 3 * count * sizeof(float));
    memcpy(out->radii + row, rows + 6, count * sizeof(float));
}

typedef struct {
    lanes3 shift;
    lanes unit, radius_unit;
} plan_units;

SS_LANE_FN plan_units units_of(const ss_cpu *cpu) {
    const float unit = (float)cpu->plan->unit;
    return (plan_units){l3_all(cpu->pose->shift.raw), l_all(unit), l_all(unit * cpu->coarsening)};
}

SS_LANE_FN discs in_model_units(const plan_units *units, discs posed) {
    return (discs){l3_madd(units->shift, posed.position, units->unit), l3_unit(posed.normal),
                   posed.radius * units->radius_unit};
}
