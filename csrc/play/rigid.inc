// The kernel for surfels that move by one matrix: hard ones, and those of still tiles.

SS_LANE_FN discs read_discs(const ss_model *model, size_t surfel, size_t count) {
    if (__builtin_expect(count >= SS_LANES, 1))
        return (discs){l3_load(model->positions[surfel].raw), l3_load(model->normals[surfel].raw),
                       l_load(model->radii + surfel)};
    float rows[7][SS_LANES] = {0};
    memcpy(rows, model->positions + surfel, count * sizeof(vec3s));
    memcpy(rows + 3, model->normals + surfel, count * sizeof(vec3s));
    memcpy(rows + 6, model->radii + surfel, count * sizeof(float));
    return (discs){l3_load((float *)rows), l3_load((float *)(rows + 3)), l_load(rows[6])};
}

SS_KERNEL void write_rigid(const ss_rigid_run *run, const ss_surfel_arrays *arrays) {
    // Copies, which the compiler need not read again after each store.
    const ss_model model = run->plan->model;
    const ss_surfel_arrays out = *arrays;
    const size_t first = run->first, count = run->count, row = run->row;
    const ss_placement *placement = &run->pose->placements[run->block];
    const ss_motion *motion = &run->pose->motions[run->block];
    const bool keeps_shape = placement->keeps_shape;
    const float scale = motion->scale * run->coarsening;
    const lanes3 centre = l3_all(run->plan->centre.raw);
    lanes4 moving[3], turning[3];
    for (int axis = 0; axis < 3; axis++) {
        moving[axis] = l4_all(placement->rows[axis].raw);
        turning[axis] = l4_all(motion->normals[axis].raw);
    }
    for (size_t i = 0; i < count; i += SS_LANES) {
        fetch_ahead(model.positions + first + i, sizeof(lanes3));
        fetch_ahead(model.normals + first + i, sizeof(lanes3));
        fetch_ahead(model.radii + first + i, sizeof(lanes));
        const discs rest = read_discs(&model, first + i, count - i);
        const lanes3 normal = times(turning, rest.normal);
        write_discs(&out, row + i, count - i,
                    (discs){l3_add(times(moving, l3_sub(rest.position, centre)), offset_of(moving)),
                            keeps_shape ? normal : l3_unit(normal), rest.radius * scale});
    }
    memcpy(out.colors + 3 * row, model.colors + 3 * first, 3 * count);
}
