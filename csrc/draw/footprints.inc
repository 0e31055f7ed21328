// Projects Gaussians and finds their colours, as gaussian_project.glsl does.

// As in gaussian_splatting.glsl.
static const float DILATION = 0.3F, WIDEST_VIEW = 1.3F, FAINTEST = 1.F / 255, DENSEST = 0.99F;

enum { TERMS = 16 };

// The unit eigenvector of a symmetric 2 x 2 matrix with the larger eigenvalue, and then that value.
SS_LANE_FN lanes3 major_axis(lanes xx, lanes xy, lanes yy) {
    const lanes lean = 0.5F * (xx - yy), spread = l_hypot(lean, xy);
    const lanes along = spread + l_abs(lean) + 1e-12F, scale = 1.F / l_hypot(along, xy);
    return (lanes3){l_if_above(l_all(0), lean, xy, along) * scale,
                    l_if_above(l_all(0), lean, along, xy) * scale,
                    l_fma(l_all(0.5F), xx + yy, spread)};
}

// By the inverse of the quaternion w, x, y, z, whose squared length is 2 / `twice`.
SS_LANE_FN lanes3 turned_back(lanes4 q, lanes twice, lanes3 p) {
    const lanes3 axis = {-q.v.y, -q.v.z, -q.w};
    return l3_madd(p, l3_cross(axis, l3_cross_plus(axis, p, l3_scale(p, q.v.x))), twice);
}

SS_LANE_FN lanes3 l3_times(lanes3 a, lanes3 b) {
    return (lanes3){a.x * b.x, a.y * b.y, a.z * b.z};
}

// As in harmonics.glsl.
SS_LANE_FN void harmonic_basis(lanes3 ray, lanes basis[TERMS]) {
    const lanes x = ray.x, y = ray.y, z = ray.z, xx = x * x, yy = y * y, zz = z * z;
    basis[0] = l_all(0.28209479F);
    basis[1] = -0.48860251F * y;
    basis[2] = 0.48860251F * z;
    basis[3] = -0.48860251F * x;
    basis[4] = 1.09254843F * x * y;
    basis[5] = -1.09254843F * y * z;
    basis[6] = 0.31539157F * (2.F * zz - xx - yy);
    basis[7] = -1.09254843F * x * z;
    basis[8] = 0.54627422F * (xx - yy);
    basis[9] = -0.59004359F * y * (3.F * xx - yy);
    basis[10] = 2.89061144F * x * y * z;
    basis[11] = -0.45704580F * y * (4.F * zz - xx - yy);
    basis[12] = 0.37317633F * z * (2.F * zz - 3.F * xx - 3.F * yy);
    basis[13] = -0.45704580F * x * (4.F * zz - xx - yy);
    basis[14] = 1.44530572F * z * (xx - yy);
    basis[15] = -0.59004359F * x * (xx - 3.F * yy);
}

// The rows of as many Gaussians as there are lanes. The last row may be repeated.
typedef struct {
    uint32_t rows[SS_LANES], placements[SS_LANES];
} chosen_rows;

SS_LANE_FN lanes4 placement_row(const ss_projection *task, const chosen_rows *own, size_t offset) {
    return l4_gather((const char *)task->layer->placements + offset, sizeof(ss_gaussian_placement),
                     own->placements, sizeof(uint32_t));
}

SS_LANE_FN lanes4 fours_of(const vec4s *table, const chosen_rows *own) {
    return l4_gather(table, sizeof *table, own->rows, sizeof(uint32_t));
}

// `width` floats of each row, in a buffer only if the rows do not follow each other.
SS_LANE_FN const float *floats_of(const float *table, size_t width, const chosen_rows *own,
                                  float *buffer) {
    if (own->rows[SS_LANES - 1] - own->rows[0] == SS_LANES - 1) return table + width * own->rows[0];
    for (size_t lane = 0; lane < SS_LANES; lane++)
        memcpy(buffer + width * lane, table + width * own->rows[lane], width * sizeof *table);
    return buffer;
}

