#include "cloud/excerpt.h"

#include "base/parallel.h"
#include "base/random.h"
#include "cloud/neighborhood.h"

// Selection sampling (Knuth's algorithm S).
ss_status ss_pick_rows(ss_arena *arena, const bool *is_left_out, size_t count, size_t most,
                       uint32_t **rows, size_t *picked) {
    size_t left = count;
    for (size_t i = 0; is_left_out && i < count; i++)
        left -= is_left_out[i];
    const size_t wanted = ss_least(left, most);
    SS_ALLOC(arena, *rows, wanted);
    uint64_t random = 1;
    *picked = 0;
    for (size_t i = 0; i < count && *picked < wanted; i++)
        if (!(is_left_out && is_left_out[i]) && ss_random_below(&random, left--) < wanted - *picked)
            (*rows)[(*picked)++] = (uint32_t)i;
    return SS_OK;
}

ss_status ss_cloud_excerpt(ss_job *job, ss_arena *arena, const vec3s *positions,
                           const bool *is_left_out, size_t count, size_t most, size_t k,
                           ss_cloud *cloud) {
    uint32_t *rows;
    size_t picked;
    *cloud = (ss_cloud){0};
    // Where most points lie in piles, a pick holds little of the surface, and a larger one follows.
    for (size_t wanted = most;; wanted *= 4) {
        SS_TRY(ss_pick_rows(arena, is_left_out, count, wanted, &rows, &picked));
        if (picked < k) return SS_OK;
        SS_TRY(ss_cloud_open(job, arena, positions, rows, picked, cloud));
        SS_TRY(ss_cloud_connect(job, arena, cloud, k));
        if (picked < wanted || cloud->site_count > most / 4) return SS_OK;
    }
}

typedef struct {
    const ss_cloud *cloud;
    vec3s *normals;
    float *thicknesses;
} fitting;

static void fit_range(void *context, size_t begin, size_t end) {
    const fitting *task = context;
    for (size_t point = begin; point < end; point++) {
        ss_neighborhood around;
        ss_gather_neighbors(task->cloud, point, &around);
        const ss_pca pca = ss_pca_of(&around, NULL);
        task->normals[point] = ss_pca_axis(&pca, 0);
        task->thicknesses[point] = ss_thickness(&pca);
    }
}

ss_status ss_fit_planes(ss_job *job, ss_arena *arena, const ss_cloud *cloud, vec3s **normals,
                        float **thicknesses) {
    SS_ALLOC(arena, *normals, cloud->count);
    SS_ALLOC(arena, *thicknesses, cloud->count);
    return ss_parallel_job(job, cloud->count, 4096, fit_range,
                           &(fitting){cloud, *normals, *thicknesses});
}
