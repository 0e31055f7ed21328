#include "elastic/bands.h"
#include "geometry/moments.h"

enum { MOST_RODS = 256, FEWEST_CROSSINGS = SS_FEWEST_IN_BAND * SS_COUPLINGS };
// A shorter gap, in spacings, has no room for modes.
static const float SHORTEST = 4;

// Bending costs this share of what it would in a shell, so that detail turns more than it shears.
static const float PLIANCY = 0.6F;

// In a short gap the centres lie closer together than sampling can place them, so they are drawn
// to the line that fits them best.
static void place_centres(const ss_band *bands, ss_rod *rod) {
    vec3s mean = {0}, slope = {0};
    const float middle = (SS_COUPLINGS - 1) / 2.F, variance = (glm_pow2(SS_COUPLINGS) - 1) / 12;
    for (int k = 0; k < SS_COUPLINGS; k++) {
        mean = v3_madd(mean, bands[k].centre, 1.F / SS_COUPLINGS);
        slope = v3_madd(slope, bands[k].centre, ((float)k - middle) / (variance * SS_COUPLINGS));
    }
    for (int k = 0; k < SS_COUPLINGS; k++)
        rod->couplings[k].centre = glms_vec3_lerp(v3_madd(mean, slope, (float)k - middle),
                                                  bands[k].centre, glm_pow2(rod->slenderness));
    for (int k = 0; k < SS_SLICES; k++) {
        const int after = k < 1 ? 1 : k < SS_COUPLINGS ? k : SS_COUPLINGS - 1;
        const vec3s from = rod->couplings[after - 1].centre, to = rod->couplings[after].centre;
        rod->slices[k].centre = v3_madd(from, v3_sub(to, from), (float)(k - after) + 0.5F);
    }
}

// The share of a rod's strain that lies before a slice. With no evening it is the second block's
// weight. Evening flattens its middle, and keeps it level at the rims.
static float share_at(int slice, float evening) {
    const float level = (float)slice / SS_COUPLINGS;
    return ss_ease(level) - 4.8F * evening * glm_pow2(level * (1 - level)) * (level - 0.5F);
}

// Widens a slice by as much along both of its axes, so that a ribbon hardly widens.
static mat3s bulge_of(mat3s spread, vec3s along) {
    const mat3s across = ss_m3_madd(GLMS_MAT3_IDENTITY, ss_outer(along, along), -1);
    const mat3s flat = glms_mat3_mul(across, glms_mat3_mul(spread, across));
    const vec3s wide = ss_widest_axis(flat), narrow = v3_cross(along, wide);
    const float ratio = sqrtf(glm_clamp_zo(v3_dot(narrow, glms_mat3_mulv(flat, narrow)) /
                                           (v3_dot(wide, glms_mat3_mulv(flat, wide)) + 1e-20F)));
    // In all, the area grows as a circle's would, unless the slice is flat.
    const float share = glm_min(2 / (1 + ratio), 12 * ratio);
    return glms_mat3_scale(ss_m3_madd(ss_outer(narrow, narrow), ss_outer(wide, wide), ratio),
                           share);
}

