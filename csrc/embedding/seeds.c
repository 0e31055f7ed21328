// Finds the surfel that is nearest to each point along the mesh, so that surfaces which are only
// close never take each other's. A point with none but its own block's around it is hard.
#include "embedding/embedding.h"

#include "base/parallel.h"

enum { GRAIN = 2048, SWEEPS = 24, MOST_REJECTED = 64 };

typedef struct {
    const ss_embedder *all;
    uint32_t face;
} on_face;

static bool offer(const ss_embedder *all, uint32_t point, uint32_t surfel) {
    uint32_t *seed = &all->out->seeds[point];
    if (surfel == SS_NONE || surfel == *seed) return false;
    const vec3s place = all->out->points[point], *surfels = all->model->positions;
    if (*seed != SS_NONE &&
        !(v3_distance2(place, surfels[surfel]) < v3_distance2(place, surfels[*seed])))
        return false;
    *seed = surfel;
    return true;
}

static bool is_on_face(const void *context, uint32_t surfel) {
    const on_face *own = context;
    return own->all->source->surfel_faces[surfel] == own->face && !own->all->is_loose[surfel];
}

static void seed_new_points(void *context, size_t begin, size_t end) {
    const ss_embedder *all = context;
    const size_t first = all->source->vertex_count;
    for (size_t k = begin; k < end; k++)
        all->out->seeds[first + k] = ss_kdtree_nearest_bounded(
            &all->surfels, all->out->points[first + k], glm_pow2(2 * (float)all->model->spacing),
            is_on_face, &(on_face){all, all->point_faces[k]}, MOST_REJECTED);
}

static bool share_seeds(const ss_embedder *all, const uint32_t *corners) {
    bool has_changed = false;
    for (int k = 0; k < 3; k++)
        has_changed |= (int)offer(all, corners[k], all->out->seeds[corners[(k + 1) % 3]]) |
                       offer(all, corners[k], all->out->seeds[corners[(k + 2) % 3]]);
    return has_changed;
}

static bool cross_seams(const ss_embedder *all) {
    const uint32_t *seeds = all->out->seeds;
    bool has_changed = false;
    for (int is_back = 0; is_back < 2; is_back++) {
        for (uint32_t v = 0; v < all->source->vertex_count; v++) {
            const uint32_t from = is_back ? all->welded[v] : v, to = is_back ? v : all->welded[v];
            if (seeds[from] != seeds[to] && ss_move_alike(all->model, seeds[from], seeds[to]))
                has_changed |= offer(all, to, seeds[from]);
        }
    }
    return has_changed;
}

// Faces that are smaller than the spacing, or clear, have no surfels of their own.
static ss_status spread_seeds(ss_job *job, const ss_embedder *all) {
    const ss_embedding *out = all->out;
    const size_t faces = all->source->face_count, count = faces + out->piece_count;
    bool has_changed = true;
    for (int sweep = 0; sweep < SWEEPS && has_changed; sweep++) {
        has_changed = false;
        for (size_t k = 0; k < count; k++) {
            const size_t row = sweep % 2 ? count - 1 - k : k;
            if (row >= faces)
                has_changed |= share_seeds(all, out->pieces + 3 * (row - faces));
            else if (!out->is_divided[row])
                has_changed |= share_seeds(all, all->source->faces + 3 * row);
        }
        has_changed |= cross_seams(all);
        SS_TRY(ss_job_poll(job));
    }
    return SS_OK;
}

static void find_blocks(void *context, size_t begin, size_t end) {
    const ss_embedder *all = context;
    const ss_model *model = all->model;
    const float reach2 = glm_pow2(SS_STENCIL_REACH * (float)model->spacing);
    for (size_t point = begin; point < end; point++) {
        const vec3s place = all->out->points[point];
        uint32_t *seed = &all->out->seeds[point];
        if (*seed == SS_NONE) *seed = ss_kdtree_nearest(&all->surfels, place, INFINITY, NULL, NULL);
        if (*seed == SS_NONE) *seed = 0;
        const bool is_hard = *seed >= model->soft_count &&
                             ss_kdtree_nearest(&all->nodes, place, reach2, NULL, NULL) == SS_NONE;
        all->out->blocks[point] = is_hard ? (int32_t)model->block[*seed] : -1;
    }
}

ss_status ss_seed_points(ss_job *job, ss_arena *arena, ss_embedder *all) {
    const ss_embedded_source *source = all->source;
    ss_embedding *out = all->out;
    SS_ALLOC(arena, out->seeds, out->point_count);
    SS_ALLOC(arena, out->blocks, out->point_count);
    for (size_t v = 0; v < source->vertex_count; v++)
        out->seeds[v] = SS_NONE;
    for (uint32_t surfel = 0; surfel < all->model->surfel_count; surfel++)
        for (size_t k = 0; k < 3 && !all->is_loose[surfel]; k++)
            offer(all, source->faces[3 * (size_t)source->surfel_faces[surfel] + k], surfel);
    SS_TRY(
        ss_parallel_job(job, out->point_count - source->vertex_count, GRAIN, seed_new_points, all));
    SS_TRY(spread_seeds(job, all));
    return ss_parallel_job(job, out->point_count, GRAIN, find_blocks, all);
}
