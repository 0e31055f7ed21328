// The kernel that turns harmonics. Turning mixes only the terms of one band. So each band is read
// in a few directions that are turned back, and its new terms are solved from those values.

// These keep each band's system well conditioned. They need not be of unit length, as every term
// is homogeneous.
static const float DIRECTIONS[SS_WIDEST_BAND][3] = {
    {0.5F, -0.4F, -0.8F}, {-0.7F, -0.6F, -0.2F}, {0.1F, 1.0F, -0.3F}, {-0.8F, -0.5F, 0.4F},
    {0.6F, -0.8F, -0.1F}, {-0.2F, 0.9F, 0.3F},   {1.0F, 0.0F, -0.2F}};

SS_LANE_FN void band_terms(int band, lanes3 direction, lanes terms[SS_WIDEST_BAND]) {
    const lanes x = direction.x, y = direction.y, z = direction.z;
    const lanes xx = x * x, yy = y * y, zz = z * z;
    if (band == 1) {
        terms[0] = -y, terms[1] = z, terms[2] = -x;
    } else if (band == 2) {
        terms[0] = 1.0925484306F * x * y;
        terms[1] = -1.0925484306F * y * z;
        terms[2] = 0.3153915653F * (zz + zz - xx - yy);
        terms[3] = -1.0925484306F * x * z;
        terms[4] = 0.5462742153F * (xx - yy);
    } else {
        const lanes upright = 4.F * zz - xx - yy;
        terms[0] = -0.5900435899F * y * (3.F * xx - yy);
        terms[1] = 2.8906114426F * x * y * z;
        terms[2] = -0.4570457995F * y * upright;
        terms[3] = 0.3731763326F * z * (zz + zz - 3.F * (xx + yy));
        terms[4] = -0.4570457995F * x * upright;
        terms[5] = 1.4453057213F * z * (xx - yy);
        terms[6] = -0.5900435899F * x * (xx - 3.F * yy);
    }
}

SS_KERNEL void probe_band(int band, double values[SS_WIDEST_BAND][SS_WIDEST_BAND]) {
    for (int i = 0; i <= 2 * band; i++) {
        lanes terms[SS_WIDEST_BAND];
        band_terms(band, l3_all(DIRECTIONS[i]), terms);
        for (int k = 0; k <= 2 * band; k++) {
            float each[SS_LANES];
            l_store(each, terms[k]);
            values[i][k] = each[0];
        }
    }
}

// `terms` is the band's, and `back` the directions turned back.
SS_LANE_FN void turn_band(const ss_harmonics_task *task, int band, const lanes3 *back,
                          lanes3 *terms) {
    lanes3 values[SS_WIDEST_BAND];
    SS_UNROLLED
    for (int i = 0; i <= 2 * band; i++) {
        lanes basis[SS_WIDEST_BAND];
        band_terms(band, back[i], basis);
        values[i] = l3_scale(terms[0], basis[0]);
        SS_UNROLLED
        for (int k = 1; k <= 2 * band; k++)
            values[i] = l3_madd(values[i], terms[k], basis[k]);
    }
    SS_UNROLLED
    for (int k = 0; k <= 2 * band; k++) {
        const float *solve = task->terms_from_values[band - 1][k];
        terms[k] = l3_scale(values[0], l_all(solve[0]));
        SS_UNROLLED
        for (int i = 1; i <= 2 * band; i++)
            terms[k] = l3_madd(terms[k], values[i], l_all(solve[i]));
    }
}

