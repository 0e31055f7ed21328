// Fits each point's stencil to those of its nearest surfels that links join to its seed.
#include "embedding/embedding.h"

#include "base/parallel.h"
#include "base/sort.h"

enum { GRAIN = 256, BATCH = 1 << 15, NEAREST = 32, SLOTS = 256 };
// Of a plane's lesser variance to its greater, and in squared spacings. Below these it is a strand.
static const float NARROWEST = 0.02F, SMALLEST = 2e-3F;

typedef struct {
    const ss_model *model;
    ss_buckets corners; // of the links, by surfel
    // Of the batch.
    const vec3s *points;
    const uint32_t *seeds;
    vec3s *queries;
    uint32_t *nearest;
    float *distances;
    ss_stencil *stencils;
} fitter;

static uint32_t strongest_block(const ss_model *model, uint32_t surfel) {
    return surfel < model->soft_count ? model->weight_blocks[SS_INFLUENCES * (size_t)surfel]
                                      : model->block[surfel];
}

// A bit for each of the nearest that is joined to the seed. A block's surfels all move alike, so
// they count as joined to each other.
static uint32_t find_joined(const fitter *task, uint32_t seed, const uint32_t *row, int count) {
    const ss_model *model = task->model;
    uint8_t slots[SLOTS] = {0};
    uint32_t joined = 0, done = 0, by_block = 0;
    for (int k = 0; k < count; k++) {
        uint32_t slot = row[k] * 0x9E3779B1U >> 24;
        while (slots[slot])
            slot = (slot + 1) % SLOTS;
        slots[slot] = (uint8_t)(k + 1);
        joined |= (uint32_t)(row[k] == seed || (seed >= model->soft_count &&
                                                model->block[row[k]] == model->block[seed]))
                  << k;
    }
    const uint32_t all = count == NEAREST ? UINT32_MAX : (1U << count) - 1;
    while (joined != done && joined != all) {
        const int own = __builtin_ctz(joined & ~done);
        const uint32_t surfel = row[own];
        done |= 1U << own;
        for (int k = 0; k < count && surfel >= model->soft_count && !(by_block >> own & 1); k++)
            if (k != own && model->block[row[k]] == model->block[surfel]) by_block |= 1U << k;
        joined |= by_block;
        const uint32_t *starts = task->corners.starts + surfel;
        for (uint32_t k = starts[0]; k < starts[1]; k++) {
            const uint32_t *link = model->links + (size_t)task->corners.members[k] / 3 * 3;
            for (const uint32_t *other = link; other < link + 3; other++) {
                uint32_t slot = *other * 0x9E3779B1U >> 24;
                while (slots[slot] && row[slots[slot] - 1] != *other)
                    slot = (slot + 1) % SLOTS;
                if (slots[slot]) joined |= 1U << (slots[slot] - 1);
            }
        }
    }
    return joined;
}

typedef struct {
    int count;
    uint32_t surfels[SS_STENCIL_SIZE];
    vec3s offsets[SS_STENCIL_SIZE]; // from their weighted mean, in spacings
    float weights[SS_STENCIL_SIZE]; // with a sum of one
} patch;

// The kernel ends at the first surfel that there is no room for, so it changes with no jump.
static void gather(const fitter *task, size_t point, patch *own) {
    const ss_model *model = task->model;
    const uint32_t *row = task->nearest + NEAREST * point, seed = task->seeds[point];
    const float *distances = task->distances + NEAREST * point, spacing = (float)model->spacing;
    float reach = glm_min(SS_STENCIL_REACH * spacing, distances[NEAREST - 1]), sum = 0;
    int count = 0;
    while (count < NEAREST && distances[count] < reach)
        count++;
    // A strand has no links.
    const bool is_loose =
        seed < model->soft_count && task->corners.starts[seed] == task->corners.starts[seed + 1];
    const uint32_t joined = is_loose ? UINT32_MAX : find_joined(task, seed, row, count);
    own->count = 0;
    for (int k = 0; k < count && distances[k] < reach; k++) {
        if (!(joined >> k & 1) || (is_loose && !ss_move_alike(model, seed, row[k]))) continue;
        if (own->count == SS_STENCIL_SIZE)
            reach = distances[k];
        else
            own->surfels[own->count] = row[k], own->weights[own->count++] = distances[k];
    }
    for (int k = 0; k < own->count; k++)
        sum += own->weights[k] = glm_pow2(1 - glm_pow2(own->weights[k] / reach)) *
                                 glm_pow2(glm_min(model->radii[own->surfels[k]] / spacing, 1));
    if (!(sum > 1e-12F)) own->count = 1, own->surfels[0] = seed, own->weights[0] = sum = 1;
    vec3s mean = {0};
    for (int k = 0; k < own->count; k++) {
        own->weights[k] /= sum;
        own->offsets[k] =
            v3_scale(v3_sub(model->positions[own->surfels[k]], model->positions[own->surfels[0]]),
                     1 / spacing);
        mean = v3_madd(mean, own->offsets[k], own->weights[k]);
    }
    for (int k = 0; k < own->count; k++)
        own->offsets[k] = v3_sub(own->offsets[k], mean);
}