// A short rod takes its strain in the middle, as the blocks' weights do, which is gentlest at the
// rims. A slender one spreads it more evenly, and a very slender one bends right up to its rims.
static void set_stiffness(const ss_band *bands, ss_rod *rod) {
    for (int k = 0; k < SS_SLICES; k++)
        rod->slices[k].share = glm_lerp(share_at(k, rod->slenderness), (float)k / SS_COUPLINGS,
                                        powf(rod->slenderness, 12));
    for (int k = 0; k < SS_COUPLINGS; k++) {
        ss_coupling *own = &rod->couplings[k];
        ss_slice *ends = &rod->slices[k];
        const vec3s chord = v3_sub(ends[1].centre, ends[0].centre);
        // The slices of a gap round a block in a sheet have one centre.
        const float length2 = glm_max(v3_length2(chord), bands[k].area / bands[k].conductance /
                                                             (2 * glm_pow2(SS_COUPLINGS)));
        own->stiffness = 1 / (share_at(k + 1, rod->slenderness) - share_at(k, rod->slenderness));
        // A ribbon or a wire would bend at its rims more sharply than the modes can.
        const mat3s spread = ss_m3_madd(glms_mat3_scale(bands[k].spread, PLIANCY),
                                        GLMS_MAT3_IDENTITY, 0.8F * length2);
        own->inertia = glms_mat3_scale(ss_inertia_of(spread), 1 / (ends[1].share - ends[0].share));
        const mat3s bulge = bulge_of(bands[k].spread, v3_unit(chord));
        for (int end = 0; end < 2; end++) {
            ends[end].length2 += own->stiffness * length2;
            const float level = (float)(k + end) / SS_COUPLINGS;
            // One round swelling, which is level at the rims. A band that a third block has a share
            // in is only a patch, and has no volume to keep.
            const float profile = 1.6F * glm_pow2(4 * level * (1 - level));
            ends[end].bulge = ss_m3_madd(ends[end].bulge, bulge,
                                         profile * rod->slenderness * powf(bands[k].share, 8) / 2);
        }
    }
}

// A diagonal that is no less than the matrix about those axes, so that a step never overshoots.
static ss_float4 bound_of(mat3s matrix, mat3s axes) {
    const mat3s own = glms_mat3_mul(glms_mat3_transpose(axes), glms_mat3_mul(matrix, axes));
    return (ss_float4){glms_vec3_norm_one(own.col[0]), glms_vec3_norm_one(own.col[1]),
                       glms_vec3_norm_one(own.col[2]), 1};
}

// Each coupling joins its slices by `joins`, and `holds` ties each slice to where it is.
static void factor_tridiagonal(const ss_float4 *joins, const ss_float4 *holds,
                               ss_tridiagonal *matrix) {
    for (int k = 1; k < SS_COUPLINGS; k++) {
        matrix->lower[k] = -joins[k - 1] * matrix->inverse[k - 1];
        matrix->inverse[k] = 1 / (holds[k] + joins[k] + joins[k - 1] * (1 + matrix->lower[k]));
    }
}

static void factor(const ss_band *bands, ss_rod *rod) {
    mat3s spread = {0};
    for (int k = 0; k < SS_COUPLINGS; k++)
        spread = ss_m3_madd(spread, bands[k].spread, 1);
    // A ribbon bends far more easily about its width.
    const vec3s first = ss_widest_axis(spread);
    const vec3s spine = v3_sub(rod->slices[SS_COUPLINGS].centre, rod->slices[0].centre);
    const vec3s side = v3_cross(first, v3_unit(spine));
    const vec3s second = v3_length2(side) > 0.01F ? v3_unit(side) : v3_tangent(first);
    rod->axes = (mat3s){.col = {first, second, v3_cross(first, second)}};
    ss_float4 stiffness[SS_COUPLINGS], bending[SS_COUPLINGS], shear[SS_SLICES] = {0};
    for (int k = 0; k < SS_COUPLINGS; k++) {
        const ss_coupling *own = &rod->couplings[k];
        stiffness[k] = own->stiffness + (ss_float4){0};
        bending[k] = bound_of(own->inertia, rod->axes);
        for (int slice = k; slice <= k + 1; slice++) {
            const vec3s arm = v3_sub(own->centre, rod->slices[slice].centre);
            shear[slice] +=
                bound_of(ss_inertia_of(ss_outer(arm, arm)), rod->axes) * (2 * own->stiffness);
        }
    }
    factor_tridiagonal(stiffness, (ss_float4[SS_SLICES]){0}, &rod->placing);
    factor_tridiagonal(bending, shear, &rod->turning);
}