// Writes a row for each lane, but for a base colour that is left out.
SS_LANE_FN void turn_rows(const ss_harmonics_task *task, const uint32_t *source, const float *turns,
                          float *rows, int bands) {
    const size_t width = 3 * (size_t)(bands + 1) * (size_t)(bands + 1);
    const lanes4 turn_of = from_wxyz(l4_load(turns, sizeof(quad)));
    lanes3 axes[3], back[SS_WIDEST_BAND];
    axes_of(conjugate(turn_of), axes);
    SS_UNROLLED
    for (int i = 0; i <= 2 * bands; i++) {
        back[i] = l3_scale(axes[0], l_signed_by(l_all(DIRECTIONS[i][0]), turn_of.w));
        back[i] = l3_madd(back[i], axes[1], l_signed_by(l_all(DIRECTIONS[i][1]), turn_of.w));
        back[i] = l3_madd(back[i], axes[2], l_signed_by(l_all(DIRECTIONS[i][2]), turn_of.w));
    }
    union {
        lanes4 fours[12];
        lanes3 terms[16];
    } row;
    // They go through the lanes four floats at a time, so of 27 the base colour's are left out.
    const size_t skipped = width % 4, fours = width / 4;
    lanes3 *first_band = row.terms + (skipped ? 0 : 1);
    SS_UNROLLED
    for (size_t k = 0; k < fours; k++)
        row.fours[k] = l4_gather(task->job.harmonics + skipped + 4 * k, width * sizeof(float),
                                 source, sizeof *source);
    turn_band(task, 1, back, first_band);
    if (bands >= 2) turn_band(task, 2, back, first_band + 3);
    if (bands >= 3) turn_band(task, 3, back, first_band + 8);
    for (size_t k = 0; k < fours; k++) {
        quad each[SS_LANES];
        l4_store((float *)each, row.fours[k]);
        SS_UNROLLED
        for (size_t lane = 0; lane < SS_LANES; lane++)
            memcpy(rows + width * lane + skipped + 4 * k, &each[lane], sizeof(quad));
    }
}

// What has not turned stays the same to the bit.
SS_LANE_FN void turn_or_copy(const ss_harmonics_task *task, const uint32_t *source,
                             const float *turns, float *rows, int bands) {
    const size_t width = 3 * (size_t)(bands + 1) * (size_t)(bands + 1);
    const lanes4 turn_of = l4_load(turns, sizeof(quad));
    const lanes change =
        l_abs(turn_of.v.x - 1.F) + l_abs(turn_of.v.y) + l_abs(turn_of.v.z) + l_abs(turn_of.w);
    const unsigned turned = bands ? l_above(change, l_all(0)) : 0;
    if (turned) turn_rows(task, source, turns, rows, bands);
    for (size_t lane = 0; lane < SS_LANES; lane++) {
        const float *rest = task->job.harmonics + width * source[lane];
        fetch_ahead(rest + SS_LANES * width, width * sizeof(float));
        fetch_ahead(rows + (SS_LANES + lane) * width, width * sizeof(float));
        if (turned >> lane & 1)
            memcpy(rows + width * lane, rest, sizeof(vec3s));
        else
            memcpy(rows + width * lane, rest, width * sizeof(float));
    }
}

SS_LANE_FN void turn_range(const ss_harmonics_task *task, size_t begin, size_t end, int bands) {
    const ss_harmonics_job job = task->job;
    const size_t width = 3 * (size_t)(bands + 1) * (size_t)(bands + 1);
    // For the last rows, which do not fill the lanes.
    float rows[48 * SS_LANES], turns[4 * SS_LANES] = {0};
    uint32_t source[SS_LANES] = {0};
    for (size_t first = begin; first < end; first += SS_LANES) {
        const size_t left = end - first;
        const bool full = left >= SS_LANES;
        if (!full) {
            memcpy(source, job.source + first, left * sizeof *source);
            memcpy(turns, job.turns + 4 * first, left * sizeof(quad));
        }
        turn_or_copy(task, full ? job.source + first : source, full ? job.turns + 4 * first : turns,
                     full ? job.turned + width * first : rows, bands);
        if (!full) memcpy(job.turned + width * first, rows, left * width * sizeof(float));
    }
}

SS_KERNEL void turn_harmonics(void *context, size_t begin, size_t end) {
    const ss_harmonics_task *task = context;
    switch (task->job.terms) {
    case 16:
        turn_range(task, begin, end, 3);
        break;
    case 9:
        turn_range(task, begin, end, 2);
        break;
    case 4:
        turn_range(task, begin, end, 1);
        break;
    default:
        turn_range(task, begin, end, 0);
    }
}