// Of the lanes in `seen`. `slopes` lead from the eye to each Gaussian.
SS_LANE_FN lanes3 colors_of(const ss_projection *task, const chosen_rows *own, lanes3 slopes,
                            unsigned seen) {
    const ss_gaussian_arrays *arrays = task->arrays;
    const ss_gaussian_arrays *rest = &((const ss_held_gaussians *)task->layer->rest)->arrays;
    const size_t terms = rest->terms, to_rest = offsetof(ss_gaussian_placement, to_rest);
    lanes3 ray = l3_unit(slopes);
    ray = (lanes3){l3_dot(placement_row(task, own, to_rest).v, ray),
                   l3_dot(placement_row(task, own, to_rest + sizeof(vec4s)).v, ray),
                   l3_dot(placement_row(task, own, to_rest + 2 * sizeof(vec4s)).v, ray)};
    if (arrays->turns) {
        const lanes4 turn = fours_of(arrays->turns, own);
        ray = l3_scale(turned_back(turn, l_all(2), ray), l_signed_by(l_all(1), turn.v.x));
    }
    lanes basis[TERMS];
    float weights[TERMS][SS_LANES];
    harmonic_basis(ray, basis);
    memcpy(weights, basis, sizeof weights);
    quad sums[SS_LANES] = {0};
    for (; seen; seen &= seen - 1) {
        const int lane = __builtin_ctz(seen);
        const size_t row = arrays->turns ? arrays->source[own->rows[lane]] : own->rows[lane];
        const vec3s *harmonics = rest->harmonics + ss_least(row, rest->count - 1) * terms;
        // The last term has no float after it that is sure to be there.
        const vec3s last = harmonics[terms - 1];
        quad sum = (quad){last.x, last.y, last.z, 0} * weights[terms - 1][lane] + 0.5F;
        for (size_t term = 0; term + 1 < terms; term++)
            sum = q_fma(q_load(&harmonics[term]), weights[term][lane], sum);
        sums[lane] = sum;
    }
    const lanes3 sum = l4_of(sums).v;
    const lanes4 painted = placement_row(task, own, offsetof(ss_gaussian_placement, color));
    const lanes zero = l_all(0), most = l_all(1e4F);
    return (lanes3){l_if_above(painted.w, zero, painted.v.x, l_clamp(sum.x, zero, most)),
                    l_if_above(painted.w, zero, painted.v.y, l_clamp(sum.y, zero, most)),
                    l_if_above(painted.w, zero, painted.v.z, l_clamp(sum.z, zero, most))};
}

// The pixels [low, high) within `reach` of `middle`, as low + 65536 high.
SS_LANE_FN words pixels_within(lanes middle, lanes reach, int size, lanes *count) {
    const lanes low = l_clamp(l_floor(middle - reach) + 1.F, l_all(0), l_all((float)size));
    const lanes high = l_clamp(l_floor(middle + reach) + 1.F, l_all(0), l_all((float)size));
    *count = high - low;
    return w_truncated(low) | w_truncated(high) << 16;
}

