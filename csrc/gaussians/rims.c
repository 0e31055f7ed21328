// Finds the rims: hard Gaussians whose tails lie in a gap, or across a border between blocks. They
// cover part of it at rest, so they must split when it opens.
#include "gaussians/bake.h"

#include "base/parallel.h"

enum { GRAIN = 4096 };
enum { INSIDE, AT_BORDER, REACHES_BORDER };

// A Gaussian in which its own block's level stays above this never needs copies.
static const float FULL_LEVEL = 0.9F;
static const float STEEPEST = 4;

typedef struct {
    const ss_gaussian_bake *bake;
    size_t first_hard;
    uint8_t *kinds;         // for each hard surfel
    ss_local_field *fields; // likewise, but most are never touched
    ss_kdtree borders;      // by surfel
} rim_search;

static bool is_at_border(const ss_gaussian_bake *bake, uint32_t point) {
    const int32_t *labels = bake->baked->blocks.labels;
    const uint32_t *row = ss_cloud_row(&bake->cloud, point);
    for (size_t k = 1; k < bake->cloud.k; k++)
        if (labels[row[k]] != labels[point] && !ss_is_cut(&bake->cuts, point, row[k])) return true;
    return false;
}

// A hard Gaussian's own block must have all the weight at its centre. Where the fit gives less, the
// field is made steeper about its level of a half, which lies in the middle of a narrow gap.
static void hold_centre(ss_local_field *field) {
    if (field->levels[0] >= 1) return;
    const float steeper = 0.5F / glm_max(field->levels[0] - 0.5F, 0.5F / STEEPEST);
    for (int k = 0; k < SS_FIELD_BLOCKS; k++) {
        field->levels[k] = (float)(k == 0);
        field->slopes[k] = v3_scale(field->slopes[k], steeper);
    }
}

static void fit_borders(void *context, size_t begin, size_t end) {
    const rim_search *search = context;
    const ss_structure *structure = &search->bake->baked->structure;
    for (size_t hard = begin; hard < end; hard++) {
        const uint32_t point = structure->sample_of[search->first_hard + hard];
        if (!is_at_border(search->bake, point)) continue;
        search->kinds[hard] = AT_BORDER;
        search->fields[hard] = ss_fit_field(search->bake, point);
        hold_centre(&search->fields[hard]);
    }
}

typedef struct {
    const ss_structure *structure;
    int32_t block;
} own_block;

static bool is_in_block(const void *context, uint32_t surfel) {
    const own_block *own = context;
    return ss_block_of(own->structure, surfel) == own->block;
}

static size_t row_of(const ss_gaussian_bake *bake, size_t surfel) {
    return bake->cloud.sources[bake->baked->structure.sample_of[surfel]];
}

// A large Gaussian reaches past its neighbours. It carries on the field of the nearest border.
static void extend_borders(void *context, size_t begin, size_t end) {
    const rim_search *search = context;
    const ss_gaussian_bake *bake = search->bake;
    const ss_structure *structure = &bake->baked->structure;
    for (size_t hard = begin; hard < end; hard++) {
        const uint32_t surfel = (uint32_t)(search->first_hard + hard);
        const float reach =
            SS_GAUSSIAN_REACH / 2 * bake->baked->radii[surfel] / (float)bake->cloud.unit;
        if (search->kinds[hard] ||
            reach <= ss_cloud_reach(&bake->cloud, structure->sample_of[surfel]))
            continue;
        const uint32_t border =
            ss_kdtree_nearest(&search->borders, structure->positions[surfel], reach * reach,
                              is_in_block, &(own_block){structure, ss_block_of(structure, surfel)});
        if (border == SS_NONE) continue;
        ss_local_field *field = &search->fields[hard];
        *field = search->fields[border - search->first_hard];
        for (int k = 0; k < SS_FIELD_BLOCKS; k++)
            field->levels[k] += v3_dot(field->slopes[k], v3_sub(structure->positions[surfel],
                                                                structure->positions[border]));
        // Otherwise it lies beside that border, and the field says nothing of it.
        if (field->levels[0] >= 1) search->kinds[hard] = REACHES_BORDER;
    }
}

static bool may_split(const ss_gaussian_bake *bake, size_t surfel, const ss_local_field *field) {
    const size_t row = row_of(bake, surfel);
    vec3s axes[3], rise;
    ss_gaussian_axes(bake->input->rotations + 4 * row, bake->input->scales[row], axes);
    for (int axis = 0; axis < 3; axis++)
        rise.raw[axis] = v3_dot(field->slopes[0], axes[axis]) / (float)bake->cloud.unit;
    return field->levels[0] - SS_GAUSSIAN_REACH * v3_length(rise) < FULL_LEVEL;
}

ss_status ss_find_rims(ss_job *job, ss_arena *arena, ss_arena *scratch,
                       const ss_gaussian_bake *bake, ss_baked_field *fields,
                       ss_local_field **rim_fields) {
    const ss_structure *structure = &bake->baked->structure;
    const size_t count = structure->count - structure->soft_count;
    rim_search search = {.bake = bake, .first_hard = structure->soft_count};
    ss_kd_point *borders;
    size_t border_count = 0;
    SS_ALLOC(scratch, search.kinds, count);
    SS_ALLOC(scratch, search.fields, count);
    SS_ALLOC(scratch, borders, count);
    SS_TRY(ss_parallel_job(job, count, GRAIN, fit_borders, &search));
    for (uint32_t surfel = (uint32_t)structure->soft_count; surfel < structure->count; surfel++)
        if (search.kinds[surfel - structure->soft_count] &&
            !bake->cloud.follows[structure->sample_of[surfel]])
            borders[border_count++] = (ss_kd_point){structure->positions[surfel], surfel};
    SS_TRY(ss_kdtree_build(scratch, borders, border_count, &search.borders));
    if (border_count) SS_TRY(ss_parallel_job(job, count, GRAIN, extend_borders, &search));
    for (size_t hard = 0; hard < count; hard++) {
        if (search.kinds[hard] &&
            !may_split(bake, structure->soft_count + hard, &search.fields[hard]))
            search.kinds[hard] = INSIDE;
        fields->rim_count += search.kinds[hard] != INSIDE;
    }
    SS_ALLOC(arena, fields->rims, fields->rim_count);
    for (size_t hard = 0, rim = 0; hard < count; hard++) {
        if (!search.kinds[hard]) continue;
        fields->rims[rim] = (uint32_t)(structure->soft_count + hard);
        search.fields[rim++] = search.fields[hard];
    }
    *rim_fields = search.fields;
    return SS_OK;
}