// The two widest principal axes, each as long as the inverse of its variance, by power iteration.
static bool find_plane(const patch *own, vec3s duals[2]) {
    mat3s spread = {0};
    for (int k = 0; k < own->count; k++)
        for (int axis = 0; axis < 3; axis++)
            spread.col[axis] = v3_madd(spread.col[axis], own->offsets[k],
                                       own->weights[k] * own->offsets[k].raw[axis]);
    // The thinnest axis is the widest of the cofactors.
    const mat3s cofactors = m3_cofactors(spread);
    int widest = 0;
    for (int axis = 1; axis < 3; axis++)
        if (cofactors.raw[axis][axis] > cofactors.raw[widest][widest]) widest = axis;
    vec3s normal = v3_unit(cofactors.col[widest]);
    for (int round = 0; round < 3; round++)
        normal = v3_unit(glms_mat3_mulv(cofactors, normal));
    if (v3_length2(normal) == 0) return false;
    const vec3s u = v3_tangent(normal), v = v3_cross(normal, u);
    const float uu = v3_dot(u, glms_mat3_mulv(spread, u)),
                uv = v3_dot(u, glms_mat3_mulv(spread, v)),
                vv = v3_dot(v, glms_mat3_mulv(spread, v)), area = uu * vv - uv * uv;
    if (!(area > NARROWEST * glm_pow2(uu + vv) && uu + vv > SMALLEST)) return false;
    // Scaled so that no weight overflows.
    const float scale = sqrtf(area / (uu + vv)) / area;
    duals[0] = v3_scale(v3_madd(v3_scale(u, vv), v, -uv), scale);
    duals[1] = v3_scale(v3_madd(v3_scale(v, uu), u, -uv), scale);
    return true;
}

static void fit_stencils(void *context, size_t begin, size_t end) {
    const fitter *task = context;
    const ss_model *model = task->model;
    for (size_t point = begin; point < end; point++) {
        patch own;
        vec3s duals[2] = {0}, sums[3] = {0};
        ss_stencil *out = &task->stencils[point];
        gather(task, point, &own);
        *out = (ss_stencil){.block = strongest_block(model, task->seeds[point]),
                            .has_plane = find_plane(&own, duals)};
        const vec3s first = model->positions[own.surfels[0]];
        for (int k = 0; k < SS_STENCIL_SIZE; k++) {
            out->surfels[k] = own.surfels[k < own.count ? k : 0];
            for (int term = 0; term < 3 && k < own.count; term++) {
                const float weight =
                    own.weights[k] * (term ? v3_dot(own.offsets[k], duals[term - 1]) : 1);
                out->weights[k][term] =
                    (int16_t)lrintf(glm_clamp(weight, -1.9F, 1.9F) / SS_STENCIL_UNIT);
                sums[term] = v3_madd(sums[term], v3_sub(model->positions[own.surfels[k]], first),
                                     (float)out->weights[k][term] * SS_STENCIL_UNIT);
            }
        }
        out->offset = v3_sub(v3_sub(task->points[point], first), sums[0]);
        if (!out->has_plane) continue;
        // In spacings, so that no determinant underflows.
        const float scale = 1 / (float)model->spacing;
        const vec3s u = v3_scale(sums[1], scale), v = v3_scale(sums[2], scale);
        out->rest = (mat3s){.col = {u, v, ss_third_axis(u, v)}};
        out->offset = glms_mat3_mulv(glms_mat3_inv(out->rest), v3_scale(out->offset, scale));
    }
}

ss_status ss_make_stencils(ss_job *job, ss_arena *arena, const ss_model *model, const vec3s *points,
                           const uint32_t *seeds, size_t count, ss_stencil **stencils) {
    SS_SCRATCH(scratch);
    fitter task = {.model = model};
    ss_kdtree tree;
    SS_TRY(ss_check_embedding_model(job, model));
    SS_ALLOC(arena, *stencils, count);
    if (!count) return SS_OK;
    SS_TRY(ss_counting_sort(scratch, model->links, 3 * model->link_count, model->surfel_count,
                            &task.corners));
    SS_TRY(ss_kdtree_of(scratch, model->positions, NULL, model->surfel_count, &tree));
    SS_ALLOC(scratch, task.queries, BATCH);
    SS_ALLOC(scratch, task.nearest, (size_t)BATCH * NEAREST);
    SS_ALLOC(scratch, task.distances, (size_t)BATCH * NEAREST);
    for (size_t first = 0; first < count; first += BATCH) {
        const size_t size = ss_least(count - first, BATCH);
        task.points = points + first, task.seeds = seeds + first, task.stencils = *stencils + first;
        for (size_t k = 0; k < size; k++) {
            if (task.seeds[k] >= model->surfel_count || !glms_vec3_isvalid(task.points[k]))
                return SS_FAIL(job, SS_BAD_INPUT, "a point of the model's mesh is damaged");
            // What has no surfels, as glass, goes with the nearest surface that has.
            const vec3s seed = model->positions[task.seeds[k]], away = v3_sub(task.points[k], seed);
            task.queries[k] = v3_length(away) < 1.5 * model->spacing
                                  ? task.points[k]
                                  : v3_madd(seed, v3_unit(away), 1.5F * (float)model->spacing);
        }
        SS_TRY(ss_kdtree_neighbors(job, &tree, task.queries, size, NEAREST, task.nearest,
                                   task.distances));
        SS_TRY(ss_parallel_job(job, size, GRAIN, fit_stencils, &task));
    }
    return SS_OK;
}
