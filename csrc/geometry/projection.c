// Projects points along interpolated normals: Newton's method within a triangle, and a walk to the
// next where the result lies outside it.
#include "geometry/nearest.h"

#include "base/parallel.h"
#include "base/sort.h"

enum { GRAIN = 2048, MAX_MOVES = 16, NEWTON_STEPS = 3, MAX_AROUND = 256 };
// Of the area that normals span at the surface. Where they span less, they are about to cross.
static const float MIN_SPREAD = 0.05F;
// A weight that is no further below zero is rounding.
static const float INSIDE = -1e-3F;

typedef struct {
    const ss_nearest_input *input;
    const vec3s *vertices;
    vec3s *normals;
    ss_buckets around; // the corners at each vertex
    int32_t *triangles;
    vec3s *weights;
} projector;

static const int32_t *corners_of(const projector *all, int32_t triangle) {
    return all->input->triangles + 3 * (size_t)triangle;
}

static ss_status prepare(ss_arena *scratch, projector *all) {
    const ss_nearest_input *input = all->input;
    SS_ALLOC(scratch, all->normals, input->vertex_count);
    SS_TRY(ss_counting_sort(scratch, (const uint32_t *)input->triangles, 3 * input->triangle_count,
                            input->vertex_count, &all->around));
    for (int32_t triangle = 0; (size_t)triangle < input->triangle_count; triangle++) {
        const int32_t *corners = corners_of(all, triangle);
        for (int k = 0; k < 3; k++) {
            const vec3s at = all->vertices[corners[k]];
            const vec3s u = v3_unit(v3_sub(all->vertices[corners[(k + 1) % 3]], at));
            const vec3s v = v3_unit(v3_sub(all->vertices[corners[(k + 2) % 3]], at));
            // Weighed by angle, it does not matter which way a quad was split.
            const float angle = acosf(glm_clamp(v3_dot(u, v), -1, 1));
            all->normals[corners[k]] =
                v3_madd(all->normals[corners[k]], v3_unit(v3_cross(u, v)), angle);
        }
    }
    for (size_t vertex = 0; vertex < input->vertex_count; vertex++)
        all->normals[vertex] = v3_unit(all->normals[vertex]);
    return SS_OK;
}

// The triangle across the edge that faces corner `k`, or -1.
static int32_t across(const projector *all, int32_t triangle, int k) {
    const int32_t from = corners_of(all, triangle)[(k + 1) % 3];
    const int32_t to = corners_of(all, triangle)[(k + 2) % 3];
    const size_t first = all->around.starts[from];
    for (size_t i = first; i < all->around.starts[from + 1] && i < first + MAX_AROUND; i++) {
        const int32_t next = (int32_t)(all->around.members[i] / 3), *other = corners_of(all, next);
        if (next != triangle && (other[0] == to || other[1] == to || other[2] == to)) return next;
    }
    return -1;
}

// The weights may be negative. Returns false where the normals give no one answer.
static bool solve(const projector *all, int32_t triangle, vec3s point, vec3s *weights) {
    const int32_t *corners = corners_of(all, triangle);
    const vec3s origin = all->vertices[corners[0]], first = all->normals[corners[0]];
    const float scale = 1 / v3_distance(origin, all->vertices[corners[1]]);
    const vec3s goal = v3_scale(v3_sub(point, origin), scale);
    vec3s edges[2], turns[2];
    for (int k = 0; k < 2; k++) {
        edges[k] = v3_scale(v3_sub(all->vertices[corners[k + 1]], origin), scale);
        turns[k] = v3_sub(all->normals[corners[k + 1]], first);
    }
    const vec3s flat = v3_cross(edges[0], edges[1]);
    const float area = v3_length(flat);
    float u = 1 / 3.F, v = 1 / 3.F, height = v3_dot(goal, flat) / area;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        const vec3s normal = v3_madd(v3_madd(first, turns[0], u), turns[1], v);
        const vec3s du = v3_madd(edges[0], turns[0], height),
                    dv = v3_madd(edges[1], turns[1], height);
        const vec3s miss =
            v3_madd(v3_madd(v3_madd(goal, edges[0], -u), edges[1], -v), normal, -height);
        const vec3s spanned = v3_cross(du, dv);
        const float volume = v3_dot(spanned, normal);
        if (!(volume > MIN_SPREAD * area)) return false;
        u += v3_dot(v3_cross(dv, normal), miss) / volume;
        v += v3_dot(v3_cross(normal, du), miss) / volume;
        height += v3_dot(spanned, miss) / volume;
    }
    *weights = (vec3s){{1 - u - v, u, v}};
    return isfinite(u + v);
}

// The nearest place on the edge that faces corner `k`.
static vec3s onto_edge(const projector *all, int32_t triangle, vec3s weights, int k) {
    const int32_t *corners = corners_of(all, triangle);
    const vec3s at[3] = {all->vertices[corners[0]], all->vertices[corners[1]],
                         all->vertices[corners[2]]};
    const vec3s outside = v3_barycentric(at[0], at[1], at[2], weights.y, weights.z);
    const float along = v3_along_segment(outside, at[(k + 1) % 3], at[(k + 2) % 3]);
    weights.raw[k] = 0, weights.raw[(k + 1) % 3] = 1 - along, weights.raw[(k + 2) % 3] = along;
    return weights;
}

static void project_one(const projector *all, size_t index) {
    const vec3s point = all->input->points[index];
    int32_t triangle = all->triangles[index];
    vec3s weights;
    for (int move = 0; move < MAX_MOVES && solve(all, triangle, point, &weights); move++) {
        int32_t next = -1;
        float furthest = INSIDE;
        for (int k = 0; k < 3; k++) {
            if (weights.raw[k] >= INSIDE) continue;
            const int32_t other = across(all, triangle, k);
            if (other < 0) {
                weights = onto_edge(all, triangle, weights, k);
                next = -1;
                break;
            }
            if (weights.raw[k] < furthest) furthest = weights.raw[k], next = other;
        }
        if (next < 0) {
            weights = glms_vec3_maxv(weights, GLMS_VEC3_ZERO);
            all->weights[index] = v3_scale(weights, 1 / glms_vec3_hadd(weights));
            all->triangles[index] = triangle;
            return;
        }
        triangle = next;
    }
}

static void project_range(void *context, size_t begin, size_t end) {
    for (size_t index = begin; index < end; index++)
        project_one(context, index);
}

ss_status ss_project_along_normals(ss_job *job, const ss_nearest_input *input, int32_t *triangles,
                                   float *weights) {
    SS_SCRATCH(scratch);
    projector all = {.input = input,
                     .vertices = input->vertices,
                     .triangles = triangles,
                     .weights = (vec3s *)weights};
    SS_TRY(prepare(scratch, &all));
    return ss_parallel_job(job, input->point_count, GRAIN, project_range, &all);
}
