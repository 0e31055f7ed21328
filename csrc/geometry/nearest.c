// Runs the triangle tree's closest-point query for many points, in parallel.
#include "geometry/nearest.h"

#include "base/parallel.h"
#include "geometry/triangle_tree.h"

typedef struct {
    ss_triangle_tree tree;
    const vec3s *points;
    int32_t *triangles;
    vec3s *weights;
} search;

// Points in a row are often neighbours. The costliest search is not repeated for its duplicates,
// since one from the middle of a hollow mesh looks at all of it.
static void find_range(void *context, size_t begin, size_t end) {
    const search *s = context;
    ss_closest_point found = {.triangle = -1}, costliest = found;
    for (size_t i = begin, costliest_at = begin; i < end; i++) {
        found = i > begin && glms_vec3_eqv(s->points[i], s->points[costliest_at])
                    ? costliest
                    : ss_triangle_tree_closest(&s->tree, s->points[i], found.triangle);
        if (i == begin || found.leaf_visits > costliest.leaf_visits)
            costliest = found, costliest_at = i;
        s->triangles[i] = found.triangle;
        s->weights[i] = found.weights;
    }
}

ss_status ss_nearest_on_mesh(ss_job *job, const ss_nearest_input *input, int32_t *triangles,
                             float *weights) {
    SS_SCRATCH(scratch);
    search s = {.points = input->points, .triangles = triangles, .weights = (vec3s *)weights};
    SS_TRY(ss_triangle_tree_build(job, scratch, input->vertices, input->vertex_count,
                                  input->triangles, input->triangle_count, &s.tree));
    return ss_parallel_job(job, input->point_count, 256, find_range, &s);
}