static bool make_rod(const ss_band *bands, float spacing, ss_rod *rod) {
    float length = 0, width2 = 0;
    for (int k = 0; k < SS_COUPLINGS; k++) {
        length += sqrtf(bands[k].area / bands[k].conductance) / SS_COUPLINGS;
        width2 = glm_max(width2, glms_mat3_trace(bands[k].spread));
        if (!(width2 < 1e14F)) return false;
    }
    if (!(length > SHORTEST * spacing && length < 1e7F)) return false;
    // A gap round a block in a sheet is long too, but its bands' centres go nowhere.
    float spine = 0;
    for (int k = 3; k < SS_COUPLINGS; k += 3)
        spine += v3_distance(bands[k].centre, bands[k - 3].centre) * SS_COUPLINGS / 9;
    rod->slenderness = spine * spine / (spine * spine + 1.5F * width2 + 1e-6F);
    place_centres(bands, rod);
    set_stiffness(bands, rod);
    factor(bands, rod);
    return true;
}

// By least squares over the slices. Those near a rim count for more, as a fault there is a crease.
static void find_fit(ss_rods *rods) {
    const ss_mode_set pair = {.count = SS_GAP_MODES, .slots = {{0, 1}}};
    mat4s normal = {0};
    for (int k = 1; k < SS_COUPLINGS; k++) {
        const float level = (float)k / SS_COUPLINGS;
        vec4s *row = &rods->mode_weights[k];
        rods->weights[k] = ss_ease(level);
        ss_weigh_modes(&pair, (float[SS_INFLUENCES]){1 - level, level}, row->raw);
        rods->fit[k] = glms_vec4_divs(*row, glm_pow2(4 * level * (1 - level)));
        for (int mode = 0; mode < SS_GAP_MODES; mode++)
            normal.col[mode] = glms_vec4_muladds(rods->fit[k], row->raw[mode], normal.col[mode]);
    }
    for (int k = 1; k < SS_COUPLINGS; k++)
        rods->fit[k] = glms_mat4_mulv(glms_mat4_inv(normal), rods->fit[k]);
}

static size_t end_of_pair(const ss_crossings *all, size_t first) {
    return ss_search_keyed(all->by_pair, all->count, all->by_pair[first].key + 1);
}

// The fewest crossings of a rod. Gaps of about one size, as in a grid, are all taken or all left.
static ss_status find_fewest(const ss_crossings *all, size_t *fewest) {
    SS_SCRATCH(scratch);
    ss_keyed *sizes;
    size_t count = 0;
    SS_ALLOC(scratch, sizes, all->count / FEWEST_CROSSINGS);
    for (size_t first = 0, end; first < all->count; first = end) {
        end = end_of_pair(all, first);
        if (end - first >= FEWEST_CROSSINGS) sizes[count++].key = end - first;
    }
    SS_TRY(ss_sort_keyed(sizes, count));
    *fewest = count > MOST_RODS ? 2 * sizes[count - MOST_RODS - 1].key : FEWEST_CROSSINGS;
    return SS_OK;
}

ss_status ss_rods_build(ss_job *job, ss_arena *arena, const ss_elastic_source *source,
                        ss_rods *out) {
    SS_SCRATCH(scratch);
    ss_crossings all;
    size_t fewest;
    *out = (ss_rods){0};
    SS_TRY(ss_sample_crossings(scratch, source, &all));
    SS_TRY(ss_job_poll(job));
    SS_TRY(find_fewest(&all, &fewest));
    SS_ALLOC(arena, out->rods, MOST_RODS);
    SS_ALLOC(arena, out->gaps.pairs, MOST_RODS);
    for (size_t first = 0, end; first < all.count; first = end) {
        const uint64_t key = all.by_pair[first].key;
        const uint32_t gap = (uint32_t)out->gaps.count;
        ss_band bands[SS_COUPLINGS] = {0};
        end = end_of_pair(&all, first);
        if (end - first < fewest || !ss_sum_bands(&all, first, end, bands) ||
            !make_rod(bands, (float)source->model->spacing / source->unit, &out->rods[gap]))
            continue;
        out->rods[gap].blocks[0] = (uint32_t)(key >> 32), out->rods[gap].blocks[1] = (uint32_t)key;
        out->gaps.pairs[out->gaps.count++] = (ss_keyed){key, gap};
    }
    find_fit(out);
    return SS_OK;
}
