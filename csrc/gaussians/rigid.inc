// The kernel for Gaussians that move by one matrix: hard ones, and those of still tiles.

SS_LANE_FN void turn_evenly(const ss_gaussian_model *model, const ss_rigid_run *run,
                            const ss_output *out) {
    const ss_motion *motion = &run->pose->motions[run->block];
    const vec4s q = motion->rotation;
    const float scale = motion->scale, *scales = model->scales[run->first].raw;
    const float *rotations = model->rotations + 4 * run->first;
    float *restrict new_scales = out->scales + 3 * run->row;
    float *restrict new_rotations = out->rotations + 4 * run->row;
    const size_t count = run->count;
    // One loop, since memory serves several streams at once faster than one after another.
    for (size_t i = 0; i < count; i++) {
        if (i % 4 == 0) {
            fetch_ahead(scales + 3 * i, 1), fetch_ahead(new_scales + 3 * i, 1);
            fetch_ahead(rotations + 4 * i, 1), fetch_ahead(new_rotations + 4 * i, 1);
        }
        const float *r = rotations + 4 * i;
        const quad turned =
            (quad){q.w, q.x, q.y, q.z} * r[0] + (quad){-q.x, q.w, q.z, -q.y} * r[1] +
            (quad){-q.y, -q.z, q.w, q.x} * r[2] + (quad){-q.z, q.y, -q.x, q.w} * r[3];
        memcpy(new_rotations + 4 * i, &turned, sizeof turned);
        for (size_t k = 3 * i; k < 3 * i + 3; k++)
            new_scales[k] = scales[k] * scale;
    }
}

SS_LANE_FN void turn_stretched(const ss_gaussian_model *model, const ss_rigid_run *run,
                               const ss_output *out) {
    enum { FULL_SWEEPS = 4 };
    const ss_motion *motion = &run->pose->motions[run->block];
    lanes4 stretch[3];
    for (int row = 0; row < 3; row++)
        stretch[row] = l4_scale(l4_all(motion->stretch[row].raw), l_all(1 / motion->scale));
    float scales[3 * SS_LANES] = {0}, rotations[4 * SS_LANES] = {0};
    for (size_t i = 0; i < run->count; i += SS_LANES) {
        const size_t count = run->count - i < SS_LANES ? run->count - i : SS_LANES;
        memcpy(scales, model->scales + run->first + i, count * sizeof(vec3s));
        memcpy(rotations, model->rotations + 4 * (run->first + i), count * sizeof(quad));
        const lanes3 sigmas = l3_load(scales);
        const lanes size = l_max(largest(sigmas), l_all(1e-30F));
        ellipsoid shape = stretched_by(stretch, l3_scale(sigmas, 1.F / size),
                                       from_wxyz(l4_load(rotations, sizeof(quad))));
        find_axes(&shape, 1, FULL_SWEEPS);
        l3_store(scales, l3_scale(sigmas_of(&shape), size * motion->scale));
        l4_store(rotations, to_wxyz(product(l4_all(motion->rotation.raw), shape.rotation)));
        memcpy(out->scales + 3 * (run->row + i), scales, count * sizeof(vec3s));
        memcpy(out->rotations + 4 * (run->row + i), rotations, count * sizeof(quad));
    }
}

SS_KERNEL void write_rigid(const ss_gaussian_state *state, uint32_t block, size_t first,
                           size_t count, size_t row) {
    const ss_gaussian_model *model = &state->plan.model;
    const ss_output out = state->out;
    const ss_rigid_run run = {&state->plan.blocks, &state->pose, block, first, count, row, 1};
    ss_kernels_in_use()->write_rigid(&run, &out.discs);
    memcpy(out.opacity + row, model->opacity + first, count * sizeof(float));
    if (state->pose.placements[block].keeps_shape)
        turn_evenly(model, &run, &out);
    else
        turn_stretched(model, &run, &out);
    const ss_float4 turn_of = ss_turn_of(&state->pose.motions[block]);
    for (size_t i = 0; out.turns && i < count; i++)
        memcpy(out.turns + 4 * (row + i), &turn_of, sizeof turn_of);
}

SS_KERNEL void write_hard(void *context, size_t begin, size_t end) {
    const ss_gaussian_state *state = context;
    const ss_plan *plan = &state->plan.blocks;
    for (const uint32_t *run = plan->hard_runs + begin; run < plan->hard_runs + end; run++)
        write_rigid(state, plan->model.block[run[0]], run[0], run[1] - run[0],
                    run[0] - plan->model.soft_count);
}