SS_LANE_FN void project_gaussians(const ss_projection *task, const chosen_rows *own, size_t start,
                                  size_t count) {
    const ss_gaussian_arrays *arrays = task->arrays;
    const ss_picture *picture = task->picture;
    const float focal = picture->focal_length;
    float buffer[3 * SS_LANES];
    const lanes4 to_x = placement_row(task, own, 0), to_y = placement_row(task, own, sizeof(vec4s));
    const lanes4 to_z = placement_row(task, own, 2 * sizeof(vec4s));
    const lanes3 offset =
        l3_sub(l3_load(floats_of(arrays->positions->raw, 3, own, buffer)),
               placement_row(task, own, offsetof(ss_gaussian_placement, pivot)).v);
    const lanes depth = l3_dot_plus(to_z.v, offset, to_z.w), nearness = 1.F / depth,
                zero = l_all(0);
    const lanes x = l3_dot_plus(to_x.v, offset, to_x.w) * nearness;
    const lanes y = l3_dot_plus(to_y.v, offset, to_y.w) * nearness;

    // How far the image moves for one sigma along each of the Gaussian's own axes.
    const lanes4 q = fours_of(arrays->rotations, own);
    const lanes twice = 2.F / l3_dot_plus(q.v, q.v, q.w * q.w);
    const lanes3 scales =
        l3_scale(l3_load(floats_of(arrays->scales->raw, 3, own, buffer)), nearness);
    const lanes widest_x = l_all(WIDEST_VIEW * 0.5F * (float)picture->width / focal);
    const lanes widest_y = l_all(WIDEST_VIEW * 0.5F * (float)picture->height / focal);
    const lanes3 across = l3_madd(to_x.v, to_z.v, -l_clamp(x, -widest_x, widest_x));
    const lanes3 down = l3_madd(to_y.v, to_z.v, -l_clamp(y, -widest_y, widest_y));
    const lanes3 dx = l3_times(turned_back(q, twice, across), l3_scale(scales, l_all(focal)));
    const lanes3 dy = l3_times(turned_back(q, twice, down), l3_scale(scales, l_all(focal)));
    const lanes3 dz = l3_times(turned_back(q, twice, to_z.v), scales);

    // The covariance's determinant as a cross product stays exact for needles and edge-on discs.
    const lanes xx = l3_dot(dx, dx), yy = l3_dot(dy, dy);
    const lanes3 axis = major_axis(xx, l3_dot(dx, dy), yy);
    const lanes3 thin = l3_scale(l3_cross(dx, dy), 1.F / l_sqrt(axis.z + 1e-12F));
    const lanes minor = l3_dot(thin, thin);
    const lanes along = 1.F / l_sqrt(axis.z + DILATION), aside = 1.F / l_sqrt(minor + DILATION);
    // A Gaussian fades as the eye enters it, where it would fill the picture and then vanish.
    lanes opacity = l_load(floats_of(arrays->opacity, 1, own, buffer)) /
                    l_sqrt(l_max(l3_dot(dz, dz), l_all(1)));
    if (task->layer->antialiased) opacity *= l_sqrt(axis.z) * along * l_sqrt(minor) * aside;

    // A float's bits are within 0.087 below its binary logarithm.
    const lanes doublings =
        l_fma(l_of_words(w_bits(opacity / FAINTEST)), l_all(0x1p-23F), l_all(-126.913F));
    const lanes reach = l_max(1.3862944F * doublings, zero);
    const lanes column = l_fma(x, l_all(focal), l_all(0.5F * (float)(picture->width - 1)));
    const lanes row = l_fma(y, l_all(focal), l_all(0.5F * (float)(picture->height - 1)));
    lanes width, height;
    const words columns =
        pixels_within(column, l_sqrt(reach * (xx + DILATION)), picture->width, &width);
    const words rows =
        pixels_within(row, l_sqrt(reach * (yy + DILATION)), picture->height, &height);
    unsigned seen = l_above(depth, zero) & l_above(l_all(1e30F), axis.z) & l_above(along, zero) &
                    l_above(aside, zero) & l_above(opacity, l_all(FAINTEST)) &
                    l_above(l_min(width, height), zero) & ((1U << count) - 1);
    if (!seen) return;

    float parts[4][SS_LANES][4];
    l4_store(parts[0][0], (lanes4){{column, row, opacity}, nearness});
    l4_store(parts[1][0],
             (lanes4){{axis.x * along, axis.y * along, -axis.y * aside}, axis.x * aside});
    l4_store(parts[2][0], (lanes4){colors_of(task, own, (lanes3){x, y, l_all(1)}, seen), reach});
    l4_store(parts[3][0], (lanes4){{l_of_bits(columns), l_of_bits(rows), depth}, depth});
    for (; seen; seen &= seen - 1) {
        const size_t lane = (size_t)__builtin_ctz(seen), number = start + lane;
        ss_footprint *out = &task->footprints[number];
        memcpy(&out->x, parts[0][lane], sizeof(quad));
        memcpy(out->u, parts[1][lane], sizeof(quad));
        memcpy(out->color, parts[2][lane], sizeof(quad));
        memcpy(&out->left, parts[3][lane], 4 * sizeof out->left);
        task->pairs[number] = (ss_depth_pair){ss_float_bits(parts[3][lane][2]), (uint32_t)number};
        task->ranges[number] = (ss_tile_range){
            out->left / SS_STRIP_WIDTH, (uint16_t)ss_range_count(out->right, SS_STRIP_WIDTH),
            out->top / SS_STRIP_HEIGHT, (uint16_t)ss_range_count(out->bottom, SS_STRIP_HEIGHT)};
    }
}

SS_KERNEL void project_range(const ss_projection *task, size_t begin, size_t end) {
    const ss_gaussian_arrays *arrays = task->arrays;
    for (; begin < end; begin += SS_LANES) {
        chosen_rows own;
        for (size_t lane = 0; lane < SS_LANES; lane++) {
            const size_t row = task->first + ss_least(begin + lane, end - 1);
            const uint32_t block = (uint32_t)arrays->block[row] + SS_BLOCK_PLACEMENTS;
            own.rows[lane] = (uint32_t)row;
            own.placements[lane] =
                arrays->generated[row]
                    ? SS_NEW_PLACEMENT
                    : (uint32_t)ss_least(block, task->layer->placement_count - 1);
        }
        project_gaussians(task, &own, task->start + begin, ss_least(end - begin, SS_LANES));
    }
}
